// SPDX-License-Identifier: GPL-2.0
/* The rest of a PEBS record: time, memory information and branches. */
#include <sys/prctl.h>

#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES		100
#define ACCESS_PERIOD		251

/* The same on every Intel core that has adaptive or architectural PEBS */
#define EVENT_ALL_LOADS		0x81d0
#define EVENT_ALL_STORES	0x82d0
#define EVENT_MEM_LOADS_AUX	0x8203

#define MSR_LER_FROM_IP		0x1dd
#define MSR_LER_TO_IP		0x1de
#define MSR_LER_INFO		0x1e0
#define MSR_LBR_CTL		0x14ce
#define MSR_LBR_DEPTH		0x14cf

static const struct mode {
	const char *name;
	enum pebs_mode mode;
} modes[] = {
	{ "large", PEBS_LARGE },
	{ "single", PEBS_SINGLE },
};

static struct image image;
static struct state state;

/* The event also samples registers, because their groups lie between the others in a record. */
static struct perf_event_attr attr_with_registers(const struct mode *mode, u64 sample_type)
{
	struct perf_event_attr attr = pebs_attr(PERIOD, mode->mode);
	struct regset set = widest_regset(true);

	image_fill(&image, &state, 1);
	attr.sample_type |= sample_type;
	attr_request(&attr, INTR, &set);
	return attr;
}

static u64 tsc_to_time(const struct perf_event_mmap_page *page, u64 tsc)
{
	return page->time_zero + (u64)((__uint128_t)tsc * page->time_mult >> page->time_shift);
}

/* A record's time lies between the TSC in its R8 and that in the next one's. */
static void test_time(const struct variant *variant)
{
	/* For rounding, and for RDTSC running ahead of the instruction that retires */
	const u64 slack_ns = 200;
	struct perf_event_attr attr = attr_with_registers(variant->row, PERF_SAMPLE_TIME);
	struct sample sample;
	struct event event;
	u64 previous = 0;

	event_open(&event, &attr);
	while (event.samples < NR_SAMPLES) {
		work_tsc(PERIOD / 2);
		while (event_next(&event, &sample)) {
			u64 read = tsc_to_time(event.page, side_gpr(&sample.intr, PERF_REG_X86_R8));

			require(read <= sample.time + slack_ns && previous <= read + slack_ns,
				"a sample at %llu ns holds %llu, and follows one at %llu",
				sample.time, read, previous);
			previous = sample.time;
		}
	}
}

static struct perf_event_attr access_attr(const struct mode *mode, u64 config, u64 sample_type)
{
	struct perf_event_attr attr = attr_with_registers(mode, PERF_SAMPLE_ADDR | sample_type);

	attr.type = pmu_type(core_pmu());
	attr.config = config;
	attr.sample_period = ACCESS_PERIOD;
	return attr;
}

/* Returns the next sample of the instruction at @ip, whose address is in @reg. */
static void next_access(struct event *event, struct sample *sample, const char *ip,
			enum perf_event_x86_regs reg)
{
	do {
		while (!event_next(event, sample)) {
			image_load(&image);
			work_memory(20 * ACCESS_PERIOD);
		}
	} while (sample->ip != (uintptr_t)ip);

	require_eq(sample->addr, side_gpr(&sample->intr, reg));
	require_state(sample, &sample->intr, &state);
}

static void test_addresses(const struct variant *variant)
{
	struct perf_event_attr attr;
	struct event loads, stores;
	struct sample sample;

	attr = access_attr(variant->row, EVENT_ALL_LOADS, 0);
	event_open(&loads, &attr);
	attr = access_attr(variant->row, EVENT_ALL_STORES, 0);
	event_open(&stores, &attr);

	for (unsigned int i = 0; i < NR_SAMPLES; i++) {
		next_access(&loads, &sample, memory_load, PERF_REG_X86_R9);
		next_access(&stores, &sample, memory_store, PERF_REG_X86_R10);
	}
}

static void test_load_latency(const struct variant *variant)
{
	const u64 threshold = 3;
	unsigned int code, umask, hits = 0;
	struct event event, aux, *leader = NULL;
	struct perf_event_attr attr;
	struct sample sample;

	/* Some cores report the data source only beside this event. */
	if (read_file(PMU_DEVICES "/%s/events/mem-loads-aux", core_pmu())) {
		attr = base_attr(pmu_type(core_pmu()), EVENT_MEM_LOADS_AUX, 0);
		attr.exclude_kernel = 1;
		event_open(&aux, &attr);
		leader = &aux;
	}

	require_eq(sscanf(read_file(PMU_DEVICES "/%s/events/mem-loads", core_pmu()),
			  "event=%x,umask=%x", &code, &umask), 2);
	attr = access_attr(variant->row, umask << 8 | code,
			   PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT);
	attr.config1 = threshold;
	event_open_on(&event, &attr, 0, -1, leader);

	for (unsigned int i = 0; i < NR_SAMPLES; i++) {
		union perf_mem_data_src source;
		union perf_sample_weight weight;

		next_access(&event, &sample, memory_load, PERF_REG_X86_R9);
		source.val = sample.data_src;
		weight.full = sample.weight;

		require(weight.var1_dw > threshold && weight.var1_dw < 0x10000 && weight.var2_w,
			"the latencies are %#llx", sample.weight);
		require(source.mem_op & PERF_MEM_OP_LOAD, "%#llx is not a load", source.val);
		hits += (source.mem_lvl & PERF_MEM_LVL_L1) && (source.mem_lvl & PERF_MEM_LVL_HIT);
	}
	require(hits > NR_SAMPLES / 2, "only %u loads from one page hit L1", hits);
}

/* Without a table for the model, a data source must not be guessed. */
static void test_data_source(const struct variant *variant)
{
	struct perf_event_attr attr = access_attr(variant->row, EVENT_ALL_LOADS,
						  PERF_SAMPLE_DATA_SRC);
	union perf_mem_data_src source;
	struct sample sample;
	struct event event;

	event_open(&event, &attr);
	next_access(&event, &sample, memory_load, PERF_REG_X86_R9);
	source.val = sample.data_src;
	require(source.mem_op & (PERF_MEM_OP_NA | PERF_MEM_OP_LOAD), "%#llx is no load",
		source.val);
	if (!machine_has(HAS_MEM_LOADS))
		require_eq(source.mem_lvl, PERF_MEM_LVL_NA);
}

static u64 hop_of(u64 ip)
{
	return (ip - (uintptr_t)hops_start) / HOP_SIZE;
}

static u64 hop_start(u64 hop)
{
	return (uintptr_t)hops_start + hop % NR_HOPS * HOP_SIZE;
}

/* Returns whether the sample and all its branches lie in the loop. */
static bool check_branches(const struct sample *sample, bool precise)
{
	u64 hop = hop_of(sample->ip);

	/* A context switch empties the stack. */
	if (!ip_within(sample->ip, hops_start, hops_end) || sample->nr_branches < 8)
		return false;

	/* An exact IP has been executed, and a plain event's LBRs froze before its IP. */
	if (!precise)
		hop = hop_of(sample->branches[0].to);
	else if (sample_is_exact(sample) && sample->ip == hop_start(hop) + HOP_JUMP)
		hop++;

	for (unsigned int i = 0; i < sample->nr_branches; i++, hop += NR_HOPS - 1) {
		const struct perf_branch_entry *branch = &sample->branches[i];

		if (!ip_within(branch->from, hops_start, hops_end))
			return false;
		set_step("branch %u of a sample at %#llx", i, sample->ip);
		require_eq(branch->to, hop_start(hop));
		require_eq(branch->from, hop_start(hop + NR_HOPS - 1) + HOP_JUMP);
	}
	return true;
}

static void open_with_branches(struct event *event, struct perf_event_attr attr)
{
	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
	event_open(event, &attr);
}

static void sample_hops(struct event *events, unsigned int nr_events)
{
	struct sample sample;

	for (unsigned int run = 0; run < 5; run++) {
		image_load(&image);
		work_hops(20 * PERIOD / (NR_HOPS * (HOP_JUMP + 1)));

		for (struct event *event = events; event < events + nr_events; event++) {
			u64 first = event->samples, checked = 0;

			while (event_next(event, &sample)) {
				if (!sample.ip)
					continue;
				if (sample.intr.requested)
					require_state(&sample, &sample.intr, &state);
				if (event->attr.branch_sample_type)
					checked += check_branches(&sample, event->attr.precise_ip);
				else
					checked++;
			}
			require(checked > (event->samples - first) / 2,
				"%llu of %llu samples had all their branches in the loop", checked,
				event->samples - first);
		}
	}
}

static void test_branches(const struct variant *variant)
{
	struct perf_event_attr attr = attr_with_registers(&modes[0], 0);
	struct event event;

	for (unsigned int precise_ip = 1; precise_ip <= 2; precise_ip++) {
		attr.precise_ip = precise_ip;
		open_with_branches(&event, attr);
		sample_hops(&event, 1);
		event_close(&event);
	}
}

static void test_branches_shared(const struct variant *variant)
{
	struct perf_event_attr attr = attr_with_registers(&modes[1], 0);
	struct event events[3];

	event_open(&events[0], &attr);
	open_with_branches(&events[1], pebs_attr(PERIOD, PEBS_SINGLE));
	open_with_branches(&events[2], counter_attr(PERIOD));
	sample_hops(events, ARRAY_SIZE(events));
}

/* A plain event must not be left with the branches of an earlier PEBS record. */
static void test_branches_own(const struct variant *variant)
{
	struct event loads, plain;
	struct sample sample;

	open_with_branches(&loads, access_attr(&modes[1], EVENT_ALL_LOADS, 0));
	open_with_branches(&plain, counter_attr(PERIOD));

	next_access(&loads, &sample, memory_load, PERF_REG_X86_R9);
	/* A context switch may have emptied the stack just before that record. */
	if (!sample.nr_branches)
		next_access(&loads, &sample, memory_load, PERF_REG_X86_R9);
	require(sample.nr_branches, "the record has no branches");
	while (event_next(&plain, &sample))
		;
	/* This loop has no loads. */
	sample_hops(&plain, 1);
}

static void sample_beside_batch(void)
{
	struct perf_event_attr attr = attr_with_registers(&modes[0], 0);
	struct event loads, filler, plain;
	struct sample sample;
	u64 in_loop = 0;

	open_with_branches(&loads, access_attr(&modes[0], EVENT_ALL_LOADS, 0));
	event_open(&filler, &attr);
	open_with_branches(&plain, counter_attr(PERIOD));

	/* The loads come first, and then the filler's records reach the threshold. */
	must(prctl(PR_TASK_PERF_EVENTS_ENABLE));
	for (unsigned int i = 0; i < 2 * ACCESS_PERIOD; i++)
		asm volatile("cmpb $0, %0" : : "m" (work_buffer[0]) : "cc");
	work_hops(100 * PERIOD / (NR_HOPS * (HOP_JUMP + 1)));

	while (event_next(&plain, &sample)) {
		if (!ip_within(sample.ip, hops_start, hops_end) || !sample.nr_branches)
			continue;
		if (ip_within(sample.branches[0].to, hops_start, hops_end))
			in_loop++;
		else
			require(!in_loop, "sample %llu has older branches", plain.samples);
	}
	require(in_loop > 50, "only %llu samples had branches of the loop", in_loop);
	event_close(&loads);
	event_close(&filler);
	event_close(&plain);
}

/* A plain event must not get the branches of a batch that its own interrupt drains. */
static void test_branches_after_batch(const struct variant *variant)
{
	/* A context switch can drain the batch too early. */
	for (unsigned int try = 0; try < 10; try++)
		sample_beside_batch();
}

/* An event whose filter matches no branch must not get the branches of an earlier event. */
static void test_no_branches(const struct variant *variant)
{
	struct perf_event_attr attr = counter_attr(PERIOD);
	struct event before, event;
	struct sample sample;

	/* This event keeps the driver from freeing its XSAVES buffer. */
	open_with_branches(&before, attr);
	sample_hops(&before, 1);

	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_IND_JUMP;
	attr.disabled = 0;
	event_open(&event, &attr);
	for (unsigned int i = 0; i < 10 * PERIOD; i++)
		asm volatile("nop");
	event_disable(&event);

	while (event_next(&event, &sample)) {
		for (unsigned int i = 0; i < sample.nr_branches; i++)
			require(!ip_within(sample.branches[i].from, hops_start, hops_end),
				"a sample has the branches of an earlier event");
	}
	require(event.samples, "no samples");
}

/* Writing the depth clears the entries. The driver turns the LBRs on again after the next PMI. */
static void reset_lbrs(void)
{
	write_msr(MSR_LBR_CTL, 0);
	write_msr(MSR_LBR_DEPTH, read_msr(MSR_LBR_DEPTH));
	write_msr(MSR_LER_FROM_IP, 0);
	write_msr(MSR_LER_TO_IP, 0);
	write_msr(MSR_LER_INFO, 0);
}

/*
 * XSAVES does not write LBRs that are in their initial state, so its buffer
 * still holds the branches of the previous sample. A late PMI can find them in
 * that state. This test provokes it by resetting them behind the driver's back.
 */
static void test_initial_lbrs(const struct variant *variant)
{
	const u64 period = 50 * PERIOD;
	struct sample sample;
	struct event event;
	bool empty = false;

	open_with_branches(&event, counter_attr(period));
	event_enable(&event);

	/* A context switch or an early PMI turns the LBRs on again, so try several times. */
	for (unsigned int try = 0; try < 20 && !empty; try++) {
		spin(2 * period);
		while (event_next(&event, &sample))
			;
		reset_lbrs();
		spin(2 * period);
		require(event_next(&event, &sample), "no sample in two periods");
		empty = !sample.nr_branches;
	}
	require(empty, "every sample after a reset of the LBRs had branches");
}

static void test_retire_latency(const struct variant *variant)
{
	struct perf_event_attr attr = access_attr(&modes[0], EVENT_ALL_LOADS,
						  PERF_SAMPLE_WEIGHT_STRUCT);
	union perf_sample_weight weight = {};
	struct sample sample;
	struct event event;

	event_open(&event, &attr);
	for (unsigned int i = 0; i < NR_SAMPLES && !weight.var3_w; i++) {
		next_access(&event, &sample, memory_load, PERF_REG_X86_R9);
		weight.full = sample.weight;
	}
	require(weight.var3_w, "no load had a retire latency");
}

/* A record has no stack, so the chain is that of the interrupt, which comes later. */
static void test_call_chain(const struct variant *variant)
{
	struct perf_event_attr attr = pebs_attr(PERIOD, PEBS_SINGLE);
	u64 checked = 0, elsewhere = 0;
	struct sample sample;
	struct event event;

	attr.exclude_callchain_user = 0;
	event_open(&event, &attr);
	work_hops(100 * PERIOD / (5 * NR_HOPS));
	while (event_next(&event, &sample)) {
		if (sample.nr_callers < 2 || !ip_within(sample.callers[1], hops_start, hops_end))
			continue;
		require_eq(sample.callers[0], PERF_CONTEXT_USER);
		checked++;
		elsewhere += sample.callers[1] != sample.ip;
	}
	require(checked >= event.samples * 9 / 10 && elsewhere,
		"of %llu chains, %llu start in the loop and %llu not at the IP", event.samples,
		checked, elsewhere);
}

/* The leader's samples have counters only while a member asks for them. */
static void test_branch_counters_gone(const struct variant *variant)
{
	struct perf_event_attr attr = variant->row ? pebs_attr(PERIOD, PEBS_SINGLE) :
						     counter_attr(PERIOD);
	struct perf_event_attr member = hardware_attr(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	struct event leader, sibling;
	struct sample sample;

	attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	member.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	member.branch_sample_type = attr.branch_sample_type | PERF_SAMPLE_BRANCH_COUNTERS;
	event_open(&leader, &attr);
	event_open_on(&sibling, &member, 0, -1, &leader);

	for (unsigned int closed = 0; closed < 2; closed++) {
		u64 before = leader.samples;

		set_step("the member is %s", closed ? "closed" : "disabled");
		leader.attr.branch_sample_type = (closed ? attr : member).branch_sample_type;
		if (closed)
			event_close(&sibling);
		event_enable(&leader);
		spin(10 * PERIOD);
		event_disable(&leader);
		while (event_next(&leader, &sample))
			require(sample.nr_branches, "a sample without branches");
		require(leader.samples > before, "no sample");
	}
}

int main(int argc, char **argv)
{
	const struct mode *mode;

	for_each_in(mode, modes) {
		add_test(test_time, HAS_PEBS | HAS_STABLE_TSC, mode, NULL,
			 "%s: the time is the record's", mode->name);
		add_test(test_addresses, HAS_PEBS, mode, NULL, "%s: load and store addresses",
			 mode->name);
		add_test(test_load_latency, HAS_PEBS | HAS_MEM_LOADS, mode, NULL,
			 "%s: load latency and data source", mode->name);
	}
	add_test(test_data_source, HAS_PEBS, &modes[0], NULL, "a data source is never made up");
	add_simple_test(test_branches, HAS_PEBS | HAS_LBR, "branches lead to the record's IP");
	add_simple_test(test_branches_shared, HAS_PEBS | HAS_LBR,
			"branches beside events without them");
	add_simple_test(test_branches_own, HAS_PEBS | HAS_LBR,
			"branches of a plain event are its own");
	add_simple_test(test_branches_after_batch, HAS_PEBS | HAS_LBR,
			"branches of a plain event survive a batch");
	add_simple_test(test_no_branches, HAS_LBR, "an empty branch stack stays empty");
	add_simple_test(test_initial_lbrs, HAS_LBR | HAS_MSR | HAS_CONSENT,
			"LBRs in their initial state give no branches");
	add_simple_test(test_retire_latency, HAS_PEBS | HAS_PEBS_YMM,
			"architectural PEBS has a retire latency");
	add_simple_test(test_call_chain, HAS_PEBS, "call chain: starts at the interrupt");
	add_test(test_branch_counters_gone, HAS_LBR_COUNTS, NULL, NULL,
		 "branch counters: their event leaves the group");
	add_test(test_branch_counters_gone, HAS_LBR_COUNTS | HAS_PEBS, "precise", NULL,
		 "branch counters: their event leaves a precise group");
	return run_tests(argc, argv);
}
