/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A 32-bit or 64-bit program without a C library, which would use the vector
 * registers. It loads a state, reports that a round is done, waits for the next
 * and executes itself again.
 */
#include "exec_loop.h"

#define AT_EMPTY_PATH	0x1000
#define XRSTOR_SIZE	3

#if BITS == 64
#include <asm/unistd_64.h>
#define POINTER	%rsi
#define ARGS	edi, esi, edx, r10d, r8d
#define TRAP	syscall
#else
#include <asm/unistd_32.h>
#define POINTER	%esi
#define ARGS	ebx, ecx, edx, esi, edi
#define TRAP	int $0x80
#endif

.macro MOVE_ARGS r1, r2, r3, r4, r5, a1, a2, a3, a4=0, a5=0
	mov $\a1, %\r1
	mov $\a2, %\r2
	mov $\a3, %\r3
	mov $\a4, %\r4
	mov $\a5, %\r5
.endm

.macro CALL_KERNEL nr, args:vararg
	MOVE_ARGS ARGS, \args
	mov $\nr, %eax
	TRAP
.endm

	.text
	.balign 4096
	.globl _start
_start:
	CALL_KERNEL __NR_pread64, FD_IMAGE, image, (IMAGE_SIZE + 4)
	mov image + IMAGE_SIZE, %eax
	xor %edx, %edx
	mov $image, %esi
	jmp 1f
	.org _start + LOADED_OFFSET - XRSTOR_SIZE
1:	xrstor (POINTER)

	mov $500, %ecx
3:	dec %ecx
	jnz 3b

	CALL_KERNEL __NR_write, FD_DONE, token, 1
	CALL_KERNEL __NR_read, FD_GO, token, 1
	CALL_KERNEL __NR_execveat, FD_PROGRAM, empty, argv, 0, AT_EMPTY_PATH
	CALL_KERNEL __NR_exit, 1, 0, 0

	.data
argv:	.dc.a empty, 0
empty:	.byte 0
token:	.byte 0

	.bss
	.balign 64
image:	.zero IMAGE_SIZE + 4

	.section .note.GNU-stack, "", @progbits
