/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What CPUID does not say about the CPUs with architectural PEBS. Include this
 * after "../perf_event.h".
 */
#ifndef _X86_EVENTS_INTEL_MODELS_H
#define _X86_EVENTS_INTEL_MODELS_H

u32 intel_model_ancestor(void);
void intel_model_adapt(char **name, struct attribute **topdown, struct attribute **mem,
		       struct attribute **formats);

/*
 * The off-module response (OMR) MSRs filter events as the offcore response MSRs
 * did. Any of the four serves any such event, whose unit mask selects it.
 */
#define MSR_OMR_0	0x3e0
#define NR_OMRS		(EXTRA_REG_OMR_3 - EXTRA_REG_OMR_0 + 1)

static inline bool is_omr(int idx)
{
	return idx >= EXTRA_REG_OMR_0 && idx <= EXTRA_REG_OMR_3;
}

static inline int next_omr(int idx)
{
	return EXTRA_REG_OMR_0 + (idx - EXTRA_REG_OMR_0 + 1) % NR_OMRS;
}

static inline void move_to_omr(struct perf_event *event, int idx)
{
	int nr = idx - EXTRA_REG_OMR_0;

	event->hw.config &= ~ARCH_PERFMON_EVENTSEL_UMASK;
	event->hw.config |= X86_CONFIG(.umask = BIT(nr));
	event->hw.extra_reg.reg = MSR_OMR_0 + nr;
}

/* data_source.c */
u64 panther_cove_data_source(struct perf_event *event, u64 word);
u64 nova_lake_data_source(struct perf_event *event, u64 word);

#endif /* _X86_EVENTS_INTEL_MODELS_H */
