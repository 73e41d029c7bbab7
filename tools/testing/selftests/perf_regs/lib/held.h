/* SPDX-License-Identifier: GPL-2.0 */
/* Makes an event fire while a known state is held, and checks its samples. */
#ifndef PERF_REGS_HELD_H
#define PERF_REGS_HELD_H

#include "source.h"

/* Loads @image and runs work_hold() for @source. */
void provoke(const struct source *source, const struct image *image);

/*
 * Checks the samples that work_hold() left in @event: each side must show the
 * markers, @state and the right SSP.
 */
void require_held(struct event *event, const struct state *state);

/* Provokes and checks samples of @state until there are at least @count more. */
void sample_held(struct event *event, const struct source *source, const struct state *state,
		 u64 count);

/* Opens @attr and does that with some state. */
void test_held(const struct perf_event_attr *attr, const struct source *source, u64 count);

#endif
