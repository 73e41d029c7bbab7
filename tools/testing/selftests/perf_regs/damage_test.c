// SPDX-License-Identifier: GPL-2.0
/*
 * For an emulated PMU that damages about one record in a hundred; on anything
 * else it fails. The driver must report the loss, show no stale register and go
 * on sampling.
 */
#include "lib/harness.h"
#include "lib/machine.h"
#include "lib/source.h"
#include "lib/step.h"

#define NR_PERIODS	3000
#define SHORT_PERIOD	503
/* What the emulator puts in bytes that hardware would leave unwritten */
#define POISON		0xdeadbeefdeadbeef

/*
 * A driver cannot tell that the body of a fragment is noise. But it must not
 * replace a missing part with older values, or with those of the interrupt.
 */
static bool is_noise(struct stepping *stepping, const struct sample *sample,
		     const struct side *side)
{
	const struct difference *wrong;

	if (side_gpr(side, PERF_REG_X86_R9) != MARKER_R9)
		return true;

	wrong = side_difference(side, stepping_state_of(stepping, sample, side));
	if (wrong && (wrong->seen == POISON || is_filled_value(wrong->seen)))
		fail_sample(sample, side, "stale: %s", wrong->text);
	return wrong;
}

static void test_damage(const struct variant *variant)
{
	struct perf_event_attr attr = source_widest_attr(variant->row, INTR | USER);
	u64 whole = 0, noisy = 0, whole_before_end = 0;
	struct event events[2], *event;
	struct stepping stepping;
	struct sample sample;

	for_each_in(event, events) {
		attr.sample_period = SHORT_PERIOD + 2 * (event - events);
		event_open(event, &attr);
	}

	for (unsigned int run = 0; run < NR_PERIODS / 100; run++) {
		whole_before_end = whole;
		stepping_init(&stepping, &steppers[STEP_SSE], run);
		stepping_run(&stepping, 50 * SHORT_PERIOD);

		for_each_in(event, events) {
			while (event_next(event, &sample)) {
				const struct side *side;

				for_each_side(side, &sample) {
					if (!side->abi || !stepping_covers(&stepping, &sample))
						continue;
					if (is_noise(&stepping, &sample, side))
						noisy++;
					else
						whole += side_is_complete(side);
				}
			}
		}
	}

	require(whole > whole_before_end, "sampling had stopped by the end");
	require(whole > NR_PERIODS, "only %llu sides of %u samples were whole", whole, NR_PERIODS);
	require(noisy < NR_PERIODS / 100, "%llu sides were noise", noisy);
	require(events[0].lost_by_pmu + events[1].lost_by_pmu, "no loss was reported");
	for_each_in(event, events)
		require_accounted(event);
}

int main(int argc, char **argv)
{
	for (enum source_id id = SOURCE_PEBS_LARGE; id <= SOURCE_PEBS_NO_RELOAD; id++)
		add_test(test_damage, HAS_PEBS, &sources[id], NULL, "%s: damaged records",
			 sources[id].name);
	return run_tests(argc, argv);
}
