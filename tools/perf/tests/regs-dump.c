// SPDX-License-Identifier: GPL-2.0
/* Reading samples and attrs with SIMD registers. Nothing here depends on the machine. */
#include <byteswap.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "header.h"
#include "regs-compat.h"
#include "regs-print.h"
#include "session.h"
#include "tests.h"
#include "util/synthetic-events.h"

#define ABI_64_SIMD (PERF_SAMPLE_REGS_ABI_64 | PERF_SAMPLE_REGS_ABI_SIMD)

/* The user side has AX, R24, SSP, YMM2, YMM17 and K5. The intr side has YMM1. */
static const struct perf_event_attr simd_attr = {
	.size = sizeof(struct perf_event_attr),
	.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_REGS_INTR |
		       PERF_SAMPLE_PHYS_ADDR,
	.sample_regs_user = 0x10100000001ULL,
	.sample_simd_regs_enabled = PERF_SAMPLE_SIMD_ENABLED | PERF_SAMPLE_SIMD_NARROW,
	.sample_simd_vec_reg_qwords = 4,
	.sample_simd_vec_reg_user = 0x20004,
	.sample_simd_vec_reg_intr = 0x2,
	.sample_simd_pred_reg_qwords = 1,
	.sample_simd_pred_reg_user = 0x20,
};

struct sample_record {
	struct perf_event_header header;
	u64 user_abi, user_regs[3];
	u64 nr_vectors, vector_qwords, nr_pred, pred_qwords, vectors[4], pred;
	u64 data_src;
	u64 intr_abi, intr_header[4];
	u64 phys_addr;
};

/* The user side is narrowed, and the intr side was not collected. */
static const struct sample_record good_record = {
	.header = { .type = PERF_RECORD_SAMPLE, .size = sizeof(struct sample_record) },
	.user_abi = ABI_64_SIMD,
	.user_regs = { 0x1, 0x24, 0x55 },
	.nr_vectors = 2, .vector_qwords = 2, .nr_pred = 1, .pred_qwords = 1,
	.vectors = { 0x20, 0x21, 0x170, 0x171 },
	.pred = 0xff,
	.data_src = 0xda7a,
	.intr_abi = ABI_64_SIMD,
	.intr_header = { 0, 4, 0, 1 },
	.phys_addr = 0xadd2,
};

static int parse(const struct sample_record *record, struct perf_sample *sample)
{
	struct evsel evsel = { .core.attr = simd_attr };

	evsel.sample_size = __evsel__sample_size(simd_attr.sample_type);
	return evsel__parse_sample(&evsel, (union perf_event *)record, sample);
}

static int test__round_trip(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct sample_record copy = { .header = good_record.header };
	struct perf_sample sample;
	size_t size;

	TEST_ASSERT_VAL("parse", !parse(&good_record, &sample));
	size = perf_event__sample_event_size(&sample, simd_attr.sample_type, 0);
	perf_event__synthesize_sample((union perf_event *)&copy, simd_attr.sample_type, 0, &sample);
	perf_sample__free_regs(&sample);

	TEST_ASSERT_VAL("field after the user side", sample.data_src == 0xda7a);
	TEST_ASSERT_VAL("field after the intr side", sample.phys_addr == 0xadd2);
	TEST_ASSERT_VAL("size", size == sizeof(copy));
	TEST_ASSERT_VAL("same bytes", !memcmp(&copy, &good_record, sizeof(copy)));
	return TEST_OK;
}

static bool is_refused(const struct sample_record *record)
{
	struct perf_sample sample;
	int err = parse(record, &sample);

	perf_sample__free_regs(&sample);
	return err == -EFAULT;
}

#define ASSERT_REFUSED(field, value) do {			\
	struct sample_record bad = good_record;			\
								\
	bad.field = (value);					\
	TEST_ASSERT_VAL(#field " " #value, is_refused(&bad));	\
} while (0)

static int test__damaged(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	ASSERT_REFUSED(user_abi, ABI_64_SIMD | 8);
	ASSERT_REFUSED(nr_vectors, 3);
	ASSERT_REFUSED(nr_vectors, 0x10002);
	ASSERT_REFUSED(vector_qwords, 5);
	ASSERT_REFUSED(vector_qwords, 1ULL << 63);
	ASSERT_REFUSED(nr_pred, 2);
	ASSERT_REFUSED(pred_qwords, 2);
	ASSERT_REFUSED(intr_header[0], 1);
	ASSERT_REFUSED(intr_header[2], 1);

	for (size_t size = 8; size < offsetof(struct sample_record, phys_addr); size += 8)
		ASSERT_REFUSED(header.size, size);
	return TEST_OK;
}

static bool prints(const struct regs_dump *regs, const char *arch, enum regs_style style,
		   const char *expected)
{
	char text[1024] = "";
	FILE *fp = fmemopen(text, sizeof(text), "w");
	int len;

	if (!fp)
		return false;

	len = regs_dump__fprintf(regs, arch, style, fp);
	fclose(fp);
	pr_debug("printed '%s'\n", text);
	return !strcmp(text, expected) && len == (int)strlen(expected);
}

#define SCALARS	"   AX:0x1   R24:0x24   SSP:0x55 "
#define YMM2	"  YMM[2][0]:0x20   YMM[2][1]:0x21   YMM[2][2]:0x0   YMM[2][3]:0x0 "
#define YMM17	"  YMM[17][0]:0x170   YMM[17][1]:0x171   YMM[17][2]:0x0   YMM[17][3]:0x0 "
#define UNNAMED	"  VEC[2][0]:0x20   VEC[2][1]:0x21   VEC[17]:not collected  PRED[5]:0xff "

static int check_text(struct regs_dump *user, const struct regs_dump *intr)
{
	TEST_ASSERT_VAL("tokens", prints(user, "x86", REGS_STYLE_TOKENS,
					 SCALARS YMM2 YMM17 "OPMASK[5]:0xff "));
	TEST_ASSERT_VAL("count 0 as a token",
			prints(intr, "x86", REGS_STYLE_TOKENS, "  YMM:not collected "));
	TEST_ASSERT_VAL("count 0 as a line",
			prints(intr, "x86", REGS_STYLE_LINES, ".... YMM not collected\n"));

	user->mask = 1;
	user->simd[SIMD_VECTORS].nr = 1;
	TEST_ASSERT_VAL("lines, with fewer vectors than asked for",
			prints(user, "x86", REGS_STYLE_LINES,
			       ".... AX    0x0000000000000001\n"
			       "... SIMD ABI nr_vectors 1 vector_qwords 2 nr_pred 1  pred_qwords 1\n"
			       ".... YMM[2][0] 0x0000000000000020\n"
			       ".... YMM[2][1] 0x0000000000000021\n"
			       ".... YMM[2][2] 0x0000000000000000\n"
			       ".... YMM[2][3] 0x0000000000000000\n"
			       ".... YMM[17] not collected\n"
			       ".... OPMASK[5] 0x00000000000000ff\n"));
	TEST_ASSERT_VAL("an architecture without class names",
			prints(user, "arm64", REGS_STYLE_TOKENS, "   x0:0x1 " UNNAMED));

	/* Bit 32 was R24 above. */
	user->abi = PERF_SAMPLE_REGS_ABI_64;
	user->mask = 0x300000001ULL;
	TEST_ASSERT_VAL("without the SIMD flag", prints(user, "x86", REGS_STYLE_TOKENS,
							"   AX:0x1  XMM0:0x24  XMM0:0x55 "));
	return TEST_OK;
}

static int test__text(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct perf_sample sample;
	struct regs_dump user;
	int ret;

	TEST_ASSERT_VAL("parse", !parse(&good_record, &sample));
	user = *perf_sample__regs(&sample, REGS_SIDE_USER);
	ret = check_text(&user, perf_sample__regs(&sample, REGS_SIDE_INTR));
	perf_sample__free_regs(&sample);
	return ret;
}

#define ASSERT_SWAPPED(field, bits) do {					\
	struct perf_event_attr attr = { .size = bswap_32(sizeof(attr)) };	\
										\
	attr.field = bswap_##bits(0x1234);					\
	perf_event__attr_swap(&attr);						\
	TEST_ASSERT_VAL(#field, attr.field == 0x1234);				\
} while (0)

static int test__attr_swap(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	ASSERT_SWAPPED(clockid, 32);
	ASSERT_SWAPPED(sample_regs_intr, 64);
	ASSERT_SWAPPED(sig_data, 64);
	ASSERT_SWAPPED(config3, 64);
	ASSERT_SWAPPED(config4, 64);
	ASSERT_SWAPPED(sample_simd_regs_enabled, 16);
	ASSERT_SWAPPED(sample_simd_pred_reg_qwords, 16);
	ASSERT_SWAPPED(sample_simd_vec_reg_qwords, 16);
	ASSERT_SWAPPED(sample_simd_pred_reg_intr, 32);
	ASSERT_SWAPPED(sample_simd_pred_reg_user, 32);
	ASSERT_SWAPPED(sample_simd_vec_reg_intr, 64);
	ASSERT_SWAPPED(sample_simd_vec_reg_user, 64);
	return TEST_OK;
}

/* In a pipe from an older perf, event IDs are where the SIMD fields would be. */
static int test__short_attr(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct evlist *evlist = NULL;
	struct perf_event_attr attr;
	union perf_event event;
	u32 nr_ids;

	memset(&event.attr, 0xff, sizeof(event.attr));
	memset(&event.attr.attr, 0, PERF_ATTR_SIZE_VER8);
	event.header.size = sizeof(event.attr);
	event.attr.attr.size = PERF_ATTR_SIZE_VER8;

	TEST_ASSERT_VAL("process", !perf_event__process_attr(NULL, &event, &evlist));
	attr = evlist__first(evlist)->core.attr;
	nr_ids = evlist__first(evlist)->core.ids;
	evlist__delete(evlist);

	TEST_ASSERT_VAL("IDs", nr_ids == (sizeof(attr) - PERF_ATTR_SIZE_VER8) / sizeof(u64));
	TEST_ASSERT_VAL("absent fields", !attr.config4 && !attr.sample_simd_regs_enabled &&
					 !attr.sample_simd_vec_reg_user);
	return TEST_OK;
}

static struct test_case regs_dump_tests[] = {
	TEST_CASE("Parse and synthesize a SIMD block", round_trip),
	TEST_CASE("Damaged SIMD blocks", damaged),
	TEST_CASE("SIMD registers as text", text),
	TEST_CASE("SIMD fields of a cross-endian attr", attr_swap),
	TEST_CASE("No SIMD fields in a short attr", short_attr),
	{ .name = NULL, }
};

struct test_suite suite__regs_dump = {
	.desc = "SIMD registers in samples",
	.test_cases = regs_dump_tests,
};
