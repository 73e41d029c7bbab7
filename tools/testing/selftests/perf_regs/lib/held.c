// SPDX-License-Identifier: GPL-2.0
#include "held.h"
#include "work.h"

void provoke(const struct source *source, const struct image *image)
{
	image_load(image);
	work_hold(source->rounds, source->ops);
}

static void require_held_side(const struct sample *sample, const struct side *side,
			      const struct state *state)
{
	require_state(sample, side, state);
	require_gpr(sample, side, PERF_REG_X86_R8, MARKER_R8);
	require_gpr(sample, side, PERF_REG_X86_R9, MARKER_R9);
	require_gpr(sample, side, PERF_REG_X86_R10, MARKER_R10);
	require_gpr(sample, side, PERF_REG_X86_SSP, work_ssp);
}

/*
 * An NMI can find the entry frame half written, and a PEBS record can be
 * drained when its moment has passed: such a side is left out. On the intr
 * side, the kernel runs with the registers of whichever task last used them.
 * All this is rare. SSP there is 0 from PEBS, and otherwise the user's.
 *
 * Returns whether the side showed the task's state.
 */
static bool check_kernel_side(const struct event *event, const struct sample *sample,
			      const struct side *side, const struct state *state)
{
	if (side == &sample->intr) {
		if (event->attr.precise_ip)
			require_gpr(sample, side, PERF_REG_X86_SSP, 0);
		else if (side_has(side, PERF_REG_X86_SSP) &&
			 side_gpr(side, PERF_REG_X86_SSP) != work_ssp)
			return false;
		return side_is_complete(side) && !side_difference(side, state);
	}

	if ((!side->abi && event->attr.type == PERF_TYPE_HARDWARE) ||
	    (!side_is_complete(side) && event->attr.precise_ip))
		return false;

	require_held_side(sample, side, state);
	return true;
}

void require_held(struct event *event, const struct state *state)
{
	const struct side *side;
	struct sample sample;

	while (event_next(event, &sample)) {
		for_each_side(side, &sample) {
			bool shown = true;

			/* A sample that skidded into an excluded kernel has no IP. */
			if (!sample_in_user(&sample) || !sample.ip)
				shown = check_kernel_side(event, &sample, side, state);
			else if (!side->abi && sample_follows_syscall(&sample))
				shown = false;
			else
				require_held_side(&sample, side, state);
			event->unconfirmed += !shown;
		}
	}
}

/*
 * The period can keep step with the work's loop for a while, so that several
 * samples in a row fall on the kernel's entry. Only this many show a fault.
 */
#define MIN_SAMPLES_TO_FAIL	200

void sample_held(struct event *event, const struct source *source, const struct state *state,
		 u64 count)
{
	u64 first = event->samples, taken;
	struct image image;
	bool confirmed;

	image_build(&image, state);
	event->unconfirmed = 0;
	do {
		provoke(source, &image);
		require_held(event, state);
		taken = event->samples - first;
		confirmed = event->unconfirmed <= taken / 2;
	} while (taken < count || (!confirmed && taken < MIN_SAMPLES_TO_FAIL));

	require(confirmed, "%llu sides of %llu samples were missing or not the task's",
		event->unconfirmed, taken);
}

void test_held(const struct perf_event_attr *attr, const struct source *source, u64 count)
{
	static u8 seed;
	struct state state;
	struct event event;

	/* Use a new state each time, so that values left from the previous one cannot pass. */
	state_fill(&state, getpid() + seed++);
	event_open(&event, attr);
	sample_held(&event, source, &state, count);
	event_close(&event);
}
