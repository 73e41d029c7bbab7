// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the PEBS decoder. Bit positions and offsets are spelled out,
 * so that a wrong constant in the decoder cannot also be wrong here.
 */
#include <kunit/test.h>

#include "pebs_decode.h"

#define WORDS		1024

#define MODE64		BIT_ULL(30)
#define MORE		BIT_ULL(31)
#define LBR(code)	((u64)(code) << 40)
#define XMM		BIT_ULL(49)
#define YMMH		BIT_ULL(50)
#define EGPR		BIT_ULL(51)
#define OPMASK		BIT_ULL(53)
#define ZMMH		BIT_ULL(54)
#define HI16		BIT_ULL(55)
#define GPRS		BIT_ULL(61)
#define AUX		BIT_ULL(62)
#define BASIC		(BIT_ULL(63) | MODE64)
#define ALL_XER		(XMM | YMMH | EGPR | OPMASK | ZMMH | HI16)

#define RECORDED_PARTS	((BIT(PERF_SIMD_NR_PARTS) - 1) & ~BIT(PERF_X86_PART_MXCSR))

#define ADAPTIVE(groups, size)	((groups) | (u64)(size) << 48)

struct fixture {
	u64			words[WORDS];
	struct pebs_span	span;
	struct pebs_record	record;
};

/* Each word holds its own offset, which shows where a value was read. */
static u64 marker(unsigned int offset)
{
	return 0x5a5a000000000000ULL | offset;
}

static int init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	int i;

	KUNIT_ASSERT_NOT_NULL(test, f);
	for (i = 0; i < WORDS; i++)
		f->words[i] = marker(i * 8);
	memset(&f->record, 0xff, sizeof(f->record));
	test->priv = f;
	return 0;
}

static void put(struct fixture *f, unsigned int offset, u64 value)
{
	f->words[offset / 8] = value;
}

static const void *at(struct fixture *f, unsigned int offset)
{
	return &f->words[offset / 8];
}

static struct pebs_span *first(struct fixture *f, unsigned int size)
{
	f->span = (struct pebs_span) { at(f, 0), (const u8 *)at(f, 0) + size };
	return &f->span;
}

#define EXPECT_AT(pointer, offset) \
	KUNIT_EXPECT_PTR_EQ(test, (const void *)(pointer), at(f, offset))
#define EXPECT_PART(name, offset) \
	EXPECT_AT(f->record.regs.part[PERF_X86_PART_##name], offset)
#define ASSERT_ARCH(span, result) \
	KUNIT_ASSERT_EQ(test, pebs_decode_arch(span, &f->record), result)
#define ASSERT_ADAPTIVE(span, result) \
	KUNIT_ASSERT_EQ(test, pebs_decode_adaptive(span, &f->record), result)

static void adaptive_basic_only(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, ADAPTIVE(0, 32) | 77ULL << 32);
	ASSERT_ADAPTIVE(first(f, 32), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(8));
	KUNIT_EXPECT_EQ(test, f->record.counters, marker(16));
	KUNIT_EXPECT_EQ(test, f->record.tsc, marker(24));
	KUNIT_EXPECT_EQ(test, f->record.retire_latency, 77);
	KUNIT_EXPECT_FALSE(test, f->record.compat);
	KUNIT_EXPECT_NULL(test, f->record.mem);
	KUNIT_EXPECT_NULL(test, f->record.gprs);
	KUNIT_EXPECT_NULL(test, f->record.lbr);
	KUNIT_EXPECT_EQ(test, f->record.regs.present, 0);
	ASSERT_ADAPTIVE(&f->span, PEBS_END);
}

static void adaptive_every_group(struct kunit *test)
{
	const u64 groups = 0xf | 7 << 24;
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, pebs_adaptive_size(groups), 656);
	put(f, 0, ADAPTIVE(groups, 656));
	ASSERT_ADAPTIVE(first(f, 656), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.address, marker(32));
	KUNIT_EXPECT_EQ(test, f->record.mem->source, marker(40));
	KUNIT_EXPECT_EQ(test, f->record.mem->latency, marker(48));
	KUNIT_EXPECT_EQ(test, f->record.mem->tsx, marker(56));
	KUNIT_EXPECT_EQ(test, f->record.gprs->flags, marker(64));
	KUNIT_EXPECT_EQ(test, f->record.gprs->r15, marker(200));
	KUNIT_EXPECT_EQ(test, f->record.regs.present, BIT(PERF_X86_PART_XMM));
	EXPECT_PART(XMM, 208);
	EXPECT_AT(f->record.lbr, 464);
	KUNIT_EXPECT_EQ(test, f->record.nr_lbr, 8);
}

static void adaptive_size_must_match_groups(struct kunit *test)
{
	static const u64 formats[] = {
		ADAPTIVE(0, 0), ADAPTIVE(0, 64), ADAPTIVE(2, 32), ADAPTIVE(8 | 255U << 24, 6176),
	};
	struct fixture *f = test->priv;
	int i;

	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		put(f, 0, formats[i]);
		ASSERT_ADAPTIVE(first(f, 1024), PEBS_DAMAGED);
		EXPECT_AT(f->span.at, 0);
	}
}

static void arch_basic_only(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, BASIC | 64);
	put(f, 40, 0x10000 | 77);
	put(f, 64, BIT_ULL(63) | 64);
	put(f, 104, 77);

	ASSERT_ARCH(first(f, 128), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(16));
	KUNIT_EXPECT_EQ(test, f->record.counters, marker(24));
	KUNIT_EXPECT_EQ(test, f->record.tsc, marker(32));
	KUNIT_EXPECT_EQ(test, f->record.retire_latency, 77);
	KUNIT_EXPECT_FALSE(test, f->record.compat);
	KUNIT_EXPECT_EQ(test, f->record.regs.present, 0);

	ASSERT_ARCH(&f->span, PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.retire_latency, 0);
	KUNIT_EXPECT_TRUE(test, f->record.compat);
	ASSERT_ARCH(&f->span, PEBS_END);
}

static void put_every_group(struct fixture *f)
{
	put(f, 0, BASIC | AUX | GPRS | ALL_XER | LBR(3) | 3360);
	put(f, 288, 0x800e6);
	put(f, 2560, 32);
}

static void arch_every_group(struct kunit *test)
{
	struct fixture *f = test->priv;
	const struct pebs_record_gprs *gprs;

	put_every_group(f);
	ASSERT_ARCH(first(f, 3360), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.address, marker(64));
	KUNIT_EXPECT_EQ(test, f->record.mem->source, marker(104));
	KUNIT_EXPECT_EQ(test, f->record.mem->latency, marker(112));
	KUNIT_EXPECT_EQ(test, f->record.mem->tsx, marker(120));

	gprs = f->record.gprs;
	EXPECT_AT(&gprs->flags, 128);
	EXPECT_AT(&gprs->ip, 136);
	EXPECT_AT(&gprs->ax, 144);
	EXPECT_AT(&gprs->cx, 152);
	EXPECT_AT(&gprs->dx, 160);
	EXPECT_AT(&gprs->bx, 168);
	EXPECT_AT(&gprs->sp, 176);
	EXPECT_AT(&gprs->bp, 184);
	EXPECT_AT(&gprs->si, 192);
	EXPECT_AT(&gprs->di, 200);
	EXPECT_AT(&gprs->r8, 208);

	KUNIT_EXPECT_EQ(test, f->record.regs.present, RECORDED_PARTS);
	EXPECT_PART(SSP, 272);
	EXPECT_PART(XMM, 304);
	EXPECT_PART(YMMH, 560);
	EXPECT_PART(EGPR, 816);
	EXPECT_PART(OPMASK, 944);
	EXPECT_PART(ZMMH, 1008);
	EXPECT_PART(HI16_ZMM, 1520);
	EXPECT_AT(f->record.lbr, 2592);
	KUNIT_EXPECT_EQ(test, f->record.nr_lbr, 32);
}

static void arch_unused_state_is_zero(struct kunit *test)
{
	static const u8 xfeature[] = {
		[PERF_X86_PART_XMM] = 1,	[PERF_X86_PART_YMMH] = 2,
		[PERF_X86_PART_EGPR] = 19,	[PERF_X86_PART_OPMASK] = 5,
		[PERF_X86_PART_ZMMH] = 6,	[PERF_X86_PART_HI16_ZMM] = 7,
	};
	struct fixture *f = test->priv;
	int unused, part;

	put_every_group(f);
	for (unused = 0; unused < ARRAY_SIZE(xfeature); unused++) {
		put(f, 288, ~BIT_ULL(xfeature[unused]));
		ASSERT_ARCH(first(f, 3360), PEBS_RECORD);
		KUNIT_EXPECT_EQ(test, f->record.regs.present, RECORDED_PARTS);
		for (part = 0; part < ARRAY_SIZE(xfeature); part++)
			KUNIT_EXPECT_EQ(test, !f->record.regs.part[part], part == unused);
		EXPECT_AT(f->record.lbr, 2592);
	}
}

static void arch_lbr_count(struct kunit *test)
{
	struct fixture *f = test->priv;
	int code;

	put(f, 80, 3);
	for (code = 1; code <= 3; code++) {
		put(f, 0, BASIC | LBR(code) | 512);
		ASSERT_ARCH(first(f, 512), PEBS_RECORD);
		KUNIT_EXPECT_EQ(test, f->record.nr_lbr, code == 3 ? 3 : 8 * code);
	}

	/* Times 24, this wraps to 8. */
	put(f, 80, 0x0aaaaaaaaaaaaaabULL);
	ASSERT_ARCH(first(f, 512), PEBS_DAMAGED);
}

static void arch_fragments_and_filler(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, 16);
	put(f, 16, GPRS | 176);
	put(f, 192, BASIC | XMM | MORE | 336);
	put(f, 256, BIT(1));
	put(f, 528, 32);
	put(f, 560, MODE64 | OPMASK | 96);
	put(f, 576, BIT(5));
	put(f, 656, 48);

	ASSERT_ARCH(first(f, 704), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(208));
	KUNIT_EXPECT_NULL(test, f->record.gprs);
	KUNIT_EXPECT_EQ(test, f->record.regs.present,
			BIT(PERF_X86_PART_XMM) | BIT(PERF_X86_PART_OPMASK));
	EXPECT_PART(XMM, 272);
	EXPECT_PART(OPMASK, 592);
	KUNIT_EXPECT_TRUE(test, f->record.orphans);
	ASSERT_ARCH(&f->span, PEBS_END);
	KUNIT_EXPECT_FALSE(test, f->record.orphans);
}

static void arch_counter_values(struct kunit *test)
{
	struct fixture *f = test->priv;

	/* Two general counters and fixed counter 1, and then padding */
	put(f, 0, BASIC | BIT_ULL(36) | BIT_ULL(37) | 112);
	put(f, 64, 0x200000005);
	put(f, 72, 0);
	put(f, 112, BASIC | BIT_ULL(35) | 64);
	ASSERT_ARCH(first(f, 176), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.counted, 0x200000005);
	EXPECT_AT(f->record.counts, 80);
	ASSERT_ARCH(&f->span, PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(128));
	KUNIT_EXPECT_EQ(test, f->record.counted, 0);

	/* The metrics need two more words, and there is room for one. */
	put(f, 72, 3);
	ASSERT_ARCH(first(f, 176), PEBS_DAMAGED);
}

static void adaptive_counter_values(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, pebs_adaptive_size(0x10 | 5ULL << 32 | 2ULL << 48), 72);
	put(f, 0, ADAPTIVE(0x10, 72));
	put(f, 32, 0x200000005);
	put(f, 40, 0);
	ASSERT_ADAPTIVE(first(f, 72), PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.counted, 0x200000005);
	EXPECT_AT(f->record.counts, 48);
}

static void arch_reserved_bits(struct kunit *test)
{
	static const u8 bits[] = { 16, 29, 32, 34, 39, 42, 48, 52, 56, 60 };
	struct fixture *f = test->priv;
	int i;

	put(f, 224, BIT(1));
	for (i = 0; i < ARRAY_SIZE(bits); i++) {
		put(f, 0, BASIC | GPRS | XMM | BIT_ULL(bits[i]) | 496);
		ASSERT_ARCH(first(f, 496), PEBS_RECORD);
		EXPECT_AT(f->record.gprs, 64);
		KUNIT_ASSERT_TRUE(test, f->record.regs.present & BIT(PERF_X86_PART_XMM));
		EXPECT_PART(XMM, 240);
	}
}

static void arch_unknown_group(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, BASIC | GPRS | BIT_ULL(58) | XMM | 528);
	put(f, 528, BASIC | 64);
	ASSERT_ARCH(first(f, 592), PEBS_RECORD);
	EXPECT_AT(f->record.gprs, 64);
	KUNIT_EXPECT_EQ(test, f->record.regs.present, BIT(PERF_X86_PART_SSP));
	ASSERT_ARCH(&f->span, PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(544));
}

static void adaptive_unknown_group(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, ADAPTIVE(2 | BIT(6), 200));
	put(f, 200, ADAPTIVE(BIT(23), 32));
	put(f, 232, ADAPTIVE(2 | BIT(6), 168));
	ASSERT_ADAPTIVE(first(f, 1024), PEBS_RECORD);
	EXPECT_AT(f->record.gprs, 32);
	ASSERT_ADAPTIVE(&f->span, PEBS_RECORD);
	KUNIT_EXPECT_EQ(test, f->record.ip, marker(208));
	ASSERT_ADAPTIVE(&f->span, PEBS_DAMAGED);
}

static void only_twins_are_skipped(struct kunit *test)
{
	struct fixture *f = test->priv;

	put(f, 0, BASIC | GPRS | 224);
	put(f, 224, BASIC | GPRS | 224);
	put(f, 448, BASIC | AUX | 224);
	ASSERT_ARCH(first(f, 672), PEBS_RECORD);
	KUNIT_ASSERT_TRUE(test, pebs_skip_arch(&f->span, &f->record));
	KUNIT_EXPECT_EQ(test, f->record.counters, marker(248));
	KUNIT_EXPECT_FALSE(test, pebs_skip_arch(&f->span, &f->record));
	EXPECT_AT(f->span.at, 448);

	put(f, 0, ADAPTIVE(0, 32) | 77ULL << 32);
	put(f, 32, ADAPTIVE(0, 32));
	put(f, 64, ADAPTIVE(0, 32));
	ASSERT_ADAPTIVE(first(f, 88), PEBS_RECORD);
	KUNIT_ASSERT_TRUE(test, pebs_skip_adaptive(&f->span, &f->record));
	KUNIT_EXPECT_EQ(test, f->record.counters, marker(48));
	KUNIT_EXPECT_FALSE(test, pebs_skip_adaptive(&f->span, &f->record));
}

static void arch_damage_keeps_earlier_records(struct kunit *test)
{
	static const u64 headers[] = {
		0, BASIC, BASIC | 48, BASIC | 72, BASIC | 0xfff0,
		BASIC | AUX | 112, BASIC | GPRS | 208, BASIC | XMM | 320, BASIC | LBR(1) | 288,
		/* The next fragment begins another record. */
		BASIC | MORE | 64,
		/* The buffer ends within the chain. */
		BASIC | MORE | 448,
	};
	struct fixture *f = test->priv;
	int i;

	put(f, 0, BASIC | 64);
	put(f, 128, BASIC | 64);
	for (i = 0; i < ARRAY_SIZE(headers); i++) {
		put(f, 64, headers[i]);
		ASSERT_ARCH(first(f, 512), PEBS_RECORD);
		ASSERT_ARCH(&f->span, PEBS_DAMAGED);
		EXPECT_AT(f->span.at, 64);
		KUNIT_EXPECT_EQ(test, f->record.counters, headers[i] ? marker(88) : 0);
	}
}

static void no_prefix_of_a_record_passes(struct kunit *test)
{
	struct fixture *f = test->priv;
	unsigned int size;

	put_every_group(f);
	for (size = 1; size < 3360; size++)
		ASSERT_ARCH(first(f, size), PEBS_DAMAGED);

	put(f, 0, ADAPTIVE(0xf | 7 << 24, 656));
	for (size = 1; size < 656; size++)
		ASSERT_ADAPTIVE(first(f, size), PEBS_DAMAGED);
}

static void groups_for_parts(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, pebs_arch_groups(0), 0);
	KUNIT_EXPECT_EQ(test, pebs_arch_groups(BIT(PERF_X86_PART_SSP)), GPRS);
	KUNIT_EXPECT_EQ(test, pebs_arch_groups(BIT(PERF_X86_PART_EGPR)), EGPR);
	KUNIT_EXPECT_EQ(test, pebs_arch_groups(BIT(PERF_SIMD_NR_PARTS) - 1), ALL_XER | GPRS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(adaptive_basic_only),
	KUNIT_CASE(adaptive_every_group),
	KUNIT_CASE(adaptive_size_must_match_groups),
	KUNIT_CASE(arch_basic_only),
	KUNIT_CASE(arch_every_group),
	KUNIT_CASE(arch_unused_state_is_zero),
	KUNIT_CASE(arch_lbr_count),
	KUNIT_CASE(arch_fragments_and_filler),
	KUNIT_CASE(arch_counter_values),
	KUNIT_CASE(adaptive_counter_values),
	KUNIT_CASE(arch_reserved_bits),
	KUNIT_CASE(arch_unknown_group),
	KUNIT_CASE(adaptive_unknown_group),
	KUNIT_CASE(only_twins_are_skipped),
	KUNIT_CASE(arch_damage_keeps_earlier_records),
	KUNIT_CASE(no_prefix_of_a_record_passes),
	KUNIT_CASE(groups_for_parts),
	{ }
};

static struct kunit_suite pebs_decode_suite = {
	.name		= "pebs_decode",
	.init		= init,
	.test_cases	= cases,
};
kunit_test_suite(pebs_decode_suite);
