// SPDX-License-Identifier: GPL-2.0
/*
 * What CPUID does not say about the CPUs with architectural PEBS: the counters
 * that an event may use, the MSRs that refine it, and the generic cache events.
 *
 * intel_pmu_init() sets such a CPU up as its nearest ancestor, which settles how
 * the PMI is acknowledged and how top-down metrics are read. What has changed
 * since then is put right here.
 */
#include <asm/cpu_device_id.h>
#include <asm/intel-family.h>

#include "../perf_event.h"
#include "models.h"
#include "pebs.h"

#define CPUID_CORE_TYPE		0x1a

/* These make a table from the events of the fixed counters and the given ones. */
#define CONSTRAINTS(...) {								\
	FIXED_EVENT_CONSTRAINT(0x00c0, 0),	/* INST_RETIRED.ANY_P */		\
	FIXED_EVENT_CONSTRAINT(0x0100, 0),	/* INST_RETIRED.ANY */			\
	FIXED_EVENT_CONSTRAINT(0x003c, 1),	/* CPU_CLK_UNHALTED.CORE_P */		\
	FIXED_EVENT_CONSTRAINT(0x0200, 1),	/* CPU_CLK_UNHALTED.CORE */		\
	FIXED_EVENT_CONSTRAINT(0x013c, 2),	/* CPU_CLK_UNHALTED.REF_TSC_P */	\
	FIXED_EVENT_CONSTRAINT(0x0300, 2),	/* CPU_CLK_UNHALTED.REF_TSC */		\
	__VA_ARGS__,									\
	EVENT_CONSTRAINT_END								\
}

#define BIG_CORE_CONSTRAINTS(...) CONSTRAINTS(						\
	FIXED_EVENT_CONSTRAINT(0x0400, 3),	/* TOPDOWN.SLOTS */			\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_RETIRING, 0),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_BAD_SPEC, 1),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_FE_BOUND, 2),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_BE_BOUND, 3),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_HEAVY_OPS, 4),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_BR_MISPREDICT, 5),			\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_FETCH_LAT, 6),				\
	METRIC_EVENT_CONSTRAINT(INTEL_TD_METRIC_MEM_BOUND, 7),				\
	__VA_ARGS__)

#define SMALL_CORE_CONSTRAINTS(...) CONSTRAINTS(					\
	FIXED_EVENT_CONSTRAINT(0x0073, 4),	/* TOPDOWN_BAD_SPECULATION.ALL_P */	\
	FIXED_EVENT_CONSTRAINT(0x0500, 4),	/* TOPDOWN_BAD_SPECULATION.ALL */	\
	FIXED_EVENT_CONSTRAINT(0x019c, 5),	/* TOPDOWN_FE_BOUND.ALL_P */		\
	FIXED_EVENT_CONSTRAINT(0x0600, 5),	/* TOPDOWN_FE_BOUND.ALL */		\
	FIXED_EVENT_CONSTRAINT(0x02c2, 6),	/* TOPDOWN_RETIRING.ALL_P */		\
	FIXED_EVENT_CONSTRAINT(0x0700, 6),	/* TOPDOWN_RETIRING.ALL */		\
	##__VA_ARGS__)

#define OMR(code, nr, valid) \
	INTEL_UEVENT_EXTRA_REG((code) | BIT(8 + (nr)), MSR_OMR_0 + (nr), valid, OMR_##nr)
#define BIG_OMR(code, nr)	OMR(code, nr, 0x40ffffff0000ffffULL)
#define SMALL_OMR(code, nr)	OMR(code, nr, 0xc0ffffffffffffffULL)

/* Cougar Cove, the big core of Panther Lake */
static struct event_constraint cougar_cove_constraints[] = BIG_CORE_CONSTRAINTS(
	INTEL_EVENT_CONSTRAINT(0x20, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0148, 0x4),
	INTEL_UEVENT_CONSTRAINT(0x0175, 0x4),
	INTEL_UEVENT_CONSTRAINT(0x04a4, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x08a4, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x10a4, 0x8),
	INTEL_UEVENT_CONSTRAINT(0x01b1, 0x8),
	INTEL_UEVENT_CONSTRAINT(0x01cd, 0x3fc),
	INTEL_UEVENT_CONSTRAINT(0x02cd, 0x3),
	INTEL_UEVENT_CONSTRAINT(0x87d0, 0x3ff),
	INTEL_EVENT_CONSTRAINT_RANGE(0xd0, 0xdf, 0xf)
);

static struct event_constraint cougar_cove_pebs_constraints[] __read_mostly = {
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x0100, BIT_ULL(INTEL_PMC_IDX_FIXED_INSTRUCTIONS)),
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x0400, BIT_ULL(INTEL_PMC_IDX_FIXED_SLOTS)),
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x012a, 0x1),
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x012b, 0x1),
	INTEL_HYBRID_LDLAT_CONSTRAINT(0x01cd, 0x3fc),
	INTEL_HYBRID_STLAT_CONSTRAINT(0x02cd, 0x3),
	EVENT_CONSTRAINT_END
};

/* Panther Cove, of Diamond Rapids, and Coyote Cove, the big core of Nova Lake */
static struct event_constraint panther_cove_constraints[] = BIG_CORE_CONSTRAINTS(
	INTEL_EVENT_CONSTRAINT(0x20, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0446, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0846, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0847, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0148, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0275, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x0176, 0xf),
	INTEL_EVENT_CONSTRAINT(0x79, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x04a4, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x08a4, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x10a4, 0x8),
	INTEL_UEVENT_CONSTRAINT(0x01b1, 0x8),
	INTEL_UEVENT_CONSTRAINT(0x01b2, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x02b2, 0xf),
	INTEL_UEVENT_CONSTRAINT(0x01cd, 0xfc),
	INTEL_UEVENT_CONSTRAINT(0x02cd, 0x3),
	INTEL_EVENT_CONSTRAINT(0xce, 0x1),
	INTEL_EVENT_CONSTRAINT_RANGE(0xd0, 0xd1, 0xf),
	INTEL_EVENT_CONSTRAINT(0xd4, 0xf),
	INTEL_EVENT_CONSTRAINT(0xd6, 0xf),
	INTEL_EVENT_CONSTRAINT(0xdf, 0xf)
);

static struct event_constraint panther_cove_pebs_constraints[] __read_mostly = {
	INTEL_HYBRID_LDLAT_CONSTRAINT(0x01cd, 0xfc),
	INTEL_HYBRID_STLAT_CONSTRAINT(0x02cd, 0x3),
	EVENT_CONSTRAINT_END
};

static struct extra_reg panther_cove_extra_regs[] __read_mostly = {
	BIG_OMR(0x2a, 0), BIG_OMR(0x2a, 1), BIG_OMR(0x2a, 2), BIG_OMR(0x2a, 3),
	BIG_OMR(0x4f, 0), BIG_OMR(0x4f, 1), BIG_OMR(0x4f, 2), BIG_OMR(0x4f, 3),
	BIG_OMR(0xd6, 0), BIG_OMR(0xd6, 1), BIG_OMR(0xd6, 2), BIG_OMR(0xd6, 3),
	INTEL_UEVENT_PEBS_LDLAT_EXTRA_REG(0x01cd),
	INTEL_UEVENT_EXTRA_REG(0x40ad, MSR_PEBS_FRONTEND, 0xf, FE),
	INTEL_UEVENT_EXTRA_REG(0x04c2, MSR_PEBS_FRONTEND, 0x8, FE),
	INTEL_UEVENT_EXTRA_REG(0x02c6, MSR_PEBS_FRONTEND, 0x9, FE),
	INTEL_UEVENT_EXTRA_REG(0x03c6, MSR_PEBS_FRONTEND, 0x7fff1f, FE),
	EVENT_EXTRA_END
};

/* Darkmont, of Clearwater Forest, and the small core of Panther Lake */
static struct event_constraint darkmont_constraints[] = SMALL_CORE_CONSTRAINTS();

static struct event_constraint darkmont_pebs_constraints[] __read_mostly = {
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x01b7, 0x1),
	INTEL_FLAGS_UEVENT_CONSTRAINT(0x02b7, 0x1),
	INTEL_HYBRID_LDLAT_CONSTRAINT(0x05d0, 0xff),
	INTEL_HYBRID_STLAT_CONSTRAINT(0x06d0, 0xff),
	EVENT_CONSTRAINT_END
};

/* Arctic Wolf, the small core of Nova Lake. Each OMR belongs to one counter. */
static struct event_constraint arctic_wolf_constraints[] = SMALL_CORE_CONSTRAINTS(
	INTEL_UEVENT_CONSTRAINT(0x0175, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x0275, 0x2),
	INTEL_UEVENT_CONSTRAINT(0x01b7, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x02b7, 0x2),
	INTEL_UEVENT_CONSTRAINT(0x04b7, 0x4),
	INTEL_UEVENT_CONSTRAINT(0x08b7, 0x8),
	INTEL_UEVENT_CONSTRAINT(0x21d3, 0x1),
	INTEL_UEVENT_CONSTRAINT(0x22d3, 0x1)
);

static struct event_constraint arctic_wolf_pebs_constraints[] __read_mostly = {
	INTEL_HYBRID_LDLAT_CONSTRAINT(0x05d0, 0xff),
	INTEL_HYBRID_STLAT_CONSTRAINT(0x06d0, 0xff),
	EVENT_CONSTRAINT_END
};

static struct extra_reg arctic_wolf_extra_regs[] __read_mostly = {
	SMALL_OMR(0xb7, 0), SMALL_OMR(0xb7, 1), SMALL_OMR(0xb7, 2), SMALL_OMR(0xb7, 3),
	INTEL_UEVENT_PEBS_LDLAT_EXTRA_REG(0x05d0),
	INTEL_UEVENT_EXTRA_REG(0x0127, MSR_SNOOP_RSP_0, U64_MAX, SNOOP_0),
	INTEL_UEVENT_EXTRA_REG(0x0227, MSR_SNOOP_RSP_1, U64_MAX, SNOOP_1),
	EVENT_EXTRA_END
};

/**
 * struct core_model - One type of core in one CPU. A table that is NULL is the ancestor's.
 * @constraints: The counters of each event that cannot use just the general ones.
 * @pebs_constraints: The same for precise events, where it differs.
 * @extra_regs: The MSRs that refine events. With these, the OMRs are in use.
 * @reads: The request bits of a response MSR that select demand reads.
 * @writes: Those that select demand writes.
 * @any_response: The response bits that select every request.
 * @llc_miss: Those that select requests which missed the last-level cache.
 * @node_event: The generic events for NUMA nodes, which no response bits select:
 *	0 for ENOENT, or -1 for EINVAL.
 */
struct core_model {
	struct event_constraint	*constraints;
	struct event_constraint	*pebs_constraints;
	struct extra_reg	*extra_regs;
	u64			reads;
	u64			writes;
	u64			any_response;
	u64			llc_miss;
	u64			node_event;
};

#define OFFCORE_REQUESTS	.reads = 0x1, .writes = 0x2, .any_response = BIT_ULL(16)
#define OMR_ANY_RESPONSE	BIT_ULL(62)

#define DARKMONT(miss) {					\
	.constraints		= darkmont_constraints,		\
	.pebs_constraints	= darkmont_pebs_constraints,	\
	OFFCORE_REQUESTS,					\
	.llc_miss		= (miss),			\
}

#define PANTHER_COVE(miss) {					\
	.constraints		= panther_cove_constraints,	\
	.pebs_constraints	= panther_cove_pebs_constraints,\
	.extra_regs		= panther_cove_extra_regs,	\
	.reads			= 0x1,				\
	.writes			= 0x2,				\
	.any_response		= OMR_ANY_RESPONSE,		\
	.llc_miss		= (miss),			\
	.node_event		= -1,				\
}

/**
 * struct cpu_model - A CPU.
 * @name: For caps/pmu_name.
 * @ancestor: The CPU whose setup it starts from.
 * @core: Its only type of core, or the big one.
 * @small_core: The other type, if it is hybrid.
 * @data_source: Decodes the data source of a record, unless the ancestor's codes apply.
 */
struct cpu_model {
	char			*name;
	u32			ancestor;
	struct core_model	core;
	struct core_model	small_core;
	u64			(*data_source)(struct perf_event *event, u64 word);
};

static const struct cpu_model clearwater_forest __initconst = {
	.name		= "darkmont",
	.ancestor	= INTEL_ATOM_CRESTMONT_X,
	.core		= DARKMONT(0x33fbfc00000),
};

static const struct cpu_model panther_lake __initconst = {
	.name		= "pantherlake_hybrid",
	.ancestor	= INTEL_LUNARLAKE_M,
	.core		= {
		.constraints		= cougar_cove_constraints,
		.pebs_constraints	= cougar_cove_pebs_constraints,
		OFFCORE_REQUESTS,
		.llc_miss		= 0x9e7fa000000,
	},
	.small_core	= DARKMONT(0x13fbfc00000),
};

static const struct cpu_model diamond_rapids __initconst = {
	.name		= "panthercove",
	.ancestor	= INTEL_GRANITERAPIDS_X,
	.core		= PANTHER_COVE(0xfffff000000000),
	.data_source	= panther_cove_data_source,
};

static const struct cpu_model nova_lake __initconst = {
	.name		= "novalake_hybrid",
	.ancestor	= INTEL_LUNARLAKE_M,
	.core		= PANTHER_COVE(0xff03f000000000),
	.small_core	= {
		.constraints		= arctic_wolf_constraints,
		.pebs_constraints	= arctic_wolf_pebs_constraints,
		.extra_regs		= arctic_wolf_extra_regs,
		.reads			= 0x9,
		.writes			= 0xa,
		.any_response		= OMR_ANY_RESPONSE,
		.llc_miss		= 0xff03f000000000,
	},
	.data_source	= nova_lake_data_source,
};

static const struct x86_cpu_id models[] __initconst = {
	X86_MATCH_VFM(IFM(6, 0xcc),	&panther_lake),
	X86_MATCH_VFM(IFM(6, 0xd5),	&panther_lake),	/* Wildcat Lake */
	X86_MATCH_VFM(IFM(6, 0xe5),	&panther_lake),
	X86_MATCH_VFM(IFM(6, 0xdd),	&clearwater_forest),
	X86_MATCH_VFM(IFM(18, 0x01),	&nova_lake),
	X86_MATCH_VFM(IFM(18, 0x03),	&nova_lake),
	X86_MATCH_VFM(IFM(19, 0x01),	&diamond_rapids),
	{}
};

EVENT_ATTR_STR(topdown-retiring,	darkmont_retiring,	"event=0xc2,umask=0x02");
EVENT_ATTR_STR(topdown-fe-bound,	darkmont_fe_bound,	"event=0x9c,umask=0x01");
EVENT_ATTR_STR(topdown-be-bound,	darkmont_be_bound,	"event=0xa4,umask=0x02");

/* This also serves a PMU that is not hybrid, which uses only the plain attribute at its start. */
PMU_FORMAT_ATTR_SHOW(offmodule_rsp, "config1:0-63");
FORMAT_ATTR_HYBRID(offmodule_rsp, hybrid_big_small);

/* The leaf is there also when all cores are of one type, and the hybrid flag is clear. */
static enum intel_cpu_type this_core_type(void)
{
	return boot_cpu_data.cpuid_level >= CPUID_CORE_TYPE ? cpuid_eax(CPUID_CORE_TYPE) >> 24 :
							      INTEL_CPU_TYPE_UNKNOWN;
}

static bool __init has_two_core_types(const struct cpu_model *model)
{
	return model->small_core.constraints;
}

static const struct cpu_model * __init find_model(void)
{
	const struct x86_cpu_id *id = x86_match_cpu(models);
	const struct cpu_model *model = id ? (void *)id->driver_data : NULL;

	/*
	 * A hypervisor hides the core type if the guest can run on either. No
	 * table is valid then.
	 */
	if (model && has_two_core_types(model) && this_core_type() == INTEL_CPU_TYPE_UNKNOWN)
		return NULL;
	return model;
}

/* Returns the CPU model as which intel_pmu_init() should set this CPU up. */
u32 __init intel_model_ancestor(void)
{
	const struct cpu_model *model = find_model();

	if (model)
		return model->ancestor;

	/* The kernel may know the model, but needs the core type too. No CPU has number 0. */
	return x86_match_cpu(models) ? 0 : boot_cpu_data.x86_vfm;
}

static void __init adapt_core(struct pmu *pmu, const struct core_model *core)
{
	u64 (*llc)[C(RESULT_MAX)] = hybrid_var(pmu, hw_cache_extra_regs)[C(LL)];
	u64 (*node)[C(RESULT_MAX)] = hybrid_var(pmu, hw_cache_event_ids)[C(NODE)];

	hybrid(pmu, event_constraints) = core->constraints;
	if (core->pebs_constraints)
		hybrid(pmu, pebs_constraints) = core->pebs_constraints;
	if (core->extra_regs)
		hybrid(pmu, extra_regs) = core->extra_regs;

	llc[C(OP_READ)][C(RESULT_ACCESS)] = core->reads | core->any_response;
	llc[C(OP_READ)][C(RESULT_MISS)] = core->reads | core->llc_miss;
	llc[C(OP_WRITE)][C(RESULT_ACCESS)] = core->writes | core->any_response;
	llc[C(OP_WRITE)][C(RESULT_MISS)] = core->writes | core->llc_miss;
	node[C(OP_READ)][C(RESULT_ACCESS)] = core->node_event;
	node[C(OP_READ)][C(RESULT_MISS)] = core->node_event;
}

/* Takes the attribute called @name out of @list, and puts @new in its place unless that is NULL. */
static void __init replace_attr(struct attribute **list, const char *name, struct attribute *new)
{
	struct attribute **kept = list;

	for (; *list; list++) {
		struct attribute *attr = strcmp((*list)->name, name) ? *list : new;

		if (attr)
			*kept++ = attr;
	}
	*kept = NULL;
}

/*
 * Call this once the CPU is set up as its ancestor. The arguments are the
 * ancestor's name and sysfs files, which this changes.
 */
void __init intel_model_adapt(char **name, struct attribute **topdown, struct attribute **mem,
			      struct attribute **formats)
{
	const struct cpu_model *model = find_model();

	if (!model)
		return;

	if (has_two_core_types(model)) {
		adapt_core(&x86_pmu.hybrid_pmu[X86_HYBRID_PMU_CORE_IDX].pmu, &model->core);
		adapt_core(&x86_pmu.hybrid_pmu[X86_HYBRID_PMU_ATOM_IDX].pmu, &model->small_core);
		x86_pmu.get_hybrid_cpu_type = this_core_type;
	} else {
		adapt_core(NULL, &model->core);
	}

	if (model->data_source)
		x86_pmu.pebs_latency_data = model->data_source;

	/* CPUID says whether there is precise distribution. KVM cannot give a guest this format. */
	if (x86_pmu.arch_pebs) {
		x86_pmu.pebs_prec_dist = !!arch_pebs_cap(NULL)->pdist;
		x86_pmu.pebs_ept = 0;
	}

	replace_attr(mem, "mem-loads-aux", NULL);
	if (model->core.extra_regs)
		replace_attr(formats, "offcore_rsp", FORMAT_HYBRID_PTR(offmodule_rsp));
	if (model == &clearwater_forest) {
		replace_attr(topdown, "topdown-retiring", EVENT_PTR(darkmont_retiring));
		replace_attr(topdown, "topdown-fe-bound", EVENT_PTR(darkmont_fe_bound));
		replace_attr(topdown, "topdown-be-bound", EVENT_PTR(darkmont_be_bound));
	}

	*name = model->name;
	pr_cont("adapted to %s, ", *name);
}
