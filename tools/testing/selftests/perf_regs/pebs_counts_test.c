// SPDX-License-Identifier: GPL-2.0
/* A precise sample has the counts of its group from the moment of its record. */
#include <sys/ioctl.h>

#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/step.h"

#define NR_PERIODS	60
#define MAX_MEMBERS	4
/*
 * This allows for the start of the workload and the place in its loop. An
 * interrupt skids further.
 */
#define SLACK		20
#define MSR_GP0_CFG_C	0x1903
#define MSR_FX0_CFG_C	0x1983

/* Each member counts instructions. */
enum role { END, PRECISE, PRECISE_APART, COUNTING, SAMPLING };

static const struct lineup {
	const char *name;
	enum role roles[MAX_MEMBERS + 1];
} lineups[] = {
	{ "alone", { PRECISE } },
	{ "as the leader", { PRECISE, COUNTING, COUNTING } },
	{ "as a sibling", { COUNTING, PRECISE, COUNTING } },
	{ "with a twin", { PRECISE, PRECISE, COUNTING } },
	{ "with another precise event", { PRECISE, COUNTING, PRECISE_APART } },
	{ "with a member that overflows", { PRECISE, SAMPLING, COUNTING } },
};

struct group {
	struct event members[MAX_MEMBERS];
	unsigned int nr;
};

static void add_member(struct group *group, struct perf_event_attr attr)
{
	attr.disabled = !group->nr;
	attr.read_format |= PERF_FORMAT_GROUP;
	event_open_on(&group->members[group->nr], &attr, 0, -1, group->nr ? group->members : NULL);
	group->nr++;
}

static struct perf_event_attr precise_attr(const struct source *source)
{
	struct perf_event_attr attr = source->attr();

	attr.sample_type |= PERF_SAMPLE_READ | INTR;
	attr.sample_regs_intr = REG(R8);
	return attr;
}

static void open_group(struct group *group, const struct source *source,
		       const struct lineup *lineup)
{
	group->nr = 0;
	for (const enum role *role = lineup->roles; *role; role++) {
		struct perf_event_attr attr = precise_attr(source);

		if (*role == PRECISE_APART)
			attr.sample_period = PERIOD * 2 / 3;
		else if (*role != PRECISE)
			attr = counter_attr(*role == SAMPLING ? 7 * PERIOD / 2 : 0);
		add_member(group, attr);
	}
}

/* The first word of @totals is their number. */
static void read_totals(const struct event *member, u64 *totals)
{
	must(read(member->fd, totals, (1 + MAX_MEMBERS) * sizeof(u64)));
}

/* Each interrupt may count as an instruction, and each reload may lose one. */
static void require_near(u64 count, u64 expected, u64 records)
{
	require(llabs((long long)(count - expected)) <= SLACK + (long long)records,
		"the count is %llu, not about %llu", count, expected);
}

/* R8 counts the rounds of the loop, so each record knows the true count. */
static void test_lineup(const struct variant *variant)
{
	const struct stepper *stepper = &steppers[STEP_SSE];
	u64 before[1 + MAX_MEMBERS], after[1 + MAX_MEMBERS];
	struct stepping stepping;
	struct sample sample;
	struct group group;

	stepping_init(&stepping, stepper, 1);
	open_group(&group, variant->row, variant->column);

	for (unsigned int run = 0; run < 3; run++) {
		read_totals(group.members, before);
		stepping_run(&stepping, NR_PERIODS * PERIOD);
		read_totals(group.members, after);

		for (unsigned int i = 0; i < group.nr; i++) {
			struct event *event = &group.members[i];
			u64 seen = 0;

			set_step("run %u, member %u", run, i);
			require_near(after[1 + i] - before[1 + i], NR_PERIODS * PERIOD,
				     2 * NR_PERIODS);
			while (event->attr.precise_ip && event_next(event, &sample)) {
				u64 rounds = side_gpr(&sample.intr, PERF_REG_X86_R8);

				require_eq(sample.nr_counts, group.nr);
				if (!stepping_covers(&stepping, &sample))
					continue;
				seen++;
				for (unsigned int j = 0; j < group.nr; j++)
					require_near(sample.counts[j] - before[1 + j],
						     rounds * stepper->length, 2 * seen);
			}
			require(!event->attr.precise_ip || seen >= NR_PERIODS - 2,
				"only %llu samples", seen);
		}
	}
}

/* Records wait in the buffer while a member is read, reset, stopped and started. */
static void test_interference(const struct variant *variant)
{
	u64 totals[1 + MAX_MEMBERS], last = 0, stopped_at = 0;
	struct event *leader, *sibling;
	struct sample sample;
	struct group group;

	open_group(&group, variant->row, &lineups[1]);
	leader = &group.members[0];
	sibling = &group.members[2];

	event_enable(leader);
	spin(3 * PERIOD + PERIOD / 2);
	read_totals(sibling, totals);
	spin(3 * PERIOD);
	event_disable(sibling);
	spin(3 * PERIOD);
	event_enable(sibling);
	spin(3 * PERIOD);
	must(ioctl(sibling->fd, PERF_EVENT_IOC_RESET, 0));
	spin(3 * PERIOD);
	event_disable(leader);

	while (event_next(leader, &sample)) {
		u64 n = leader->samples, count = sample.counts[2];

		set_step("sample %llu", n);
		require_near(sample.counts[0], n * PERIOD, n);
		require_near(sample.counts[1], n * PERIOD, n);
		if (n <= 6)
			require_near(count, n * PERIOD, n);
		else if (n == 7)
			require_eq(count / PERIOD, 6);
		else if (n <= 9)
			require_eq(count, stopped_at);
		else if (n == 10)
			require_eq((count + PERIOD / 2) / PERIOD, 7);
		else if (n == 13)
			require(count < PERIOD, "the count is %llu after the reset", count);
		else
			require_near(count, last + PERIOD, n);
		last = count;
		if (n == 7)
			stopped_at = count;
	}
	require_eq(leader->samples, 15);
}

/* Returns the number of times that the group was throttled so far. */
static u64 take_rising_counts(struct group *group, u64 last[][MAX_MEMBERS])
{
	struct sample sample;
	u64 throttles = 0;

	for (unsigned int i = 0; i < group->nr; i++) {
		struct event *event = &group->members[i];

		while (event_next(event, &sample)) {
			for (unsigned int j = 0; event->attr.precise_ip && j < group->nr; j++) {
				require(sample.counts[j] >= last[i][j],
					"count %u falls from %llu to %llu",
					j, last[i][j], sample.counts[j]);
				last[i][j] = sample.counts[j];
			}
		}
		throttles += event->throttles;
	}
	return throttles;
}

/* Linux 6.18 throttles a whole group, also while the drain still has records of its members. */
static void test_throttled(const struct variant *variant)
{
	u64 last[MAX_MEMBERS][MAX_MEMBERS] = {};
	struct group group;

	throttle_early();
	open_group(&group, &sources[SOURCE_PEBS_SINGLE], variant->column);
	event_enable(group.members);

	set_step("waiting for the group to be restarted and throttled again");
	while (take_rising_counts(&group, last) < 10)
		spin(10 * PERIOD);

	for (unsigned int i = 0; i < group.nr; i++) {
		u64 samples = group.members[i].samples;

		set_step("waiting for another sample of member %u", i);
		while (group.members[i].attr.precise_ip && group.members[i].samples == samples) {
			spin(10 * PERIOD);
			take_rising_counts(&group, last);
		}
	}
}

static bool group_is_batched(struct perf_event_attr leader, struct perf_event_attr sibling)
{
	struct group group = {};
	bool batched;

	leader.sample_period = 10 * PERIOD;
	add_member(&group, leader);
	add_member(&group, sibling);
	batched = event_is_batched(group.members);
	while (group.nr)
		event_close(&group.members[--group.nr]);
	return batched;
}

static struct perf_event_attr task_clock(void)
{
	struct perf_event_attr attr = base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, 0);

	attr.exclude_kernel = 1;
	return attr;
}

static void test_batching(const struct variant *variant)
{
	struct perf_event_attr attr = precise_attr(&sources[SOURCE_PEBS_LARGE]);

	require_eq(group_is_batched(attr, counter_attr(0)), machine_has(HAS_PEBS_COUNTS));
	require(!group_is_batched(attr, task_clock()), "batched, though no record has the clock");
	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	require(!group_is_batched(attr, counter_attr(0)), "batched, though no record has the time");
}

static void test_software_member(const struct variant *variant)
{
	struct group group = {};
	struct sample sample;
	u64 time = 0;

	add_member(&group, precise_attr(&sources[SOURCE_PEBS_LARGE]));
	add_member(&group, task_clock());
	event_enable(group.members);
	spin(10 * PERIOD + PERIOD / 2);
	event_disable(group.members);

	while (event_next(group.members, &sample)) {
		require_near(sample.counts[0], group.members->samples * PERIOD, 10);
		require(sample.counts[1] > time, "the clock stands still at %llu", time);
		time = sample.counts[1];
	}
	require_eq(group.members->samples, 10);
}

/* With two counters, a record may have the groups of the one that reads no counts. */
static void test_shared_record(const struct variant *variant)
{
	struct perf_event_attr attr = pebs_attr(3 * PERIOD, PEBS_LARGE);
	struct stepping stepping;
	struct sample sample;
	struct group group;
	struct event other;
	u64 last = 0;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	open_group(&group, &sources[SOURCE_PEBS_LARGE], &lineups[1]);
	event_open(&other, &attr);
	stepping_run(&stepping, NR_PERIODS * PERIOD + PERIOD / 2);

	while (event_next(group.members, &sample)) {
		u64 n = group.members->samples;

		require_near(sample.counts[0], n * PERIOD, n);
		require(sample.counts[1] >= last && sample.counts[1] < (n + 1) * PERIOD,
			"the sibling's count goes from %llu to %llu", last, sample.counts[1]);
		last = sample.counts[1];
	}
	require_eq(group.members->samples, NR_PERIODS);
}

/*
 * CFG_C must be cleared with its event, or the counter's value would stay in
 * other events' records.
 */
static void test_cleanup(const struct variant *variant)
{
	struct group group;

	open_group(&group, &sources[SOURCE_PEBS_LARGE], &lineups[1]);
	event_enable(group.members);
	require(read_msr(MSR_GP0_CFG_C), "the first counter is not set up");
	event_disable(group.members);

	require_eq(read_msr(MSR_FX0_CFG_C), 0);
	require_eq(read_msr(MSR_GP0_CFG_C), 0);
	require_eq(read_msr(MSR_GP0_CFG_C + 4), 0);
}

int main(int argc, char **argv)
{
	const struct lineup *lineup;

	for (enum source_id id = SOURCE_PEBS_LARGE; id <= SOURCE_PEBS_NO_RELOAD; id++) {
		const struct source *source = &sources[id];

		for_each_in(lineup, lineups)
			add_test(test_lineup, HAS_PEBS_COUNTS, source, lineup, "%s: %s",
				 source->name, lineup->name);
		add_test(test_interference, HAS_PEBS_COUNTS, source, NULL,
			 "%s: a member is read, stopped and reset", source->name);
	}
	for_each_in(lineup, lineups)
		add_test(test_throttled, HAS_PEBS_COUNTS | HAS_ROOT | HAS_CONSENT, NULL, lineup,
			 "throttled: %s", lineup->name);
	add_simple_test(test_batching, HAS_PEBS | HAS_MSR,
			"batching: only if records have all that is read");
	add_simple_test(test_software_member, HAS_PEBS_COUNTS, "a software event in the group");
	add_simple_test(test_shared_record, HAS_PEBS_COUNTS, "a shared record is never wrong");
	add_simple_test(test_cleanup, HAS_PEBS_COUNTS | HAS_ARCH_PEBS | HAS_MSR,
			"counters leave the records with their events");
	return run_tests(argc, argv);
}
