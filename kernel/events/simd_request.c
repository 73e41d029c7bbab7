// SPDX-License-Identifier: GPL-2.0
/*
 * Turns the register fields of an attr into a request, and refuses those that
 * the architecture's banks do not cover.
 */
#include <linux/log2.h>
#include <linux/slab.h>

#include "simd.h"

static u64 bank_mask(const struct perf_reg_bank *bank)
{
	return GENMASK_ULL(bank->first_reg + bank->nr_regs - 1, bank->first_reg);
}

/* Returns the registers of @mask that @file has. */
static u64 select_regs(struct perf_reg_set *set, enum perf_reg_file file, u64 mask, u16 qwords)
{
	u64 known = 0;
	int i;

	for (i = 0; i < PERF_SIMD_NR_BANKS; i++) {
		const struct perf_reg_bank *bank = &perf_arch_reg_banks[i];

		if (bank->file != file || bank->first_qword >= qwords || !(mask & bank_mask(bank)))
			continue;

		known |= mask & bank_mask(bank);
		set->banks |= BIT(i);
		set->parts |= BIT(bank->part);
	}

	/* A mask without a width selects no data, but samples still count it. */
	set->mask = known;
	set->nr = hweight64(qwords ? known : mask);
	set->qwords = qwords;
	return known;
}

static int select_simd_regs(struct perf_simd_side_request *side,
			    const struct perf_event_attr *attr, u64 vectors, u32 preds)
{
	u16 vector_qwords = attr->sample_simd_vec_reg_qwords;
	u16 pred_qwords = attr->sample_simd_pred_reg_qwords;

	if (!vector_qwords && !pred_qwords && (vectors || preds))
		return -EINVAL;

	if (vector_qwords && (!is_power_of_2(vector_qwords) ||
			      vector_qwords < PERF_SIMD_MIN_VECTOR_QWORDS ||
			      vector_qwords > PERF_SIMD_MAX_VECTOR_QWORDS))
		return -EINVAL;

	if (pred_qwords > PERF_SIMD_MAX_PRED_QWORDS)
		return -EINVAL;

	if (select_regs(&side->set[PERF_REG_FILE_VECTOR], PERF_REG_FILE_VECTOR,
			vectors, vector_qwords) != vectors && vector_qwords)
		return -EINVAL;

	if (select_regs(&side->set[PERF_REG_FILE_PRED], PERF_REG_FILE_PRED,
			preds, pred_qwords) != preds && pred_qwords)
		return -EINVAL;

	return 0;
}

static int build_side(struct perf_simd_side_request *side, const struct perf_event_attr *attr,
		      u64 scalars, u64 vectors, u32 preds)
{
	bool enabled = attr->sample_simd_regs_enabled;
	int file, err;

	file = enabled ? PERF_REG_FILE_SCALAR : PERF_REG_FILE_LEGACY;
	side->pt_regs_mask = scalars & ~select_regs(&side->set[PERF_REG_FILE_SCALAR], file,
						    scalars, 1);
	if (side->pt_regs_mask & PERF_REG_EXTENDED_MASK)
		return -EINVAL;

	err = side->pt_regs_mask ? perf_reg_validate(side->pt_regs_mask) : 0;
	if (!err && enabled)
		err = select_simd_regs(side, attr, vectors, preds);
	if (err)
		return err;

	for (file = 0; file < PERF_REG_NR_FILES; file++)
		side->parts |= side->set[file].parts;

	side->header = (struct perf_simd_header) {
		.nr_vectors	= side->set[PERF_REG_FILE_VECTOR].nr,
		.vector_qwords	= side->set[PERF_REG_FILE_VECTOR].qwords,
		.nr_pred	= side->set[PERF_REG_FILE_PRED].nr,
		.pred_qwords	= side->set[PERF_REG_FILE_PRED].qwords,
	};
	side->block_size = perf_simd_block_size(&side->header);

	return side->parts & ~perf_arch_simd_parts() ? -EINVAL : 0;
}

static int build_request(struct perf_simd_request *req, const struct perf_event_attr *attr)
{
	const u16 flags = PERF_SAMPLE_SIMD_ALLOW_SKID | PERF_SAMPLE_SIMD_NARROW;
	u16 enabled = attr->sample_simd_regs_enabled;
	int err = 0;

	memset(req, 0, sizeof(*req));
	if (!(attr->sample_type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR)))
		return 0;

	req->header = enabled;
	if (IS_ENABLED(CONFIG_PERF_SIMD_REGS_FLAGS) &&
	    (enabled & ~flags) == PERF_SAMPLE_SIMD_ENABLED) {
		req->allow_skid = enabled & PERF_SAMPLE_SIMD_ALLOW_SKID;
		req->narrow = enabled & PERF_SAMPLE_SIMD_NARROW;
	}

	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		err = build_side(&req->side[PERF_SIMD_USER], attr, attr->sample_regs_user,
				 attr->sample_simd_vec_reg_user, attr->sample_simd_pred_reg_user);
	if (!err && (attr->sample_type & PERF_SAMPLE_REGS_INTR))
		err = build_side(&req->side[PERF_SIMD_INTR], attr, attr->sample_regs_intr,
				 attr->sample_simd_vec_reg_intr, attr->sample_simd_pred_reg_intr);
	return err;
}

int perf_simd_validate(const struct perf_event_attr *attr)
{
	struct perf_simd_request req;

	return build_request(&req, attr);
}

static enum perf_reg_copy choose_copy(const struct perf_reg_run *run, unsigned int width)
{
	bool whole = run->nr == 16;

	if (run->first_qword >= width)
		return PERF_REG_COPY_NOTHING;
	if (run->qwords == width)
		return PERF_REG_COPY_BLOCK;
	if (whole && run->qwords == 2 && width == 4)
		return PERF_REG_COPY_2_OF_4;
	if (whole && run->qwords == 2 && width == 8)
		return PERF_REG_COPY_2_OF_8;
	if (whole && run->qwords == 4 && width == 8)
		return PERF_REG_COPY_4_OF_8;
	return PERF_REG_COPY_LOOP;
}

static void describe_run(struct perf_reg_run *run, const struct perf_reg_set *set,
			 const struct perf_reg_bank *bank, u64 regs)
{
	unsigned int first = __ffs64(regs), width;
	unsigned int rank = hweight64(set->mask & (BIT_ULL(first) - 1));

	*run = (struct perf_reg_run) {
		.part		= bank->part,
		.from		= (first - bank->first_reg) * bank->qwords,
		.nr		= hweight64(regs),
		.first_qword	= bank->first_qword,
		.qwords		= bank->qwords,
	};

	/* Only vectors have several widths. None is 1, so widths 1 and 2 can share an index. */
	for (width = 1; width <= set->qwords; width *= 2) {
		run->to[width / 4] = rank * width + bank->first_qword;
		run->copy[width / 4] = choose_copy(run, width);
	}
}

/* Returns the number of runs in @set, and stores them unless @runs is NULL. */
static unsigned int list_set_runs(const struct perf_reg_set *set, struct perf_reg_run *runs)
{
	unsigned long banks = set->banks;
	unsigned int i, nr_runs = 0;

	for_each_set_bit(i, &banks, PERF_SIMD_NR_BANKS) {
		const struct perf_reg_bank *bank = &perf_arch_reg_banks[i];
		u64 left = set->mask & bank_mask(bank);

		for (; left; nr_runs++) {
			/* Adding the lowest set bit clears the lowest run of ones. */
			u64 regs = left & ~(left + BIT_ULL(__ffs64(left)));

			left ^= regs;
			if (runs)
				describe_run(&runs[nr_runs], set, bank, regs);
		}
	}
	return nr_runs;
}

/* Works out once what each sample has to copy. Returns the number of runs. */
static unsigned int list_runs(struct perf_simd_request *req, bool store)
{
	unsigned int side, file, nr = 0;

	for (side = 0; side < PERF_SIMD_NR_SIDES; side++) {
		for (file = 0; file < PERF_REG_NR_FILES; file++) {
			struct perf_reg_set *set = &req->side[side].set[file];
			unsigned int first = nr;

			nr += list_set_runs(set, store ? req->runs + first : NULL);
			if (store) {
				set->runs = req->runs + first;
				set->end = req->runs + nr;
			}
		}
	}
	return nr;
}

/* Sets event->simd if the event wants more than pt_regs can give. */
int perf_simd_event_init(struct perf_event *event)
{
	struct perf_simd_request req;
	int err;

	err = build_request(&req, &event->attr);
	if (err)
		return err;

	if (req.side[PERF_SIMD_USER].parts || req.side[PERF_SIMD_INTR].parts) {
		err = perf_simd_reserve_scratch();
		if (err)
			return err;
	} else if (!req.header) {
		return 0;
	}

	event->simd = kmalloc(struct_size(&req, runs, list_runs(&req, false)), GFP_KERNEL);
	if (!event->simd)
		return -ENOMEM;

	*event->simd = req;
	list_runs(event->simd, true);
	return 0;
}
