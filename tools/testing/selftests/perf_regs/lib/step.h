/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loops that keep one counter in R8 and in other registers. A sample is in
 * step if its IP, R8 and those registers all come from the same instruction.
 */
#ifndef PERF_REGS_STEP_H
#define PERF_REGS_STEP_H

#include "event.h"
#include "work.h"

struct stepper {
	const char *name;
	void (*work)(u64 rounds, const struct image *image);
	const char *start, *update, *end;
	/* Instructions in a round */
	unsigned int length;
	/* How many of the places in struct stepping hold the counter */
	unsigned int nr_places;
	u64 needs;
};

enum stepper_id { STEP_SSE, STEP_AVX2, STEP_XRSTOR, NR_STEPPERS };

extern const struct stepper steppers[NR_STEPPERS];

struct stepping {
	struct image image;
	const struct stepper *stepper;
	struct state state;
	/* A qword of each XSAVE component in @state, and its value in round 0 */
	u64 *places[NR_STEPPED];
	u64 initial[NR_STEPPED];
};

void stepping_init(struct stepping *stepping, const struct stepper *stepper, u8 seed);
void stepping_run(struct stepping *stepping, u64 instructions);

bool stepping_covers(const struct stepping *stepping, const struct sample *sample);

/* The state after @rounds updates. Valid until the next call. */
const struct state *stepping_state(struct stepping *stepping, u64 rounds);
/* The state that goes with the IP of @sample and with R8 of @side. */
const struct state *stepping_state_of(struct stepping *stepping, const struct sample *sample,
				      const struct side *side);

/* Checks each side of a sample in the loop. */
void require_sample_in_step(struct stepping *stepping, const struct sample *sample);
/* Does so for the samples in @event, and returns how many were in the loop. */
u64 require_in_step(struct stepping *stepping, struct event *event);
/* Runs the loop until each of the events has given @count samples in step. */
void sample_in_step(struct stepping *stepping, struct event *events, unsigned int nr_events,
		    u64 count);

/* Opens @attr and does that with the loop that steps every register class. */
void test_in_step(const struct perf_event_attr *attr, u64 count);

/* Fails unless an event with a fixed period has accounted for its whole count. */
void require_accounted(const struct event *event);

#endif
