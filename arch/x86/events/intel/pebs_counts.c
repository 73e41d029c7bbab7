// SPDX-License-Identifier: GPL-2.0
/*
 * Gives a precise sample the counts that its group had when the record was
 * written.
 *
 * A record holds raw counter values. They can be turned into event counts only
 * as long as the driver has not reprogrammed the counter, so the buffer is
 * drained before it does. Reloads by the hardware are known from the records.
 *
 * This file never changes event->count. Totals come from the counters alone,
 * and each sample is given its difference from the total.
 */
#include "../perf_event.h"
#include "pebs.h"

/* The state of the counters in pebs_counted, at the record that the drain has reached */
struct counts_cpu {
	/* The count that a raw value of 0 stands for */
	u64	origin[NR_COUNTERS];
	/* The least that the count can be, for a record that lacks it */
	u64	floor[NR_COUNTERS];
	/* The counters that had a record in this drain, and those that had one at @tsc */
	u64	reloaded;
	u64	just_reloaded;
	u64	tsc;
	/* pebs_counted as the drain found it. A sample can throttle, and so stop, a whole group. */
	u64	counted;
};

static DEFINE_PER_CPU(struct counts_cpu, counts_cpu);

/* The PMU's methods as they were before pebs_counts_init() */
static struct {
	void (*add)(struct perf_event *event);
	void (*enable)(struct perf_event *event);
	void (*disable)(struct perf_event *event);
	void (*read)(struct perf_event *event);
} plain __ro_after_init;

static bool reads_group(const struct perf_event *event)
{
	return event->attr.read_format & PERF_FORMAT_GROUP;
}

/*
 * The top-down metrics and their slots are reset by each read, and auto counter
 * reload resets a counter without a record.
 */
static bool has_plain_counter(struct perf_event *event, struct pmu *pmu)
{
	return event->pmu == pmu && !(event->hw.flags & PERF_X86_EVENT_TOPDOWN) &&
	       !is_acr_event_group(event);
}

static bool group_has_plain_counters(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	for_each_sibling_event(sibling, leader) {
		if (!has_plain_counter(sibling, event->pmu))
			return false;
	}
	return has_plain_counter(leader, event->pmu);
}

/* A group can grow after the open, so it is checked each time the event is scheduled. */
static void add_event(struct perf_event *event)
{
	if (pebs_reads_counts(event) && reads_group(event) && !group_has_plain_counters(event))
		event->hw.flags &= ~PERF_X86_EVENT_LARGE_PEBS;
	plain.add(event);
}

static bool is_read_by(struct perf_event *event, struct perf_event *reader)
{
	return reader->pmu == event->pmu && pebs_reads_counts(reader) &&
	       (reader == event || reads_group(reader));
}

static bool is_read_by_group(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader, *sibling;

	for_each_sibling_event(sibling, leader) {
		if (is_read_by(event, sibling))
			return true;
	}
	return is_read_by(event, leader);
}

static void start_counting(struct perf_event *event)
{
	int idx = event->hw.idx;

	if (!is_read_by_group(event) || !has_plain_counter(event, event->pmu) ||
	    !(pebs_recordable_counters(event->pmu) & BIT_ULL(idx)))
		return;

	/* Adaptive records in the buffer hold a value of this counter from its previous event. */
	if (!x86_pmu.arch_pebs)
		pebs_flush();

	__this_cpu_write(counts_cpu.floor[idx], 0);
	__this_cpu_or(pebs_counted, BIT_ULL(idx));
	if (x86_pmu.arch_pebs && !event->attr.precise_ip)
		arch_pebs_configure(event);
}

static void enable_event(struct perf_event *event)
{
	if (__this_cpu_read(cpu_hw_events.n_pebs))
		start_counting(event);
	plain.enable(event);
}

static void disable_event(struct perf_event *event)
{
	if (pebs_is_counted(event)) {
		pebs_flush();
		__this_cpu_and(pebs_counted, ~BIT_ULL(event->hw.idx));
		if (x86_pmu.arch_pebs && !event->attr.precise_ip)
			arch_pebs_configure(event);
	}
	plain.disable(event);
}

/*
 * Reads the count with the PMU stopped, so that a PMI cannot find it half
 * updated. The caller may reset the count next, so the floor is reset too.
 */
static void read_event(struct perf_event *event)
{
	bool enabled;

	if (!pebs_is_counted(event))
		return plain.read(event);

	enabled = pebs_pause();
	intel_pmu_drain_pebs_buffer();
	if (!(event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD))
		x86_perf_event_update(event);
	__this_cpu_write(counts_cpu.floor[event->hw.idx], 0);
	pebs_resume(enabled);
}

/* A CPU whose records hold no counts never comes through this file. */
void __init pebs_counts_init(void)
{
	plain = (typeof(plain)) { x86_pmu.add, x86_pmu.enable, x86_pmu.disable, x86_pmu.read };
	x86_pmu.add = add_event;
	x86_pmu.enable = enable_event;
	x86_pmu.disable = disable_event;
	x86_pmu.read = read_event;
}

/* Called before the drain updates any count. */
void pebs_counts_begin(struct cpu_hw_events *cpuc, u64 counted)
{
	struct counts_cpu *cpu = this_cpu_ptr(&counts_cpu);
	u64 left;
	int idx;

	cpu->counted = counted;
	cpu->reloaded = 0;
	cpu->just_reloaded = 0;
	for_each_counter(idx, counted, left) {
		struct perf_event *event = cpuc->events[idx];
		u64 count = local64_read(&event->count);

		cpu->origin[idx] = count - pebs_signed_count(local64_read(&event->hw.prev_count));
		cpu->floor[idx] = max(cpu->floor[idx], count);
	}
}

static u64 count_at(struct counts_cpu *cpu, const struct pebs_record *record,
		    struct perf_event *event)
{
	int idx = event->hw.idx;
	u64 bit = BIT_ULL(idx);
	s64 raw;

	/* A record that is shared with another counter may have only that one's groups. */
	if (!(record->counted & bit))
		return record->counters & bit ? cpu->origin[idx] : cpu->floor[idx];

	raw = pebs_signed_count(record->counts[hweight64(record->counted & (bit - 1))]);

	if (!(event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD)) {
		/* See arch_pebs_update_count(). */
		if (raw < 0 && (cpu->reloaded & bit))
			raw += BIT_ULL(32);
	} else if (raw >= 0 && record->tsc == cpu->tsc &&
		   (cpu->just_reloaded & ~record->counters & bit)) {
		/* Records of one instruction may all be written before any reload. */
		raw -= event->hw.sample_period;
	}
	return cpu->origin[idx] + raw;
}

static void fill_member(struct perf_event *member, struct pmu *pmu,
			const struct pebs_record *record)
{
	struct counts_cpu *cpu = this_cpu_ptr(&counts_cpu);
	int idx = member->hw.idx;

	member->count_to_sample = 0;
	if (member->state != PERF_EVENT_STATE_ACTIVE)
		return;

	if (member->pmu == pmu && idx >= 0 && (cpu->counted & BIT_ULL(idx)) &&
	    __this_cpu_read(cpu_hw_events.events[idx]) == member) {
		cpu->floor[idx] = count_at(cpu, record, member);
		member->count_to_sample = cpu->floor[idx] - local64_read(&member->count);
	} else if (!(member->hw.state & PERF_HES_STOPPED)) {
		member->pmu->read(member);
	}
}

void pebs_counts_fill(struct perf_event *event, const struct pebs_record *record,
		      struct perf_sample_data *data)
{
	struct perf_event *leader = event->group_leader, *sibling;

	if (reads_group(event)) {
		fill_member(leader, event->pmu, record);
		for_each_sibling_event(sibling, leader)
			fill_member(sibling, event->pmu, record);
	} else {
		fill_member(event, event->pmu, record);
	}
	data->sample_flags |= PERF_SAMPLE_READ;
}

/*
 * Accounts for the counters that were @reloaded after @record. Call this after
 * making its samples, since a record holds the values from before the reload.
 */
void pebs_counts_pass(struct cpu_hw_events *cpuc, const struct pebs_record *record, u64 reloaded)
{
	struct counts_cpu *cpu = this_cpu_ptr(&counts_cpu);
	u64 left, own = reloaded & cpu->counted;
	int idx;

	for_each_counter(idx, own, left) {
		struct perf_event *event = cpuc->events[idx];

		if (event && (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD))
			cpu->origin[idx] += event->hw.sample_period;
	}

	cpu->reloaded |= own;
	cpu->just_reloaded = own | (record->tsc == cpu->tsc ? cpu->just_reloaded : 0);
	cpu->tsc = record->tsc;
}
