/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layouts of adaptive and architectural PEBS records, and their decoder.
 * It depends on nothing but the bytes, so it also builds outside the kernel.
 */
#ifndef _X86_EVENTS_INTEL_PEBS_DECODE_H
#define _X86_EVENTS_INTEL_PEBS_DECODE_H

#include <linux/perf_simd_view.h>

/* The first word of an adaptive record. Its low half echoes PEBS_DATA_CFG. */
#define ADAPTIVE_PEBS_MEM		BIT_ULL(0)
#define ADAPTIVE_PEBS_GPRS		BIT_ULL(1)
#define ADAPTIVE_PEBS_XMM		BIT_ULL(2)
#define ADAPTIVE_PEBS_LBR		BIT_ULL(3)
#define ADAPTIVE_PEBS_COUNTS		BIT_ULL(4)
#define ADAPTIVE_PEBS_METRICS		BIT_ULL(5)
#define ADAPTIVE_PEBS_LAST_LBR_SHIFT	24
#define ADAPTIVE_PEBS_RETIRE_SHIFT	32
#define ADAPTIVE_PEBS_SIZE_SHIFT	48

/* In PEBS_DATA_CFG only: the counters whose values are recorded */
#define ADAPTIVE_PEBS_GENERAL_COUNTERS	GENMASK_ULL(47, 32)
#define ADAPTIVE_PEBS_FIXED_COUNTERS	GENMASK_ULL(55, 48)

/* The first word of an architectural fragment. CFG_C has the same group bits. */
#define ARCH_PEBS_SIZE			GENMASK_ULL(15, 0)
#define ARCH_PEBS_64BIT_MODE		BIT_ULL(30)
#define ARCH_PEBS_CONTINUED		BIT_ULL(31)
#define ARCH_PEBS_ALLOW_COUNT		BIT_ULL(35)
#define ARCH_PEBS_GENERAL_COUNTS	BIT_ULL(36)
#define ARCH_PEBS_FIXED_COUNTS		BIT_ULL(37)
#define ARCH_PEBS_METRICS		BIT_ULL(38)
#define ARCH_PEBS_LBR_SHIFT		40
#define ARCH_PEBS_LBR			GENMASK_ULL(41, ARCH_PEBS_LBR_SHIFT)
#define ARCH_PEBS_XMM			BIT_ULL(49)
#define ARCH_PEBS_YMMH			BIT_ULL(50)
#define ARCH_PEBS_EGPR			BIT_ULL(51)
#define ARCH_PEBS_OPMASK		BIT_ULL(53)
#define ARCH_PEBS_ZMMH			BIT_ULL(54)
#define ARCH_PEBS_HI16_ZMM		BIT_ULL(55)
#define ARCH_PEBS_GPRS			BIT_ULL(61)
#define ARCH_PEBS_MEM			BIT_ULL(62)
#define ARCH_PEBS_BASIC			BIT_ULL(63)

#define ARCH_PEBS_XER			(ARCH_PEBS_XMM | ARCH_PEBS_YMMH | ARCH_PEBS_EGPR | \
					 ARCH_PEBS_OPMASK | ARCH_PEBS_ZMMH | ARCH_PEBS_HI16_ZMM)

#define ARCH_PEBS_COUNTS \
	(ARCH_PEBS_ALLOW_COUNT | ARCH_PEBS_GENERAL_COUNTS | ARCH_PEBS_FIXED_COUNTS)

/* Fragments begin at, and buffer offsets count in, multiples of this. */
#define ARCH_PEBS_UNIT			16

#define PEBS_LBR_ENTRY_SIZE		24

struct pebs_record_gprs {
	u64	flags, ip;
	u64	ax, cx, dx, bx, sp, bp, si, di;
	u64	r8, r9, r10, r11, r12, r13, r14, r15;
};

/* What both formats say about a memory access, apart from its address. */
struct pebs_mem {
	u64	source;
	u64	latency;
	u64	tsx;
};

/**
 * struct pebs_record - one record of either format
 * @counters: the counters that it belongs to, numbered as in GLOBAL_STATUS
 * @ip: the instruction that caused the event
 * @tsc: when
 * @retire_latency: 0 if not measured
 * @compat: the record has a flag for 64-bit mode, and that is clear
 * @plain_size: its size if its first word alone settles its layout, and else 0
 * @orphans: fragments of no record were stepped over; also valid after PEBS_END
 * @address: the data address, if there is @mem
 * @mem: NULL if the record lacks the group, like @gprs and @lbr
 * @gprs: the registers after the instruction
 * @lbr: the branches, newest first
 * @nr_lbr: their number
 * @counted: the counters that have a value in @counts, numbered like @counters
 * @counts: those values, by rising number
 * @regs: all other registers
 *
 * The pointers lead into the buffer.
 */
struct pebs_record {
	u64			counters;
	u64			ip;
	u64			tsc;
	u16			retire_latency;
	u16			plain_size;
	bool			compat;
	bool			orphans;
	u64			address;
	const struct pebs_mem	*mem;
	const struct pebs_record_gprs	*gprs;
	const void		*lbr;
	unsigned int		nr_lbr;
	u64			counted;
	const u64		*counts;
	struct perf_simd_view	regs;
};

/* Bytes that are still to be read. @at is aligned to 8. */
struct pebs_span {
	const u8	*at;
	const u8	*end;
};

enum pebs_result {
	PEBS_RECORD,
	PEBS_END,
	PEBS_DAMAGED,
};

/*
 * Each takes the next record off @buffer. After PEBS_DAMAGED, @buffer begins
 * with the damaged record, whose end is unknown. Only @record->counters means
 * anything then: it is 0, or the best guess at whose record it was.
 */
enum pebs_result pebs_decode_adaptive(struct pebs_span *buffer, struct pebs_record *record);
enum pebs_result pebs_decode_arch(struct pebs_span *buffer, struct pebs_record *record);

/*
 * The records of a batch are mostly alike. If @buffer begins with one that has
 * the layout of the one before, which is @record, each of these takes it off
 * and sets only @record->counters.
 */
bool pebs_skip_adaptive(struct pebs_span *buffer, struct pebs_record *record);
bool pebs_skip_arch(struct pebs_span *buffer, struct pebs_record *record);

/* The size of an adaptive record, for a value of PEBS_DATA_CFG. */
unsigned int pebs_adaptive_size(u64 config);

/* The groups of an architectural record that hold @parts. */
u64 pebs_arch_groups(unsigned int parts);

#endif /* _X86_EVENTS_INTEL_PEBS_DECODE_H */
