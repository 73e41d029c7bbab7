// SPDX-License-Identifier: GPL-2.0
/*
 * Takes over adaptive and architectural PEBS at boot, and loads a CPU's MSRs
 * whenever they may have been lost.
 */
#include "../perf_event.h"
#include "pebs.h"

/* Call this once ds.c has set up the formats that it knows. */
void __init pebs_init(void)
{
	if (!arch_pebs_init() && !(x86_pmu.ds_pebs && x86_pmu.intel_cap.pebs_format >= 4))
		return;

	x86_pmu.drain_pebs = pebs_drain_buffer;
	if (pebs_recordable_counters(NULL)) {
		x86_pmu.large_pebs_flags |= PERF_SAMPLE_READ;
		pebs_counts_init();
	}
}

void pebs_cpu_starting(struct cpu_hw_events *cpuc)
{
	if (x86_pmu.arch_pebs)
		arch_pebs_cpu_starting(cpuc);
}

/* Points this CPU at its buffers. The copy of PEBS_DATA_CFG would hide that the MSR was reset. */
void pebs_load_cpu(void *unused)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	if (boot_cpu_has(X86_FEATURE_DS))
		wrmsrl(MSR_IA32_DS_AREA, (unsigned long)cpuc->ds);

	if (x86_pmu.arch_pebs) {
		arch_pebs_load_cpu();
	} else if (x86_pmu.ds_pebs && x86_pmu.intel_cap.pebs_baseline) {
		wrmsrl(MSR_PEBS_DATA_CFG, cpuc->active_pebs_data_cfg);
		cpuc->pebs_record_size = pebs_adaptive_size(cpuc->active_pebs_data_cfg);
	}
}
