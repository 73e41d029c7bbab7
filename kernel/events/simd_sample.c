// SPDX-License-Identifier: GPL-2.0
/*
 * Puts the registers that pt_regs lacks into a sample.
 *
 * They come from what the PMU recorded, or else from the architecture's
 * capture. Either way they stay where they are until the one copy into the
 * ring buffer.
 */
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "internal.h"
#include "simd.h"

/*
 * Interrupts are off while a sample is made, but a fault in the stack dump, a
 * breakpoint and an NMI can each start another. int3 and #DB count as NMIs, so
 * the context cannot pick the slot; the depth does.
 */
#define SCRATCH_SLOTS	4
#define SCRATCH_ALIGN	64

static DEFINE_MUTEX(scratch_mutex);
static DEFINE_PER_CPU(unsigned int, scratch_depth);
static void __percpu *scratch;
static size_t scratch_slot_size;

static const u64 zeros[PERF_SIMD_MAX_PART_QWORDS];

/* The space is kept from the first event on, so no sample can see it go. */
int perf_simd_reserve_scratch(void)
{
	guard(mutex)(&scratch_mutex);

	if (!scratch) {
		scratch_slot_size = ALIGN(perf_arch_simd_scratch_size(), SCRATCH_ALIGN);
		scratch = __alloc_percpu_gfp(SCRATCH_SLOTS * scratch_slot_size, SCRATCH_ALIGN,
					     GFP_KERNEL | __GFP_NOWARN);
	}
	return scratch ? 0 : -ENOMEM;
}

static void *scratch_slot(void)
{
	unsigned int slot = __this_cpu_read(scratch_depth) - 1;

	return slot < SCRATCH_SLOTS ? this_cpu_ptr(scratch) + slot * scratch_slot_size : NULL;
}

/* With interrupts off, nothing moves the state that a view points to. */
void perf_simd_begin(struct perf_simd_sample *sample, struct perf_sample_data *data)
{
	local_irq_save(sample->irq_flags);
	__this_cpu_inc(scratch_depth);
	barrier();

	sample->mark = perf_sample_mark(data);
	data->simd = sample;
	data->sample_flags |= __PERF_SAMPLE_SIMD;
}

/* The views end here, and @data may be output again. */
void perf_simd_end(struct perf_simd_sample *sample, struct perf_sample_data *data)
{
	perf_sample_rewind(data, sample->mark);

	barrier();
	__this_cpu_dec(scratch_depth);
	local_irq_restore(sample->irq_flags);
}

/* The registers of @mask that lie in @bank, numbered from its first. */
static u64 regs_in_bank(u64 mask, const struct perf_reg_bank *bank)
{
	return (mask >> bank->first_reg) & (BIT_ULL(bank->nr_regs) - 1);
}

#define for_each_bank(bank, set, left)						\
	for (left = (set)->banks;						\
	     left && (bank = &perf_arch_reg_banks[__ffs(left)]);		\
	     left &= left - 1)

/* The least width that loses no set bit of the selected vectors. */
static unsigned int narrowest_width(const struct perf_simd_view *view,
				    const struct perf_reg_set *set)
{
	unsigned int width = PERF_SIMD_MIN_VECTOR_QWORDS;
	const struct perf_reg_bank *bank;
	unsigned long left;

	for_each_bank(bank, set, left) {
		unsigned int end = min(set->qwords, bank->first_qword + bank->qwords);
		u64 regs = view->part[bank->part] ? regs_in_bank(set->mask, bank) : 0;

		for (; regs && width < end; regs &= regs - 1) {
			const u64 *reg = view->part[bank->part] + __ffs64(regs) * bank->qwords;
			unsigned int i;

			for (i = max(width, bank->first_qword); i < end; i++) {
				if (reg[i - bank->first_qword])
					width = roundup_pow_of_two(i + 1);
			}
		}
	}
	return width;
}

/* Takes what the PMU recorded for a side, and orders the rest. */
static void plan_side(struct perf_simd_capture *side, const struct perf_event *event,
		      enum perf_simd_side which, const struct perf_sample_data *data,
		      bool in_user)
{
	const struct perf_simd_request *req = event->simd;

	side->view.present = 0;
	side->parts = req->side[which].parts;
	if (which == PERF_SIMD_USER || in_user)
		side->source = PERF_SIMD_FROM_TASK;
	else
		side->source = event->own_task_only ? PERF_SIMD_FROM_CPU_IF_TASKS :
						      PERF_SIMD_FROM_CPU;

	/* A record from the kernel says nothing about the user side. */
	if ((data->sample_flags & __PERF_SAMPLE_RECORDED_REGS) &&
	    (which == PERF_SIMD_INTR || in_user)) {
		side->view = *data->recorded_regs;
		side->view.present = perf_simd_usable_parts(&req->side[which], side->view.present);
		side->parts = req->allow_skid ? side->parts & ~side->view.present : 0;

		/* Nor does it say whose state the registers held. */
		if (side->source == PERF_SIMD_FROM_CPU_IF_TASKS)
			side->view.present &= PERF_SIMD_TASK_PARTS;
	}

	if ((data->sample_flags & __PERF_SAMPLE_LATE) || !perf_may_see_current(event) ||
	    (side->source != PERF_SIMD_FROM_CPU && !is_user_task(current)))
		side->parts = 0;
}

static bool has_set(const struct perf_simd_view *view, const struct perf_reg_set *set)
{
	return !(set->parts & ~view->present);
}

/* Settles what a side holds, now that its view is complete. */
static void size_side(struct perf_sample_data *data, const struct perf_simd_request *req,
		      enum perf_simd_side which, u64 *abi)
{
	const struct perf_reg_set *set = req->side[which].set;
	const struct perf_reg_set *vector = &set[PERF_REG_FILE_VECTOR];
	const struct perf_reg_set *pred = &set[PERF_REG_FILE_PRED];
	const struct perf_simd_view *view = &data->simd->side[which].view;
	struct perf_simd_header *header = &data->simd->header[which];

	/* Scalars have no count that could say "not collected". */
	if (!has_set(view, &set[PERF_REG_FILE_SCALAR])) {
		*abi = PERF_SAMPLE_REGS_ABI_NONE;
		data->dyn_size -= (hweight64(req->side[which].pt_regs_mask) +
				   set[PERF_REG_FILE_SCALAR].nr) * sizeof(u64);
		return;
	}

	if (!req->header)
		return;

	header->nr_vectors = has_set(view, vector) ? vector->nr : 0;
	header->vector_qwords = vector->qwords;
	header->nr_pred = has_set(view, pred) ? pred->nr : 0;
	header->pred_qwords = pred->qwords;
	if (req->narrow && header->nr_vectors && header->vector_qwords)
		header->vector_qwords = narrowest_width(view, vector);

	*abi |= PERF_SAMPLE_REGS_ABI_SIMD;
	data->dyn_size += sizeof(*header) + (header->nr_vectors * header->vector_qwords +
					     header->nr_pred * header->pred_qwords) * sizeof(u64);
}

/* Called once @data has the abi of both sides, and room for each bit of their masks. */
void perf_simd_prepare(struct perf_sample_data *data, struct perf_event *event,
		       struct pt_regs *regs)
{
	struct perf_simd_capture *sides = data->simd->side;
	u64 sample_type = event->attr.sample_type;
	bool user = (sample_type & PERF_SAMPLE_REGS_USER) && data->regs_user.abi;
	bool intr = (sample_type & PERF_SAMPLE_REGS_INTR) && data->regs_intr.abi;

	sides[PERF_SIMD_USER].parts = 0;
	sides[PERF_SIMD_INTR].parts = 0;
	if (user)
		plan_side(&sides[PERF_SIMD_USER], event, PERF_SIMD_USER, data, user_mode(regs));
	if (intr)
		plan_side(&sides[PERF_SIMD_INTR], event, PERF_SIMD_INTR, data, user_mode(regs));

	if (sides[PERF_SIMD_USER].parts || sides[PERF_SIMD_INTR].parts)
		perf_arch_simd_capture(sides, scratch_slot());

	if (user)
		size_side(data, event->simd, PERF_SIMD_USER, &data->regs_user.abi);
	if (intr)
		size_side(data, event->simd, PERF_SIMD_INTR, &data->regs_intr.abi);
}

/* Lays the registers of @mask out at @to, @qwords of each. */
static void gather(u64 *to, const struct perf_simd_view *view, const struct perf_reg_set *set,
		   u64 mask, unsigned int qwords)
{
	const struct perf_reg_bank *bank;
	unsigned long left;

	for_each_bank(bank, set, left) {
		const u64 *from = view->part[bank->part] ?: zeros;
		u64 regs = regs_in_bank(mask, bank);
		unsigned int span, i;
		u64 *reg;

		if (bank->first_qword >= qwords)
			continue;

		span = min(qwords - bank->first_qword, bank->qwords);
		reg = to + hweight64(mask & (BIT_ULL(bank->first_reg) - 1)) * qwords +
		      bank->first_qword;

		/* Whole registers without a gap have the sample's layout already. */
		if (span == qwords && span == bank->qwords && !(regs & (regs + 1))) {
			memcpy(reg, from, fls64(regs) * span * sizeof(u64));
			continue;
		}

		for (; regs; regs &= regs - 1, reg += qwords) {
			const u64 *source = from + __ffs64(regs) * bank->qwords;

			for (i = 0; i < span; i++)
				reg[i] = source[i];
		}
	}
}

static u64 lowest_bits(u64 mask, unsigned int nr)
{
	u64 rest = mask;

	while (nr--)
		rest &= rest - 1;
	return mask ^ rest;
}

static void output_set(struct perf_output_handle *handle, const struct perf_simd_view *view,
		       const struct perf_reg_set *set, unsigned int qwords)
{
	unsigned int nr = set->nr, size = qwords * sizeof(u64);
	u64 mask = set->mask;

	/* Straight into the buffer, but for a register that straddles two pages. */
	while (mask) {
		unsigned int fit = min_t(unsigned long, nr, handle->size / size);
		u64 chunk = fit == nr ? mask : lowest_bits(mask, fit ?: 1);

		if (fit) {
			gather(handle->addr, view, set, chunk, qwords);
			__output_skip(handle, NULL, fit * size);
		} else {
			u64 reg[PERF_SIMD_MAX_VECTOR_QWORDS];

			gather(reg, view, set, chunk, qwords);
			__output_copy(handle, reg, size);
		}
		mask ^= chunk;
		nr -= fit ?: 1;
	}
}

/* Writes what follows the pt_regs values of the side that @sample_type names. */
void perf_simd_output(struct perf_output_handle *handle, struct perf_sample_data *data,
		      struct perf_event *event, u64 sample_type)
{
	int which = sample_type == PERF_SAMPLE_REGS_USER ? PERF_SIMD_USER : PERF_SIMD_INTR;
	const struct perf_reg_set *set = event->simd->side[which].set;
	const struct perf_simd_view *view = &data->simd->side[which].view;
	const struct perf_simd_header *header = &data->simd->header[which];

	output_set(handle, view, &set[PERF_REG_FILE_SCALAR], 1);
	if (!event->simd->header)
		return;

	__output_copy(handle, header, sizeof(*header));
	if (header->nr_vectors)
		output_set(handle, view, &set[PERF_REG_FILE_VECTOR], header->vector_qwords);
	if (header->nr_pred)
		output_set(handle, view, &set[PERF_REG_FILE_PRED], header->pred_qwords);
}
