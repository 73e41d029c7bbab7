// SPDX-License-Identifier: GPL-2.0
/*
 * Makes sample data from a decoded PEBS record.
 */
#include <asm/prctl.h>

#include "../perf_event.h"
#include "pebs.h"

/* With PMU_FL_INSTR_LATENCY, the latency word has two fields. */
#define LATENCY_INSTRUCTION(word)	((u16)(word))
#define LATENCY_CACHE(word)		((u16)((word) >> 32))

/* The TSX word has the cycles of the last transaction, and why it was aborted. */
#define TSX_CYCLES(word)		((u32)(word))
#define TSX_FLAGS(word)			((u8)((word) >> 32))

/* After an abort by XABORT, AX says so and has its argument. */
#define AX_XABORT			BIT(0)
#define AX_XABORT_CODE(ax)		((u64)(u8)((ax) >> 24))

#define COMPAT_VECTORS			8

static void fill_gprs(struct pt_regs *regs, const struct pebs_record_gprs *gprs, bool compat)
{
	/* What 32-bit code cannot address is undefined. */
	unsigned long low = compat ? U32_MAX : ULONG_MAX;

	regs->ax = gprs->ax & low;
	regs->bx = gprs->bx & low;
	regs->cx = gprs->cx & low;
	regs->dx = gprs->dx & low;
	regs->si = gprs->si & low;
	regs->di = gprs->di & low;
	regs->bp = gprs->bp & low;
	regs->sp = gprs->sp & low;
#ifdef CONFIG_X86_64
	if (compat) {
		static const struct pebs_record_gprs none;

		gprs = &none;
	}
	regs->r8 = gprs->r8;
	regs->r9 = gprs->r9;
	regs->r10 = gprs->r10;
	regs->r11 = gprs->r11;
	regs->r12 = gprs->r12;
	regs->r13 = gprs->r13;
	regs->r14 = gprs->r14;
	regs->r15 = gprs->r15;
#endif
}

/*
 * The interrupt's registers may replace a missing GPR group only on hardware
 * that never records one. Even then they must not show kernel state under
 * exclude_kernel.
 */
static bool irq_gprs_will_do(struct perf_event *event, struct pt_regs *iregs)
{
	return !x86_pmu.arch_pebs && !x86_pmu.intel_cap.pebs_baseline &&
	       (!event->attr.exclude_kernel || user_mode(iregs));
}

/* A record has the state after its instruction, which may have entered the kernel. */
static bool entered_kernel(const struct pebs_record *record)
{
	return record->gprs && kernel_ip(record->gprs->ip) && !kernel_ip(record->ip);
}

/*
 * The record's mode flag is not trusted by itself, because no driver that has
 * run on silicon reads it. If it were wrong, 64-bit code would lose the upper
 * halves of its registers. The registers are those after the instruction, which
 * may be the kernel's return to 32-bit code, so the IP after it is what counts.
 */
static bool in_32bit_code(const struct pebs_record *record)
{
	return unlikely(record->compat) &&
	       !upper_32_bits(record->gprs ? record->gprs->ip : record->ip) &&
	       !user_64bit_mode(task_pt_regs(current));
}

static void fill_regs(struct perf_event *event, const struct pebs_record *record,
		      struct pt_regs *iregs, struct perf_sample_data *data, struct pt_regs *regs)
{
	const struct pebs_record_gprs *gprs = record->gprs;
	bool exact = !gprs || event->attr.precise_ip > 1;

	/* A record has no segment registers. */
	*regs = *iregs;

	if (gprs) {
		regs->flags = gprs->flags;
		if (event->attr.sample_type & (PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER))
			fill_gprs(regs, gprs, in_32bit_code(record));
		/* SYSCALL leaves the user's stack in place, but INT does not. */
		if (unlikely(entered_kernel(record)) && kernel_ip(gprs->sp) &&
		    event->attr.exclude_kernel)
			data->sample_flags |= __PERF_SAMPLE_NO_GPRS;
	} else if (pebs_samples_gprs(event) && !irq_gprs_will_do(event, iregs)) {
		data->sample_flags |= __PERF_SAMPLE_NO_GPRS;
	}

	set_linear_ip(regs, exact ? record->ip : gprs->ip);
	regs->flags = (regs->flags & ~PERF_EFLAGS_EXACT) | (exact ? PERF_EFLAGS_EXACT : 0);
}

static bool has_user_shadow_stack(void)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	return current->thread.features & ARCH_SHSTK_SHSTK;
#else
	return false;
#endif
}

/* In 32-bit code, what the CPU records for vectors 8-31 and R16-R31 is undefined. */
static void clear_64bit_regs(struct perf_simd_view *view)
{
	const struct perf_reg_bank *bank;

	for (bank = perf_arch_reg_banks; bank < perf_arch_reg_banks + PERF_SIMD_NR_BANKS; bank++) {
		u64 *regs = (u64 *)view->part[bank->part];

		if (!(view->present & BIT(bank->part)) || !regs)
			continue;
		if (bank->part == PERF_X86_PART_EGPR || bank->part == PERF_X86_PART_HI16_ZMM)
			view->part[bank->part] = NULL;
		else if (bank->file == PERF_REG_FILE_VECTOR)
			memset64(regs + COMPAT_VECTORS * bank->qwords, 0,
				 (bank->nr_regs - COMPAT_VECTORS) * bank->qwords);
	}
}

static void fill_simd(struct pebs_record *record, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	/* The record's SSP means something only on a user shadow stack. */
	if (!user_mode(regs) || !has_user_shadow_stack())
		perf_simd_view_set(&record->regs, PERF_X86_PART_SSP, NULL);
	else if (entered_kernel(record))
		record->regs.present &= ~BIT(PERF_X86_PART_SSP);

	if (in_32bit_code(record))
		clear_64bit_regs(&record->regs);

	data->recorded_regs = &record->regs;
	data->sample_flags |= __PERF_SAMPLE_RECORDED_REGS;
}

static void fill_weight(const struct pebs_record *record, u64 sample_type,
			union perf_sample_weight *weight)
{
	bool split = x86_pmu.flags & PMU_FL_INSTR_LATENCY;
	u64 word = record->mem->latency;
	u64 latency = (split ? LATENCY_CACHE(word) : word) ?: TSX_CYCLES(record->mem->tsx);

	if (sample_type & PERF_SAMPLE_WEIGHT) {
		weight->full = latency;
		return;
	}

	weight->var1_dw = latency;
	weight->var2_w = split ? LATENCY_INSTRUCTION(word) : 0;
	weight->var3_w = x86_pmu.flags & PMU_FL_RETIRE_LATENCY ? record->retire_latency : 0;
}

/* Older releases of ds.c report every access that these events sample as a load, or as neither. */
static u64 data_source(struct perf_event *event, u64 word)
{
	union perf_mem_data_src source = { .val = get_data_src(event, word) };
	int flags = event->hw.flags;

	if ((flags & PERF_X86_EVENT_PEBS_LAT_HYBRID) && (flags & PERF_X86_EVENT_PEBS_LD_HSW))
		source.mem_op = PERF_MEM_OP_LOAD;
	if ((flags & PERF_X86_EVENT_PEBS_LAT_HYBRID) && (flags & PERF_X86_EVENT_PEBS_ST_HSW))
		source.mem_op = PERF_MEM_OP_STORE;
	return source.val;
}

static u64 transaction(const struct pebs_record *record)
{
	u64 flags = TSX_FLAGS(record->mem->tsx), ax = record->gprs ? record->gprs->ax : 0;

	if ((flags & PERF_TXN_TRANSACTION) && (ax & AX_XABORT))
		return flags | AX_XABORT_CODE(ax) << PERF_TXN_ABORT_SHIFT;
	return flags;
}

static void fill_mem(struct perf_event *event, const struct pebs_record *record,
		     struct perf_sample_data *data)
{
	u64 sample_type = event->attr.sample_type;

	if (sample_type & ADDRESS_SAMPLE_TYPES) {
		data->addr = record->address;
		data->sample_flags |= PERF_SAMPLE_ADDR;
	}

	if (sample_type & PERF_SAMPLE_DATA_SRC) {
		data->data_src.val = data_source(event, record->mem->source);
		data->sample_flags |= PERF_SAMPLE_DATA_SRC;
	}

	if (sample_type & PERF_SAMPLE_WEIGHT_TYPE) {
		fill_weight(record, sample_type, &data->weight);
		data->sample_flags |= PERF_SAMPLE_WEIGHT_TYPE;
	}

	if (sample_type & PERF_SAMPLE_TRANSACTION) {
		data->txn = transaction(record);
		data->sample_flags |= PERF_SAMPLE_TRANSACTION;
	}
}

static DEFINE_PER_CPU(struct lbr_entry [MAX_LBR_ENTRIES], short_stack);

/* lbr.c reads a whole stack, or up to an entry without a source. A record can be shorter. */
static void fill_branches(struct perf_event *event, const struct pebs_record *record,
			  struct perf_sample_data *data)
{
	struct lbr_entry *entries = (struct lbr_entry *)record->lbr;

	if (record->nr_lbr < x86_pmu.lbr_nr) {
		entries = memcpy(this_cpu_ptr(short_stack), entries,
				 record->nr_lbr * sizeof(*entries));
		entries[record->nr_lbr].from = 0;
	}
	intel_pmu_store_pebs_lbrs(entries);
	intel_pmu_lbr_save_brstack(data, this_cpu_ptr(&cpu_hw_events), event);
}

/**
 * pebs_fill_sample - make one event's sample from a record
 * @event: the event. Others may share the record, so groups can be extra or missing.
 * @record: the record, which must outlive @data
 * @iregs: the registers at the interrupt
 * @data: the sample to fill
 * @regs: the registers to fill
 */
void pebs_fill_sample(struct perf_event *event, struct pebs_record *record,
		      struct pt_regs *iregs, struct perf_sample_data *data, struct pt_regs *regs)
{
	perf_sample_data_init(data, 0, event->hw.last_period);

	/* The stack that the record points to may be gone by now. */
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf_sample_save_callchain(data, event, iregs);

	fill_regs(event, record, iregs, data, regs);

	if (event->simd)
		fill_simd(record, data, regs);

	if (event->attr.sample_type & PERF_SAMPLE_TIME)
		setup_pebs_time(event, data, record->tsc);

	if (record->mem)
		fill_mem(event, record, data);

	if (record->lbr && has_branch_stack(event))
		fill_branches(event, record, data);
}
