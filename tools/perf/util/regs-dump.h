/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGS_DUMP_H
#define __PERF_REGS_DUMP_H

#include <stddef.h>
#include <linux/types.h>

struct perf_event_attr;
struct perf_sample;

enum regs_side {
	REGS_SIDE_INTR,
	REGS_SIDE_USER,
	REGS_NR_SIDES
};

/* In the order that a sample holds them. */
enum simd_bank {
	SIMD_VECTORS,
	SIMD_PREDICATES,
	SIMD_NR_BANKS
};

/**
 * struct simd_dump - One bank of the SIMD block of a sample.
 * @mask: The registers that the event asked for.
 * @attr_qwords: The width that the event asked for.
 * @nr: How many of them the sample holds, counted from the lowest. The others
 *      were not collected.
 * @qwords: Their width in the sample. The bits above it are zero.
 * @data: @nr times @qwords values, least significant first.
 */
struct simd_dump {
	u64 mask;
	u16 attr_qwords;
	u16 nr;
	u16 qwords;
	const u64 *data;
};

int perf_sample__parse_simd(struct perf_sample *sample, const struct perf_event_attr *attr,
			    enum regs_side side, const __u64 **array, const void *end);
size_t perf_sample__simd_size(const struct perf_sample *sample, u64 type);
__u64 *perf_sample__synthesize_simd(const struct perf_sample *sample, u64 type,
				    enum regs_side side, __u64 *array);

#endif /* __PERF_REGS_DUMP_H */
