// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <time.h>
#include <linux/hw_breakpoint.h>

#include "machine.h"
#include "random_attr.h"
#include "source.h"
#include "work.h"

#define pick(array)	((array)[random_below(ARRAY_SIZE(array))])

#define NS_PER_MS	1000000

/*
 * An emulator runs the kernel several times slower while it has to follow each
 * of its branches or accesses. Of the events that could ask for that, one in this many does.
 */
#define KERNEL_DETAIL_ODDS	32

/* The fields that cost little, and that leave a precise event batched */
#define BATCHED_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | \
			 PERF_SAMPLE_READ | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |			  \
			 PERF_SAMPLE_PERIOD | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_DATA_SRC |	  \
			 PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TRANSACTION |			  \
			 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CODE_PAGE_SIZE)
#define OTHER_FIELDS	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_STACK_USER | \
			 PERF_SAMPLE_DATA_PAGE_SIZE)

unsigned int random_below(unsigned int limit)
{
	return random() % limit;
}

bool one_in(unsigned int n)
{
	return !random_below(n);
}

static u64 random_bits(void)
{
	u64 high = random(), middle = random();

	return high << 42 ^ middle << 21 ^ random();
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static bool counts_branches_or_accesses(const struct perf_event_attr *attr)
{
	u8 code = attr->config;

	switch (attr->type) {
	case PERF_TYPE_SOFTWARE:
	case PERF_TYPE_BREAKPOINT:
		return false;
	case PERF_TYPE_HW_CACHE:
		return true;
	case PERF_TYPE_HARDWARE:
		return code == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	default:
		return code == 0xc4 || code == 0xcd || code == 0xd0;
	}
}

u64 random_period(const struct perf_event_attr *attr)
{
	static const u64 long_periods[] = {
		BIT_ULL(31) - 1, BIT_ULL(31), BIT_ULL(31) + 1, BIT_ULL(32) + 1, BIT_ULL(47),
		BIT_ULL(62),
	};

	if (attr->freq)
		return 1 + random_below(100);
	if (one_in(16))
		return pick(long_periods);
	if (is_clock(attr))
		return (10 + random_below(10)) * NS_PER_MS;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_BREAKPOINT)
		return 1 + random_below(20);
	/* The handler's own instructions must not use the period up. */
	if (!attr->exclude_kernel)
		return (machine_has(HAS_INTEL_PMU) ? 200003 : 2000003) + random_below(100000);
	return one_in(2) ? PERIOD : 1000 + random_below(20000);
}

/* On a debug kernel, looking into sysfs takes longer than opening the event. */
static u32 core_type_of(int cpu)
{
	static u32 types[CPU_SETSIZE];

	if (!types[cpu]) {
		const char *pmu = core_pmu_of(cpu);

		/* No hybrid PMU lists a CPU that is offline. */
		if (!pmu)
			return pmu_type(core_pmu());
		types[cpu] = pmu_type(pmu);
	}
	return types[cpu];
}

static void choose_hardware_event(struct perf_event_attr *attr)
{
	/* Branches, loads, stores, load latency, slots, a top-down metric, offcore */
	static const u64 codes[] = {
		0xc0, 0x3c, 0x100, 0x300, 0xc4, 0x81d0, 0x82d0, 0x1cd, 0x2cd, 0x5d0, 0x8203, 0x400,
		0x8000, 0x8300, 0x12a, 0x22a, 0x1b7, 0x2b7,
	};
	static const u64 generic[] = {
		PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
		PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_COUNT_HW_BRANCH_MISSES,
	};
	u64 type = core_type_of(usable_cpu(random_below(nr_usable_cpus())));

	if (one_in(4)) {
		attr->type = type;
		attr->config = pick(codes);
		/* Edge, invert and a counter mask */
		if (one_in(8))
			attr->config |= random_bits() & 0x03840000;
		if (one_in(4))
			attr->config1 = random_below(64);
	} else if (one_in(16)) {
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = random_bits() & 0x010107;
	} else {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = pick(generic);
		if (machine_has(HAS_HYBRID))
			attr->config |= type << PERF_PMU_TYPE_SHIFT;
	}

	if (machine_has(HAS_PEBS) ? !one_in(3) : one_in(30))
		attr->precise_ip = one_in(2) ? 2 : random_below(4);
}

static void choose_event(struct perf_event_attr *attr)
{
	if (machine_has(HAS_PMU) && !one_in(6)) {
		choose_hardware_event(attr);
	} else if (one_in(8)) {
		*attr = breakpoint_attr((uintptr_t)&work_watched);
		attr->bp_type = HW_BREAKPOINT_W;
	} else {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = random_below(PERF_COUNT_SW_DUMMY + 1);
	}
}

static void choose_branches(struct perf_event_attr *attr)
{
	static const u64 filters[] = {
		PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY, PERF_SAMPLE_BRANCH_ANY,
		PERF_SAMPLE_BRANCH_ANY_CALL, PERF_SAMPLE_BRANCH_COND, PERF_SAMPLE_BRANCH_CALL_STACK,
	};
	const u64 extras = PERF_SAMPLE_BRANCH_COUNTERS | PERF_SAMPLE_BRANCH_TYPE_SAVE |
			   PERF_SAMPLE_BRANCH_NO_CYCLES;

	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = pick(filters) | PERF_SAMPLE_BRANCH_USER;
	if (one_in(2))
		attr->branch_sample_type |= random_bits() & extras;
	if (one_in(KERNEL_DETAIL_ODDS))
		attr->branch_sample_type |= PERF_SAMPLE_BRANCH_KERNEL;
}

static void choose_side(struct perf_event_attr *attr, u64 side)
{
	struct regset set = widest_regset(attr->precise_ip && !one_in(3));

	set.gprs |= R8_TO_R15 | (REG(DS) - 1);
	if (one_in(4) && machine_has(HAS_FLAGS))
		set.gprs |= REG(MXCSR);
	if (!one_in(3)) {
		set.gprs &= one_in(2) ? random_bits() : ~(REG(CS) | REG(SS));
		set.vectors &= one_in(4) ? 0 : random_bits();
		set.opmasks &= random_bits();
	}
	while (set.vector_qwords > 2 && one_in(3))
		set.vector_qwords /= 2;
	attr_request(attr, side, &set);
}

static void choose_registers(struct perf_event_attr *attr)
{
	if (one_in(4)) {
		attr->sample_type |= pick(all_sides);
		attr->sample_regs_intr = REG(AX) | (random_bits() & (OLD_XMM_BITS | R8_TO_R15));
		attr->sample_regs_user = REG(SP) | (random_bits() & R8_TO_R15);
		return;
	}

	if (!one_in(3))
		choose_side(attr, INTR);
	if (one_in(2))
		choose_side(attr, USER);
	if (!attr->sample_simd_regs_enabled)
		return;
	attr->sample_simd_regs_enabled |= one_in(2) ? PERF_SAMPLE_SIMD_NARROW : 0;
	attr->sample_simd_regs_enabled |= one_in(4) ? 0 : PERF_SAMPLE_SIMD_ALLOW_SKID;

	/* Flip a random bit. The kernel must refuse the result or handle it safely. */
	if (one_in(16)) {
		u64 *words = (u64 *)&attr->sample_simd_regs_enabled;
		unsigned int word = random_below(4);

		words[word] ^= BIT_ULL(random_below(64));
	}
}

static void choose_fields(struct perf_event_attr *attr)
{
	static const u32 stack_sizes[] = { 0, 8, 512, 4096, 65528 };

	attr->sample_type = random_bits() & BATCHED_FIELDS;
	if (one_in(4))
		attr->sample_type |= random_bits() & OTHER_FIELDS;
	if (one_in(4))
		attr->sample_type |= one_in(2) ? PERF_SAMPLE_WEIGHT : PERF_SAMPLE_WEIGHT_STRUCT;
	if (attr->inherit)
		attr->sample_type |= PERF_SAMPLE_TID;
	attr->sample_stack_user = pick(stack_sizes);

	attr->read_format = random_bits() & (PERF_FORMAT_ID | PERF_FORMAT_LOST);
	if (!one_in(4))
		attr->read_format |= PERF_FORMAT_GROUP;
	if (one_in(4))
		attr->read_format |= random_bits() & (PERF_FORMAT_MAX - 1);
}

struct perf_event_attr random_attr(const struct perf_event_attr *leader)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	bool hardware;

	choose_event(&attr);
	hardware = attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_BREAKPOINT;

	attr.disabled = one_in(3);
	attr.inherit = leader ? leader->inherit : one_in(5);
	attr.inherit_stat = one_in(8);
	attr.pinned = !leader && one_in(8);
	attr.exclusive = !leader && one_in(30);
	attr.exclude_kernel = !one_in(counts_branches_or_accesses(&attr) ? KERNEL_DETAIL_ODDS : 4);
	attr.exclude_user = !attr.exclude_kernel && one_in(4);
	attr.exclude_guest = one_in(2);
	attr.sample_id_all = one_in(2);
	attr.context_switch = one_in(16);
	attr.task = one_in(16);
	attr.use_clockid = leader ? leader->use_clockid : one_in(16);
	attr.clockid = CLOCK_MONOTONIC;
	attr.watermark = one_in(8);
	attr.wakeup_events = one_in(4) ? 1 + random_below(100) : 0;

	attr.freq = one_in(10);
	attr.sample_period = !attr.precise_ip && one_in(3) ? 0 : random_period(&attr);

	choose_fields(&attr);
	if (hardware && machine_has(HAS_LBR) &&
	    one_in(leader && leader->branch_sample_type ? 2 : 5))
		choose_branches(&attr);
	if (!one_in(4))
		choose_registers(&attr);
	return attr;
}
