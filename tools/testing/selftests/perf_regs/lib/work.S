/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/unistd.h>

#include "work.h"

#define PR_TASK_PERF_EVENTS_DISABLE	31
#define PR_TASK_PERF_EVENTS_ENABLE	32
#define MADV_DONTNEED			4
#define PAGE_SIZE			4096

.macro LABEL name
	.globl \name
\name:
.endm

.macro VARIABLE name, size=8, align=8
	.balign \align
	LABEL \name
	.zero \size
.endm

.macro CALL_KERNEL nr
	mov $\nr, %eax
	syscall
.endm

/* Leaves the first argument in RBX and the second in RBP. */
.macro BEGIN name
	.type \name, @function
	LABEL \name
	.irp reg, rbx, rbp, r12, r13, r14, r15
	push %\reg
	.endr
	mov %rdi, %rbx
	mov %rsi, %rbp
	xor %eax, %eax
	rdsspq %rax
	mov %rax, work_ssp(%rip)
	mov %rsp, work_sp(%rip)
	movabs $MARKER_R8, %r8
	movabs $MARKER_R9, %r9
	movabs $MARKER_R10, %r10
.endm

.macro ENABLE_EVENTS
	mov $PR_TASK_PERF_EVENTS_ENABLE, %edi
	CALL_KERNEL __NR_prctl
.endm

.macro END name
	mov $PR_TASK_PERF_EVENTS_DISABLE, %edi
	CALL_KERNEL __NR_prctl
	.irp reg, r15, r14, r13, r12, rbp, rbx
	pop %\reg
	.endr
	ret
	.size \name, . - \name
.endm

.macro SPIN turns
	mov $\turns, %ecx
8:	.fill 18, 1, 0x90
	dec %ecx
	jnz 8b
.endm

/* Performs the OP_* in RBP. */
.macro OPS
	test $OP_SPIN, %ebp
	jz 9f
	SPIN 100
9:	test $OP_SYSCALL, %ebp
	jz 9f
	CALL_KERNEL __NR_getppid
9:	test $OP_FAULT, %ebp
	jz 9f
	lea fault_page(%rip), %rdi
	mov $PAGE_SIZE, %esi
	mov $MADV_DONTNEED, %edx
	CALL_KERNEL __NR_madvise
	movb $1, (%rdi)
9:	test $OP_SLEEP, %ebp
	jz 9f
	lea nap(%rip), %rdi
	xor %esi, %esi
	CALL_KERNEL __NR_nanosleep
9:	test $OP_YIELD, %ebp
	jz 9f
	CALL_KERNEL __NR_sched_yield
9:
.endm

/* Clobbers RAX and RDX. */
.macro LOAD_MASK
	mov xrstor_mask(%rip), %eax
	xor %edx, %edx
.endm

.macro LOAD_IMAGE pointer
	LOAD_MASK
	test %eax, %eax
	jz 8f
	xrstor64 (\pointer)
	jmp 9f
8:	fxrstor64 (\pointer)
9:
.endm

	.text

	LABEL image_load
	LOAD_IMAGE %rdi
	ret

	BEGIN work_hold
	ENABLE_EVENTS
1:	OPS
	mov %rbx, work_watched(%rip)
	LABEL work_probed
	nop
	dec %rbx
	jnz 1b
	END work_hold

.macro STEP_BEGIN kind
	BEGIN work_step_\kind
	xor %r8d, %r8d
	LOAD_IMAGE %rbp
	ENABLE_EVENTS
	LOAD_MASK
	LABEL step_\kind\()_start
	inc %r8
.endm

.macro STEP_END kind, padding
	.fill \padding, 1, 0x90
	dec %rbx
	jnz step_\kind\()_start
	LABEL step_\kind\()_end
	END work_step_\kind
.endm

	STEP_BEGIN sse
	LABEL step_sse_update
	paddq %xmm1, %xmm0
	STEP_END sse, 3

	STEP_BEGIN avx2
	LABEL step_avx2_update
	vpaddq %ymm1, %ymm0, %ymm0
	STEP_END avx2, 3

	STEP_BEGIN xrstor
	.set slot, 0
	.rept NR_STEPPED
	mov work_stepped + 8 * slot(%rip), %rsi
	incq (%rsi)
	.set slot, slot + 1
	.endr
	LABEL step_xrstor_update
	xrstor64 (%rbp)
	STEP_END xrstor, 7

#define GPRS rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15

	BEGIN work_gprs
	mov %rbx, rounds_left(%rip)
	ENABLE_EVENTS
	.set number, 0
	.irp reg, GPRS
	.ifnc \reg, rsp
	movabs $number << GPR_SHIFT, %\reg
	.endif
	.set number, number + 1
	.endr
	clc
	LABEL gprs_start
	.irp reg, GPRS
	.ifnc \reg, rsp
	inc %\reg
	.else
	.fill INC_SIZE, 1, 0x90
	.endif
	.endr
	LABEL gprs_flip
	cmc
	decq rounds_left(%rip)
	jnz gprs_start
	LABEL gprs_end
	END work_gprs

	BEGIN work_calls
	ENABLE_EVENTS
1:	mov %ebx, %r12d
	and $7, %r12d
	call descend
	dec %rbx
	jnz 1b
	END work_calls

descend:
	dec %r12d
	js 1f
	call descend
	ret
1:	OPS
	ret

	BEGIN work_hops
	ENABLE_EVENTS
	.balign HOP_SIZE
	LABEL hops_start
	.rept NR_HOPS - 1
	.fill HOP_JUMP, 1, 0x90
	jmp 1f
	.balign HOP_SIZE, 0xcc
1:
	.endr
	dec %rbx
	nop
	jnz hops_start
	LABEL hops_end
	END work_hops

	BEGIN work_memory
	lea work_buffer(%rip), %rbp
	ENABLE_EVENTS
1:	lea (, %rbx, 8), %eax
	and $MEMORY_SIZE - 1, %eax
	lea (%rbp, %rax), %r9
	lea MEMORY_SIZE(%r9), %r10
	LABEL memory_load
	mov (%r9), %rdx
	LABEL memory_store
	mov %rdx, (%r10)
	dec %rbx
	jnz 1b
	END work_memory

.macro READ_TSC
	lfence
	rdtsc
	shl $32, %rdx
	lea (%rax, %rdx), %r8
.endm

	BEGIN work_tsc
	READ_TSC
	ENABLE_EVENTS
1:	READ_TSC
	SPIN 5
	dec %rbx
	jnz 1b
	END work_tsc

	BEGIN work_avx512
	xor %r8d, %r8d
	ENABLE_EVENTS
1:	call avx512_start
	dec %rbx
	jnz 1b
	END work_avx512

	LABEL avx512_start
	inc %r8
	LABEL avx512_mask
	kmovq %r8, %k1
	LABEL avx512_zero
	vpaddq %zmm3, %zmm2, %zmm20{%k1}{z}
	LABEL avx512_merge
	vpaddq %zmm3, %zmm4, %zmm4{%k1}
	LABEL avx512_probed
	nop
	ret
	LABEL avx512_end

	LABEL work_handler
	SPIN 10
	mov handler_image(%rip), %rdi
	LABEL handler_loading
	LOAD_IMAGE %rdi
	LABEL handler_loaded
	SPIN 10
	ret
	LABEL work_restorer
	CALL_KERNEL __NR_rt_sigreturn
	LABEL handler_end
	ud2

	.section .rodata
	.balign 8
nap:	.quad 0, 100000

	.bss
	VARIABLE fault_page, PAGE_SIZE, PAGE_SIZE
	VARIABLE work_buffer, (2 * MEMORY_SIZE), PAGE_SIZE
	VARIABLE work_ssp
	VARIABLE work_sp
	VARIABLE work_watched
	VARIABLE work_stepped, (8 * NR_STEPPED)
	VARIABLE handler_image
	VARIABLE rounds_left

	.section .note.GNU-stack, "", @progbits
