// SPDX-License-Identifier: GPL-2.0
/*
 * Matches what an event asks for with what PEBS can record.
 */
#include <linux/bitfield.h>
#include <linux/device.h>
#include <linux/sysfs.h>

#include "../perf_event.h"
#include "pebs.h"

#define MEM_SAMPLE_TYPES	(ADDRESS_SAMPLE_TYPES | PERF_SAMPLE_DATA_SRC | \
				 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_TRANSACTION)

#define FORMAT_WITH_COUNTS	6

DEFINE_PER_CPU(u64, pebs_counted);

#define MAX_HYBRID_PMUS		3

/* A NULL @pmu gives what the boot CPU has. */
struct arch_pebs_cap *arch_pebs_cap(struct pmu *pmu)
{
	static struct arch_pebs_cap caps[1 + MAX_HYBRID_PMUS];

	return &caps[is_hybrid() && pmu ? 1 + (hybrid_pmu(pmu) - x86_pmu.hybrid_pmu) : 0];
}

static unsigned int arch_pebs_parts(struct pmu *pmu)
{
	u64 groups = arch_pebs_cap(pmu)->groups;
	unsigned int part, parts = 0;

	/* State that XCR0 does not enable may be recorded as unused. */
	if (!boot_cpu_has(X86_FEATURE_OSXSAVE))
		return 0;

	for (part = 0; part < PERF_SIMD_NR_PARTS; part++) {
		if (groups & pebs_arch_groups(BIT(part)))
			parts |= BIT(part);
	}
	return parts;
}

static unsigned int recordable_parts(struct pmu *pmu)
{
	if (x86_pmu.arch_pebs)
		return arch_pebs_parts(pmu);
	return x86_pmu.ds_pebs && x86_pmu.intel_cap.pebs_baseline ? BIT(PERF_X86_PART_XMM) : 0;
}

/* Returns an error if a precise event cannot have the registers that it asks for. */
static int check_registers(struct perf_event *event)
{
	if (event->attr.aux_output && event->simd) {
		/*
		 * These records go straight into the Intel PT trace, so the driver
		 * cannot remove another task's XMM registers from those of kernel mode.
		 */
		if (event->own_task_only && perf_simd_parts(event))
			return -EACCES;

		/* Decoders of Intel PT know only the old meaning of the masks. */
		if (event->simd->header)
			return -EINVAL;
	}

	return perf_simd_can_be_precise(event, recordable_parts(event->pmu)) ? 0 : -EINVAL;
}

/* Call this for a precise event, once it has the flags for auto-reload and large PEBS. */
int pebs_hw_config(struct perf_event *event)
{
	if (!pebs_can_reload(event->attr.sample_period)) {
		event->hw.flags &= ~(PERF_X86_EVENT_AUTO_RELOAD | PERF_X86_EVENT_LARGE_PEBS);
		event->attach_state &= ~PERF_ATTACH_SCHED_CB;
	}
	return check_registers(event);
}

/* Do the records hold every register of @side? Large PEBS needs that. */
bool pebs_records_side(struct perf_event *event, enum perf_simd_side side)
{
	const struct perf_simd_side_request *req;

	if (!event->simd) {
		return !((side == PERF_SIMD_USER ? event->attr.sample_regs_user :
						   event->attr.sample_regs_intr) & ~PEBS_GP_REGS);
	}

	req = &event->simd->side[side];
	return !(req->pt_regs_mask & ~PEBS_GP_REGS) &&
	       !(req->parts & ~recordable_parts(event->pmu));
}

struct pebs_groups pebs_event_groups(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	bool rtm_abort = x86_pmu.rtm_abort_event &&
			 (attr->config & INTEL_ARCH_EVENT_MASK) == x86_pmu.rtm_abort_event;
	struct pebs_groups groups = {
		.mem	= attr->sample_type & MEM_SAMPLE_TYPES,
		.lbr	= has_branch_stack(event),
		/* The GPR group also holds the next IP, and in AX the code of a TSX abort. */
		.gprs	= pebs_samples_gprs(event) || attr->precise_ip < 2 ||
			  (rtm_abort && (attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE)),
	};

	if (event->simd) {
		const struct perf_simd_side_request *side = event->simd->side;
		unsigned int recordable = recordable_parts(event->pmu);

		groups.parts = perf_simd_usable_parts(&side[PERF_SIMD_USER], recordable) |
			       perf_simd_usable_parts(&side[PERF_SIMD_INTR], recordable);
	}
	return groups;
}

static u64 all_counters(struct pmu *pmu)
{
	return hybrid(pmu, cntr_mask64) | hybrid(pmu, fixed_cntr_mask64) << INTEL_PMC_IDX_FIXED;
}

/* The counters whose values a record can hold. */
u64 pebs_recordable_counters(struct pmu *pmu)
{
	const struct arch_pebs_cap *cap = arch_pebs_cap(pmu);

	if (x86_pmu.arch_pebs)
		return ~cap->groups & ARCH_PEBS_COUNTS ? 0 : cap->counters;

	if (x86_pmu.intel_cap.pebs_format != FORMAT_WITH_COUNTS || !x86_pmu.intel_cap.pebs_baseline)
		return 0;
	return all_counters(pmu) &
	       (FIELD_MAX(ADAPTIVE_PEBS_GENERAL_COUNTERS) |
		FIELD_MAX(ADAPTIVE_PEBS_FIXED_COUNTERS) << INTEL_PMC_IDX_FIXED);
}

/*
 * Adaptive PEBS records the values of all counters, because its groups are
 * chosen before the events get their counters.
 */
static u64 adaptive_counts_config(struct perf_event *event)
{
	u64 counters = pebs_reads_counts(event) ? pebs_recordable_counters(event->pmu) : 0;

	if (!counters)
		return 0;
	return ADAPTIVE_PEBS_COUNTS | FIELD_PREP(ADAPTIVE_PEBS_GENERAL_COUNTERS, (u32)counters) |
	       FIELD_PREP(ADAPTIVE_PEBS_FIXED_COUNTERS, counters >> INTEL_PMC_IDX_FIXED);
}

/* Can @event use large PEBS although it reads counts? No record holds the running time. */
bool pebs_counts_can_wait(struct perf_event *event)
{
	return pebs_reads_counts(event) &&
	       !(all_counters(event->pmu) & ~pebs_recordable_counters(event->pmu)) &&
	       !(event->attr.read_format &
		 (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

/*
 * Returns the bits of PEBS_DATA_CFG that @event needs. @config has those that
 * ds.c finds, which knows only the old mask bits for the XMM registers.
 */
u64 pebs_adaptive_config(struct perf_event *event, u64 config)
{
	config &= ~PEBS_DATACFG_XMMS;
	if (pebs_event_groups(event).parts)
		config |= PEBS_DATACFG_XMMS;
	return config | adaptive_counts_config(event);
}

#define XMM_PARTS	BIT(PERF_X86_PART_XMM)
#define YMM_PARTS	(XMM_PARTS | BIT(PERF_X86_PART_YMMH))
#define ZMM_PARTS	(YMM_PARTS | BIT(PERF_X86_PART_ZMMH) | BIT(PERF_X86_PART_HI16_ZMM))

static bool records_gprs(struct pmu *pmu)
{
	if (x86_pmu.arch_pebs)
		return arch_pebs_cap(pmu)->groups & ARCH_PEBS_GPRS;
	return x86_pmu.ds_pebs &&
	       (x86_pmu.intel_cap.pebs_format < 4 || x86_pmu.intel_cap.pebs_baseline);
}

static ssize_t pebs_regs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	static const struct {
		const char	*name;
		unsigned int	parts;
	} classes[] = {
		{ "xmm",	XMM_PARTS },
		{ "ymm",	YMM_PARTS },
		{ "zmm",	ZMM_PARTS },
		{ "opmask",	BIT(PERF_X86_PART_OPMASK) },
		{ "egpr",	BIT(PERF_X86_PART_EGPR) },
		{ "ssp",	BIT(PERF_X86_PART_SSP) },
	};
	struct pmu *pmu = dev_get_drvdata(dev);
	unsigned int parts = recordable_parts(pmu) & perf_arch_simd_parts();
	int i, len = records_gprs(pmu) ? sysfs_emit(buf, "gpr") : 0;

	for (i = 0; i < ARRAY_SIZE(classes); i++) {
		if (!(classes[i].parts & ~parts))
			len += sysfs_emit_at(buf, len, "%s%s", len ? " " : "", classes[i].name);
	}
	return len + sysfs_emit_at(buf, len, "\n");
}

DEVICE_ATTR_RO(pebs_regs);

/* The sample types that do not by themselves rule out large PEBS */
static ssize_t large_pebs_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%#lx\n", x86_pmu.large_pebs_flags);
}

DEVICE_ATTR_RO(large_pebs);
