// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the registers that pt_regs lacks into a sample.
 *
 * They come from what the PMU recorded, or else from the architecture's
 * capture. Either way they stay where they are until they are copied into the
 * ring buffer.
 */
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "internal.h"
#include "simd.h"

#define SCRATCH_ALIGN	64
/* A scratch slot starts with room for one set of registers. The architecture's space follows. */
#define LAYOUT_SIZE	(PERF_SIMD_MAX_FILE_QWORDS * sizeof(u64))

static DEFINE_MUTEX(scratch_mutex);
static void __percpu *scratch;

DEFINE_PER_CPU(struct perf_simd_scratch, perf_simd_scratch);

static const u64 zeros[PERF_SIMD_MAX_PART_QWORDS];

/*
 * The space is allocated for the first event and never freed, so samples need
 * no reference to it.
 */
int perf_simd_reserve_scratch(void)
{
	size_t size = ALIGN(LAYOUT_SIZE + perf_arch_simd_scratch_size(), SCRATCH_ALIGN);
	int cpu, i;

	guard(mutex)(&scratch_mutex);
	if (scratch)
		return 0;

	scratch = __alloc_percpu_gfp(PERF_SIMD_MAX_DEPTH * size, SCRATCH_ALIGN,
				     GFP_KERNEL | __GFP_NOWARN);
	if (!scratch)
		return -ENOMEM;

	perf_arch_simd_init();
	for_each_possible_cpu(cpu) {
		void **slots = per_cpu(perf_simd_scratch, cpu).slot;

		for (i = 0; i < PERF_SIMD_MAX_DEPTH; i++)
			slots[i] = per_cpu_ptr(scratch, cpu) + i * size;
	}
	return 0;
}

/* Returns the smallest width that keeps every set bit of the selected vectors. */
static unsigned int narrowest_width(const u64 * const *parts, const struct perf_reg_set *set)
{
	unsigned int width = PERF_SIMD_MIN_VECTOR_QWORDS;
	const struct perf_reg_run *run;

	for (run = set->runs; run < set->end; run++) {
		unsigned int end = min(set->qwords, run->first_qword + run->qwords);
		const u64 *part = parts[run->part];
		unsigned int reg, i;

		for (reg = 0; part && width < end && reg < run->nr; reg++) {
			const u64 *value = part + run->from + reg * run->qwords;

			for (i = max(width, run->first_qword); i < end; i++) {
				if (value[i - run->first_qword])
					width = roundup_pow_of_two(i + 1);
			}
		}
	}
	return width;
}

static bool has_set(unsigned int present, const struct perf_reg_set *set)
{
	return !(set->parts & ~present);
}

/* Sizes a side that is narrowed, or that lacks some of the requested registers. */
static void resize_side(struct perf_sample_data *data, const struct perf_simd_request *req,
			enum perf_simd_side which, unsigned int present, u64 *abi)
{
	struct perf_simd_contents *contents = &data->simd->contents[which];
	const struct perf_reg_set *set = req->side[which].set;
	struct perf_simd_header *header = &contents->changed;

	/* Scalars have no count that could say "not collected". */
	if (!has_set(present, &set[PERF_REG_FILE_SCALAR])) {
		*abi = PERF_SAMPLE_REGS_ABI_NONE;
		data->dyn_size -= (hweight64(req->side[which].pt_regs_mask) +
				   set[PERF_REG_FILE_SCALAR].nr) * sizeof(u64);
		return;
	}

	*header = req->side[which].header;
	if (!has_set(present, &set[PERF_REG_FILE_VECTOR]))
		header->nr_vectors = 0;
	if (!has_set(present, &set[PERF_REG_FILE_PRED]))
		header->nr_pred = 0;
	if (req->narrow && header->nr_vectors && header->vector_qwords)
		header->vector_qwords = narrowest_width(contents->parts, &set[PERF_REG_FILE_VECTOR]);

	*abi |= PERF_SAMPLE_REGS_ABI_SIMD;
	contents->header = header;
	data->dyn_size += perf_simd_block_size(header);
}

/* Sets the contents and the size of a side, given its @parts and which of them are @present. */
static __always_inline void size_side(struct perf_sample_data *data,
				      const struct perf_simd_request *req,
				      enum perf_simd_side which, const u64 * const *parts,
				      unsigned int present)
{
	u64 *abi = which == PERF_SIMD_USER ? &data->regs_user.abi : &data->regs_intr.abi;
	struct perf_simd_contents *contents = &data->simd->contents[which];
	const struct perf_simd_side_request *side = &req->side[which];

	contents->parts = parts;

	/* A request without a header has only scalars, so resize_side() drops the whole side. */
	if (req->narrow || (side->parts & ~present)) {
		resize_side(data, req, which, present, abi);
	} else if (req->header) {
		*abi |= PERF_SAMPLE_REGS_ABI_SIMD;
		contents->header = &side->header;
		data->dyn_size += side->block_size;
	} else {
		contents->header = NULL;
	}
}

/*
 * Takes what the PMU recorded for a side, and notes which parts have to be
 * captured. Returns true if the caller still has to size the side.
 */
static __always_inline bool plan_side(struct perf_sample_data *data, const struct perf_event *event,
				      enum perf_simd_side which, bool in_user)
{
	struct perf_simd_capture *side = &data->simd->side[which];
	const struct perf_simd_request *req = event->simd;
	unsigned int parts = req->side[which].parts, present = 0;
	enum perf_simd_source source = PERF_SIMD_FROM_TASK;

	if (which == PERF_SIMD_INTR && !in_user)
		source = event->own_task_only ? PERF_SIMD_FROM_CPU_IF_TASKS : PERF_SIMD_FROM_CPU;

	if (unlikely(!data->simd->scratch)) {
		parts = 0;
	} else if ((data->sample_flags & __PERF_SAMPLE_RECORDED_REGS) &&
		   (which == PERF_SIMD_INTR || in_user)) {
		/* A record from the kernel says nothing about the user side. */
		const struct perf_simd_view *recorded = data->recorded_regs;

		if (likely(source != PERF_SIMD_FROM_CPU_IF_TASKS && !(parts & ~recorded->present))) {
			size_side(data, req, which, recorded->part, ~0U);
			return false;
		}

		side->view = *recorded;
		present = perf_simd_usable_parts(&req->side[which], recorded->present);
		parts = req->allow_skid ? parts & ~present : 0;

		/* A record from the kernel does not say whose state the registers held. */
		if (source == PERF_SIMD_FROM_CPU_IF_TASKS)
			present &= PERF_SIMD_TASK_PARTS;
	}

	if (data->sample_flags & __PERF_SAMPLE_LATE)
		parts = 0;

	/*
	 * In the kernel, the current task may have no user state, or may not be
	 * the task that the event follows.
	 */
	if (!in_user && source != PERF_SIMD_FROM_CPU &&
	    (!is_user_task(current) || !perf_may_see_current(event)))
		parts = 0;

	side->view.present = present;
	side->parts = parts;
	side->source = source;
	return true;
}

/* Called once @data has the abi of both sides, and room for each bit of their masks. */
void perf_simd_prepare(struct perf_sample_data *data, struct perf_event *event,
		       struct pt_regs *regs)
{
	struct perf_simd_capture *sides = data->simd->side;
	struct perf_simd_capture *user = &sides[PERF_SIMD_USER], *intr = &sides[PERF_SIMD_INTR];
	u64 sample_type = event->attr.sample_type;
	bool size_user, size_intr;

	user->parts = 0;
	intr->parts = 0;
	size_user = (sample_type & PERF_SAMPLE_REGS_USER) && data->regs_user.abi &&
		    plan_side(data, event, PERF_SIMD_USER, user_mode(regs));
	size_intr = (sample_type & PERF_SAMPLE_REGS_INTR) && data->regs_intr.abi &&
		    plan_side(data, event, PERF_SIMD_INTR, user_mode(regs));

	if (user->parts || intr->parts)
		perf_arch_simd_capture(sides, data->simd->scratch + LAYOUT_SIZE);

	if (size_user)
		size_side(data, event->simd, PERF_SIMD_USER, user->view.part, user->view.present);
	if (size_intr)
		size_side(data, event->simd, PERF_SIMD_INTR, intr->view.part, intr->view.present);
}

/* Puts the piece that @run has of each register in its place. */
static noinline void spread_run(u64 *to, const u64 *from, const struct perf_reg_run *run,
				unsigned int width)
{
	unsigned int nr = run->nr, span = min(width - run->first_qword, run->qwords), i;

	for (; nr; nr--, to += width, from += run->qwords) {
		for (i = 0; i < span; i++)
			to[i] = from[i];
	}
}

static __always_inline void spread_4(u64 *to, const u64 *from, size_t piece, size_t width)
{
	__builtin_memcpy(to, from, piece * sizeof(u64));
	__builtin_memcpy(to + width, from + piece, piece * sizeof(u64));
	__builtin_memcpy(to + 2 * width, from + 2 * piece, piece * sizeof(u64));
	__builtin_memcpy(to + 3 * width, from + 3 * piece, piece * sizeof(u64));
}

/* The pieces of a whole class are worth copying without a loop. */
static __always_inline void spread_16(u64 *to, const u64 *from, size_t piece, size_t width)
{
	spread_4(to, from, piece, width);
	spread_4(to + 4 * width, from + 4 * piece, piece, width);
	spread_4(to + 8 * width, from + 8 * piece, piece, width);
	spread_4(to + 12 * width, from + 12 * piece, piece, width);
}

/* Writes the registers of @set, @width qwords of each. */
static __always_inline void output_set(struct perf_output_handle *handle, const u64 * const *parts,
				       const struct perf_reg_set *set, unsigned long width,
				       void *spare)
{
	unsigned long size = set->nr * width * sizeof(u64);
	/* Write straight into the ring buffer, unless the registers straddle two of its pages. */
	u64 *start = size < handle->size ? handle->addr : spare;
	const struct perf_reg_run *run = set->runs;

	do {
		const u64 *from = (parts[run->part] ?: zeros) + run->from;
		u64 *to = start + run->to[width / 4];
		enum perf_reg_copy copy = run->copy[width / 4];

		if (copy == PERF_REG_COPY_2_OF_4)
			spread_16(to, from, 2, 4);
		else if (copy == PERF_REG_COPY_BLOCK)
			memcpy(to, from, run->nr * width * sizeof(u64));
		else if (copy == PERF_REG_COPY_2_OF_8)
			spread_16(to, from, 2, 8);
		else if (copy == PERF_REG_COPY_4_OF_8)
			spread_16(to, from, 4, 8);
		else if (copy == PERF_REG_COPY_LOOP)
			spread_run(to, from, run, width);
	} while (++run < set->end);

	if (start == spare) {
		perf_output_copy(handle, spare, size);
	} else {
		handle->addr += size;
		handle->size -= size;
	}
}

/* Writes scalars or predicates, which take one qword each. */
static noinline void output_words(struct perf_output_handle *handle, const u64 * const *parts,
				  const struct perf_reg_set *set, void *spare)
{
	static_assert(PERF_SIMD_MAX_PRED_QWORDS == 1);
	output_set(handle, parts, set, 1, spare);
}

void perf_simd_output_side(struct perf_output_handle *handle, const struct perf_reg_set *sets,
			   const struct perf_simd_contents *contents, void *spare)
{
	const struct perf_simd_header *header = contents->header;

	if (sets[PERF_REG_FILE_SCALAR].parts)
		output_words(handle, contents->parts, &sets[PERF_REG_FILE_SCALAR], spare);
	if (!header)
		return;

	perf_output_put(handle, *header);
	if (header->nr_vectors && header->vector_qwords)
		output_set(handle, contents->parts, &sets[PERF_REG_FILE_VECTOR],
			   header->vector_qwords, spare);
	if (header->nr_pred && header->pred_qwords)
		output_words(handle, contents->parts, &sets[PERF_REG_FILE_PRED], spare);
}
