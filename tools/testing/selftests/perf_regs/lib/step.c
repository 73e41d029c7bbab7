// SPDX-License-Identifier: GPL-2.0
#include "machine.h"
#include "source.h"
#include "step.h"

/* This many samples fit in the ring, and as wide records they fill the PEBS buffer. */
#define PERIODS_A_RUN	60

#define STEPPER(kind, length, nr_places, needs)					\
	{ #kind, work_step_##kind, step_##kind##_start, step_##kind##_update,	\
	  step_##kind##_end, length, nr_places, needs }

const struct stepper steppers[NR_STEPPERS] = {
	[STEP_SSE]	= STEPPER(sse, 7, 1, 0),
	[STEP_AVX2]	= STEPPER(avx2, 7, 2, HAS_AVX2),
	[STEP_XRSTOR]	= STEPPER(xrstor, 23, NR_STEPPED, HAS_YMM),
};

void stepping_init(struct stepping *stepping, const struct stepper *stepper, u8 seed)
{
	struct state *state = &stepping->state;
	u64 *places[NR_STEPPED] = {
		&state->vector[0][0], &state->vector[0][2], &state->vector[0][4],
		&state->vector[31][7], &state->opmask[1], &state->egpr[3],
	};

	stepping->stepper = stepper;
	state_fill(state, seed);

	/* YMM1 is the addend, and a VEX instruction clears the top of its result. */
	state->vector[1][0] = 1;
	state->vector[1][1] = 0;
	state->vector[1][2] = machine_has(HAS_YMM);
	state->vector[1][3] = 0;
	if (stepper == &steppers[STEP_AVX2])
		memset(&state->vector[0][4], 0, 4 * sizeof(u64));

	image_build(&stepping->image, state);
	for (unsigned int i = 0; i < NR_STEPPED; i++) {
		static u64 absent;

		stepping->places[i] = places[i];
		stepping->initial[i] = *places[i];
		work_stepped[i] = image_qword(&stepping->image, state, places[i]) ?: &absent;
	}
}

void stepping_run(struct stepping *stepping, u64 instructions)
{
	for (unsigned int i = 0; i < NR_STEPPED; i++)
		*work_stepped[i] = stepping->initial[i];
	stepping->stepper->work(instructions / stepping->stepper->length + 1, &stepping->image);
}

bool stepping_covers(const struct stepping *stepping, const struct sample *sample)
{
	return ip_within(sample->ip, stepping->stepper->start, stepping->stepper->end);
}

const struct state *stepping_state(struct stepping *stepping, u64 rounds)
{
	for (unsigned int i = 0; i < stepping->stepper->nr_places; i++)
		*stepping->places[i] = stepping->initial[i] + rounds;
	return &stepping->state;
}

const struct state *stepping_state_of(struct stepping *stepping, const struct sample *sample,
				      const struct side *side)
{
	const struct stepper *stepper = stepping->stepper;
	/* An exact IP has been executed; any other is about to be. */
	u64 last_executed = sample->ip - !sample_is_exact(sample);
	bool behind = ip_within(last_executed, stepper->start, stepper->update);

	return stepping_state(stepping, side_gpr(side, PERF_REG_X86_R8) - behind);
}

void require_sample_in_step(struct stepping *stepping, const struct sample *sample)
{
	const struct side *side;

	for_each_side(side, sample) {
		require_state(sample, side, stepping_state_of(stepping, sample, side));
		require_gpr(sample, side, PERF_REG_X86_SSP, work_ssp);
	}
}

u64 require_in_step(struct stepping *stepping, struct event *event)
{
	struct sample sample;
	u64 checked = 0;

	while (event_next(event, &sample)) {
		if (!stepping_covers(stepping, &sample))
			continue;
		require_eq(sample_is_exact(&sample), event->attr.precise_ip >= 2);
		require_sample_in_step(stepping, &sample);
		checked++;
	}
	return checked;
}

void sample_in_step(struct stepping *stepping, struct event *events, unsigned int nr_events,
		    u64 count)
{
	u64 checked[nr_events];
	bool enough;

	memset(checked, 0, sizeof(checked));
	do {
		stepping_run(stepping, PERIODS_A_RUN * PERIOD);
		enough = true;
		for (unsigned int i = 0; i < nr_events; i++) {
			checked[i] += require_in_step(stepping, &events[i]);
			enough &= checked[i] >= count;
		}
	} while (!enough);
}

void test_in_step(const struct perf_event_attr *attr, u64 count)
{
	struct stepping stepping;
	struct event event;

	stepping_init(&stepping, &steppers[STEP_XRSTOR], getpid());
	event_open(&event, attr);
	sample_in_step(&stepping, &event, 1, count);
	event_close(&event);
}

void require_accounted(const struct event *event)
{
	u64 periods = event_count(event) / event->attr.sample_period;
	u64 seen = event->samples + event->lost_in_ring + event->lost_by_pmu;
	/* PEBS takes an event or two to arm, and a record can be pending at a stop. */
	u64 slack = 2 + periods / 200;

	require(seen <= periods + slack && seen + slack + event->throttles >= periods,
		"%llu samples, %llu lost by the PMU and %llu in the ring, for %llu periods",
		event->samples, event->lost_by_pmu, event->lost_in_ring, periods);
}
