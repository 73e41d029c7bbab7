// SPDX-License-Identifier: GPL-2.0
/* The IP, the GPRs and the vectors of a sample belong to one instruction. */
#include "lib/harness.h"
#include "lib/held.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/step.h"

#define NR_SAMPLES	200
/* Shorter than the delay of an interrupt, so that records pile up before it. */
#define TINY_PERIOD	17

#define X86_EFLAGS_CF	1

static const struct setup {
	const char *name;
	enum source_id source;
	unsigned int precise_ip;
	u64 needs;
} setups[] = {
	{ "cpu-clock",		SOURCE_CPU_CLOCK },
	{ "counter",		SOURCE_COUNTER },
	{ "pebs :p large",	SOURCE_PEBS_LARGE, 1 },
	{ "pebs :p single",	SOURCE_PEBS_SINGLE, 1 },
	{ "pebs :pp large",	SOURCE_PEBS_LARGE, 2 },
	{ "pebs :pp single",	SOURCE_PEBS_SINGLE, 2 },
	{ "pebs :pp no reload",	SOURCE_PEBS_NO_RELOAD, 2 },
	{ "pebs :pp kernel",	SOURCE_PEBS_KERNEL, 2 },
	{ "pebs :ppp large",	SOURCE_PEBS_LARGE, 3, HAS_PDIST },
	{ "pebs :ppp single",	SOURCE_PEBS_SINGLE, 3, HAS_PDIST },
};

static void test_vectors(const struct variant *variant)
{
	const struct setup *setup = variant->row;
	struct perf_event_attr attr = source_widest_attr(&sources[setup->source], INTR | USER);
	struct stepping stepping;
	struct event event;

	attr.precise_ip = setup->precise_ip;
	stepping_init(&stepping, variant->column, 1);
	event_open(&event, &attr);
	sample_in_step(&stepping, &event, 1, NR_SAMPLES);
}

static const enum perf_event_x86_regs gprs_in_order[] = {
	PERF_REG_X86_AX, PERF_REG_X86_CX, PERF_REG_X86_DX, PERF_REG_X86_BX,
	PERF_REG_X86_SP, PERF_REG_X86_BP, PERF_REG_X86_SI, PERF_REG_X86_DI,
	PERF_REG_X86_R8, PERF_REG_X86_R9, PERF_REG_X86_R10, PERF_REG_X86_R11,
	PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
};

static void require_gprs_in_step(const struct sample *sample, const struct side *side)
{
	u64 last_executed = sample->ip - !sample_is_exact(sample);
	bool flipped = !ip_within(last_executed, gprs_start, gprs_flip);
	u64 nr_done = flipped ? 16 : (last_executed - (uintptr_t)gprs_start) / INC_SIZE + 1;
	u64 round = side_gpr(side, PERF_REG_X86_AX);

	for (u64 i = 0; i < ARRAY_SIZE(gprs_in_order); i++) {
		u64 value = (i << GPR_SHIFT) + round - (i >= nr_done);

		require_gpr(sample, side, gprs_in_order[i],
			    gprs_in_order[i] == PERF_REG_X86_SP ? work_sp : value);
	}
	require_gpr(sample, side, PERF_REG_X86_IP, sample->ip);
	require_eq(side_gpr(side, PERF_REG_X86_FLAGS) & X86_EFLAGS_CF, (round - !flipped) & 1);
}

static void test_gprs(const struct variant *variant)
{
	const struct setup *setup = variant->row;
	struct perf_event_attr attr = sources[setup->source].attr();
	struct sample sample;
	struct event event;
	u64 checked = 0;

	attr.precise_ip = setup->precise_ip;
	attr.sample_type |= INTR | USER;
	attr.sample_regs_intr = R8_TO_R15 | (REG(CS) - 1);
	attr.sample_regs_user = attr.sample_regs_intr;
	event_open(&event, &attr);

	while (checked < NR_SAMPLES) {
		work_gprs(10 * PERIOD);
		while (event_next(&event, &sample)) {
			if (!ip_within(sample.ip, gprs_start, gprs_end))
				continue;
			require_gprs_in_step(&sample, &sample.intr);
			require_gprs_in_step(&sample, &sample.user);
			checked++;
		}
	}
}

/*
 * The control. Two events overflow together: one gives the GPRs from PEBS, the
 * other the vectors from the interrupt. The check must object to that mixture.
 */
static void test_control(const struct variant *variant)
{
	struct perf_event_attr attr;
	struct event precise, late;
	struct stepping stepping;
	struct sample sample;
	u64 pairs = 0, caught = 0;

	stepping_init(&stepping, &steppers[STEP_SSE], 1);
	attr = pebs_attr(PERIOD, PEBS_LARGE);
	attr_request(&attr, INTR, &regsets[SET_XMM]);
	event_open(&precise, &attr);
	attr.precise_ip = 0;
	event_open(&late, &attr);
	stepping_run(&stepping, NR_SAMPLES * PERIOD);

	while (event_next(&precise, &sample)) {
		const struct state *state = stepping_state_of(&stepping, &sample, &sample.intr);
		bool covered = stepping_covers(&stepping, &sample);

		if (covered)
			require_state(&sample, &sample.intr, state);
		if (!event_next(&late, &sample) || !covered || !side_is_complete(&sample.intr))
			continue;
		pairs++;
		caught += !!side_difference(&sample.intr, state);
	}
	require(pairs && caught > pairs / 2, "the check caught %llu of %llu", caught, pairs);
}

static struct perf_event_attr skidding_attr(u64 period)
{
	struct perf_event_attr attr = pebs_attr(period, PEBS_LARGE);
	struct regset set = widest_regset(false);

	attr_request(&attr, INTR | USER, &set);
	attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
	return attr;
}

struct skid_counts {
	u64 exact, late, absent;
};

/* The vectors may come from a later round than R8, but all from the same one. */
static void count_skid(const struct perf_event_attr *attr, struct skid_counts *counts)
{
	struct stepping stepping;
	const struct side *side;
	struct sample sample;
	struct event event;

	stepping_init(&stepping, &steppers[STEP_XRSTOR], 1);
	event_open(&event, attr);
	while (event.samples < NR_SAMPLES) {
		stepping_run(&stepping, 50 * attr->sample_period);
		while (event_next(&event, &sample)) {
			if (!stepping_covers(&stepping, &sample))
				continue;
			for_each_side(side, &sample) {
				u64 round, due;

				if (!side_is_complete(side)) {
					require_eq(side->nr_vectors, 0);
					require_eq(side->nr_pred, 0);
					counts->absent++;
					continue;
				}
				due = stepping_state_of(&stepping, &sample, side)->vector[0][0] -
				      stepping.initial[0];
				round = side_vector(side, 0)[0] - stepping.initial[0];
				require_state(&sample, side, stepping_state(&stepping, round));
				require_gpr(&sample, side, PERF_REG_X86_SSP, work_ssp);
				require(round >= due, "round %llu is before %llu", round, due);
				counts->late += round > due;
				counts->exact += round == due;
			}
		}
	}
}

static void test_skid_is_whole(const struct variant *variant)
{
	struct perf_event_attr attr = skidding_attr(PERIOD);
	struct skid_counts counts = {};

	count_skid(&attr, &counts);
	require(counts.late > counts.exact + counts.absent, "%llu late, %llu exact, %llu absent",
		counts.late, counts.exact, counts.absent);
}

static void test_skid_only_last(const struct variant *variant)
{
	struct perf_event_attr attr = skidding_attr(TINY_PERIOD);
	struct skid_counts counts = {};

	/* Leave SSP out, since a side that lacks it is dropped as a whole. */
	attr.sample_regs_intr = MARKER_GPRS;
	attr.sample_regs_user = MARKER_GPRS;
	count_skid(&attr, &counts);
	require(counts.absent && counts.late + counts.exact, "%llu late, %llu exact, %llu absent",
		counts.late, counts.exact, counts.absent);
}

static void test_skid_not_needed(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(&sources[SOURCE_PEBS_SINGLE], INTR | USER);

	attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
	test_in_step(&attr, NR_SAMPLES);
}

static void test_skid_values(const struct variant *variant)
{
	const u64 *sides;

	for_each_in(sides, all_sides) {
		struct perf_event_attr attr = pebs_attr(PERIOD, PEBS_LARGE);
		struct image image;
		struct sample sample;
		struct state state;
		struct event event;
		u64 complete = 0;

		set_step("%s", sides_name(*sides));
		attr_request(&attr, *sides, variant->row);
		attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
		image_fill(&image, &state, *sides == INTR ? 1 : 2);
		event_open(&event, &attr);
		provoke(&sources[SOURCE_PEBS_LARGE], &image);

		while (event_next(&event, &sample)) {
			const struct side *side = *sides == INTR ? &sample.intr : &sample.user;

			if (!side_is_complete(side))
				continue;
			require_state(&sample, side, &state);
			require_gpr(&sample, side, PERF_REG_X86_SSP, work_ssp);
			complete++;
		}
		require(complete > event.samples / 2, "%llu of %llu samples were complete",
			complete, event.samples);
		event_close(&event);
	}
}

static void test_piled_up(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(&sources[SOURCE_PEBS_SINGLE], INTR | USER);

	attr.sample_period = TINY_PERIOD;
	test_in_step(&attr, 50);
}

int main(int argc, char **argv)
{
	const u64 can_skid = HAS_ADAPTIVE | HAS_FLAGS;
	const struct stepper *stepper;
	const struct setup *setup;

	for_each_in(setup, setups) {
		u64 needs = sources[setup->source].needs | setup->needs;

		for_each_in(stepper, steppers)
			add_test(test_vectors, needs | stepper->needs, setup, stepper,
				 "%s: %s loop in step", setup->name, stepper->name);
		add_test(test_gprs, needs, setup, NULL, "%s: GPRs and flags in step", setup->name);
	}
	add_simple_test(test_piled_up, HAS_PEBS | HAS_YMM,
			"pebs: records that share an interrupt are in step");
	add_simple_test(test_control, HAS_PEBS, "control: vectors from the interrupt are caught");

	add_simple_test(test_skid_not_needed, HAS_PEBS | HAS_YMM,
			"allow-skid: what PEBS has stays exact");
	add_simple_test(test_skid_is_whole, can_skid | HAS_YMM,
			"allow-skid: vectors are late, but from one moment");
	add_simple_test(test_skid_only_last, can_skid | HAS_YMM,
			"allow-skid: earlier records get a count of 0");
	for (const struct regset *set = regsets; set < regsets + NR_REGSETS; set++) {
		/* No CPU with APX has adaptive PEBS. */
		if (!(set->gprs & EGPRS))
			add_test(test_skid_values, can_skid | regset_needs(set), set, NULL,
				 "allow-skid: %s", set->name);
	}
	return run_tests(argc, argv);
}
