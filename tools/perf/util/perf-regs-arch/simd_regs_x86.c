// SPDX-License-Identifier: GPL-2.0
#include "../simd-regs.h"
#include "../../../arch/x86/include/uapi/asm/perf_regs.h"

#define FIRST(nr) GENMASK_ULL((nr) - 1, 0)

#define VECTOR_CLASS(class) {				\
	.name = #class,					\
	.bank = SIMD_VECTORS,				\
	.qwords = PERF_X86_##class##_QWORDS,		\
	.all = FIRST(PERF_X86_SIMD_##class##_REGS),	\
	.valid = FIRST(PERF_X86_SIMD_VEC_REGS_MAX),	\
}

static const struct simd_class classes[] = {
	VECTOR_CLASS(XMM),
	VECTOR_CLASS(YMM),
	VECTOR_CLASS(ZMM),
	{
		.name = "OPMASK",
		.alias = "K",
		.bank = SIMD_PREDICATES,
		.qwords = PERF_X86_OPMASK_QWORDS,
		.all = FIRST(PERF_X86_SIMD_OPMASK_REGS),
		.valid = FIRST(PERF_X86_SIMD_PRED_REGS_MAX),
	},
	{ .name = NULL }
};

static const char * const extra_names[] = {
	[PERF_REG_X86_R16] = "R16", "R17", "R18", "R19", "R20", "R21", "R22", "R23",
	[PERF_REG_X86_R24] = "R24", "R25", "R26", "R27", "R28", "R29", "R30", "R31",
	[PERF_REG_X86_SSP] = "SSP",
	[PERF_REG_X86_MXCSR] = "MXCSR",
};

static const u64 extra_groups[] = {
	PERF_X86_EGPRS_MASK, BIT_ULL(PERF_REG_X86_SSP), BIT_ULL(PERF_REG_X86_MXCSR), 0
};

const struct simd_arch simd_arch__x86 = {
	.classes = classes,
	.extra_mask = PERF_X86_EGPRS_MASK | BIT_ULL(PERF_REG_X86_SSP) |
		      BIT_ULL(PERF_REG_X86_MXCSR),
	.extra_names = extra_names,
	.extra_groups = extra_groups,
	.legacy_mask = PERF_REG_EXTENDED_MASK,
};
