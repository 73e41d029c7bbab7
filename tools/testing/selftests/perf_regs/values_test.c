// SPDX-License-Identifier: GPL-2.0
/* Each register class, on each side, from each kind of event. */
#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/shstk.h"
#include "lib/source.h"
#include "lib/work.h"

#define NR_SAMPLES	10

static void test_set(const struct variant *variant)
{
	const struct source *source = variant->row;
	const u64 *sides;

	for_each_in(sides, all_sides) {
		struct perf_event_attr attr = source->attr();

		set_step("%s", sides_name(*sides));
		attr_request(&attr, *sides, variant->column);
		test_held(&attr, source, NR_SAMPLES);
	}
}

static void test_different_sides(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);

	attr.sample_regs_intr &= ~(0x5555ULL << PERF_REG_X86_R16);
	attr.sample_regs_user &= ~(0xaaaaULL << PERF_REG_X86_R16);
	attr.sample_simd_vec_reg_intr &= 0x0000aaaa;
	attr.sample_simd_vec_reg_user &= 0xffff5555;
	attr.sample_simd_pred_reg_intr &= 0xf0;
	attr.sample_simd_pred_reg_user &= 0x07;
	test_held(&attr, source, NR_SAMPLES);
}

/*
 * Neither XSAVE nor PEBS writes a component that is in its initial state, so
 * the bytes of the sample before are still there.
 */
static void test_initial_state(const struct variant *variant)
{
	static const enum xfeature components[] = {
		XFEATURE_SSE, XFEATURE_YMM, XFEATURE_OPMASK, XFEATURE_ZMM_HI256, XFEATURE_HI16_ZMM,
		XFEATURE_APX,
	};
	const struct source *source = variant->row;
	struct perf_event_attr attr = source_widest_attr(source, INTR | USER);
	const enum xfeature *component;
	struct state state;
	struct event event;

	event_open(&event, &attr);
	for_each_in(component, components) {
		set_step("before clearing component %d", *component);
		state_fill(&state, *component);
		sample_held(&event, source, &state, NR_SAMPLES);

		set_step("component %d cleared", *component);
		state_clear(&state, *component);
		sample_held(&event, source, &state, NR_SAMPLES);
	}

	set_step("everything cleared");
	memset(&state, 0, sizeof(state));
	sample_held(&event, source, &state, NR_SAMPLES);
}

/*
 * With only return addresses pushed, SSP and SP move together. Returns a bit for
 * the depth of the calls, if the side shows one.
 */
static u64 check_depth(const struct event *event, const struct sample *sample,
		       const struct side *side)
{
	u64 ssp, depth;

	if (!side->abi)
		return 0;
	if (side == &sample->intr && !sample_in_user(sample)) {
		if (event->attr.precise_ip)
			require_gpr(sample, side, PERF_REG_X86_SSP, 0);
		return 0;
	}

	ssp = side_gpr(side, PERF_REG_X86_SSP);
	depth = (work_ssp - ssp) / 8;
	if (depth > 8)
		fail_sample(sample, side, "SSP is %#llx, not just below %#llx", ssp, work_ssp);

	/* In the entry code of the kernel, an NMI may find an old SP. */
	if (sample_in_user(sample) || event->attr.type != PERF_TYPE_HARDWARE)
		require_gpr(sample, side, PERF_REG_X86_SP, work_sp - 8 * depth);
	return BIT_ULL(depth);
}

static void test_ssp_follows_calls(const struct variant *variant)
{
	const struct regset set = { "", REG(SP) | REG(SSP) };
	const struct source *source = variant->row;
	struct perf_event_attr attr = source->attr();
	struct sample sample;
	struct event event;
	u64 depths = 0;

	attr_request(&attr, INTR | USER, &set);
	event_open(&event, &attr);

	while (event.samples < 5 * NR_SAMPLES || __builtin_popcountll(depths) < 4) {
		work_calls(source->rounds, source->ops);
		while (event_next(&event, &sample)) {
			const struct side *side;

			for_each_side(side, &sample)
				depths |= check_depth(&event, &sample, side);
		}
	}
}

static void test_no_shadow_stack(const struct variant *variant)
{
	const struct source *source = variant->row;
	struct perf_event_attr attr = source->attr();

	attr_request(&attr, INTR | USER, &regsets[SET_SSP]);
	test_held(&attr, source, NR_SAMPLES);
	require(work_ssp, "the test did not run on a shadow stack");

	shstk_disable();
	test_held(&attr, source, NR_SAMPLES);
	require_eq(work_ssp, 0);
}

/*
 * After a sleep, the state is still in memory when the system call ends. There
 * XSAVES leaves MXCSR out along with XMM, unless one of the two is in use.
 */
static void test_saved_mxcsr(const struct variant *variant)
{
	const struct source sleeper = { .rounds = NR_SAMPLES, .ops = OP_SLEEP };
	struct perf_event_attr attr = tracepoint_attr("raw_syscalls/sys_exit");
	struct state state;
	struct event event;

	attr_request(&attr, USER, &regsets[SET_MXCSR_AND_XMM]);
	event_open(&event, &attr);

	set_step("with XMM in use");
	state_fill(&state, 1);
	sample_held(&event, &sleeper, &state, NR_SAMPLES);

	set_step("with XMM cleared");
	state_fill(&state, 2);
	state_clear(&state, XFEATURE_SSE);
	sample_held(&event, &sleeper, &state, NR_SAMPLES);

	set_step("with everything cleared");
	memset(&state, 0, sizeof(state));
	sample_held(&event, &sleeper, &state, NR_SAMPLES);
}

static void test_precise_mxcsr(const struct variant *variant)
{
	const struct source *source = &sources[SOURCE_PEBS_LARGE];
	struct perf_event_attr attr = source->attr();

	attr_request(&attr, INTR | USER, &regsets[SET_MXCSR_AND_XMM]);
	attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
	test_held(&attr, source, NR_SAMPLES);
}

int main(int argc, char **argv)
{
	const struct source *source;
	const struct regset *set;

	for_each_in(source, sources) {
		u64 ssp_needs = source_needs(source, &regsets[SET_SSP]);

		for_each_in(set, regsets) {
			if (!(source_needs(source, set) & NO_MACHINE))
				add_test(test_set, source_needs(source, set), source, set, "%s: %s",
					 source->name, set->name);
		}

		add_test(test_different_sides, source->needs, source, NULL,
			 "%s: different registers on the two sides", source->name);
		add_test(test_initial_state, source->needs, source, NULL,
			 "%s: components in their initial state", source->name);
		add_test(test_no_shadow_stack, ssp_needs, source, NULL,
			 "%s: ssp without a shadow stack", source->name);
		/* Only work_hold() has the probed instruction. */
		if (source->ops)
			add_test(test_ssp_follows_calls, ssp_needs, source, NULL,
				 "%s: ssp follows calls", source->name);
	}
	add_simple_test(test_saved_mxcsr, HAS_ROOT | HAS_TRACEFS | HAS_FLAGS,
			"tracepoint: mxcsr from the saved state");
	add_simple_test(test_precise_mxcsr, HAS_PEBS | HAS_FLAGS, "pebs with allow-skid: mxcsr");
	return run_tests(argc, argv);
}
