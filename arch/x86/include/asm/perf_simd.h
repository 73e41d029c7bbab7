/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PERF_SIMD_H
#define _ASM_X86_PERF_SIMD_H

/* XSAVE and PEBS both keep the registers in these pieces. */
enum perf_x86_simd_part {
	PERF_X86_PART_XMM,		/* bits 127:0 of vectors 0-15 */
	PERF_X86_PART_YMMH,		/* bits 255:128 of vectors 0-15 */
	PERF_X86_PART_EGPR,		/* R16-R31 */
	PERF_X86_PART_OPMASK,
	PERF_X86_PART_ZMMH,		/* bits 511:256 of vectors 0-15 */
	PERF_X86_PART_HI16_ZMM,		/* all of vectors 16-31 */
	PERF_X86_PART_SSP,
	PERF_X86_PART_MXCSR,		/* in no PEBS record */
	PERF_SIMD_NR_PARTS
};

/* The kernel has no shadow stack, so SSP is the task's in any mode. */
#define PERF_SIMD_TASK_PARTS		(1U << PERF_X86_PART_SSP)

/* XMM is in two banks: the old mask bits reach it too. */
#define PERF_SIMD_NR_BANKS		(PERF_SIMD_NR_PARTS + 1)

#define PERF_SIMD_MIN_VECTOR_QWORDS	2
#define PERF_SIMD_MAX_VECTOR_QWORDS	8
#define PERF_SIMD_MAX_PRED_QWORDS	1
#define PERF_SIMD_MAX_PART_QWORDS	(16 * PERF_SIMD_MAX_VECTOR_QWORDS)
#define PERF_SIMD_MAX_FILE_QWORDS	(32 * PERF_SIMD_MAX_VECTOR_QWORDS)

#endif /* _ASM_X86_PERF_SIMD_H */
