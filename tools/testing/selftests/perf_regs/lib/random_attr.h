/* SPDX-License-Identifier: GPL-2.0 */
/* Random events, of which the kernel takes most. srandom() settles them. */
#ifndef PERF_REGS_RANDOM_ATTR_H
#define PERF_REGS_RANDOM_ATTR_H

#include "event.h"

unsigned int random_below(unsigned int limit);
bool one_in(unsigned int n);

/* A period or frequency for @attr, which leaves the machine time to run. */
u64 random_period(const struct perf_event_attr *attr);

/* An event that may join the group of @leader, unless that is NULL. */
struct perf_event_attr random_attr(const struct perf_event_attr *leader);

#endif
