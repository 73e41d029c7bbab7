// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes PEBS records. Nothing in a record is trusted: every group is checked
 * against its fragment, and every fragment against the buffer.
 */
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "pebs_decode.h"

struct adaptive_basic {
	u64	format;
	u64	ip;
	u64	counters;
	u64	tsc;
};

struct adaptive_mem {
	u64		address;
	struct pebs_mem	mem;
};

struct arch_header {
	u64	format;
	u64	reserved;
};

struct arch_basic {
	u64	ip;
	u64	counters;
	u64	tsc;
	u64	retire;
	u64	reserved[2];
};

#define ARCH_RETIRE_VALID	BIT_ULL(16)

struct arch_mem {
	u64		address;
	u64		reserved[4];
	struct pebs_mem	mem;
};

struct arch_gprs {
	struct pebs_record_gprs	gprs;
	u64			ssp;
	u64			reserved;
};

struct arch_xer_header {
	u64	xstate_bv;
	u64	reserved;
};

struct arch_lbr_header {
	u64	reserved;
	u64	control;
	u64	depth;
	u64	last_event[3];
};

struct counts_header {
	u32	general;
	u32	fixed;
	u32	metrics;
	u32	reserved;
};

/* The slots and PERF_METRICS */
#define METRICS_SIZE		16

/* The LBR field counts entries in eights. Its highest value means that the depth field applies. */
#define ARCH_LBR_STEP		8

/* The header may also echo ARCH_PEBS_ALLOW_COUNT, which brings no group. */
#define ARCH_COUNTS_GROUP	(ARCH_PEBS_GENERAL_COUNTS | ARCH_PEBS_FIXED_COUNTS | \
				 ARCH_PEBS_METRICS)

/* The size of each of these groups is in the group's own header. */
#define ARCH_VARIABLE_GROUPS	(ARCH_PEBS_LBR | ARCH_COUNTS_GROUP)

/* Reserved bits that lie among the flags of groups, and may become such flags */
#define ADAPTIVE_UNKNOWN_GROUPS	GENMASK_ULL(23, 6)
#define ARCH_UNKNOWN_GROUPS	(GENMASK_ULL(60, 56) | BIT_ULL(52) | GENMASK_ULL(48, 42))

#define XMM_SIZE		256

/* The sub-groups of the extended registers, in the order of the record. */
static const struct xer_group {
	u64	flag;
	u16	size;
	u8	xfeature;
	u8	part;
} xer_groups[] = {
	{ ARCH_PEBS_XMM,	XMM_SIZE,	1,	PERF_X86_PART_XMM },
	{ ARCH_PEBS_YMMH,	256,		2,	PERF_X86_PART_YMMH },
	{ ARCH_PEBS_EGPR,	128,		19,	PERF_X86_PART_EGPR },
	{ ARCH_PEBS_OPMASK,	64,		5,	PERF_X86_PART_OPMASK },
	{ ARCH_PEBS_ZMMH,	512,		6,	PERF_X86_PART_ZMMH },
	{ ARCH_PEBS_HI16_ZMM,	1024,		7,	PERF_X86_PART_HI16_ZMM },
};

u64 pebs_arch_groups(unsigned int parts)
{
	u64 groups = parts & BIT(PERF_X86_PART_SSP) ? ARCH_PEBS_GPRS : 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(xer_groups); i++) {
		if (parts & BIT(xer_groups[i].part))
			groups |= xer_groups[i].flag;
	}
	return groups;
}

static unsigned int adaptive_nr_lbr(u64 format)
{
	return (u8)(format >> ADAPTIVE_PEBS_LAST_LBR_SHIFT) + 1;
}

static unsigned int size_of_counts(u64 counters)
{
	unsigned int size = 0;

	for (; counters; counters &= counters - 1)
		size += sizeof(u64);
	return size;
}

unsigned int pebs_adaptive_size(u64 config)
{
	u64 counters = config & (ADAPTIVE_PEBS_GENERAL_COUNTERS | ADAPTIVE_PEBS_FIXED_COUNTERS);
	unsigned int counts = sizeof(struct counts_header) + size_of_counts(counters);

	return sizeof(struct adaptive_basic) +
	       (config & ADAPTIVE_PEBS_MEM ? sizeof(struct adaptive_mem) : 0) +
	       (config & ADAPTIVE_PEBS_GPRS ? sizeof(struct pebs_record_gprs) : 0) +
	       (config & ADAPTIVE_PEBS_XMM ? XMM_SIZE : 0) +
	       (config & ADAPTIVE_PEBS_LBR ? adaptive_nr_lbr(config) * PEBS_LBR_ENTRY_SIZE : 0) +
	       (config & ADAPTIVE_PEBS_COUNTS ? counts : 0);
}

static size_t span_size(const struct pebs_span *span)
{
	return span->end - span->at;
}

/* Takes @size bytes off @span, or returns NULL. Every pointer into the buffer comes from here. */
static const void *take(struct pebs_span *span, size_t size)
{
	const u8 *at = span->at;

	if (size > span_size(span))
		return NULL;
	span->at += size;
	return at;
}

static bool take_lbr(struct pebs_span *span, u64 nr, struct pebs_record *record)
{
	if (nr > span_size(span) / PEBS_LBR_ENTRY_SIZE)
		return false;
	record->nr_lbr = nr;
	record->lbr = take(span, nr * PEBS_LBR_ENTRY_SIZE);
	return true;
}

static bool take_counts(struct pebs_span *span, struct pebs_record *record)
{
	const struct counts_header *header = take(span, sizeof(*header));

	if (!header)
		return false;
	record->counted = header->general | (u64)header->fixed << 32;
	record->counts = take(span, size_of_counts(record->counted));
	return record->counts && (!header->metrics || take(span, METRICS_SIZE));
}

static void clear_record(struct pebs_record *record)
{
	record->counters = 0;
	record->plain_size = 0;
	record->compat = false;
	record->orphans = false;
	record->mem = NULL;
	record->gprs = NULL;
	record->lbr = NULL;
	record->nr_lbr = 0;
	record->counted = 0;
	record->regs.present = 0;
}

static bool take_adaptive_groups(struct pebs_span *span, u64 format, struct pebs_record *record)
{
	if (format & ADAPTIVE_PEBS_MEM) {
		const struct adaptive_mem *mem = take(span, sizeof(*mem));

		if (!mem)
			return false;
		record->address = mem->address;
		record->mem = &mem->mem;
	}

	if (format & ADAPTIVE_PEBS_GPRS) {
		record->gprs = take(span, sizeof(*record->gprs));
		if (!record->gprs)
			return false;
	}

	if (format & ADAPTIVE_PEBS_XMM) {
		const void *xmm = take(span, XMM_SIZE);

		if (!xmm)
			return false;
		perf_simd_view_set(&record->regs, PERF_X86_PART_XMM, xmm);
	}

	if ((format & ADAPTIVE_PEBS_LBR) && !take_lbr(span, adaptive_nr_lbr(format), record))
		return false;

	return !(format & (ADAPTIVE_PEBS_COUNTS | ADAPTIVE_PEBS_METRICS)) ||
	       take_counts(span, record);
}

enum pebs_result pebs_decode_adaptive(struct pebs_span *buffer, struct pebs_record *record)
{
	const struct adaptive_basic *basic;
	struct pebs_span rest = *buffer;
	size_t surplus;

	clear_record(record);
	if (!span_size(buffer))
		return PEBS_END;

	basic = take(&rest, sizeof(*basic));
	if (!basic)
		return PEBS_DAMAGED;

	record->counters = basic->counters;
	record->ip = basic->ip;
	record->tsc = basic->tsc;
	record->retire_latency = basic->format >> ADAPTIVE_PEBS_RETIRE_SHIFT;

	if (!take_adaptive_groups(&rest, basic->format, record))
		return PEBS_DAMAGED;

	/*
	 * This format has no padding, so the size and the groups check each other.
	 * Only a group that we do not know, which comes last, may add to the size.
	 */
	surplus = (basic->format >> ADAPTIVE_PEBS_SIZE_SHIFT) - (rest.at - buffer->at);
	if (unlikely(surplus) && (!(basic->format & ADAPTIVE_UNKNOWN_GROUPS) ||
				  surplus % sizeof(u64) || !take(&rest, surplus)))
		return PEBS_DAMAGED;

	if (!(basic->format & (ADAPTIVE_PEBS_COUNTS | ADAPTIVE_PEBS_METRICS)))
		record->plain_size = rest.at - buffer->at;
	*buffer = rest;
	return PEBS_RECORD;
}

/* Takes the next record off @buffer if the @layout bits of its first word repeat. */
static const void *take_twin(struct pebs_span *buffer, size_t size, u64 layout)
{
	if (!size || size > span_size(buffer) ||
	    ((*(const u64 *)buffer->at ^ *(const u64 *)(buffer->at - size)) & layout))
		return NULL;
	return take(buffer, size);
}

bool pebs_skip_adaptive(struct pebs_span *buffer, struct pebs_record *record)
{
	const u64 retire_latency = 0xffffULL << ADAPTIVE_PEBS_RETIRE_SHIFT;
	const struct adaptive_basic *basic = take_twin(buffer, record->plain_size, ~retire_latency);

	if (basic)
		record->counters = basic->counters;
	return basic;
}

bool pebs_skip_arch(struct pebs_span *buffer, struct pebs_record *record)
{
	const struct arch_header *header = take_twin(buffer, record->plain_size, ~0ULL);

	if (header)
		record->counters = ((const struct arch_basic *)(header + 1))->counters;
	return header;
}

static __always_inline bool take_xer_group(struct pebs_span *span, u64 format, u64 in_use,
					   const struct xer_group *group,
					   struct pebs_record *record)
{
	const void *data;

	if (!(format & group->flag))
		return true;

	data = take(span, group->size);
	if (!data)
		return false;

	/* State that is not in use is zero. It has its room, but is not written. */
	perf_simd_view_set(&record->regs, group->part,
			   in_use & BIT_ULL(group->xfeature) ? data : NULL);
	return true;
}

static __always_inline bool take_xer(struct pebs_span *span, u64 format, struct pebs_record *record)
{
	const struct arch_xer_header *header = take(span, sizeof(*header));

	/* Without a loop, the table turns into constants. */
	return header &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[0], record) &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[1], record) &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[2], record) &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[3], record) &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[4], record) &&
	       take_xer_group(span, format, header->xstate_bv, &xer_groups[5], record);
}

static bool take_arch_lbr(struct pebs_span *span, u64 field, struct pebs_record *record)
{
	const struct arch_lbr_header *header = take(span, sizeof(*header));

	if (!header)
		return false;
	if (field == ARCH_PEBS_LBR)
		return take_lbr(span, header->depth, record);
	return take_lbr(span, (field >> ARCH_PEBS_LBR_SHIFT) * ARCH_LBR_STEP, record);
}

static __always_inline bool take_arch_groups(struct pebs_span *span, u64 format,
					     struct pebs_record *record)
{
	if (format & ARCH_PEBS_MEM) {
		const struct arch_mem *mem = take(span, sizeof(*mem));

		if (!mem)
			return false;
		record->address = mem->address;
		record->mem = &mem->mem;
	}

	if (format & ARCH_PEBS_GPRS) {
		const struct arch_gprs *gprs = take(span, sizeof(*gprs));

		if (!gprs)
			return false;
		record->gprs = &gprs->gprs;
		perf_simd_view_set(&record->regs, PERF_X86_PART_SSP, &gprs->ssp);
	}

	if ((format & ARCH_PEBS_XER) && !take_xer(span, format, record))
		return false;

	if ((format & ARCH_PEBS_LBR) && !take_arch_lbr(span, format & ARCH_PEBS_LBR, record))
		return false;

	return !(format & ARCH_COUNTS_GROUP) || take_counts(span, record);
}

/*
 * A reserved bit means nothing if the known groups fill the fragment. Otherwise
 * it is a new group. Groups lie in the order of falling flags, so the memory
 * group and the GPRs are in their places, but what follows may have moved.
 */
static noinline bool has_new_group(struct pebs_span groups, u64 format)
{
	struct pebs_record trial = { };

	return !take_arch_groups(&groups, format, &trial) || span_size(&groups) >= ARCH_PEBS_UNIT;
}

static bool take_arch_basic(struct pebs_span *span, u64 format, struct pebs_record *record)
{
	const struct arch_basic *basic = take(span, sizeof(*basic));

	if (!basic)
		return false;

	record->counters = basic->counters;
	record->ip = basic->ip;
	record->tsc = basic->tsc;
	record->retire_latency = basic->retire & ARCH_RETIRE_VALID ? basic->retire : 0;
	record->compat = !(format & ARCH_PEBS_64BIT_MODE);
	return true;
}

/*
 * A record is a chain of fragments that begins with the basic group. Null
 * records, which have nothing but a size, may lie anywhere. Between records,
 * anything without the basic group is stepped over.
 */
enum pebs_result pebs_decode_arch(struct pebs_span *buffer, struct pebs_record *record)
{
	struct pebs_span rest = *buffer;
	bool in_record = false;

	clear_record(record);

	while (span_size(&rest)) {
		struct pebs_span groups = rest;
		const struct arch_header *header;
		size_t size;
		u64 format;

		header = take(&groups, sizeof(*header));
		if (!header)
			return PEBS_DAMAGED;
		format = header->format;
		size = format & ARCH_PEBS_SIZE;

		/*
		 * Read this before checking the size, so that a loss can be
		 * charged to the right event.
		 */
		if (format & ARCH_PEBS_BASIC) {
			if (in_record || !take_arch_basic(&groups, format, record))
				return PEBS_DAMAGED;
			in_record = true;
		}

		if (size % ARCH_PEBS_UNIT || !take(&rest, size) || rest.at < groups.at)
			return PEBS_DAMAGED;
		groups.end = rest.at;

		if (!in_record) {
			record->orphans |= !!(format & ~ARCH_PEBS_SIZE);
			*buffer = rest;
		} else if (format & ~ARCH_PEBS_SIZE) {
			u64 readable = format;

			if (unlikely(format & ARCH_UNKNOWN_GROUPS) && has_new_group(groups, format))
				readable &= ARCH_PEBS_MEM | ARCH_PEBS_GPRS;
			if (!take_arch_groups(&groups, readable, record))
				return PEBS_DAMAGED;
			if (!(format & ARCH_PEBS_CONTINUED)) {
				if ((format & ARCH_PEBS_BASIC) && !(format & ARCH_VARIABLE_GROUPS))
					record->plain_size = size;
				*buffer = rest;
				return PEBS_RECORD;
			}
		}
	}

	return in_record ? PEBS_DAMAGED : PEBS_END;
}
