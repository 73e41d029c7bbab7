// SPDX-License-Identifier: GPL-2.0
/*
 * Empties the buffer of adaptive or architectural PEBS.
 *
 * The first pass counts the records of each event, and the counts are brought
 * up to date from that. The second makes the samples, in the order of the
 * buffer, and so knows which record is an event's last.
 */
#include "../perf_event.h"
#include "pebs.h"

struct drain {
	struct cpu_hw_events	*cpuc;
	struct pt_regs		*iregs;		/* NULL outside the PMI */
	u64			enabled;
	u64			counted;
	u64			with_records;
	u64			with_losses;
	unsigned int		losses_each;
	bool			stray;		/* there is output that no event owns */
	struct pebs_record	*record;
	bool			decoded;	/* @record is the only one */
	struct perf_event	*last_event;	/* of the sample before */
	u16			records[NR_COUNTERS];
};

struct drain_cpu {
	bool				busy;
	unsigned int			last_record_size;
	/* The branches of the interrupt, while cpuc has those of a record. */
	u64				lbr_nr;
	u64				lbr_hw_idx;
	struct perf_branch_entry	lbr_entries[MAX_LBR_ENTRIES];
};

static DEFINE_PER_CPU(struct drain_cpu, drain_cpu);

static enum pebs_result decode(struct pebs_span *buffer, struct pebs_record *record)
{
	return x86_pmu.arch_pebs ? pebs_decode_arch(buffer, record) :
				   pebs_decode_adaptive(buffer, record);
}

static bool skip(struct pebs_span *buffer, struct pebs_record *record)
{
	return x86_pmu.arch_pebs ? pebs_skip_arch(buffer, record) :
				   pebs_skip_adaptive(buffer, record);
}

/* The PMU is stopped, so the records stay intact after the index is reset. */
static struct pebs_span take_ds_buffer(struct debug_store *ds)
{
	u64 index = clamp(ds->pebs_index, ds->pebs_buffer_base, ds->pebs_absolute_maximum);

	ds->pebs_index = ds->pebs_buffer_base;
	return (struct pebs_span) {
		.at	= (void *)(unsigned long)ds->pebs_buffer_base,
		.end	= (void *)(unsigned long)index,
	};
}

/*
 * The number and the owners of the records in the unread bytes are unknown.
 * Assume that they were as large as the last whole record, and divide them
 * evenly among the events.
 */
static void estimate_losses(struct drain *drain, size_t unread, u64 suspects)
{
	unsigned int size = __this_cpu_read(drain_cpu.last_record_size);
	unsigned int lost = 1;

	if (size && drain->cpuc->n_pebs == drain->cpuc->n_large_pebs)
		lost = max_t(size_t, DIV_ROUND_CLOSEST(unread, size), 1);

	suspects &= drain->enabled;
	drain->with_losses = lost == 1 && suspects ? suspects : drain->enabled;
	if (drain->with_losses)
		drain->losses_each = DIV_ROUND_UP(lost, hweight64(drain->with_losses));
}

/* Counts the records of each counter, and shortens @buffer to the whole records in it. */
static void count_records(struct drain *drain, struct pebs_span *buffer, bool full)
{
	struct pebs_record *record = drain->record;
	struct pebs_span rest = *buffer;
	enum pebs_result result = PEBS_END;
	const u8 *last = buffer->at, *end = buffer->at;
	u64 named = 0, left;
	int idx;

	while (rest.at < rest.end) {
		if (result != PEBS_RECORD || !skip(&rest, record)) {
			result = decode(&rest, record);
			drain->stray |= record->orphans;
			if (result != PEBS_RECORD)
				break;
		}

		last = end;
		end = rest.at;
		/* A record that names no counter belongs to no event, so it counts as stray. */
		named |= record->counters ?: ~0ULL;
		for_each_counter(idx, record->counters & drain->enabled, left) {
			drain->with_records |= left;
			drain->records[idx]++;
		}
	}

	buffer->end = end;
	drain->decoded = result == PEBS_RECORD && last == buffer->at;
	drain->stray |= !!(named & ~drain->enabled);
	if (end != last)
		__this_cpu_write(drain_cpu.last_record_size, (unsigned int)(end - last));

	/* A full buffer drops records, and may end in half of one. */
	if (full) {
		estimate_losses(drain, rest.end - rest.at, 0);
	} else if (result == PEBS_DAMAGED) {
		pr_warn_once("perf: damaged PEBS record; dropping the rest of the buffer\n");
		estimate_losses(drain, rest.end - rest.at, record->counters);
	}
}

/* Reading a counter is slow, so a PMI leaves out those whose counts nothing needs. */
static u64 counters_to_update(struct drain *drain)
{
	u64 left;
	int idx;

	if (drain->with_records == drain->enabled || !drain->iregs || drain->with_losses ||
	    drain->stray)
		return drain->enabled;

	for_each_counter(idx, drain->with_records & ~drain->counted, left) {
		if (drain->cpuc->events[idx]->attr.sample_type & PERF_SAMPLE_READ)
			return drain->enabled;
	}
	return drain->with_records;
}

/*
 * Throttling can stop a whole group while its records are still in the buffer.
 * A stopped event gets its samples, but one more interrupt would undo the mark
 * by which the core restarts it.
 */
static bool takes_interrupt(struct drain *drain, struct perf_event *event)
{
	return drain->iregs && !(event->hw.state & PERF_HES_STOPPED);
}

/* Accounts for the overflows of one counter, and arms it again. */
static void update_event(struct drain *drain, int idx)
{
	unsigned int lost = drain->with_losses & BIT_ULL(idx) ? drain->losses_each : 0;
	struct perf_event *event = drain->cpuc->events[idx];

	if (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD) {
		intel_pmu_save_and_restart_reload(event, drain->records[idx] + lost);
	} else if (drain->records[idx] || drain->with_losses || drain->stray) {
		bool overflowed;

		if (x86_pmu.arch_pebs) {
			arch_pebs_update_count(event, drain->records[idx]);
			overflowed = static_call(x86_pmu_set_period)(event);
		} else {
			overflowed = intel_pmu_save_and_restart(event);
		}

		/* A period longer than the counter takes several overflows. */
		if (!overflowed)
			drain->with_records &= ~BIT_ULL(idx);

		/* Without auto-reload a counter overflows only once, so this number is exact. */
		lost = overflowed && !drain->records[idx];
	}

	if (!lost)
		return;

	perf_log_lost_samples(event, lost);
	if (takes_interrupt(drain, event) && !drain->records[idx] &&
	    perf_event_account_interrupt(event))
		x86_pmu_stop(event, 0);
}

/* All records of a batch are from one task and CPU, so a sample can keep the previous one's IDs. */
#define BATCH_IDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)

static void emit_sample(struct drain *drain, int idx, struct pebs_record *record,
			struct perf_sample_data *data)
{
	struct perf_event *event = drain->cpuc->events[idx];
	struct pt_regs regs __uninitialized;
	static struct pt_regs no_regs;
	bool last = !--drain->records[idx];

	/* Some kernels take a stopped event out of its slot. */
	if (unlikely(!event))
		return;

	pebs_fill_sample(event, record, drain->iregs ?: &no_regs, data, &regs);

	if (unlikely(drain->counted & BIT_ULL(idx)) && pebs_reads_counts(event))
		pebs_counts_fill(event, record, data);

	if (event == drain->last_event)
		data->sample_flags |= event->attr.sample_type & BATCH_IDS;
	drain->last_event = event;

	/* Only the record that raised the interrupt is close to it in time. */
	if (!last || !takes_interrupt(drain, event)) {
		data->sample_flags |= __PERF_SAMPLE_LATE;
		perf_event_output(event, data, &regs);
	} else if (perf_event_overflow(event, data, &regs)) {
		x86_pmu_stop(event, 0);
	}
}

static void emit_samples(struct drain *drain, struct pebs_span buffer,
			 struct perf_sample_data *data)
{
	struct drain_cpu *cpu = this_cpu_ptr(&drain_cpu);
	struct cpu_hw_events *cpuc = drain->cpuc;
	bool keep_lbr = cpuc->lbr_pebs_users && cpuc->lbr_users > cpuc->lbr_pebs_users;
	struct pebs_record *record = drain->record;
	u64 left;
	int idx;

	/*
	 * The same interrupt may go on to serve events that are not precise.
	 * Keep their branches.
	 */
	if (keep_lbr) {
		cpu->lbr_nr = cpuc->lbr_stack.nr;
		cpu->lbr_hw_idx = cpuc->lbr_stack.hw_idx;
		memcpy(cpu->lbr_entries, cpuc->lbr_entries, sizeof(cpu->lbr_entries));
	}

	while (buffer.at < buffer.end) {
		if (drain->decoded)
			buffer.at = buffer.end;
		else if (decode(&buffer, record) != PEBS_RECORD)
			break;

		for_each_counter(idx, record->counters & drain->with_records, left)
			emit_sample(drain, idx, record, data);

		if (unlikely(drain->counted))
			pebs_counts_pass(cpuc, record, record->counters & drain->enabled);
	}

	if (keep_lbr) {
		cpuc->lbr_stack.nr = cpu->lbr_nr;
		cpuc->lbr_stack.hw_idx = cpu->lbr_hw_idx;
		memcpy(cpuc->lbr_entries, cpu->lbr_entries, sizeof(cpu->lbr_entries));
	}
}

/**
 * pebs_drain - turn the buffer into samples; the PMU must be stopped
 * @iregs: the registers at the PMI, or NULL outside of it
 * @data: space for the samples
 *
 * Return: the number of counters that had records.
 */
int pebs_drain(struct pt_regs *iregs, struct perf_sample_data *data)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct pebs_record record __uninitialized;
	struct drain drain = {
		.record		= &record,
		.cpuc		= cpuc,
		.iregs		= iregs,
		.enabled	= cpuc->pebs_enabled & (BIT_ULL(NR_COUNTERS) - 1),
		.counted	= __this_cpu_read(pebs_counted),
	};
	struct pebs_span buffer, written;
	bool full = false;
	int idx, served;
	u64 left;

	/*
	 * A late PMI can interrupt a drain, and a sample can read or stop an
	 * event. The outer drain does all that the inner one would.
	 */
	if (!x86_pmu.pebs_active || __this_cpu_read(drain_cpu.busy))
		return 0;
	__this_cpu_write(drain_cpu.busy, true);
	barrier();

	for_each_counter(idx, drain.enabled, left) {
		if (WARN_ON_ONCE(!cpuc->events[idx]))
			drain.enabled &= ~BIT_ULL(idx);
	}

	buffer = x86_pmu.arch_pebs ? arch_pebs_take_buffer(cpuc, &full) : take_ds_buffer(cpuc->ds);
	written = buffer;
	count_records(&drain, &buffer, full);
	served = hweight64(drain.with_records | drain.with_losses);

	if (unlikely(drain.counted) && buffer.at < buffer.end)
		pebs_counts_begin(cpuc, drain.counted);

	/* A sample can read the whole group, so every count comes first. */
	for_each_counter(idx, counters_to_update(&drain), left)
		update_event(&drain, idx);

	/* A call chain uses buffers that RCU protects, also in a drain outside the PMI. */
	rcu_read_lock();
	emit_samples(&drain, buffer, data);
	rcu_read_unlock();

	/*
	 * The hardware may leave bytes of a later record unwritten. They must
	 * not hold another task's data.
	 */
	if (x86_pmu.arch_pebs)
		memset((void *)written.at, 0, written.end - written.at);

	barrier();
	__this_cpu_write(drain_cpu.busy, false);
	return served;
}

void pebs_drain_buffer(struct pt_regs *iregs, struct perf_sample_data *data)
{
	pebs_drain(iregs, data);
}
