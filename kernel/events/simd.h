/* SPDX-License-Identifier: GPL-2.0 */
/* What core.c calls to sample the registers that pt_regs lacks. */
#ifndef _KERNEL_EVENTS_SIMD_H
#define _KERNEL_EVENTS_SIMD_H

#include <linux/perf_event.h>
#include <linux/perf_simd_compat.h>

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

/* Does @attr sample a task's state in the kernel, for a user who may not sample the whole CPU? */
static inline bool perf_sees_own_task_only(struct perf_event_attr *attr)
{
	return !attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_TASK_STATE) &&
	       perf_allow_cpu_for(attr);
}

/* A tracepoint can fire in one task, and be delivered to the events of another. */
static inline bool perf_may_see_current(const struct perf_event *event)
{
	return !event->own_task_only || READ_ONCE(event->ctx->task) == current;
}

#ifdef CONFIG_HAVE_PERF_SIMD_REGS

#include <linux/perf_simd.h>

static inline unsigned int perf_simd_block_size(const struct perf_simd_header *header)
{
	return sizeof(*header) + (header->nr_vectors * header->vector_qwords +
				  header->nr_pred * header->pred_qwords) * sizeof(u64);
}

/*
 * Interrupts are off while a sample is made, but a fault in the stack dump, a
 * breakpoint or an NMI can start another sample. The scratch slot is chosen by
 * nesting depth and not by context, because int3 and #DB both count as NMIs.
 */
#define PERF_SIMD_MAX_DEPTH	4

struct perf_simd_scratch {
	unsigned long	depth;
	void		*slot[PERF_SIMD_MAX_DEPTH];
};

DECLARE_PER_CPU(struct perf_simd_scratch, perf_simd_scratch);

/* The data from which one side of a sample is written */
struct perf_simd_contents {
	/* The parts in the PMU's record, or the parts that were captured */
	const u64 * const		*parts;
	/* The request's header, or @changed, or NULL if there is no SIMD block */
	const struct perf_simd_header	*header;
	struct perf_simd_header		changed;
};

/* What one sample needs from perf_simd_begin() to perf_simd_end(). */
struct perf_simd_sample {
	struct perf_simd_capture	side[PERF_SIMD_NR_SIDES];
	struct perf_simd_contents	contents[PERF_SIMD_NR_SIDES];
	/* NULL if too many samples nest, or no event has wanted a part yet */
	void				*scratch;
	struct perf_sample_mark		mark;
	unsigned long			irq_flags;
};

int perf_simd_validate(const struct perf_event_attr *attr);
int perf_simd_event_init(struct perf_event *event);
int perf_simd_reserve_scratch(void);

void perf_simd_prepare(struct perf_sample_data *data, struct perf_event *event,
		       struct pt_regs *regs);
void perf_simd_output_side(struct perf_output_handle *handle, const struct perf_reg_set *sets,
			   const struct perf_simd_contents *contents, void *spare);

/* With interrupts off, nothing moves the state that a view points to. */
static __always_inline void perf_simd_begin(struct perf_simd_sample *sample,
					    struct perf_sample_data *data)
{
	unsigned long depth;

	local_irq_save(sample->irq_flags);
	depth = __this_cpu_read(perf_simd_scratch.depth);
	__this_cpu_inc(perf_simd_scratch.depth);
	barrier();

	sample->scratch = NULL;
	if (likely(depth < PERF_SIMD_MAX_DEPTH))
		sample->scratch = __this_cpu_read(perf_simd_scratch.slot[depth]);
	sample->mark = perf_sample_mark(data);
	data->simd = sample;
	data->sample_flags |= __PERF_SAMPLE_SIMD;
}

/* After this the views are invalid, and @data may be output again. */
static __always_inline void perf_simd_end(struct perf_simd_sample *sample,
					  struct perf_sample_data *data)
{
	perf_sample_rewind(data, sample->mark);

	barrier();
	__this_cpu_dec(perf_simd_scratch.depth);
	local_irq_restore(sample->irq_flags);
}

/* Writes what follows the pt_regs values of the side that @sample_type names. */
static __always_inline void perf_simd_output(struct perf_output_handle *handle,
					     struct perf_sample_data *data,
					     struct perf_event *event, u64 sample_type)
{
	int which = sample_type == PERF_SAMPLE_REGS_USER ? PERF_SIMD_USER : PERF_SIMD_INTR;

	perf_simd_output_side(handle, event->simd->side[which].set, &data->simd->contents[which],
			      data->simd->scratch);
}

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
 * A software event is sampled as it happens, so the current registers are
 * always the right ones. Hardware tracers share the software context, but take
 * no register samples.
 */
static inline bool perf_pmu_has_simd_regs(const struct pmu *pmu)
{
	if (pmu->task_ctx_nr == perf_sw_context)
		return !(pmu->capabilities & PERF_PMU_CAP_ITRACE);
	return pmu->capabilities & PERF_PMU_CAP_SIMD_REGS;
}

#endif /* _KERNEL_EVENTS_SIMD_H */
