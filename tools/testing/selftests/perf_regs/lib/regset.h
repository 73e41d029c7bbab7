/* SPDX-License-Identifier: GPL-2.0 */
/* The registers that one side of an event asks for. */
#ifndef PERF_REGS_REGSET_H
#define PERF_REGS_REGSET_H

#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include "check.h"

#define REG(name)	BIT_ULL(PERF_REG_X86_##name)
#define R8_TO_R15	(0xffULL << PERF_REG_X86_R8)
#define EGPRS		0xffff000000ULL
#define OLD_XMM_BITS	0xffffffff00000000ULL

/* The workloads keep their markers and counters in these. */
#define MARKER_GPRS	(REG(R8) | REG(R9) | REG(R10))

#define INTR		PERF_SAMPLE_REGS_INTR
#define USER		PERF_SAMPLE_REGS_USER

struct regset {
	const char *name;
	u64 gprs;
	u64 vectors;
	u16 vector_qwords;
	u32 opmasks;
};

enum regset_id {
	SET_XMM, SET_YMM, SET_ZMM, SET_OPMASK, SET_EGPR, SET_SSP,
	SET_XMM0, SET_YMM0_3, SET_HIGH_XMM, SET_HIGH_YMM, SET_SPARSE_ZMM, SET_K1, SET_SPARSE_EGPR,
	SET_MXCSR, SET_MXCSR_AND_XMM,
	NR_REGSETS
};

extern const struct regset regsets[NR_REGSETS];

/* The features without which a set cannot be captured, or recorded by PEBS. */
u64 regset_needs(const struct regset *set);
u64 regset_pebs_needs(const struct regset *set);

/* All but MXCSR that this machine has; with @pebs, that its PEBS records hold. */
struct regset widest_regset(bool pebs);

/* Adds MXCSR to the sides of an imprecise event, if the kernel offers it. */
void attr_add_mxcsr(struct perf_event_attr *attr);

/* Asks for @set on @sides: INTR, USER or both. */
void attr_request(struct perf_event_attr *attr, u64 sides, const struct regset *set);
const char *sides_name(u64 sides);

extern const u64 all_sides[3];

#endif
