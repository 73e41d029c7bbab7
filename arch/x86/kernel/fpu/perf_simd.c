// SPDX-License-Identifier: GPL-2.0
/*
 * Gives perf the registers that XSAVE manages, in any context.
 */
#include <linux/perf_simd.h>
#include <linux/perf_simd_compat.h>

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

/* The parts that XSAVE captures, which are all but MXCSR */
#define XSAVE_PARTS	(BIT(PERF_X86_PART_MXCSR) - 1)

/* For each set of parts: what to ask of XSAVE, and where it puts them. */
static struct xsave_layout {
	u32	xfeatures;
	u16	offset[PERF_X86_PART_MXCSR];
} layouts[XSAVE_PARTS + 1] __read_mostly;

static void find_layout(struct xsave_layout *layout, unsigned long parts)
{
	struct xregs_state blank = { };
	unsigned int part;

	for_each_set_bit(part, &parts, PERF_SIMD_NR_PARTS)
		layout->xfeatures |= BIT(part_xfeature[part]);
	if (!use_xsave())
		return;

	blank.header.xfeatures = layout->xfeatures;
	xstate_init_xcomp_bv(&blank, layout->xfeatures);
	for_each_set_bit(part, &parts, PERF_SIMD_NR_PARTS)
		layout->offset[part] = get_xsave_addr(&blank, part_xfeature[part]) - (void *)&blank;
}

void perf_arch_simd_init(void)
{
	unsigned int parts, available = perf_arch_simd_parts();

	for (parts = 0; parts < ARRAY_SIZE(layouts); parts++)
		find_layout(&layouts[parts], parts & available);
}

/*
 * Returns the user state of the current task if it is in memory, and NULL if it
 * is in the registers. Code that moves the state keeps this true at every
 * instruction.
 */
static __always_inline union fpregs_state *saved_user_state(void)
{
	struct fpstate *parked_by_kvm;
	struct fpu *fpu;

	/* A kernel thread has no user state, and may have no struct fpu. */
	if (current->flags & PF_KTHREAD)
		return &init_fpstate.regs;

	fpu = x86_task_fpu(current);
	parked_by_kvm = READ_ONCE(fpu->__task_fpstate);
	if (parked_by_kvm)
		return &parked_by_kvm->regs;
	return test_thread_flag(TIF_NEED_FPU_LOAD) ? &fpu->fpstate->regs : NULL;
}

/*
 * Nothing is ever restored from @state, so the modified optimization cannot
 * make XSAVES skip a component.
 */
static __always_inline bool save_live_state(union fpregs_state *state, u32 xfeatures)
{
	int err;

	if (!use_xsave()) {
		fxsave(&state->fxsave);
		return true;
	}

	/* A 32-bit XSAVE does not write vectors 8-31, so an earlier sample's data would show. */
	if (IS_ENABLED(CONFIG_X86_32))
		memset(state, 0, perf_arch_simd_scratch_size());

	/* XSAVE keeps the bits of what XCR0 lacks, and a guest's XCR0 may be loaded. */
	state->xsave.header.xfeatures = 0;
	XSTATE_XSAVE(&state->xsave, xfeatures, 0, err);
	return !err;
}

static const void *shadow_stack_pointer(const struct cet_user_state *cet)
{
	return cet && (cet->user_cet & CET_SHSTK_EN) ? &cet->user_ssp : NULL;
}

/* Returns NULL for a part that is all zeros. */
static const void *find_part(union fpregs_state *state, unsigned int part)
{
	const void *component;

	if (!use_xsave())
		return state->fxsave.xmm_space;

	component = get_xsave_addr(&state->xsave, part_xfeature[part]);
	return part == PERF_X86_PART_SSP ? shadow_stack_pointer(component) : component;
}

/* Only the compacted format leaves MXCSR out, when it has its initial value. */
static u32 find_mxcsr(union fpregs_state *state)
{
	if (cpu_feature_enabled(X86_FEATURE_XCOMPACTED) &&
	    !(state->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		return MXCSR_DEFAULT;
	return state->fxsave.mxcsr;
}

static u32 live_mxcsr(void)
{
	u32 mxcsr;

	asm volatile("stmxcsr %0" : "=m" (mxcsr));
	return mxcsr;
}

static void add_mxcsr(struct perf_simd_capture *side, u32 mxcsr)
{
	side->word = mxcsr;
	perf_simd_view_set(&side->view, PERF_X86_PART_MXCSR, &side->word);
}

static void add_parts(struct perf_simd_view *view, union fpregs_state *state, unsigned int parts)
{
	for (; parts; parts &= parts - 1)
		perf_simd_view_set(view, __ffs(parts), find_part(state, __ffs(parts)));
}

/* Adds the parts that a side takes from @saved. Returns those that it needs from the registers. */
static unsigned int add_saved_parts(struct perf_simd_capture *side, union fpregs_state *saved)
{
	unsigned int parts = side->parts;

	if (!parts)
		return 0;
	if (side->source != PERF_SIMD_FROM_TASK)
		parts &= PERF_SIMD_TASK_PARTS;

	add_parts(&side->view, saved, parts & XSAVE_PARTS);
	if (parts & BIT(PERF_X86_PART_MXCSR))
		add_mxcsr(side, find_mxcsr(saved));

	return side->source == PERF_SIMD_FROM_CPU ? side->parts & ~parts : 0;
}

/* The slow path. It looks each part up, because a KVM guest's XCR0 changes the layout. */
static noinline void capture_anywhere(struct perf_simd_capture *sides, void *scratch)
{
	union fpregs_state *saved = saved_user_state();
	unsigned int live[PERF_SIMD_NR_SIDES], all_live = 0;
	int i;

	for (i = 0; i < PERF_SIMD_NR_SIDES; i++) {
		live[i] = saved ? add_saved_parts(&sides[i], saved) : sides[i].parts;
		if (live[i] & BIT(PERF_X86_PART_MXCSR))
			add_mxcsr(&sides[i], live_mxcsr());
		live[i] &= XSAVE_PARTS;
		all_live |= live[i];
	}

	if (!all_live || !save_live_state(scratch, layouts[all_live].xfeatures))
		return;

	for (i = 0; i < PERF_SIMD_NR_SIDES; i++)
		add_parts(&sides[i].view, scratch, live[i]);
}

static __always_inline void add_live_parts(struct perf_simd_capture *side,
					   const struct xregs_state *xsave,
					   const struct xsave_layout *layout)
{
	unsigned long left = side->parts & XSAVE_PARTS;
	const u64 **parts = side->view.part;

	for (; left; left &= left - 1) {
		unsigned long part = __ffs(left);

		parts[part] = xsave->header.xfeatures & BIT_ULL(part_xfeature[part]) ?
			      (const void *)xsave + layout->offset[part] : NULL;
	}
	side->view.present |= side->parts;

	if (side->parts & BIT(PERF_X86_PART_SSP))
		parts[PERF_X86_PART_SSP] = shadow_stack_pointer((void *)parts[PERF_X86_PART_SSP]);
	if (side->parts & BIT(PERF_X86_PART_MXCSR))
		add_mxcsr(side, live_mxcsr());
}

void perf_arch_simd_capture(struct perf_simd_capture *sides, void *scratch)
{
	struct perf_simd_capture *user = &sides[PERF_SIMD_USER], *intr = &sides[PERF_SIMD_INTR];
	const struct xsave_layout *layout = &layouts[(user->parts | intr->parts) & XSAVE_PARTS];

	/* Most samples find the task's state in the registers. */
	if (unlikely(!use_xsave() || saved_user_state())) {
		capture_anywhere(sides, scratch);
		return;
	}

	if (layout->xfeatures && !save_live_state(scratch, layout->xfeatures))
		return;
	if (user->parts)
		add_live_parts(user, scratch, layout);
	if (intr->parts)
		add_live_parts(intr, scratch, layout);
}
