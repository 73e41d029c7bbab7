// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes the data source of a PEBS record on Diamond Rapids and Nova Lake.
 * Each type of core has its own codes for an access that its module served,
 * and all share those for one that left the module.
 */
#include <linux/bitfield.h>

#include "../perf_event.h"
#include "models.h"

#define SOURCE_CODE		GENMASK(3, 0)
#define SOURCE_REMOTE		BIT(4)
#define SOURCE_MODIFIED		BIT(5)
#define SOURCE_SNOOP		GENMASK(7, 6)	/* of the local L3 */
#define SOURCE_FORWARDED	BIT(6)		/* of any other cache */
#define SOURCE_OFF_MODULE	BIT(8)
#define SOURCE_STLB_MISS	BIT(11)
#define SOURCE_LOCKED		BIT(12)
#define SOURCE_DATA_BLOCKED	BIT(13)
#define SOURCE_ADDRESS_BLOCKED	BIT(14)

/* The codes off the module. Those between LOCAL_L3 and MMIO are other caches. */
#define CODE_LOCAL_L3		2
#define CODE_MMIO		7
#define CODE_FIRST_MEMORY	8

/* Linux 7.0 gave these bits of perf_mem_data_src to that code, as mem_region. */
#define MEM_REGION_SHIFT	46

#define MEM(field, value)	PERF_MEM_S(field, value)
#define HIT(level)		(MEM(LVL, HIT) | MEM(LVL, level) | MEM(LVLNUM, level))

#define UNKNOWN			(MEM(LVL, NA) | MEM(LVLNUM, NA) | MEM(SNOOP, NA))
#define RESERVED		(MEM(LVLNUM, NA) | MEM(SNOOP, NA))
#define UNCACHED		(MEM(LVL, HIT) | MEM(LVL, UNC) | MEM(LVLNUM, NA) | MEM(SNOOP, NONE))

static const u64 big_core_sources[SOURCE_CODE + 1] = {
	[0x0] = UNKNOWN,
	/* The L0 cache, which this ABI cannot name. Lion Cove's counts as L1 too. */
	[0x1] = HIT(L1) | MEM(SNOOP, NONE),
	[0x2] = HIT(L1) | MEM(SNOOP, NONE),
	[0x3] = HIT(LFB) | MEM(SNOOP, NONE),
	[0x4] = HIT(L2) | MEM(SNOOP, NONE),
	[0x7] = HIT(L2) | MEM(SNOOP, HIT),
	[0x8] = HIT(L2) | MEM(SNOOP, HITM),
	[0x9] = HIT(L2) | MEM(SNOOP, NONE),
	[0xa] = HIT(L2) | MEM(SNOOP, NONE),
	[0xf] = UNCACHED,
};

static const u64 small_core_sources[SOURCE_CODE + 1] = {
	[0x0] = UNKNOWN,
	[0x1] = HIT(L1) | MEM(SNOOP, NONE),
	[0x2] = HIT(LFB) | MEM(SNOOP, NONE),
	[0x3] = HIT(L2) | MEM(SNOOP, NONE),
	[0x4] = HIT(L2) | MEM(SNOOP, HIT),
	[0x5] = HIT(L2) | MEM(SNOOP, HITM),
	[0x6] = UNCACHED,
};

static u64 cache_snoop(u64 word)
{
	static const u64 local_l3_snoops[] = {
		MEM(SNOOP, NA), MEM(SNOOP, MISS), MEM(SNOOP, HIT), MEM(SNOOP, NONE),
	};
	bool modified = word & SOURCE_MODIFIED;

	if ((word & SOURCE_CODE) == CODE_LOCAL_L3)
		return modified ? MEM(SNOOP, HITM) : local_l3_snoops[FIELD_GET(SOURCE_SNOOP, word)];

	return (modified ? MEM(SNOOP, HITM) : MEM(SNOOP, HIT)) |
	       (word & SOURCE_FORWARDED ? MEM(SNOOPX, FWD) : 0);
}

static u64 off_module_source(u64 word)
{
	u64 code = word & SOURCE_CODE;
	bool remote = word & SOURCE_REMOTE;
	u64 source = code << MEM_REGION_SHIFT | (remote ? MEM(REMOTE, REMOTE) : 0);

	if (code < CODE_LOCAL_L3)
		return UNKNOWN;
	if (code < CODE_MMIO)
		return source | HIT(L3) | (remote ? MEM(LVL, REM_CCE1) : 0) | cache_snoop(word);

	if (code >= CODE_FIRST_MEMORY)
		source |= remote ? MEM(LVL, REM_RAM1) : MEM(LVL, LOC_RAM);
	return source | MEM(LVL, HIT) | MEM(LVLNUM, RAM) | MEM(SNOOP, NONE);
}

static u64 decode(struct perf_event *event, u64 word, const u64 *in_module)
{
	u64 source = word & SOURCE_OFF_MODULE ? off_module_source(word) :
						in_module[word & SOURCE_CODE] ?: RESERVED;

	source |= event->hw.flags & PERF_X86_EVENT_PEBS_ST_HSW ? MEM(OP, STORE) : MEM(OP, LOAD);
	source |= MEM(TLB, L2);
	source |= word & SOURCE_STLB_MISS ? MEM(TLB, MISS) : MEM(TLB, HIT) | MEM(TLB, L1);

	if (word & SOURCE_LOCKED)
		source |= MEM(LOCK, LOCKED);
	if (word & SOURCE_DATA_BLOCKED)
		source |= MEM(BLK, DATA);
	if (word & SOURCE_ADDRESS_BLOCKED)
		source |= MEM(BLK, ADDR);
	if (!(word & (SOURCE_DATA_BLOCKED | SOURCE_ADDRESS_BLOCKED)))
		source |= MEM(BLK, NA);
	return source;
}

u64 panther_cove_data_source(struct perf_event *event, u64 word)
{
	return decode(event, word, big_core_sources);
}

u64 nova_lake_data_source(struct perf_event *event, u64 word)
{
	bool small = event->pmu == &x86_pmu.hybrid_pmu[X86_HYBRID_PMU_ATOM_IDX].pmu;

	return decode(event, word, small ? small_core_sources : big_core_sources);
}
