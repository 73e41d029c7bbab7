/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The PEBS formats whose records consist of groups: adaptive PEBS, which
 * writes through the DS area, and architectural PEBS. Include this after
 * "../perf_event.h".
 */
#ifndef _X86_EVENTS_INTEL_PEBS_H
#define _X86_EVENTS_INTEL_PEBS_H

#include <linux/perf_simd.h>
#include <linux/perf_simd_compat.h>

#include "pebs_decode.h"

/* Higher bits of a counter bitmap stand for no counter. */
#define NR_COUNTERS	INTEL_PMC_IDX_FIXED_BTS

#define for_each_counter(idx, mask, left) \
	for (left = (mask); left && (idx = __ffs64(left), true); left &= left - 1)

#define ADDRESS_SAMPLE_TYPES \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)

/* What CPUID leaf 0x23 says about architectural PEBS */
struct arch_pebs_cap {
	u64	groups;		/* bits that CFG_C takes */
	u64	counters;
	u64	pdist;		/* counters with precise distribution */
};

/* The groups that an event needs in its records. */
struct pebs_groups {
	bool		mem;
	bool		gprs;
	bool		lbr;
	unsigned int	parts;
};

/* Does a sample of @event show any register of the GPR group? */
static inline bool pebs_samples_gprs(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return ((attr->sample_type & PERF_SAMPLE_REGS_INTR) &&
		(attr->sample_regs_intr & PEBS_GP_REGS)) ||
	       ((attr->sample_type & PERF_SAMPLE_REGS_USER) &&
		(attr->sample_regs_user & PEBS_GP_REGS));
}

/* A counter counts up to 0, where it overflows. */
static inline s64 pebs_signed_count(u64 raw)
{
	return sign_extend64(raw, x86_pmu.cntval_bits - 1);
}

/* Stops the PMU, and returns what pebs_resume() needs to undo that. */
static inline bool pebs_pause(void)
{
	bool enabled = __this_cpu_read(cpu_hw_events.enabled);

	__this_cpu_write(cpu_hw_events.enabled, 0);
	if (enabled)
		x86_pmu.disable_all();
	return enabled;
}

static inline void pebs_resume(bool enabled)
{
	__this_cpu_write(cpu_hw_events.enabled, enabled);
	if (enabled)
		x86_pmu.enable_all(0);
}

/* Drains the buffer, whether or not the PMU is running. */
static inline void pebs_flush(void)
{
	bool enabled = pebs_pause();

	intel_pmu_drain_pebs_buffer();
	pebs_resume(enabled);
}

/* Of our files below, each calls only the decoder and those that are listed before it. */

/* pebs_config.c */

/* The running counters on this CPU whose values a precise sample takes from its record */
DECLARE_PER_CPU(u64, pebs_counted);

/*
 * Is the counter of @event in pebs_counted? The event must belong to this PMU.
 * A stopped event may have lost its counter to another one.
 */
static inline bool pebs_is_counted(const struct perf_event *event)
{
	u64 counted = __this_cpu_read(pebs_counted);

	return unlikely(counted) && !(event->hw.state & PERF_HES_STOPPED) &&
	       (counted & BIT_ULL(event->hw.idx));
}

/* Records that go to Intel PT never pass through the drain. */
static inline bool pebs_reads_counts(const struct perf_event *event)
{
	return (event->attr.sample_type & PERF_SAMPLE_READ) && event->attr.precise_ip &&
	       !event->attr.aux_output;
}

struct arch_pebs_cap *arch_pebs_cap(struct pmu *pmu);
bool pebs_counts_can_wait(struct perf_event *event);
u64 pebs_recordable_counters(struct pmu *pmu);
struct pebs_groups pebs_event_groups(struct perf_event *event);
u64 pebs_adaptive_config(struct perf_event *event, u64 config);
int pebs_hw_config(struct perf_event *event);
bool pebs_records_side(struct perf_event *event, enum perf_simd_side side);
extern struct device_attribute dev_attr_pebs_regs, dev_attr_large_pebs;

/* The reload value has 32 bits, and how they are widened is not documented. */
#define ARCH_PEBS_MAX_RELOAD	BIT_ULL(31)

static inline bool pebs_can_reload(u64 period)
{
	return !x86_pmu.arch_pebs || period <= ARCH_PEBS_MAX_RELOAD;
}

/* The bytes that counter values add to an adaptive record */
static inline unsigned int pebs_adaptive_counts_size(u64 config)
{
	return pebs_adaptive_size(config) - pebs_adaptive_size(config & ~ADAPTIVE_PEBS_COUNTS);
}

/* arch_pebs.c */
bool arch_pebs_init(void);
void arch_pebs_cpu_starting(struct cpu_hw_events *cpuc);
void arch_pebs_load_cpu(void);
void arch_pebs_unload_cpu(void *unused);
u64 arch_pebs_counters(struct perf_event *event);
void arch_pebs_configure(struct perf_event *event);
void arch_pebs_enable(struct perf_event *event);
void arch_pebs_disable(struct perf_event *event);
struct pebs_span arch_pebs_take_buffer(struct cpu_hw_events *cpuc, bool *full);
void arch_pebs_update_count(struct perf_event *event, bool overflowed);

/* pebs_counts.c */
void pebs_counts_init(void);
void pebs_counts_begin(struct cpu_hw_events *cpuc, u64 counted);
void pebs_counts_fill(struct perf_event *event, const struct pebs_record *record,
		      struct perf_sample_data *data);
void pebs_counts_pass(struct cpu_hw_events *cpuc, const struct pebs_record *record, u64 reloaded);

/* pebs_sample.c */
void pebs_fill_sample(struct perf_event *event, struct pebs_record *record,
		      struct pt_regs *iregs, struct perf_sample_data *data, struct pt_regs *regs);

/* pebs_drain.c */
int pebs_drain(struct pt_regs *iregs, struct perf_sample_data *data);
void pebs_drain_buffer(struct pt_regs *iregs, struct perf_sample_data *data);

#define GLOBAL_STATUS_ARCH_PEBS	BIT_ULL(54)

/* Serves the part of a PMI that comes before the overflows in @status. Returns the work done. */
static __always_inline int pebs_handle_pmi(struct pt_regs *regs, struct perf_sample_data *data,
					   u64 *status)
{
	u64 counted;
	int handled = 0;

	/*
	 * Twin events can raise a second PMI that finds nothing to do. Counting
	 * each lets the NMI code expect it.
	 */
	if (*status & GLOBAL_STATUS_ARCH_PEBS) {
		*status &= ~GLOBAL_STATUS_ARCH_PEBS;
		handled = pebs_drain(regs, data) ?: 1;
	}

	/* Records hold values of these counters, which are about to be set anew. */
	counted = __this_cpu_read(pebs_counted);
	if (unlikely(counted) &&
	    (counted & (*status | __this_cpu_read(cpu_hw_events.intel_cp_status))))
		intel_pmu_drain_pebs_buffer();
	return handled;
}

/* pebs_init.c */
void pebs_init(void);
void pebs_cpu_starting(struct cpu_hw_events *cpuc);
void pebs_load_cpu(void *unused);

/* Upstream's ds.c, which shares these with the fixed formats */
u64 get_data_src(struct perf_event *event, u64 aux);
void setup_pebs_time(struct perf_event *event, struct perf_sample_data *data, u64 tsc);
int intel_pmu_save_and_restart_reload(struct perf_event *event, int count);

#endif /* _X86_EVENTS_INTEL_PEBS_H */
