/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a sample record apart, and compares its registers with known values. */
#ifndef PERF_REGS_SAMPLE_H
#define PERF_REGS_SAMPLE_H

#include "regset.h"
#include "state.h"

struct side {
	const char *name;
	bool requested;
	/* From the attr */
	u64 gpr_mask, vector_mask, opmask_mask;
	u16 attr_vector_qwords;
	bool narrow;
	/* From the record */
	u64 abi, nr_vectors, vector_qwords, nr_pred, pred_qwords;
	const u64 *gprs, *vectors, *opmasks;
};

struct sample {
	u16 size, misc;
	u32 tid, cpu;
	u64 ip, time, addr, id, weight, data_src, code_page_size;
	/* Each count is the first of count_words words. */
	u64 nr_counts, count_words;
	const u64 *counts;
	u64 nr_callers;
	const u64 *callers;
	u64 nr_branches;
	const struct perf_branch_entry *branches;
	u64 stack_size, stack_used;
	const u64 *words;
	struct side user, intr;
};

struct difference {
	u64 seen;
	char text[96];
};

#define for_each_side(side, sample)					\
	for (side = next_side(sample, NULL); side; side = next_side(sample, side))

/* Fails the test unless the fields that @attr asks for fill the record exactly. */
void sample_parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record);

/* Walks the sides that were requested. */
const struct side *next_side(const struct sample *sample, const struct side *side);

bool sample_in_user(const struct sample *sample);
bool sample_is_exact(const struct sample *sample);
/* Such a record has the kernel's SSP, so a side that wants SSP is left out. */
bool sample_follows_syscall(const struct sample *sample);
bool ip_within(u64 ip, const void *start, const void *end);

bool side_has(const struct side *side, enum perf_event_x86_regs reg);
u64 side_gpr(const struct side *side, enum perf_event_x86_regs reg);
/* The first qword of a vector register that was collected. */
const u64 *side_vector(const struct side *side, unsigned int reg);

/* Whether everything that was requested is there. */
bool side_is_complete(const struct side *side);

/*
 * Compares the vectors, opmasks, eGPRs and MXCSR that were collected with
 * @state. Returns the first difference, or NULL.
 */
const struct difference *side_difference(const struct side *side, const struct state *state);

/* Fails the test unless the side is complete and shows @state. */
void require_state(const struct sample *sample, const struct side *side,
		   const struct state *state);

#define fail_sample(sample, side, fmt, ...)				\
	fail("%s side of a %s sample at %#llx: " fmt, (side)->name,	\
	     sample_in_user(sample) ? "user" : "kernel", (sample)->ip, ##__VA_ARGS__)

/* Checks a GPR if it was requested. */
void require_gpr(const struct sample *sample, const struct side *side,
		 enum perf_event_x86_regs reg, u64 value);

#endif
