/* SPDX-License-Identifier: GPL-2.0 */
/* An event with its ring buffer. */
#ifndef PERF_REGS_EVENT_H
#define PERF_REGS_EVENT_H

#include "sample.h"

struct event {
	struct perf_event_attr attr;
	int fd;
	u64 id;
	struct perf_event_mmap_page *page;
	/* Totals of the records that event_next() has passed */
	u64 samples;
	u64 lost_in_ring;
	u64 lost_by_pmu;
	u64 throttles;
	/* Sides that require_held() let pass without seeing the state in them */
	u64 unconfirmed;
};

/* Disabled, and sampling the IP and the thread. */
struct perf_event_attr base_attr(u32 type, u64 config, u64 period);

/* Returns the errno of perf_event_open() for the calling task, or 0. */
int open_errno(struct perf_event_attr *attr);

/* @leader may be NULL. */
void event_open_on(struct event *event, const struct perf_event_attr *attr, pid_t pid, int cpu,
		   const struct event *leader);
void event_open(struct event *event, const struct perf_event_attr *attr);
void event_close(struct event *event);

void event_enable(const struct event *event);
void event_disable(const struct event *event);
u64 event_count(const struct event *event);
/* The records that did not fit into the ring. Needs PERF_FORMAT_LOST. */
u64 event_lost(const struct event *event);

/* Runs about that many instructions. */
void spin(u64 instructions);

/* For an event of instructions: do its samples wait in the PEBS buffer? */
bool event_is_batched(struct event *event);

/* A copy of the oldest record in the ring, or NULL. It is valid until the next call. */
const struct perf_event_header *event_take_record(struct event *event);

/* Takes the next sample from the ring. It is valid until the next call. */
bool event_next(struct event *event, struct sample *sample);

#endif
