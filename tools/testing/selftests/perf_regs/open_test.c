// SPDX-License-Identifier: GPL-2.0
/* Which requests perf_event_open() takes, and the errno of the others. */
#include <stddef.h>

#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"

#define SKID		PERF_SAMPLE_SIMD_ALLOW_SKID

/* Each request is tried on each side in turn. */
static const struct request {
	const char *name;
	int error;
	u16 enabled;
	u64 gprs;
	u64 vectors;
	u16 vector_qwords;
	u32 opmasks;
	u16 opmask_qwords;
	/* Without these, a request that is otherwise fine gets EINVAL. */
	u64 uses;
} requests[] = {
	{ "old mode, AX",			0,	0, REG(AX) },
	{ "old mode, no GPR",			EINVAL,	0, 0 },
	{ "old mode, bit 24",			EINVAL,	0, REG(AX) | REG(R16) },
	{ "old mode, bit 31",			EINVAL,	0, REG(AX) | REG(R23) },
	{ "old mode, DS",			EINVAL,	0, REG(DS) },
	{ "old mode ignores the new fields",	0,	0, REG(AX), ~0ULL, 3, ~0U, 7 },
	{ "nothing at all",			0,	1 },
	{ "AX alone",				0,	1, REG(AX) },
	{ "any value enables",			0,	0x1234, 0, 0xffff, 2 },
	{ "GPR bit 41",				EINVAL,	1, BIT_ULL(41) },
	{ "GPR bit 62",				EINVAL,	1, BIT_ULL(62) },
	{ "DS",					EINVAL,	1, REG(DS) },
	{ "ES",					EINVAL,	1, REG(ES) },
	{ "FS",					EINVAL,	1, REG(FS) },
	{ "GS",					EINVAL,	1, REG(GS) },
	{ "vectors without any width",		EINVAL,	1, 0, 0xffff },
	{ "opmasks without any width",		EINVAL,	1, .opmasks = 0xff },
	{ "vector width 1",			EINVAL,	1, 0, 0xffff, 1 },
	{ "vector width 3",			EINVAL,	1, 0, 0xffff, 3 },
	{ "vector width 6",			EINVAL,	1, 0, 0xffff, 6 },
	{ "vector width 16",			EINVAL,	1, 0, 0xffff, 16 },
	{ "vector width 65535",			EINVAL,	1, 0, 0xffff, 0xffff },
	{ "vector width 3 without vectors",	EINVAL,	1, 0, 0, 3 },
	{ "opmask width 2",			EINVAL,	1, .opmasks = 0xff, 2 },
	{ "vector 32",				EINVAL,	1, 0, 0x10000ffff, 2 },
	{ "vector 63",				EINVAL,	1, 0, BIT_ULL(63), 2 },
	{ "opmask 8",				EINVAL,	1, .opmasks = 0x1ff, 1 },
	{ "a width without vectors",		0,	1, 0, 0, 2 },
	{ "xmm",				0,	1, 0, 0xffff, 2 },
	{ "xmm3",				0,	1, 0, 0x8, 2 },
	{ "ymm",				0,	1, 0, 0xffff, 4, .uses = HAS_YMM },
	{ "xmm16",				0,	1, 0, 0x1ffff, 2, .uses = HAS_ZMM },
	{ "ymm31",				0,	1, 0, BIT_ULL(31), 4, .uses = HAS_ZMM },
	{ "zmm",				0,	1, 0, 0xffffffff, 8, .uses = HAS_ZMM },
	{ "zmm0",				0,	1, 0, 0x1, 8, .uses = HAS_ZMM },
	{ "k1",					0,	1, .opmasks = 0x2, 1, HAS_ZMM },
	{ "r16",				0,	1, REG(R16), .uses = HAS_APX },
	{ "r31",				0,	1, REG(R31), .uses = HAS_APX },
	{ "ssp",				0,	1, REG(SSP), .uses = HAS_SHSTK },
	{ "mxcsr",				0,	1, REG(MXCSR), .uses = HAS_FLAGS },
};

static struct perf_event_attr request_attr(const struct source *source,
					   const struct request *request, u64 side)
{
	struct regset set = { "", request->gprs, request->vectors, 0, request->opmasks };
	struct perf_event_attr attr = source->attr();

	attr_request(&attr, side, &set);
	attr.sample_simd_regs_enabled = request->enabled;
	attr.sample_simd_vec_reg_qwords = request->vector_qwords;
	attr.sample_simd_pred_reg_qwords = request->opmask_qwords;
	return attr;
}

static void require_errno(struct perf_event_attr attr, int expected)
{
	int error = open_errno(&attr);

	require(error == expected, "got '%s', not '%s'", strerror(error), strerror(expected));
}

static void test_request(const struct variant *variant)
{
	const struct request *request = variant->row;
	int expected = machine_has(request->uses) ? request->error : EINVAL;
	static const enum source_id ids[] = { SOURCE_PAGE_FAULTS, SOURCE_COUNTER };
	const enum source_id *id;
	const u64 *side;

	for_each_in(id, ids) {
		const struct source *source = &sources[*id];

		if (!machine_has(source->needs))
			continue;
		for_each_in(side, all_sides) {
			set_step("%s, %s", source->name, sides_name(*side));
			require_errno(request_attr(source, request, *side), expected);
		}
	}
}

static struct perf_event_attr xmm_attr(enum source_id source, u64 sides)
{
	struct perf_event_attr attr = sources[source].attr();

	attr_request(&attr, sides, &regsets[SET_XMM]);
	return attr;
}

static void test_attr_layout(const struct variant *variant)
{
	require_eq(offsetof(struct perf_event_attr, config4), 136);
	require_eq(offsetof(struct perf_event_attr, sample_simd_regs_enabled), 144);
	require_eq(offsetof(struct perf_event_attr, sample_simd_pred_reg_qwords), 146);
	require_eq(offsetof(struct perf_event_attr, sample_simd_vec_reg_qwords), 148);
	require_eq(offsetof(struct perf_event_attr, __reserved_4), 150);
	require_eq(offsetof(struct perf_event_attr, sample_simd_pred_reg_intr), 152);
	require_eq(offsetof(struct perf_event_attr, sample_simd_pred_reg_user), 156);
	require_eq(offsetof(struct perf_event_attr, sample_simd_vec_reg_intr), 160);
	require_eq(offsetof(struct perf_event_attr, sample_simd_vec_reg_user), 168);
	require_eq(sizeof(struct perf_event_attr), 176);
	require_eq(PERF_SAMPLE_REGS_ABI_SIMD, 4);
	require_eq(PERF_REG_X86_R16, 24);
	require_eq(PERF_REG_X86_R31, 39);
	require_eq(PERF_REG_X86_SSP, 40);
	require_eq(PERF_REG_X86_MXCSR, 63);
}

static void test_reserved(const struct variant *variant)
{
	struct perf_event_attr plain = sources[SOURCE_PAGE_FAULTS].attr(), attr;

	attr = plain;
	attr.__reserved_4 = 1;
	require_errno(attr, EINVAL);

	attr = plain;
	attr.config4 = 1;
	require_errno(attr, EINVAL);
}

static void test_short_attr(const struct variant *variant)
{
	struct perf_event_attr attr = xmm_attr(SOURCE_PAGE_FAULTS, INTR);

	/* What lies beyond the size must not be read. */
	attr.sample_simd_vec_reg_qwords = 3;
	attr.size = PERF_ATTR_SIZE_VER9;
	require_errno(attr, 0);
	attr.config4 = 1;
	attr.size = PERF_ATTR_SIZE_VER8;
	require_errno(attr, 0);
}

static void test_long_attr(const struct variant *variant)
{
	struct {
		struct perf_event_attr attr;
		u64 future;
	} big = { xmm_attr(SOURCE_PAGE_FAULTS, INTR) };

	big.attr.size = sizeof(big);
	require_eq(open_errno(&big.attr), 0);
	big.future = 1;
	require_eq(open_errno(&big.attr), E2BIG);
	require_eq(big.attr.size, 176);
}

static void test_unused_side(const struct variant *variant)
{
	const struct regset junk = { "", ~0ULL, ~0ULL, 2, ~0U };
	struct perf_event_attr attr;

	for (const u64 *side = all_sides; *side != (INTR | USER); side++) {
		set_step("%s", sides_name(*side));
		attr = xmm_attr(SOURCE_PAGE_FAULTS, *side);
		attr_request(&attr, *side ^ (INTR | USER), &junk);
		attr.sample_simd_pred_reg_qwords = 0;
		attr.sample_type &= *side | ~(INTR | USER);
		test_held(&attr, &sources[SOURCE_PAGE_FAULTS], 1);
	}

	set_step("no side");
	attr.sample_type &= ~(INTR | USER);
	attr.sample_simd_vec_reg_qwords = 3;
	require_errno(attr, 0);
}

static void test_precise(const struct variant *variant)
{
	const struct regset *set = variant->row;
	int exact = machine_has(regset_pebs_needs(set)) ? 0 : EINVAL;
	const u64 *side;

	for_each_in(side, all_sides) {
		struct perf_event_attr attr = pebs_attr(PERIOD, PEBS_LARGE);

		set_step("%s", sides_name(*side));
		attr_request(&attr, *side, set);
		require_errno(attr, exact);

		set_step("%s, values that carry no flag", sides_name(*side));
		attr.sample_simd_regs_enabled = SKID;
		require_errno(attr, exact);
		attr.sample_simd_regs_enabled = SKID | 3;
		require_errno(attr, exact);
	}
}

static void test_precise_with_skid(const struct variant *variant)
{
	const struct regset *set = variant->row;
	int skidding = machine_has(regset_needs(set)) ? 0 : EINVAL;
	const u64 *side;

	for_each_in(side, all_sides) {
		struct perf_event_attr attr = pebs_attr(PERIOD, PEBS_LARGE);

		set_step("%s", sides_name(*side));
		attr_request(&attr, *side, set);
		attr.sample_simd_regs_enabled = SKID | 1;
		require_errno(attr, skidding);
		attr.sample_simd_regs_enabled = SKID | PERF_SAMPLE_SIMD_NARROW | 1;
		require_errno(attr, skidding);
	}
}

/* PEBS may lack XMM, as on Skylake. The open must then fail instead of giving zeros. */
static void test_precise_without_xmm(const struct variant *variant)
{
	struct perf_event_attr attr = xmm_attr(SOURCE_PEBS_LARGE, INTR);

	require_eq(!open_errno(&attr), machine_has(HAS_PEBS));
}

static void test_software_precise(const struct variant *variant)
{
	const struct source *source = &sources[SOURCE_PAGE_FAULTS];
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);

	attr.precise_ip = 3;
	test_held(&attr, source, 1);
}

/* Branches with a period of 1 go to the branch trace store, which has no registers. */
static void test_bts(const struct variant *variant)
{
	struct perf_event_attr attr = hardware_attr(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 1);

	attr.sample_type |= INTR;
	attr.sample_regs_intr = OLD_XMM_BITS;
	require_errno(attr, EOPNOTSUPP);
	attr_request(&attr, INTR, &regsets[SET_XMM]);
	require_errno(attr, EOPNOTSUPP);
}

static void test_ibs(const struct variant *variant)
{
	struct perf_event_attr attr = base_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
						0x10000);

	attr.precise_ip = 1;
	attr_request(&attr, USER, &regsets[SET_YMM]);
	require_errno(attr, EINVAL);
	attr.sample_simd_regs_enabled |= SKID;
	test_held(&attr, &sources[SOURCE_CPU_CLOCK], 20);
}

static void test_caps(const struct variant *variant)
{
	const char *caps = read_file(PMU_DEVICES "/%s/caps/pebs_regs", core_pmu());
	char expected[64];

	snprintf(expected, sizeof(expected), "gpr xmm%s%s%s%s%s\n",
		 machine_has(HAS_PEBS_YMM) ? " ymm" : "",
		 machine_has(HAS_PEBS_ZMM) ? " zmm" : "",
		 machine_has(HAS_PEBS_OPMASK) ? " opmask" : "",
		 machine_has(HAS_PEBS_EGPR) ? " egpr" : "",
		 machine_has(HAS_PEBS_SSP) ? " ssp" : "");
	require(caps, "%s has no caps/pebs_regs", core_pmu());
	require(!strcmp(caps, expected), "pebs_regs is %s# and not %s", caps, expected);

	/* It is 0 until the first event has made the driver allocate its buffers. */
	require_errno(pebs_attr(PERIOD, PEBS_LARGE), 0);
	caps = read_file(PMU_DEVICES "/%s/caps/max_precise", core_pmu());
	require(caps, "%s has no caps/max_precise", core_pmu());
	require_eq(parse_number(caps), machine_has(HAS_PDIST) ? 3 : 2);
}

int main(int argc, char **argv)
{
	const struct request *request;
	const struct regset *set;

	add_simple_test(test_attr_layout, 0, "attr: offsets and constants");
	add_simple_test(test_reserved, 0, "attr: reserved fields must be zero");
	add_simple_test(test_short_attr, 0, "attr: older sizes");
	add_simple_test(test_long_attr, 0, "attr: a newer size");
	add_simple_test(test_unused_side, 0, "attr: a side that is off is ignored");
	add_simple_test(test_software_precise, 0, "attr: software events ignore precise_ip");

	for_each_in(request, requests)
		add_test(test_request, 0, request, NULL, "request: %s", request->name);
	for_each_in(set, regsets) {
		add_test(test_precise, HAS_PEBS, set, NULL, "precise: %s", set->name);
		add_test(test_precise_with_skid, HAS_PEBS | HAS_FLAGS, set, NULL,
			 "precise: %s, allowing skid", set->name);
	}

	add_simple_test(test_precise_without_xmm, HAS_INTEL_PMU,
			"precise: XMM only if PEBS has it");
	add_simple_test(test_caps, HAS_PEBS, "precise: sysfs agrees with CPUID");
	add_simple_test(test_bts, HAS_INTEL_PMU, "BTS is refused");
	add_simple_test(test_ibs, HAS_IBS | HAS_ROOT | HAS_FLAGS, "IBS needs allow-skid");
	return run_tests(argc, argv);
}
