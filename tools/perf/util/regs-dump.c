// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of PERF_SAMPLE_REGS_INTR and PERF_SAMPLE_REGS_USER in a sample:
 *
 *	u64 abi;			# nothing follows if 0
 *	u64 regs[weight(mask)];
 *	u64 nr_vectors, vector_qwords;	# from here: with PERF_SAMPLE_REGS_ABI_SIMD
 *	u64 nr_pred, pred_qwords;
 *	u64 vectors[nr_vectors][vector_qwords];
 *	u64 predicates[nr_pred][pred_qwords];
 */
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/perf_event.h>

#include "regs-dump.h"
#include "sample.h"

#define KNOWN_ABI_FLAGS \
	(PERF_SAMPLE_REGS_ABI_32 | PERF_SAMPLE_REGS_ABI_64 | PERF_SAMPLE_REGS_ABI_SIMD)
#define SIMD_HEADER_QWORDS (2 * SIMD_NR_BANKS)

/* Step over @nr values and return the first, or NULL if the record ends before. */
static const u64 *take(const __u64 **array, size_t nr, const void *end)
{
	const __u64 *first = *array;

	if ((const void *)first > end || nr > (end - (const void *)first) / sizeof(u64))
		return NULL;

	*array += nr;
	return (const u64 *)first;
}

static void set_simd_request(struct simd_dump *simd, const struct perf_event_attr *attr,
			     enum regs_side side)
{
	bool intr = side == REGS_SIDE_INTR;

	simd[SIMD_VECTORS] = (struct simd_dump) {
		.mask = intr ? attr->sample_simd_vec_reg_intr : attr->sample_simd_vec_reg_user,
		.attr_qwords = attr->sample_simd_vec_reg_qwords,
	};
	simd[SIMD_PREDICATES] = (struct simd_dump) {
		.mask = intr ? attr->sample_simd_pred_reg_intr : attr->sample_simd_pred_reg_user,
		.attr_qwords = attr->sample_simd_pred_reg_qwords,
	};
}

static int parse_simd(struct simd_dump *simd, const __u64 **array, const void *end)
{
	const u64 *header = take(array, SIMD_HEADER_QWORDS, end);

	if (!header)
		return -EFAULT;

	for (int bank = 0; bank < SIMD_NR_BANKS; bank++, simd++) {
		u64 nr = *header++;
		u64 qwords = *header++;

		if (nr > hweight64(simd->mask) || qwords > simd->attr_qwords)
			return -EFAULT;

		simd->nr = nr;
		simd->qwords = qwords;
		simd->data = take(array, nr * qwords, end);
		if (!simd->data)
			return -EFAULT;
	}
	return 0;
}

/* Point the zeroed @regs into the record at *@array, and move *@array past them. */
int regs_dump__parse(struct regs_dump *regs, const struct perf_event_attr *attr,
		     enum regs_side side, const __u64 **array, const void *end)
{
	const u64 *abi = take(array, 1, end);

	if (!regs)
		return -ENOMEM;

	/* An unknown flag may add data of unknown size, which hides all later fields. */
	if (!abi || (*abi & ~KNOWN_ABI_FLAGS))
		return -EFAULT;

	regs->abi = *abi;
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;

	regs->mask = side == REGS_SIDE_INTR ? attr->sample_regs_intr : attr->sample_regs_user;
	regs->regs = (u64 *)take(array, hweight64(regs->mask), end);
	if (!regs->regs)
		return -EFAULT;

	if (!(regs->abi & PERF_SAMPLE_REGS_ABI_SIMD))
		return 0;

	set_simd_request(regs->simd, attr, side);
	return parse_simd(regs->simd, array, end);
}

/* The bytes that regs_dump__synthesize() writes. @regs may be NULL. */
size_t regs_dump__size(const struct regs_dump *regs)
{
	size_t nr = 1;

	if (regs && regs->abi)
		nr += hweight64(regs->mask);

	if (regs && (regs->abi & PERF_SAMPLE_REGS_ABI_SIMD)) {
		nr += SIMD_HEADER_QWORDS;
		for (int bank = 0; bank < SIMD_NR_BANKS; bank++)
			nr += regs->simd[bank].nr * regs->simd[bank].qwords;
	}
	return nr * sizeof(u64);
}

/* 'perf inject' rewrites a sample in place, so the two may overlap. */
static __u64 *put(__u64 *array, const u64 *values, size_t nr)
{
	if (nr)
		memmove(array, values, nr * sizeof(u64));
	return array + nr;
}

/* Write @regs, which may be NULL, and return the place of the next field. */
__u64 *regs_dump__synthesize(const struct regs_dump *regs, __u64 *array)
{
	const struct simd_dump *simd;

	*array++ = regs ? regs->abi : PERF_SAMPLE_REGS_ABI_NONE;
	if (!regs || !regs->abi)
		return array;

	array = put(array, regs->regs, hweight64(regs->mask));
	if (!(regs->abi & PERF_SAMPLE_REGS_ABI_SIMD))
		return array;

	for (simd = regs->simd; simd < regs->simd + SIMD_NR_BANKS; simd++) {
		*array++ = simd->nr;
		*array++ = simd->qwords;
	}
	for (simd = regs->simd; simd < regs->simd + SIMD_NR_BANKS; simd++)
		array = put(array, simd->data, simd->nr * simd->qwords);

	return array;
}
