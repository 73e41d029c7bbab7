// SPDX-License-Identifier: GPL-2.0
/* From x86 register names to attrs. No event is opened. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <dwarf-regs.h>

#include "perf_regs.h"
#include "tests.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/regs-compat.h"
#include "util/regs-request.h"

#define WITHOUT_PEBS	PERF_REGS_MASK
#define WITH_PEBS	(PERF_REGS_MASK | PERF_REG_EXTENDED_MASK)
#define SIMD		(PERF_SAMPLE_SIMD_ENABLED | PERF_SAMPLE_SIMD_NARROW)
#define SKID		(SIMD | PERF_SAMPLE_SIMD_ALLOW_SKID)

static int add_list(struct regs_request *request, enum regs_side side, const char *list,
		    u64 offered)
{
	char copy[128], *rest = copy, *name;

	scnprintf(copy, sizeof(copy), "%s", list);
	while ((name = strsep(&rest, ","))) {
		if (regs_request__add(request, side, name, offered))
			return -EINVAL;
	}
	return 0;
}

static const struct names_case {
	const char *list;
	u64 scalars, vectors;
	u16 qwords;
	u32 predicates;
} names_cases[] = {
	{ "xmm",		0,		0xffff,		2, 0 },
	{ "Ymm,aX",		0x1,		0xffff,		4, 0 },
	{ "zmm,xmm",		0,		0xffffffff,	8, 0 },
	{ "xmm,ZMM",		0,		0xffffffff,	8, 0 },
	{ "ymm1,xmm4",		0,		0x12,		4, 0 },
	{ "xmm31",		0,		0x80000000,	2, 0 },
	{ "ymm0-3",		0,		0xf,		4, 0 },
	{ "zmm14-ZMM17",	0,		0x3c000,	8, 0 },
	{ "opmask",		0,		0,		0, 0xff },
	{ "OPMASK0-7",		0,		0,		0, 0xff },
	{ "k1,K4-5",		0,		0,		0, 0x32 },
	{ "r16,R31,ssp",	0x18001000000,	0,		0, 0 },
	{ "r23-r24",		0x180000000,	0,		0, 0 },
#ifdef HAVE_ARCH_X86_64_SUPPORT
	{ "r14-17",		0x3c00000,	0,		0, 0 },
#endif
};

static int check_names(const struct names_case *expected)
{
	struct regs_request request = {};
	struct perf_event_attr attr = {};

	pr_debug("--user-regs=%s\n", expected->list);
	TEST_ASSERT_VAL("add", !add_list(&request, REGS_SIDE_USER, expected->list, WITHOUT_PEBS));
	regs_request__encode(&request, REGS_ENCODING_SIMD, &attr);

	TEST_ASSERT_VAL("sample_type", attr.sample_type == PERF_SAMPLE_REGS_USER);
	TEST_ASSERT_VAL("enabled", attr.sample_simd_regs_enabled == SIMD);
	TEST_ASSERT_VAL("scalars", attr.sample_regs_user == expected->scalars);
	TEST_ASSERT_VAL("vectors", attr.sample_simd_vec_reg_user == expected->vectors);
	TEST_ASSERT_VAL("width", attr.sample_simd_vec_reg_qwords == expected->qwords);
	TEST_ASSERT_VAL("predicates", attr.sample_simd_pred_reg_user == expected->predicates);
	TEST_ASSERT_VAL("their width", attr.sample_simd_pred_reg_qwords == !!expected->predicates);
	TEST_ASSERT_VAL("other side", !attr.sample_regs_intr && !attr.sample_simd_vec_reg_intr &&
				      !attr.sample_simd_pred_reg_intr);
	return TEST_OK;
}

static int test__names(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const bad_names[] = {
		"", "-", "k", "k8", "r", "r32", "r7-9", "ds", "mm0", "xmm32", "xmm99", "xmm01",
		"xmm1x", "xmm-1", "xmm-", "xmm1-", "xmm3-1", "xmm0-32", "xmm0-ymm3", "xmm0-1-2",
		"xmm4294967296", "0-3", "ssp0", "ax-bx",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names_cases); i++) {
		if (check_names(&names_cases[i]))
			return TEST_FAIL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad_names); i++) {
		struct regs_request request = {};

		TEST_ASSERT_VAL(bad_names[i],
				add_list(&request, REGS_SIDE_INTR, bad_names[i], WITH_PEBS));
	}
	return TEST_OK;
}

#define PRECISE_MAX (-1)

static const struct attempts_case {
	/* NULL for a bare -I */
	const char *list;
	u64 offered;
	int precise;
	/* What the kernel is asked, in order, up to an empty entry. */
	struct {
		u16 enabled;
		u64 sample_regs_intr;
	} attempts[4];
} attempts_cases[] = {
	{ "ax",		WITH_PEBS,	2, { { 0, 0x1 } } },
	{ NULL,		WITH_PEBS,	2, { { 0, WITH_PEBS }, { 0, WITHOUT_PEBS } } },
	{ NULL,		WITH_PEBS,	0, { { 0, WITHOUT_PEBS } } },
	{ NULL,		WITHOUT_PEBS,	2, { { 0, WITHOUT_PEBS } } },
	{ "ax,xmm1",	WITH_PEBS,	2, { { 0, 0xc00000001 }, { SIMD, 0x1 }, { SKID, 0x1 } } },
	{ "ax,xmm1",	WITH_PEBS,	0, { { SIMD, 0x1 } } },
	{ "xmm1",	WITHOUT_PEBS,	1, { { SIMD, 0 }, { SKID, 0 } } },
	{ "xmm0-1",	WITH_PEBS,	2, { { SIMD, 0 }, { 0, 0xf00000000 }, { SKID, 0 } } },
	{ "xmm16",	WITH_PEBS,	2, { { SIMD, 0 }, { SKID, 0 } } },
	{ "xmm1,r16",	WITH_PEBS,	2, { { SIMD, 0x1000000 }, { SKID, 0x1000000 } } },
	{ "ymm",	WITH_PEBS,	3, { { SIMD, 0 }, { SKID, 0 } } },
	{ "ymm",	WITH_PEBS,	PRECISE_MAX, { { SIMD, 0 } } },
};

static int check_attempts(const struct attempts_case *expected)
{
	struct evsel evsel = { .precise_max = expected->precise == PRECISE_MAX };
	struct perf_event_attr *attr = &evsel.core.attr, first;
	struct regs_request request = {};
	int i = 0;

	pr_debug("--intr-regs=%s, precision %d\n", expected->list ?: "", expected->precise);
	if (expected->list)
		add_list(&request, REGS_SIDE_INTR, expected->list, expected->offered);
	else
		regs_request__add_default(&request, REGS_SIDE_INTR, expected->offered);

	attr->size = sizeof(*attr);
	attr->precise_ip = evsel.precise_max ? 3 : expected->precise;
	evsel__config_regs(&evsel, &request);
	first = *attr;

	TEST_ASSERT_VAL("another cause", !evsel__regs_fallback(&evsel, -EACCES, true));
	TEST_ASSERT_VAL("open on another CPU", !evsel__regs_fallback(&evsel, -EINVAL, false));
	do {
		TEST_ASSERT_VAL("enabled",
				attr->sample_simd_regs_enabled == expected->attempts[i].enabled);
		TEST_ASSERT_VAL("mask",
				attr->sample_regs_intr == expected->attempts[i].sample_regs_intr);
		TEST_ASSERT_VAL("an old kernel needs zeros", attr->sample_simd_regs_enabled ||
				(!attr->sample_simd_vec_reg_qwords &&
				 !attr->sample_simd_vec_reg_intr));
		TEST_ASSERT_VAL("size", attr->size == sizeof(*attr));
		attr->size = PERF_ATTR_SIZE_VER8;
		i++;
	} while (evsel__regs_fallback(&evsel, -E2BIG, true));

	TEST_ASSERT_VAL("all were tried",
			!expected->attempts[i].enabled && !expected->attempts[i].sample_regs_intr);
	TEST_ASSERT_VAL("back to the first", !memcmp(attr, &first, sizeof(first)));
	return TEST_OK;
}

static int test__attempts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(attempts_cases); i++) {
		if (check_attempts(&attempts_cases[i]))
			return TEST_FAIL;
	}
	return TEST_OK;
}

static int test__dwarf_numbers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
#ifdef HAVE_DWARF_REGS
	static const struct {
		const char *name;
		int number;
	} cases[] = {
		{ "%r15", 15 }, { "%r16", 130 }, { "%r17d", 131 }, { "%r30w", 144 },
		{ "%r31b", 145 }, { "%xmm0", 17 }, { "%ymm1,", 18 }, { "%zmm15", 32 },
		{ "%xmm16", 67 }, { "%zmm31{%k1}", 82 }, { "%k0", 118 }, { "%k7", 125 },
		{ "%r32", -ENOENT }, { "%r16q", -ENOENT }, { "%xmm32", -ENOENT },
		{ "%xmm1d", -ENOENT }, { "%k8", -ENOENT }, { "%ssp", -ENOENT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		TEST_ASSERT_VAL(cases[i].name,
				dwarf_regs__number(cases[i].name) == cases[i].number);

	/* A probe can fetch from pt_regs alone. */
	TEST_ASSERT_VAL("last fetchable", !strcmp(dwarf_regs__name(15, EM_X86_64), "%r15"));
	TEST_ASSERT_VAL("past the table", !dwarf_regs__name(16, EM_X86_64));
	TEST_ASSERT_VAL("R16", !dwarf_regs__name(130, EM_X86_64));
	return TEST_OK;
#else
	return TEST_SKIP;
#endif
}

static struct test_case regs_request_tests[] = {
	TEST_CASE("SIMD names, subsets and ranges", names),
	TEST_CASE("SIMD encodings and fallbacks", attempts),
	TEST_CASE_REASON("SIMD DWARF numbers", dwarf_numbers, "built without libdw"),
	{ .name = NULL, }
};

struct test_suite suite__regs_request = {
	.desc = "x86 SIMD register requests",
	.test_cases = regs_request_tests,
};
