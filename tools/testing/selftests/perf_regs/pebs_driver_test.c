// SPDX-License-Identifier: GPL-2.0
/* How PEBS events are batched, counted and scheduled. */
#include <sched.h>
#include <sys/ioctl.h>

#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/step.h"

#define NR_SAMPLES	100

static const enum source_id pebs_ids[] = {
	SOURCE_PEBS_LARGE, SOURCE_PEBS_SINGLE, SOURCE_PEBS_NO_RELOAD,
};

static bool is_batched(const struct perf_event_attr *attr)
{
	struct event event;
	bool batched;

	event_open(&event, attr);
	batched = event_is_batched(&event);
	event_close(&event);
	return batched;
}

static void test_batching(const struct variant *variant)
{
	const struct regset *set = variant->row;
	bool in_record = machine_has(regset_pebs_needs(set));
	const u64 *sides;

	for_each_in(sides, all_sides) {
		struct perf_event_attr attr = pebs_attr(10 * PERIOD, PEBS_LARGE);

		set_step("%s", sides_name(*sides));
		attr_request(&attr, *sides, set);
		if (!in_record)
			attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
		require_eq(is_batched(&attr), in_record);

		/* A record from the kernel does not hold the user side. */
		set_step("%s, with the kernel", sides_name(*sides));
		attr.exclude_kernel = 0;
		require_eq(is_batched(&attr), in_record && *sides == INTR);
	}
}

static void test_batching_old_mode(const struct variant *variant)
{
	struct perf_event_attr attr = pebs_attr(10 * PERIOD, PEBS_LARGE);

	require(is_batched(&attr), "an event without registers is not batched");
	attr.sample_type |= INTR;
	attr.sample_regs_intr = REG(AX) | OLD_XMM_BITS;
	require(is_batched(&attr), "AX and the old XMM bits are not batched");
	attr.sample_regs_intr = REG(AX) | REG(CS);
	require(!is_batched(&attr), "CS is batched, though no record holds it");

	attr = pebs_attr(10 * PERIOD, PEBS_SINGLE);
	require(!is_batched(&attr), "call chains are batched");
}

static void test_accounted(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	struct stepping stepping;
	struct event event;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	event_open(&event, &attr);
	sample_in_step(&stepping, &event, 1, 5 * NR_SAMPLES);
	require_accounted(&event);
	require_eq(event.lost_by_pmu, 0);
}

static void require_near(u64 count, u64 expected)
{
	require(count >= expected && count < expected + expected / 50 + 200,
		"the count is %llu, not about %llu", count, expected);
}

static void test_count_without_record(const struct variant *variant)
{
	static const u64 periods[] = {
		1000003, BIT_ULL(31) - 1, BIT_ULL(31), BIT_ULL(31) + PERIOD, BIT_ULL(32) + PERIOD,
	};
	const u64 instructions = 100000, *period;
	struct sample sample;
	struct event event;

	for_each_in(period, periods) {
		struct perf_event_attr attr = source_widest_attr(variant->row, INTR);

		set_step("period %#llx", *period);
		attr.sample_period = *period;
		event_open(&event, &attr);
		event_enable(&event);
		for (u64 turn = 1; turn <= 3; turn++) {
			spin(instructions);
			require_near(event_count(&event), turn * instructions);
		}
		event_disable(&event);
		require(!event_next(&event, &sample), "a sample before the period was over");
		event_close(&event);
	}
}

static void test_count_while_running(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	const u64 instructions = 7 * PERIOD / 2;
	struct event event;

	event_open(&event, &attr);
	event_enable(&event);
	for (u64 turn = 1; turn <= 20; turn++) {
		spin(instructions);
		require_near(event_count(&event), turn * instructions);
	}
}

/* The count in sample number n is at least n periods. */
static void test_count_in_sample(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	struct event leader, sibling;
	struct sample sample;

	attr.sample_type |= PERF_SAMPLE_READ;
	attr.read_format = PERF_FORMAT_GROUP;
	event_open(&leader, &attr);
	attr.disabled = 0;
	event_open_on(&sibling, &attr, 0, -1, &leader);

	event_enable(&leader);
	spin(50 * PERIOD + PERIOD / 2);
	event_disable(&leader);

	for (struct event *event = &leader; event; event = event == &leader ? &sibling : NULL) {
		while (event_next(event, &sample)) {
			u64 own = sample.counts[event == &sibling];
			u64 other = sample.counts[event != &sibling];

			require_eq(sample.nr_counts, 2);
			require_eq((own + PERIOD / 2) / PERIOD, event->samples);
			require(other < 52 * PERIOD, "the other count is %#llx", other);
		}
		require_eq(event->samples, 50);
	}
}

static void test_new_period(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	struct stepping stepping;
	struct event event;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	event_open(&event, &attr);
	for (u64 period = PERIOD; period < 10 * PERIOD; period *= 3) {
		u64 checked;

		must(ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &period));
		stepping_run(&stepping, 30 * period);
		checked = require_in_step(&stepping, &event);
		require(checked >= 28 && checked <= 31, "%llu samples in 30 periods of %llu",
			checked, period);
	}
}

static void test_frequency(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(&sources[SOURCE_PEBS_LARGE], INTR | USER);

	attr.freq = 1;
	attr.sample_freq = 1000;
	attr.sample_type |= PERF_SAMPLE_PERIOD;
	test_in_step(&attr, 30);
}

/* Events that want different groups, in different modes. */
static void open_assortment(struct event *events, unsigned int nr_events, u64 period_step)
{
	const struct regset *set = regsets;

	for (unsigned int i = 0; i < nr_events; i++) {
		struct perf_event_attr attr = pebs_attr(PERIOD + i * period_step, i % 3);
		struct regset with_counter;

		do
			set = set + 1 < regsets + NR_REGSETS ? set + 1 : regsets;
		while (!machine_has(regset_pebs_needs(set)));

		with_counter = *set;
		with_counter.gprs |= REG(R8);
		attr_request(&attr, all_sides[i / 2 % ARRAY_SIZE(all_sides)], &with_counter);
		event_open(&events[i], &attr);
	}
}

static void test_concurrent(const struct variant *variant)
{
	const u64 *period_step = variant->row;
	struct stepping stepping;
	struct event events[4];
	struct event *event;

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	open_assortment(events, ARRAY_SIZE(events), *period_step);
	sample_in_step(&stepping, events, ARRAY_SIZE(events), NR_SAMPLES);
	for_each_in(event, events)
		require_accounted(event);
}

/* A record for several counters may have the groups of only one. */
static void test_shared_record(const struct variant *variant)
{
	struct event events[4], *event;
	struct stepping stepping;
	const struct side *side;
	struct sample sample;
	u64 checked = 0;

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	open_assortment(events, ARRAY_SIZE(events), 0);
	stepping_run(&stepping, NR_SAMPLES * PERIOD);
	for_each_in(event, events) {
		while (event_next(event, &sample)) {
			for_each_side(side, &sample) {
				if (!stepping_covers(&stepping, &sample) || !side_is_complete(side))
					continue;
				require_state(&sample, side,
					      stepping_state_of(&stepping, &sample, side));
				checked++;
			}
		}
		require_accounted(event);
	}
	require(checked > NR_SAMPLES / 2, "only %llu sides were complete", checked);
}

/* The groups in the records change while a batched event has some waiting. */
static void test_coming_and_going(const struct variant *variant)
{
	struct perf_event_attr wide = source_widest_attr(&sources[SOURCE_PEBS_LARGE], INTR);
	struct perf_event_attr narrow = pebs_attr(PERIOD + 8, PEBS_LARGE);
	struct event events[2];
	struct image image;
	struct state state;

	narrow.sample_type |= INTR;
	narrow.sample_regs_intr = REG(IP);
	wide.sample_regs_intr &= EGPRS;
	event_open(&events[0], &narrow);
	event_open(&events[1], &wide);

	for (unsigned int turn = 0; turn < 10; turn++) {
		struct event *first = &events[turn % 2], *second = &events[!(turn % 2)];

		image_fill(&image, &state, turn);
		image_load(&image);
		event_enable(first);
		spin(3 * PERIOD);
		event_enable(second);
		spin(3 * PERIOD);
		event_disable(second);
		spin(3 * PERIOD);
		event_disable(first);
		require_held(first, &state);
		require_held(second, &state);
	}
	require_accounted(&events[0]);
	require_accounted(&events[1]);
}

/* Two equal events, one of them on a PDIST counter, raise two interrupts in a row. */
static void test_twins(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	struct stepping stepping;
	struct event events[4];
	struct event *event;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	attr.sample_type |= PERF_SAMPLE_ID;
	for_each_in(event, events) {
		attr.precise_ip = event == events && machine_has(HAS_PDIST) ? 3 : 2;
		event_open(event, &attr);
	}
	sample_in_step(&stepping, events, ARRAY_SIZE(events), 2 * NR_SAMPLES);
	for_each_in(event, events)
		require_accounted(event);
}

static void test_beside_plain(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR | USER);
	struct stepping stepping;
	struct event events[2];

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	event_open(&events[0], &attr);
	attr = source_widest_attr(&sources[SOURCE_COUNTER], INTR | USER);
	event_open(&events[1], &attr);
	sample_in_step(&stepping, events, ARRAY_SIZE(events), NR_SAMPLES);
	require_accounted(&events[0]);
	require_accounted(&events[1]);
}

/* More events than counters, so they move from one counter to another. */
static void test_multiplexed(const struct variant *variant)
{
	struct stepping stepping;
	struct event events[14];

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	open_assortment(events, ARRAY_SIZE(events), 1000);
	sample_in_step(&stepping, events, ARRAY_SIZE(events), 10);
}

static void test_throttled(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR);
	struct stepping stepping;
	struct event events[2];

	throttle_early();
	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	event_open(&events[0], &attr);
	attr.sample_period += 1000;
	event_open(&events[1], &attr);

	set_step("waiting for throttling");
	while (!events[0].throttles || !events[1].throttles)
		sample_in_step(&stepping, events, ARRAY_SIZE(events), 1);
	set_step("after throttling");
	sample_in_step(&stepping, events, ARRAY_SIZE(events), 20);
}

/* A CPU's batch must be drained at each switch, or it goes to the wrong task. */
static void test_two_tasks(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR | USER);
	struct state states[2];
	struct sample sample;
	struct image image;
	struct event event;
	u64 seen[2] = {};
	pid_t pids[2];

	for (unsigned int i = 0; i < 2; i++) {
		image_fill(&image, &states[i], i);
		pids[i] = fork_helper();
		if (pids[i])
			continue;
		image_load(&image);
		work_hold(~0ULL, OP_SPIN | OP_YIELD);
	}
	usleep(50000);

	attr.sample_type |= PERF_SAMPLE_ID | PERF_SAMPLE_CPU;
	event_open_on(&event, &attr, -1, sched_getcpu(), NULL);
	while (seen[0] < NR_SAMPLES || seen[1] < NR_SAMPLES) {
		event_enable(&event);
		sched_yield();
		event_disable(&event);
		while (event_next(&event, &sample)) {
			bool second = sample.tid == (u32)pids[1];

			if (!ip_within(sample.ip, work_hold, work_probed) ||
			    sample_follows_syscall(&sample))
				continue;
			require_eq(sample.tid, pids[second]);
			require_eq(sample.cpu, sched_getcpu());
			require_state(&sample, &sample.intr, &states[second]);
			require_state(&sample, &sample.user, &states[second]);
			seen[second]++;
		}
	}
}

/* Each core type has its own event, which samples only while the task is there. */
static void test_migration(const struct variant *variant)
{
	int cpus[2] = { usable_cpu(0), usable_cpu(1) };
	struct stepping stepping;
	struct event events[2];

	for (int i = 2; i < nr_usable_cpus() && core_pmu_of(cpus[0]) == core_pmu_of(cpus[1]); i++)
		cpus[1] = usable_cpu(i);

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	for (unsigned int i = 0; i < 2; i++) {
		struct perf_event_attr attr;

		machine_move_to(cpus[i]);
		attr = source_widest_attr(variant->row, INTR | USER);
		event_open_on(&events[i], &attr, 0, machine_has(HAS_HYBRID) ? -1 : cpus[i], NULL);
	}

	for (unsigned int turn = 0; turn < 6; turn++) {
		pin_to(cpus[turn % 2]);
		sample_in_step(&stepping, &events[turn % 2], 1, 1);
		require_eq(require_in_step(&stepping, &events[!(turn % 2)]), 0);
	}
	require_accounted(&events[0]);
	require_accounted(&events[1]);
}

int main(int argc, char **argv)
{
	static const u64 same_period, different_periods = 94;
	const enum source_id *id;

	for (const struct regset *set = regsets; set <= &regsets[SET_HIGH_XMM]; set++)
		add_test(test_batching, HAS_ROOT | HAS_PEBS | HAS_FLAGS | regset_needs(set), set,
			 NULL, "batching: %s, only if the record holds it", set->name);
	add_simple_test(test_batching_old_mode, HAS_PEBS, "batching: the old mode");

	for_each_in(id, pebs_ids) {
		const struct source *source = &sources[*id];

#define ADD(run, needs, what) add_test(run, HAS_PEBS | (needs), source, NULL, what, source->name)
		ADD(test_accounted, 0, "count: %s, a sample for each period");
		ADD(test_count_without_record, 0, "count: %s, before the first record");
		ADD(test_count_while_running, 0, "count: %s, while running");
		if (*id != SOURCE_PEBS_LARGE)
			ADD(test_count_in_sample, 0, "count: %s, in the samples of a group");
		ADD(test_new_period, 0, "count: %s, with a new period");
		ADD(test_twins, 0, "concurrent: %s, twins");
		ADD(test_beside_plain, HAS_YMM, "concurrent: %s, beside a plain event");
		if (*id != SOURCE_PEBS_LARGE)
			ADD(test_throttled, HAS_ROOT | HAS_CONSENT, "scheduling: %s, throttled");
		ADD(test_two_tasks, HAS_ROOT, "scheduling: %s, two tasks on a CPU");
		ADD(test_migration, HAS_SMP | HAS_YMM, "migration: %s");
	}

	add_test(test_concurrent, HAS_PEBS | HAS_YMM, &same_period, NULL,
		 "concurrent: different groups, overflowing together");
	add_test(test_concurrent, HAS_PEBS | HAS_YMM, &different_periods, NULL,
		 "concurrent: different groups, overflowing apart");
	add_simple_test(test_shared_record, HAS_PEBS | HAS_YMM,
			"concurrent: a shared record may lack groups, but is never wrong");
	add_simple_test(test_coming_and_going, HAS_PEBS, "concurrent: an event comes and goes");
	add_simple_test(test_frequency, HAS_PEBS | HAS_YMM, "scheduling: a frequency");
	add_simple_test(test_multiplexed, HAS_PEBS | HAS_YMM, "scheduling: multiplexed");
	return run_tests(argc, argv);
}
