/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGS_REQUEST_H
#define __PERF_REGS_REQUEST_H

#include <stdbool.h>
#include <linux/types.h>

#include "regs-dump.h"

struct option;
struct perf_event_attr;

/**
 * struct regs_set - Some registers.
 * @scalars: Numbered as in sample_regs_* with sample_simd_regs_enabled.
 * @simd: A bit for each register of each bank.
 */
struct regs_set {
	u64 scalars;
	u64 simd[SIMD_NR_BANKS];
};

/**
 * struct regs_request - What --intr-regs and --user-regs asked for.
 * @sides: The registers of each option.
 * @qwords: The widest class named for each bank. The ABI has one width for
 *          both sides.
 * @full_width: Do not let the kernel narrow vectors.
 * @legacy_offered: A precise event can sample vectors through sample_regs_intr.
 * @intr_default: There was an --intr-regs without a list.
 * @modern_names: Vectors were named in a way that sample_regs_intr never knew.
 */
struct regs_request {
	struct regs_set sides[REGS_NR_SIDES];
	u16 qwords[SIMD_NR_BANKS];
	bool full_width;
	bool legacy_offered;
	bool intr_default;
	bool modern_names;
};

/* The ways to put a request into a perf_event_attr. */
enum regs_encoding {
	/* The general purpose registers that every kernel knows. */
	REGS_ENCODING_PLAIN,
	/* These, and vectors as bits of sample_regs_intr. */
	REGS_ENCODING_LEGACY,
	/* Anything, with sample_simd_regs_enabled. */
	REGS_ENCODING_SIMD,
	/* The same, and registers may be taken later than a precise IP. */
	REGS_ENCODING_SIMD_SKID,
};

bool regs_set__empty(const struct regs_set *set);

int regs_request__add(struct regs_request *request, enum regs_side side, const char *name,
		      u64 offered);
void regs_request__add_default(struct regs_request *request, enum regs_side side, u64 offered);
u64 regs_request__plain_mask(const struct regs_request *request, enum regs_side side);
bool regs_request__empty(const struct regs_request *request);
bool regs_request__is_plain(const struct regs_request *request);
bool regs_request__fits_legacy(const struct regs_request *request);
void regs_request__encode(const struct regs_request *request, enum regs_encoding encoding,
			  struct perf_event_attr *attr);

/* Callbacks of options whose value is a struct record_opts. */
int record_opts__parse_intr_regs(const struct option *opt, const char *list, int unset);
int record_opts__parse_user_regs(const struct option *opt, const char *list, int unset);

#endif /* __PERF_REGS_REQUEST_H */
