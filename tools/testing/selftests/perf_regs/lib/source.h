/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of event that can sample registers. */
#ifndef PERF_REGS_SOURCE_H
#define PERF_REGS_SOURCE_H

#include "event.h"

/* In instructions. A prime, so that samples fall all over a loop. */
#define PERIOD		2003

/* How the driver runs a precise event */
enum pebs_mode {
	PEBS_LARGE,	/* the hardware reloads the counter; many records an interrupt */
	PEBS_SINGLE,	/* the hardware reloads; one record an interrupt */
	PEBS_NO_RELOAD,	/* the driver reloads; one record an interrupt */
};

struct source {
	const char *name;
	struct perf_event_attr (*attr)(void);
	u64 needs;
	/* A call of work_hold() with these gives some samples. */
	u64 rounds, ops;
};

enum source_id {
	SOURCE_CPU_CLOCK, SOURCE_PAGE_FAULTS, SOURCE_SWITCHES, SOURCE_TRACEPOINT, SOURCE_KPROBE,
	SOURCE_UPROBE, SOURCE_BREAKPOINT, SOURCE_WATCHPOINT, SOURCE_COUNTER, SOURCE_KERNEL_COUNTER,
	SOURCE_PEBS_LARGE, SOURCE_PEBS_SINGLE, SOURCE_PEBS_NO_RELOAD, SOURCE_PEBS_KERNEL,
	NR_SOURCES
};

extern const struct source sources[NR_SOURCES];

bool source_is_pebs(const struct source *source);
/* The features without which @source cannot give @set. */
u64 source_needs(const struct source *source, const struct regset *set);
/* Asks for everything that @source can give here. */
struct perf_event_attr source_widest_attr(const struct source *source, u64 sides);

/* These count in user mode only, on the current CPU's core PMU. */
struct perf_event_attr hardware_attr(enum perf_hw_id id, u64 period);
struct perf_event_attr counter_attr(u64 period);
struct perf_event_attr pebs_attr(u64 period, enum pebs_mode mode);

/* @name is like "sched/sched_wakeup". */
struct perf_event_attr tracepoint_attr(const char *name);
struct perf_event_attr breakpoint_attr(u64 address);
struct perf_event_attr uprobe_attr(const void *address);

/* Handles @signal with work_handler(), which loads @image. */
void catch_with_image(int signal, const struct image *image);

#endif
