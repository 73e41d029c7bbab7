// SPDX-License-Identifier: GPL-2.0
/*
 * Gives perf the registers that XSAVE manages, in any context.
 */
#include <linux/perf_simd.h>

#include <asm/fpu/api.h>
#include <asm/perf_regs.h>

#include "internal.h"
#include "legacy.h"
#include "xstate.h"

#define BANK(_file, _part, _first_reg, _nr_regs, _first_qword, _qwords) {	\
	.file		= PERF_REG_FILE_##_file,				\
	.part		= PERF_X86_PART_##_part,				\
	.first_reg	= _first_reg,						\
	.nr_regs	= _nr_regs,						\
	.first_qword	= _first_qword,						\
	.qwords		= _qwords,						\
}

const struct perf_reg_bank perf_arch_reg_banks[PERF_SIMD_NR_BANKS] = {
	BANK(LEGACY,	XMM,		PERF_REG_X86_XMM0,	32, 0, 1),
	BANK(SCALAR,	EGPR,		PERF_REG_X86_R16,	16, 0, 1),
	BANK(SCALAR,	SSP,		PERF_REG_X86_SSP,	 1, 0, 1),
	BANK(SCALAR,	MXCSR,		PERF_REG_X86_MXCSR,	 1, 0, 1),
	BANK(VECTOR,	XMM,		0,			16, 0, 2),
	BANK(VECTOR,	YMMH,		0,			16, 2, 2),
	BANK(VECTOR,	ZMMH,		0,			16, 4, 4),
	BANK(VECTOR,	HI16_ZMM,	PERF_X86_H16ZMM_BASE,	16, 0, 8),
	BANK(PRED,	OPMASK,		0,			 8, 0, 1),
};

static const u8 part_xfeature[PERF_SIMD_NR_PARTS] = {
	[PERF_X86_PART_XMM]		= XFEATURE_SSE,
	[PERF_X86_PART_YMMH]		= XFEATURE_YMM,
	[PERF_X86_PART_EGPR]		= XFEATURE_APX,
	[PERF_X86_PART_OPMASK]		= XFEATURE_OPMASK,
	[PERF_X86_PART_ZMMH]		= XFEATURE_ZMM_Hi256,
	[PERF_X86_PART_HI16_ZMM]	= XFEATURE_Hi16_ZMM,
	[PERF_X86_PART_SSP]		= XFEATURE_CET_USER,
	[PERF_X86_PART_MXCSR]		= XFEATURE_SSE,
};

unsigned int perf_arch_simd_parts(void)
{
	unsigned int part, parts = 0;
	u64 xfeatures = fpu_kernel_cfg.default_features;

	if (!use_xsave())
		xfeatures = use_fxsr() && boot_cpu_has(X86_FEATURE_XMM) ? XFEATURE_MASK_SSE : 0;

	for (part = 0; part < PERF_SIMD_NR_PARTS; part++) {
		if (xfeatures & BIT_ULL(part_xfeature[part]))
			parts |= BIT(part);
	}
	if (!IS_ENABLED(CONFIG_PERF_SIMD_REGS_FLAGS))
		parts &= ~BIT(PERF_X86_PART_MXCSR);
	if (!cpu_feature_enabled(X86_FEATURE_USER_SHSTK))
		parts &= ~BIT(PERF_X86_PART_SSP);
	return parts;
}

size_t perf_arch_simd_scratch_size(void)
{
	return fpu_kernel_cfg.default_size;
}

/*
 * Returns the user state of the current task if it is in memory, and NULL if it
 * is in the registers. Whoever moves it keeps this true at every instruction.
 */
static union fpregs_state *saved_user_state(void)
{
	struct fpu *fpu = &current->thread.fpu;
	struct fpstate *parked_by_kvm = READ_ONCE(fpu->__task_fpstate);

	if (parked_by_kvm)
		return &parked_by_kvm->regs;
	return test_thread_flag(TIF_NEED_FPU_LOAD) ? &fpu->fpstate->regs : NULL;
}

/*
 * Nothing is ever restored from @state, so the modified optimization cannot
 * make XSAVES skip a component.
 */
static bool save_live_state(union fpregs_state *state, unsigned int parts)
{
	u32 xfeatures = 0;
	int err;

	if (!use_xsave()) {
		fxsave(&state->fxsave);
		return true;
	}

	for (; parts; parts &= parts - 1)
		xfeatures |= BIT(part_xfeature[__ffs(parts)]);

	/* A 32-bit XSAVE skips vectors 8-31, where an earlier sample had other parts. */
	if (IS_ENABLED(CONFIG_X86_32))
		memset(state, 0, perf_arch_simd_scratch_size());

	/* XSAVE keeps the bits of what XCR0 lacks, and a guest's XCR0 may be loaded. */
	state->xsave.header.xfeatures = 0;
	XSTATE_XSAVE(&state->xsave, xfeatures, 0, err);
	return !err;
}

/* Returns NULL for a part that is all zeros. */
static const void *find_part(union fpregs_state *state, unsigned int part)
{
	const struct cet_user_state *cet;

	if (!use_xsave())
		return state->fxsave.xmm_space;
	if (part != PERF_X86_PART_SSP)
		return get_xsave_addr(&state->xsave, part_xfeature[part]);

	cet = get_xsave_addr(&state->xsave, XFEATURE_CET_USER);
	return cet && (cet->user_cet & CET_SHSTK_EN) ? &cet->user_ssp : NULL;
}

/* Only the compacted format leaves MXCSR out, when it has its initial value. */
static u32 find_mxcsr(union fpregs_state *state)
{
	if (cpu_feature_enabled(X86_FEATURE_XCOMPACTED) &&
	    !(state->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		return MXCSR_DEFAULT;
	return state->fxsave.mxcsr;
}

static void add_parts(struct perf_simd_capture *side, union fpregs_state *state, unsigned int parts)
{
	if (parts & BIT(PERF_X86_PART_MXCSR)) {
		side->word = find_mxcsr(state);
		perf_simd_view_set(&side->view, PERF_X86_PART_MXCSR, &side->word);
	}

	for (parts &= ~BIT(PERF_X86_PART_MXCSR); parts; parts &= parts - 1)
		perf_simd_view_set(&side->view, __ffs(parts), find_part(state, __ffs(parts)));
}

void perf_arch_simd_capture(struct perf_simd_capture *sides, void *scratch)
{
	union fpregs_state *saved = saved_user_state();
	unsigned int live[PERF_SIMD_NR_SIDES], all_live = 0;
	int i;

	for (i = 0; i < PERF_SIMD_NR_SIDES; i++) {
		struct perf_simd_capture *side = &sides[i];

		live[i] = side->parts;
		if (saved && side->parts) {
			bool of_task = side->source == PERF_SIMD_FROM_TASK;

			add_parts(side, saved,
				  side->parts & (of_task ? ~0U : PERF_SIMD_TASK_PARTS));
			live[i] &= side->source == PERF_SIMD_FROM_CPU ? ~PERF_SIMD_TASK_PARTS : 0;
		}
		all_live |= live[i];
	}

	if (!all_live || !scratch || !save_live_state(scratch, all_live))
		return;

	for (i = 0; i < PERF_SIMD_NR_SIDES; i++)
		add_parts(&sides[i], scratch, live[i]);
}
