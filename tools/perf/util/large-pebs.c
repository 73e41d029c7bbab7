// SPDX-License-Identifier: GPL-2.0
/*
 * With large PEBS, records wait in the CPU's buffer and one interrupt serves
 * hundreds of them. The kernel decides on it silently, so tell the user.
 */
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "../../arch/x86/include/uapi/asm/perf_regs.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "large-pebs.h"
#include "pmu.h"
#include "pmus.h"

#define SEGMENT_REGS	GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_CS)

/* Architectural PEBS cannot reload a longer one. */
#define MAX_PERIOD	BIT_ULL(31)

struct obstacles {
	char text[512];
	int len;
};

static void obstacles__add(struct obstacles *list, bool present, const char *name)
{
	if (present)
		list->len += scnprintf(list->text + list->len, sizeof(list->text) - list->len,
				       "%s%s", list->len ? ", " : "", name);
}

static void obstacles__add_sample_types(struct obstacles *list, u64 types)
{
	static const struct {
		u64 type;
		const char *name;
	} options[] = {
		{ PERF_SAMPLE_CALLCHAIN,	"call chains (-g)" },
		{ PERF_SAMPLE_STACK_USER,	"stack dumps (--call-graph dwarf)" },
		{ PERF_SAMPLE_READ,		"counter values (:S)" },
		{ PERF_SAMPLE_TIME,		"time stamps (use --no-timestamp)" },
		{ PERF_SAMPLE_BRANCH_STACK,	"branch stacks (-b, -j)" },
		{ PERF_SAMPLE_RAW,		"raw samples (-R)" },
		{ PERF_SAMPLE_CGROUP,		"--all-cgroups" },
		{ PERF_SAMPLE_DATA_PAGE_SIZE,	"--data-page-size" },
		{ PERF_SAMPLE_AUX,		"--aux-sample" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		obstacles__add(list, types & options[i].type, options[i].name);
		types &= ~options[i].type;
	}
	obstacles__add(list, types, "data that this CPU's records lack");
}

static bool group_needs_software_read(struct evsel *evsel)
{
	struct evsel *member;

	for_each_group_evsel(member, evsel__leader(evsel)) {
		const struct perf_pmu *pmu = evsel__find_pmu(member);

		if (!pmu || !pmu->is_core || strcasestr(evsel__name(member), "topdown-"))
			return true;
	}
	return false;
}

/* @batchable is the sample types that the kernel can make from a record alone. */
static struct obstacles evsel__large_pebs_obstacles(struct evsel *evsel, u64 batchable)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	u64 batched = attr->sample_type & batchable;
	u64 regs = (batched & PERF_SAMPLE_REGS_INTR ? attr->sample_regs_intr : 0) |
		   (batched & PERF_SAMPLE_REGS_USER ? attr->sample_regs_user : 0);
	u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	struct obstacles list = {};

	obstacles__add(&list, attr->freq, "sampling by frequency (use -c)");
	obstacles__add(&list, attr->wakeup_events && !attr->watermark, "--no-buffering");
	obstacles__add_sample_types(&list, attr->sample_type & ~batchable);
	obstacles__add(&list, (batched & PERF_SAMPLE_TIME) && attr->use_clockid,
		       "another clock (-k)");
	obstacles__add(&list, regs & SEGMENT_REGS, "segment registers (list the others)");
	obstacles__add(&list, attr->sample_simd_regs_enabled & PERF_SAMPLE_SIMD_ALLOW_SKID,
		       "registers that PEBS does not record");
	obstacles__add(&list, (batched & PERF_SAMPLE_REGS_USER) && !attr->exclude_kernel,
		       "user registers in kernel samples (use :u)");
	if (batched & PERF_SAMPLE_READ) {
		obstacles__add(&list, attr->read_format & times, "running times with :S");
		obstacles__add(&list, group_needs_software_read(evsel),
			       "a software or top-down event in a group with :S");
	}
	obstacles__add(&list, !attr->freq && attr->sample_period > MAX_PERIOD,
		       "a period above 2^31, if PEBS is architectural");
	return list;
}

/* One precise event that needs an interrupt for each record forces that on the others. */
static void explain_pmu(struct evlist *evlist, struct perf_pmu *pmu, u64 batchable)
{
	bool precise = false, prevented = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct obstacles list;

		if (!evsel->core.attr.precise_ip || evsel__find_pmu(evsel) != pmu)
			continue;

		precise = true;
		list = evsel__large_pebs_obstacles(evsel, batchable);
		if (list.len)
			pr_debug("%s: no large PEBS, so each sample is an interrupt. %s prevents it with: %s.\n",
				 pmu->name, evsel__name(evsel), list.text);
		prevented |= list.len;
	}

	if (precise && !prevented)
		pr_debug("%s: large PEBS is in effect, so many samples share an interrupt.\n",
			 pmu->name);
}

/* For events that are open, and so have their final precision. */
void evlist__explain_large_pebs(struct evlist *evlist)
{
	struct perf_pmu *pmu = NULL;
	uint64_t batchable;

	while (verbose > 0 && (pmu = perf_pmus__scan_core(pmu))) {
		if (perf_pmu__scan_file(pmu, "caps/large_pebs", "%" SCNx64, &batchable) == 1)
			explain_pmu(evlist, pmu, batchable);
	}
}
