// SPDX-License-Identifier: GPL-2.0
/*
 * Architectural PEBS: CPUID says what can be recorded, each counter selects its
 * own groups, and two MSRs describe the buffer in place of the DS area.
 *
 * The buffer itself is the one that ds.c allocates. It is contiguous and
 * aligned to its size, which is all that this format asks.
 */
#include <linux/bitfield.h>
#include <linux/log2.h>
#include <linux/reboot.h>

#include <asm/io.h>

#include "../perf_event.h"
#include "pebs.h"

#define CAP_FORMAT_ARCH		0xf

#define MSR_PEBS_BASE		0x3f4
#define MSR_PEBS_INDEX		0x3f5
/* A counter's CFG_C is this far behind the counter's own MSR. */
#define CFG_C_OFFSET		3

#define SUBLEAF_GROUPS		4
#define SUBLEAF_COUNTERS	5

/* IA32_PEBS_BASE holds the physical address, and log2 of the size in pages of this size. */
#define BASE_PAGE		SZ_4K

#define INDEX_OFFSET		GENMASK_ULL(26, 4)
#define INDEX_FULL		BIT_ULL(31)
#define INDEX_ENABLE		BIT_ULL(32)
#define INDEX_THRESHOLD		GENMASK_ULL(58, 36)

#define CFG_C_RELOAD		GENMASK_ULL(31, 0)
#define CFG_C_ENABLE		BIT_ULL(63)

/* Precise distribution does not work with a shorter period. */
#define PDIST_MIN_PERIOD	128

/* Room for the largest record, and for one more before the PMI arrives. */
#define BUFFER_SLACK		SZ_8K

static DEFINE_PER_CPU(u64, loaded_threshold);
static bool shut_down;

static bool read_cap(struct arch_pebs_cap *cap)
{
	const u32 subleaves = BIT(SUBLEAF_GROUPS) | BIT(SUBLEAF_COUNTERS);
	u32 eax, ebx, ecx, edx;

	*cap = (struct arch_pebs_cap) { };
	if (!boot_cpu_has(X86_FEATURE_ARCH_PERFMON_EXT) ||
	    boot_cpu_data.cpuid_level < ARCH_PERFMON_EXT_LEAF ||
	    (cpuid_eax(ARCH_PERFMON_EXT_LEAF) & subleaves) != subleaves)
		return false;

	cpuid_count(ARCH_PERFMON_EXT_LEAF, SUBLEAF_GROUPS, &eax, &ebx, &ecx, &edx);
	cap->groups = (u64)ebx << 32;

	cpuid_count(ARCH_PERFMON_EXT_LEAF, SUBLEAF_COUNTERS, &eax, &ebx, &ecx, &edx);
	cap->counters = eax | (u64)ecx << INTEL_PMC_IDX_FIXED;
	cap->pdist = ebx | (u64)edx << INTEL_PMC_IDX_FIXED;
	return true;
}

static unsigned int cfg_c_msr(int idx)
{
	unsigned int first = idx < INTEL_PMC_IDX_FIXED ? MSR_IA32_PMC_V6_GP0_CTR :
							 MSR_IA32_PMC_V6_FX0_CTR;

	return first + idx % INTEL_PMC_IDX_FIXED * MSR_IA32_PMC_V6_STEP + CFG_C_OFFSET;
}

static void set_cfg_c(int idx, u64 config)
{
	wrmsrl(cfg_c_msr(idx), READ_ONCE(shut_down) ? 0 : config);
}

static void reset_cpu(void *unused)
{
	struct arch_pebs_cap own;
	u64 left;
	int idx;

	read_cap(&own);
	for_each_counter(idx, own.counters, left)
		set_cfg_c(idx, 0);
	arch_pebs_unload_cpu(NULL);
}

/*
 * The kernel that kexec starts may know nothing of these MSRs. Its counters
 * would write records into what was our buffer.
 */
static int arch_pebs_reboot(struct notifier_block *block, unsigned long action, void *unused)
{
	WRITE_ONCE(shut_down, true);
	on_each_cpu(reset_cpu, NULL, 1);
	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call = arch_pebs_reboot };

/*
 * These features need the MSRs PEBS_ENABLE or PEBS_DATA_CFG, which no longer
 * exist. So does PEBS in a guest, which KVM offers only if pebs_ept is set.
 */
static void hide_ds_features(void)
{
	x86_pmu.intel_cap.pebs_baseline = 0;
	x86_pmu.intel_cap.pebs_output_pt_available = 0;
}

/* Leaf 0xA lacks the newer counters and fields. A hybrid part gets them for each PMU. */
static void __init read_counters(void)
{
	u32 general, fixed, unused;
	union cpuid35_eax subleaves;
	union cpuid35_ebx fields;

	cpuid(ARCH_PERFMON_EXT_LEAF, &subleaves.full, &fields.full, &unused, &unused);
	x86_pmu.config_mask = X86_RAW_EVENT_MASK |
			      (fields.split.umask2 ? ARCH_PERFMON_EVENTSEL_UMASK2 : 0) |
			      (fields.split.eq ? ARCH_PERFMON_EVENTSEL_EQ : 0);
	if (!subleaves.split.cntr_subleaf)
		return;

	cpuid_count(ARCH_PERFMON_EXT_LEAF, ARCH_PERFMON_NUM_COUNTER_LEAF,
		    &general, &fixed, &unused, &unused);
	x86_pmu.cntr_mask64 = general;
	x86_pmu.fixed_cntr_mask64 = fixed;
}

static void limit_period(struct perf_event *event, s64 *left)
{
	if (event->attr.precise_ip == 3)
		*left = max_t(s64, *left, PDIST_MIN_PERIOD);
}

/* This ignores X86_FEATURE_PEBS, which stands for the DS form of PEBS that these CPUs lack. */
bool __init arch_pebs_init(void)
{
	if (x86_pmu.intel_cap.pebs_format != CAP_FORMAT_ARCH || !read_cap(arch_pebs_cap(NULL)))
		return false;

	/* With this set, ds.c allocates the buffer. */
	x86_pmu.ds_pebs = 1;
	x86_pmu.arch_pebs = 1;
	x86_pmu.pebs_prec_dist = !!arch_pebs_cap(NULL)->pdist;
	x86_pmu.pebs_capable = ~0ULL;
	x86_pmu.pebs_aliases = NULL;
	x86_pmu.pebs_buffer_size = PEBS_BUFFER_SIZE;
	x86_pmu.pebs_record_size = ARCH_PEBS_UNIT;
	x86_pmu.limit_period = limit_period;
	x86_pmu.large_pebs_flags |= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_TIME;
	x86_pmu.flags |= PMU_FL_PEBS_ALL | PMU_FL_INSTR_LATENCY | PMU_FL_RETIRE_LATENCY |
			 PMU_FL_DYN_CONSTRAINT;
	set_pebs_ops(arch_pebs_enable, arch_pebs_disable);
	hide_ds_features();
	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		read_counters();

	register_reboot_notifier(&reboot_notifier);
	pr_cont("Architectural PEBS, ");
	return true;
}

/* A PMU offers only what all of its CPUs have. This also covers hybrid models without a table. */
void arch_pebs_cpu_starting(struct cpu_hw_events *cpuc)
{
	struct arch_pebs_cap *shared = arch_pebs_cap(cpuc->pmu);
	struct arch_pebs_cap own;

	/* The capabilities may have been read again. Auto counter reload would overwrite CFG_C. */
	hide_ds_features();
	hide_acr(cpuc->pmu);

	/* A kernel that crashed has left its settings behind. */
	reset_cpu(NULL);

	read_cap(&own);
	if (is_hybrid() && cpumask_weight(&hybrid_pmu(cpuc->pmu)->supported_cpus) == 1)
		*shared = own;

	shared->groups &= own.groups;
	shared->counters &= own.counters;
	shared->pdist &= own.pdist;
}

/* The counters that can run a precise event. */
u64 arch_pebs_counters(struct perf_event *event)
{
	const struct arch_pebs_cap *cap = arch_pebs_cap(event->pmu);

	return event->attr.precise_ip == 3 ? cap->pdist : cap->counters;
}

static u64 wanted_threshold(struct cpu_hw_events *cpuc)
{
	if (cpuc->n_pebs && cpuc->n_pebs == cpuc->n_large_pebs)
		return (PEBS_BUFFER_SIZE - BUFFER_SLACK) / ARCH_PEBS_UNIT;

	/*
	 * Every record is larger than this, so it does not matter whether the
	 * hardware interrupts on reaching the threshold or on exceeding it.
	 */
	return 1;
}

/* This also clears FULL. ENABLE stays set, because output stops when the counters do. */
static void rewind_buffer(struct cpu_hw_events *cpuc)
{
	u64 threshold = wanted_threshold(cpuc);

	wrmsrl(MSR_PEBS_INDEX, INDEX_ENABLE | FIELD_PREP(INDEX_THRESHOLD, threshold));
	__this_cpu_write(loaded_threshold, threshold);
}

/* The PMU is stopped, so the records stay intact after the rewind. */
struct pebs_span arch_pebs_take_buffer(struct cpu_hw_events *cpuc, bool *full)
{
	const u8 *base = cpuc->ds_pebs_vaddr;
	u64 index;

	rdmsrl(MSR_PEBS_INDEX, index);
	rewind_buffer(cpuc);

	*full = index & INDEX_FULL;
	return (struct pebs_span) {
		.at	= base,
		.end	= base + min_t(u64, index & INDEX_OFFSET, PEBS_BUFFER_SIZE),
	};
}

static u64 record_config(struct perf_event *event)
{
	struct pebs_groups groups = pebs_event_groups(event);
	u64 config = pebs_arch_groups(groups.parts);

	if (groups.mem)
		config |= ARCH_PEBS_MEM;
	if (groups.gprs)
		config |= ARCH_PEBS_GPRS;
	if (groups.lbr)
		config |= ARCH_PEBS_LBR;
	config &= arch_pebs_cap(event->pmu)->groups;

	if (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD)
		config |= -event->hw.sample_period & CFG_C_RELOAD;

	return config | CFG_C_ENABLE;
}

/*
 * Returns the CFG_C bits for counter values in records. A precise event sets
 * all of them, since it is not documented what a record holds with
 * ARCH_PEBS_ALLOW_COUNT alone.
 */
static u64 counts_config(struct perf_event *event)
{
	if (!pebs_is_counted(event))
		return 0;
	return event->attr.precise_ip ? ARCH_PEBS_COUNTS : ARCH_PEBS_ALLOW_COUNT;
}

/* A counter without records of its own may still have its value in those of others. */
void arch_pebs_configure(struct perf_event *event)
{
	set_cfg_c(event->hw.idx, counts_config(event) |
				 (event->attr.precise_ip ? record_config(event) : 0));
}

void arch_pebs_enable(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	event->hw.config &= ~ARCH_PERFMON_EVENTSEL_INT;
	cpuc->pebs_enabled |= BIT_ULL(event->hw.idx);

	/* A threshold behind the write position might never be crossed. */
	if (wanted_threshold(cpuc) != __this_cpu_read(loaded_threshold))
		pebs_flush();

	arch_pebs_configure(event);
}

void arch_pebs_disable(struct perf_event *event)
{
	/* A record whose PMI is late must not go to the counter's next event. */
	pebs_flush();

	__this_cpu_and(cpu_hw_events.pebs_enabled, ~BIT_ULL(event->hw.idx));
	set_cfg_c(event->hw.idx, 0);
	event->hw.config |= ARCH_PERFMON_EVENTSEL_INT;
}

/*
 * This is x86_perf_event_update() for a stopped PMU, with one correction.
 * Without auto-reload, the reload value is 0 and the counter should go on from
 * there. If the CPU fills the upper bits with ones instead, the counter jumps
 * back by 2^32 with each record.
 */
void arch_pebs_update_count(struct perf_event *event, bool overflowed)
{
	struct hw_perf_event *hwc = &event->hw;
	s64 now, before;
	u64 raw;

	raw = read_pmc(hwc->event_base_rdpmc);
	now = pebs_signed_count(raw);
	before = pebs_signed_count(local64_read(&hwc->prev_count));

	/*
	 * The jump shows as a counter that went backwards, unless the period is
	 * above 2^31. Only then do we rely on the record to tell that there was
	 * an overflow.
	 */
	if (now < before || (overflowed && now < 0 && before < S32_MIN))
		before -= BIT_ULL(32);

	local64_set(&hwc->prev_count, raw);
	local64_add(now - before, &event->count);
	local64_sub(now - before, &hwc->period_left);
}

/* None of the MSRs is known to survive a CPU's time offline or asleep. */
void arch_pebs_load_cpu(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	u64 left;
	int idx;

	if (!cpuc->ds_pebs_vaddr)
		return;

	wrmsrl(MSR_PEBS_BASE,
	       virt_to_phys(cpuc->ds_pebs_vaddr) | ilog2(PEBS_BUFFER_SIZE / BASE_PAGE));
	rewind_buffer(cpuc);

	for_each_counter(idx, cpuc->pebs_enabled | __this_cpu_read(pebs_counted), left)
		arch_pebs_configure(cpuc->events[idx]);
}

void arch_pebs_unload_cpu(void *unused)
{
	wrmsrl(MSR_PEBS_INDEX, 0);
	wrmsrl(MSR_PEBS_BASE, 0);
}
