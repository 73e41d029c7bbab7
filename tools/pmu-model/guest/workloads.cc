// SPDX-License-Identifier: GPL-2.0
#include "workloads.h"

asm(R"(
	.pushsection .text
	.globl Measure, Spin, TouchPages, Sleep, CopyBytes, Step, SpinWithoutVectors, Walk

Measure:
	push %rbx
	mov %ecx, %ebx
	mov %rdi, %r8
	mov %rsi, %r9
	mov %rdx, %r10
	mov $16, %eax		# ioctl
	mov %ebx, %edi
	mov $0x2400, %esi	# PERF_EVENT_IOC_ENABLE
	xor %edx, %edx
	syscall
	mov %r8, %rdi
	mov %r9, %rsi
	call *%r10
	mov $16, %eax
	mov %ebx, %edi
	mov $0x2401, %esi	# PERF_EVENT_IOC_DISABLE
	xor %edx, %edx
	syscall
	pop %rbx
	ret

SpinWithoutVectors:
	vzeroall
Spin:
	sub $1, %rdi
	jnz Spin
	ret

TouchPages:
	movb $1, (%rsi)
	add $4096, %rsi
	sub $1, %rdi
	jnz TouchPages
	ret

Sleep:
	mov %rdi, %r8
	mov %rsi, %rdi
	mov $35, %eax		# nanosleep
	syscall
	mov %r8, %rdi
	sub $1, %rdi
	jnz Sleep
	ret

CopyBytes:
	mov %rdi, %rcx
	mov %rsi, %rdi
	add %rcx, %rsi
	rep movsb
	ret

Step:
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movdqu 16 * \n(%rsi), %xmm\n
	.endr
	.irp n, 8, 9, 10, 11
	mov $\n, %r\n
	.endr
	xor %eax, %eax
.Lstep0:
	add $1, %rax
.Lstep1:
	pinsrq $0, %rax, %xmm3
.Lstep2:
	cmp %rdi, %rax
.Lstep3:
	jne .Lstep0
	ret

Walk:
	call .Louter
.Lafter_outer:
	add $16, %rsi
	sub $1, %rdi
.Lrepeat:
	jnz Walk
	ret
.Louter:
	call .Linner
.Lafter_inner:
	ret
.Linner:
	mov (%rsi), %rax
.Lstore:
	mov %rax, 8(%rsi)
.Linner_end:
	ret

	.section .data.rel.ro
	.globl kStepLoop, kWalkBranches, kWalkLoad, kWalkStore
	.balign 8
kStepLoop:
	.quad .Lstep0, .Lstep1, .Lstep2, .Lstep3
kWalkBranches:
	.quad Walk, .Louter
	.quad .Louter, .Linner
	.quad .Linner_end, .Lafter_inner
	.quad .Lafter_inner, .Lafter_outer
	.quad .Lrepeat, Walk
kWalkLoad:
	.quad .Linner
kWalkStore:
	.quad .Lstore
	.popsection
)");
