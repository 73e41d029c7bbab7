/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workloads, written in assembly so that the value of each register is
 * known at each instruction. Each enables the events that the task owns, runs
 * @rounds rounds (at least one), and disables them again.
 */
#ifndef PERF_REGS_WORK_H
#define PERF_REGS_WORK_H

#define MARKER_R8	0x0808080808080808
#define MARKER_R9	0x0909090909090909
#define MARKER_R10	0x0a0a0a0a0a0a0a0a

/* What a round does besides the workload's own job */
#define OP_SPIN		0x01	/* about 2000 instructions */
#define OP_SYSCALL	0x02	/* getppid() */
#define OP_FAULT	0x04
#define OP_SLEEP	0x08
#define OP_YIELD	0x10

/* work_gprs() starts GPR number n, in encoding order, at n << GPR_SHIFT. */
#define GPR_SHIFT	40
#define INC_SIZE	3

#define NR_HOPS		7
#define HOP_SIZE	16
/* Where the jump lies in a hop */
#define HOP_JUMP	4

#define MEMORY_SIZE	4096
#define NR_STEPPED	6

#ifndef __ASSEMBLER__

#include "state.h"

/* The linker's name for the start of the program, which is also that of its file. */
extern const char __executable_start[];

/* SSP and SP at the entry to the last workload. */
extern u64 work_ssp, work_sp;

/*
 * Holds the loaded state, and the markers in R8-R10. Each round writes
 * work_watched and executes the NOP at work_probed.
 */
void work_hold(u64 rounds, u64 ops);
extern u64 work_watched;
extern const char work_probed[];

/*
 * Count rounds in R8, and then in vector registers: by adding (X|Y)MM1 to
 * (X|Y)MM0, or by incrementing the qwords of @image that work_stepped points to
 * and loading it. The labels mark the loop and the instruction that catches up.
 */
void work_step_sse(u64 rounds, const struct image *image);
void work_step_avx2(u64 rounds, const struct image *image);
void work_step_xrstor(u64 rounds, const struct image *image);
extern u64 *work_stepped[NR_STEPPED];
extern const char step_sse_start[], step_sse_update[], step_sse_end[];
extern const char step_avx2_start[], step_avx2_update[], step_avx2_end[];
extern const char step_xrstor_start[], step_xrstor_update[], step_xrstor_end[];

/* Increments each GPR but SP in turn, then flips CF. */
void work_gprs(u64 rounds);
extern const char gprs_start[], gprs_flip[], gprs_end[];

/* Calls down to several depths, pushing nothing but return addresses. */
void work_calls(u64 rounds, u64 ops);

/* Jumps through NR_HOPS hops, of which the last goes back to the first. */
void work_hops(u64 rounds);
extern const char hops_start[], hops_end[];

/* Loads from R9 and stores to R10, which walk the two halves of work_buffer. */
void work_memory(u64 rounds);
extern const char memory_load[], memory_store[], work_buffer[2 * MEMORY_SIZE];

/* Keeps a recent reading of the TSC in R8. */
void work_tsc(u64 rounds);

/*
 * Real AVX-512, one call deep. R8 counts rounds, and each stage is a label:
 *   avx512_mask:   k1 = R8
 *   avx512_zero:   zmm20{k1}{z} = zmm2 + zmm3
 *   avx512_merge:  zmm4{k1} += zmm3
 */
void work_avx512(u64 rounds);
extern const char avx512_start[], avx512_mask[], avx512_zero[], avx512_merge[], avx512_probed[];
extern const char avx512_end[];

/*
 * A signal handler that loads handler_image and spins, and its restorer. The
 * image arrives after handler_loading, and stays from handler_loaded to handler_end.
 */
void work_handler(int signal);
void work_restorer(void);
extern const struct image *handler_image;
extern const char handler_loading[], handler_loaded[], handler_end[];

#endif
#endif
