// SPDX-License-Identifier: GPL-2.0
/* The bytes of a sample: sizes, order, narrowing and the old XMM bits. */
#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/work.h"

#define ABI_SIMD_64	(PERF_SAMPLE_REGS_ABI_64 | PERF_SAMPLE_REGS_ABI_SIMD)
#define NARROW		(PERF_SAMPLE_SIMD_ENABLED | PERF_SAMPLE_SIMD_NARROW)

static const struct source *const faults = &sources[SOURCE_PAGE_FAULTS];

/* Discards older samples, and takes one from user mode while @state is held. */
static void take_sample(struct event *event, const struct source *source,
			const struct state *state, struct sample *sample)
{
	struct image image;

	image_build(&image, state);
	while (event_next(event, sample))
		;
	do {
		image_load(&image);
		work_hold(1, source->ops);
	} while (!event_next(event, sample) || !sample_in_user(sample));
}

/* The whole record, word by word, without help from the parser. */
static void test_words(const struct variant *variant)
{
	const struct regset user = { "", REG(R9), 0x0006, 2 }, intr = { "", REG(R8), 0x8000, 2 };
	struct perf_event_attr attr = faults->attr();
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CODE_PAGE_SIZE;
	attr_request(&attr, USER, &user);
	attr_request(&attr, INTR, &intr);
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);

	const u64 expected[] = {
		1,
		6, MARKER_R9, 2, 2, 0, 0,
		state.vector[1][0], state.vector[1][1], state.vector[2][0], state.vector[2][1],
		sample.data_src,
		6, MARKER_R8, 1, 2, 0, 0,
		state.vector[15][0], state.vector[15][1],
		getpagesize(),
	};

	require_eq(sample.size, sizeof(struct perf_event_header) + sizeof(expected));
	for (unsigned int i = 0; i < ARRAY_SIZE(expected); i++) {
		set_step("word %u", i);
		require_eq(sample.words[i], expected[i]);
	}
}

static const struct size {
	struct regset set;
	unsigned int bytes;
} sizes[] = {
	{ { "nothing" }, 32 },
	{ { "xmm", 0, 0xffff, 2 }, 288 },
	{ { "ymm", 0, 0xffff, 4 }, 544 },
	{ { "zmm", 0, 0xffffffff, 8 }, 2080 },
	{ { "zmm and opmask", 0, 0xffffffff, 8, 0xff }, 2144 },
};

static void test_size(const struct variant *variant)
{
	const struct size *size = variant->row;
	struct perf_event_attr attr = faults->attr();
	struct state state = {};
	struct sample sample;
	struct event event;

	attr.sample_type = 0;
	attr_request(&attr, INTR, &size->set);
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);
	require_eq(sample.intr.abi, ABI_SIMD_64);
	require_eq(sample.size, sizeof(struct perf_event_header) + sizeof(u64) + size->bytes);
}

static void test_side_without_vectors(const struct variant *variant)
{
	const struct regset gprs = { "", MARKER_GPRS };
	struct perf_event_attr attr = source_widest_attr(faults, INTR);
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr_request(&attr, USER, &gprs);
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);
	require_state(&sample, &sample.intr, &state);
	require_eq(sample.user.abi, ABI_SIMD_64);
	require_eq(sample.user.nr_vectors, 0);
	require_eq(sample.user.vector_qwords, attr.sample_simd_vec_reg_qwords);
}

static void test_opmasks_without_width(const struct variant *variant)
{
	struct perf_event_attr attr = faults->attr();
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr_request(&attr, INTR, &regsets[SET_XMM]);
	attr.sample_simd_pred_reg_intr = 0xff;
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);
	require_state(&sample, &sample.intr, &state);
	require_eq(sample.intr.nr_pred, 8);
	require_eq(sample.intr.pred_qwords, 0);
}

static void test_old_mode(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(faults, INTR | USER);
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr.sample_simd_regs_enabled = 0;
	attr.sample_regs_intr = REG(R8);
	attr.sample_regs_user = REG(R9);
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);
	require_eq(sample.intr.abi, PERF_SAMPLE_REGS_ABI_64);
	require_eq(side_gpr(&sample.intr, PERF_REG_X86_R8), MARKER_R8);
	require_eq(side_gpr(&sample.user, PERF_REG_X86_R9), MARKER_R9);
}

static void test_old_xmm_bits(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source->attr();
	const struct side *side;
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr.sample_type |= INTR | USER;
	attr.sample_regs_intr = OLD_XMM_BITS | REG(R8);
	attr.sample_regs_user = 0x8000031200000000;
	event_open(&event, &attr);
	take_sample(&event, source, &state, &sample);

	for_each_side(side, &sample) {
		require_eq(side->abi, PERF_SAMPLE_REGS_ABI_64);
		for (unsigned int half = 0; half < 32; half++)
			require_gpr(&sample, side, PERF_REG_X86_XMM0 + half,
				    state.vector[half / 2][half % 2]);
	}
}

static void test_stack_dump(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);
	struct sample sample;
	struct state state;
	struct event event;

	state_fill(&state, 1);
	attr.sample_type |= PERF_SAMPLE_STACK_USER | PERF_SAMPLE_CODE_PAGE_SIZE |
			    PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	attr.sample_stack_user = 0xfff8;
	event_open(&event, &attr);
	take_sample(&event, source, &state, &sample);

	require_state(&sample, &sample.user, &state);
	require_state(&sample, &sample.intr, &state);
	require_eq(sample.code_page_size, getpagesize());
	require(sample.size >= 0xff00, "the dump shrank too far: the record has %u bytes",
		sample.size);
	require(sample.stack_used && sample.stack_used <= sample.stack_size,
		"%llu of %llu bytes of stack", sample.stack_used, sample.stack_size);
}

/* A dump of size 0 has no word for the used size. With one, the intr side would be out of place. */
static void test_empty_stack_dump(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 0;
	test_held(&attr, source, 1);
}

static u64 width_holding(unsigned int qword)
{
	return qword < 2 ? 2 : qword < 4 ? 4 : 8;
}

/* A single set bit must decide the width, whichever qword it is in. */
static void test_narrow(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);
	const struct side *side;
	struct sample sample;
	struct event event;

	attr.sample_simd_regs_enabled = NARROW;
	event_open(&event, &attr);

	for (unsigned int reg = 0; attr.sample_simd_vec_reg_intr >> reg; reg++) {
		for (unsigned int qword = 0; qword < attr.sample_simd_vec_reg_qwords; qword++) {
			struct state state = {};

			set_step("a bit in qword %u of vector %u", qword, reg);
			state.vector[reg][qword] = BIT_ULL(2 * reg + 1);
			take_sample(&event, source, &state, &sample);
			for_each_side(side, &sample) {
				require_state(&sample, side, &state);
				require_eq(side->vector_qwords, width_holding(qword));
			}
		}
	}
}

static void test_narrow_sides(const struct variant *variant)
{
	const struct regset low = { "", 0, 0x00ff, 4 }, high = { "", 0, 0xff00, 4 };
	struct perf_event_attr attr = faults->attr();
	struct state state = { .vector[0][0] = 1, .vector[8][3] = 1 };
	struct sample sample;
	struct event event;

	attr_request(&attr, USER, &low);
	attr_request(&attr, INTR, &high);
	attr.sample_simd_regs_enabled = NARROW | PERF_SAMPLE_SIMD_ALLOW_SKID;
	event_open(&event, &attr);
	take_sample(&event, faults, &state, &sample);
	require_state(&sample, &sample.user, &state);
	require_state(&sample, &sample.intr, &state);
	require_eq(sample.user.vector_qwords, 2);
	require_eq(sample.intr.vector_qwords, 4);
}

static void test_not_narrow(const struct variant *variant)
{
	static const u16 values[] = { 1, 2, 0x4001, 0x8000, 0x8002, 0x8003, 0xc000, 0xffff };
	struct perf_event_attr attr = source_widest_attr(faults, INTR);
	struct state state = { .vector[0][0] = 1 };
	struct sample sample;
	struct event event;
	const u16 *value;

	for_each_in(value, values) {
		set_step("sample_simd_regs_enabled is %#x", *value);
		attr.sample_simd_regs_enabled = *value;
		event_open(&event, &attr);
		take_sample(&event, faults, &state, &sample);
		require_state(&sample, &sample.intr, &state);
		require_eq(sample.intr.vector_qwords, attr.sample_simd_vec_reg_qwords);
		event_close(&event);
	}
}

static void add_for_source(void (*run)(const struct variant *), enum source_id id, u64 needs,
			   const char *name)
{
	add_test(run, sources[id].needs | needs, &sources[id], NULL, "%s: %s", sources[id].name,
		 name);
}

int main(int argc, char **argv)
{
	const struct size *size;

	add_simple_test(test_words, 0, "every word of a record");
	for_each_in(size, sizes)
		add_test(test_size, regset_needs(&size->set), size, NULL, "size of %s",
			 size->set.name);
	add_simple_test(test_side_without_vectors, 0, "a side without vectors has a header");
	add_simple_test(test_opmasks_without_width, HAS_ZMM, "opmasks of width 0 have no data");
	add_simple_test(test_old_mode, 0, "old mode has no header");

	add_for_source(test_old_xmm_bits, SOURCE_COUNTER, HAS_INTEL_PMU, "old XMM bits");
	add_for_source(test_old_xmm_bits, SOURCE_PEBS_LARGE, 0, "old XMM bits");
	add_for_source(test_stack_dump, SOURCE_PAGE_FAULTS, 0, "largest stack dump");
	add_for_source(test_stack_dump, SOURCE_COUNTER, 0, "largest stack dump");
	add_for_source(test_stack_dump, SOURCE_PEBS_SINGLE, 0, "largest stack dump");
	add_for_source(test_empty_stack_dump, SOURCE_PAGE_FAULTS, 0, "empty stack dump");
	add_for_source(test_narrow, SOURCE_PAGE_FAULTS, HAS_FLAGS, "narrow follows the values");
	add_for_source(test_narrow, SOURCE_PEBS_LARGE, HAS_FLAGS, "narrow follows the values");
	add_simple_test(test_narrow_sides, HAS_YMM | HAS_FLAGS,
			"narrow looks at each side's own registers");
	add_simple_test(test_not_narrow, HAS_YMM, "only two values ask for narrow");
	return run_tests(argc, argv);
}
