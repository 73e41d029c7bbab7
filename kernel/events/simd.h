/* SPDX-License-Identifier: GPL-2.0 */
/* What core.c calls to sample the registers that pt_regs lacks. */
#ifndef _KERNEL_EVENTS_SIMD_H
#define _KERNEL_EVENTS_SIMD_H

#include <linux/perf_event.h>

/* The state of sample data, so that it can be prepared a second time. */
struct perf_sample_mark {
	u64	sample_flags;
	u64	dyn_size;
};

static inline struct perf_sample_mark perf_sample_mark(const struct perf_sample_data *data)
{
	return (struct perf_sample_mark) { data->sample_flags, data->dyn_size };
}

static inline void perf_sample_rewind(struct perf_sample_data *data, struct perf_sample_mark mark)
{
	data->sample_flags = mark.sample_flags;
	data->dyn_size = mark.dyn_size;
}

/* The fields of a sample that show the registers or the memory of a task */
#define PERF_SAMPLE_TASK_STATE \
	(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_STACK_USER)

/* A tracepoint can fire in one task, and be delivered to the events of another. */
static inline bool perf_may_see_current(const struct perf_event *event)
{
	return !event->own_task_only || READ_ONCE(event->ctx->task) == current;
}

#ifdef CONFIG_HAVE_PERF_SIMD_REGS

#include <linux/perf_simd.h>

/* The head of the SIMD block in a sample. */
struct perf_simd_header {
	u64	nr_vectors;
	u64	vector_qwords;
	u64	nr_pred;
	u64	pred_qwords;
};

/* What one sample needs from perf_simd_begin() to perf_simd_end(). */
struct perf_simd_sample {
	struct perf_simd_capture	side[PERF_SIMD_NR_SIDES];
	struct perf_simd_header		header[PERF_SIMD_NR_SIDES];
	struct perf_sample_mark		mark;
	unsigned long			irq_flags;
};

int perf_simd_validate(const struct perf_event_attr *attr);
int perf_simd_event_init(struct perf_event *event);
int perf_simd_reserve_scratch(void);

void perf_simd_begin(struct perf_simd_sample *sample, struct perf_sample_data *data);
void perf_simd_prepare(struct perf_sample_data *data, struct perf_event *event,
		       struct pt_regs *regs);
void perf_simd_output(struct perf_output_handle *handle, struct perf_sample_data *data,
		      struct perf_event *event, u64 sample_type);
void perf_simd_end(struct perf_simd_sample *sample, struct perf_sample_data *data);

#else

struct perf_simd_sample { };

static inline int perf_simd_validate(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR) ? -EINVAL : 0;
}

static inline int perf_simd_event_init(struct perf_event *event) { return 0; }
static inline void perf_simd_begin(struct perf_simd_sample *sample,
				   struct perf_sample_data *data) { }
static inline void perf_simd_prepare(struct perf_sample_data *data, struct perf_event *event,
				     struct pt_regs *regs) { }
static inline void perf_simd_output(struct perf_output_handle *handle,
				    struct perf_sample_data *data,
				    struct perf_event *event, u64 sample_type) { }
static inline void perf_simd_end(struct perf_simd_sample *sample,
				 struct perf_sample_data *data) { }

#endif /* CONFIG_HAVE_PERF_SIMD_REGS */

/*
 * A software event is sampled as it happens, so the capture always suits it.
 * Hardware tracers share the software context, but take no such samples.
 */
static inline bool perf_pmu_has_simd_regs(const struct pmu *pmu)
{
	if (pmu->task_ctx_nr == perf_sw_context)
		return !(pmu->capabilities & PERF_PMU_CAP_ITRACE);
	return pmu->capabilities & PERF_PMU_CAP_SIMD_REGS;
}

#endif /* _KERNEL_EVENTS_SIMD_H */
