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
 *
 * The callers handle abi and regs. The rest is the SIMD block.
 */
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/perf_event.h>

#include "regs-compat.h"
#include "regs-dump.h"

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

/* Point one side of @sample at its SIMD block, if it has one, and move *@array past that. */
int perf_sample__parse_simd(struct perf_sample *sample, const struct perf_event_attr *attr,
			    enum regs_side side, const __u64 **array, const void *end)
{
	struct regs_dump *regs = (struct regs_dump *)perf_sample__regs(sample, side);

	if (!regs)
		return 0;

	/* An unknown flag may add data of unknown size, which hides all later fields. */
	if (regs->abi & ~KNOWN_ABI_FLAGS)
		return -EFAULT;
	if (!(regs->abi & PERF_SAMPLE_REGS_ABI_SIMD))
		return 0;

	set_simd_request(regs->simd, attr, side);
	return parse_simd(regs->simd, array, end);
}

/* The banks of one side, or NULL if a sample of @type has no SIMD block there. */
static const struct simd_dump *simd_block(const struct perf_sample *sample, u64 type,
					  enum regs_side side)
{
	const struct regs_dump *regs;

	if (!(type & (side == REGS_SIDE_INTR ? PERF_SAMPLE_REGS_INTR : PERF_SAMPLE_REGS_USER)))
		return NULL;

	regs = perf_sample__regs(sample, side);
	return regs && (regs->abi & PERF_SAMPLE_REGS_ABI_SIMD) ? regs->simd : NULL;
}

/* The bytes that perf_sample__synthesize_simd() writes for both sides. */
size_t perf_sample__simd_size(const struct perf_sample *sample, u64 type)
{
	size_t nr = 0;

	for (int side = 0; side < REGS_NR_SIDES; side++) {
		const struct simd_dump *simd = simd_block(sample, type, side);

		if (!simd)
			continue;

		nr += SIMD_HEADER_QWORDS;
		for (int bank = 0; bank < SIMD_NR_BANKS; bank++)
			nr += simd[bank].nr * simd[bank].qwords;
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

/* Write the SIMD block of one side, if it has one, and return the place of the next field. */
__u64 *perf_sample__synthesize_simd(const struct perf_sample *sample, u64 type,
				    enum regs_side side, __u64 *array)
{
	const struct simd_dump *simd = simd_block(sample, type, side);

	if (!simd)
		return array;

	for (int bank = 0; bank < SIMD_NR_BANKS; bank++) {
		*array++ = simd[bank].nr;
		*array++ = simd[bank].qwords;
	}
	for (int bank = 0; bank < SIMD_NR_BANKS; bank++)
		array = put(array, simd[bank].data, simd[bank].nr * simd[bank].qwords);

	return array;
}
