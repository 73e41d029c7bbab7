// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "borrowed-events.h"
#include "pmu-events/pmu-events.h"
#include "util/header.h"
#include "util/pmu.h"

/*
 * Clearwater Forest has no event list of its own here, and mapfile.csv gives it
 * Lunar Lake's. That is a hybrid part, whose list names a PMU for each event.
 * The only core PMU of Clearwater Forest takes those of the E-cores.
 */
void x86__borrow_events(struct perf_pmu *pmu)
{
	char *cpuid;

	if (pmu->events_table || strcmp(pmu->name, "cpu"))
		return;

	cpuid = perf_pmu__getcpuid(pmu);
	if (cpuid && !strcmp_cpuid_str("GenuineIntel-6-DD", cpuid)) {
		pmu->json_name = "cpu_atom";
		pmu->events_table = perf_pmu__find_events_table(pmu);
	}
	free(cpuid);
}
