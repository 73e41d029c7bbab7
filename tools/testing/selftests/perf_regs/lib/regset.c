// SPDX-License-Identifier: GPL-2.0
#include "machine.h"
#include "regset.h"

const struct regset regsets[NR_REGSETS] = {
	[SET_XMM]	  = { "xmm", MARKER_GPRS, 0xffff, 2 },
	[SET_YMM]	  = { "ymm", MARKER_GPRS, 0xffff, 4 },
	[SET_ZMM]	  = { "zmm", MARKER_GPRS, 0xffffffff, 8 },
	[SET_OPMASK]	  = { "opmask", MARKER_GPRS, .opmasks = 0xff },
	[SET_EGPR]	  = { "r16-31", MARKER_GPRS | EGPRS },
	[SET_SSP]	  = { "ssp alone", REG(SSP) },
	[SET_XMM0]	  = { "xmm0 alone", 0, 0x1, 2 },
	[SET_YMM0_3]	  = { "ymm0-3", MARKER_GPRS, 0xf, 4 },
	[SET_HIGH_XMM]	  = { "xmm16-31", MARKER_GPRS, 0xffff0000, 2 },
	[SET_HIGH_YMM]	  = { "ymm14-17", MARKER_GPRS, 0x3c000, 4 },
	[SET_SPARSE_ZMM]  = { "zmm1,2,15,17,31,k0,k7", MARKER_GPRS, 0x80028006, 8, 0x81 },
	[SET_K1]	  = { "k1 alone", .opmasks = 0x2 },
	[SET_SPARSE_EGPR] = { "r17,r24,r31 alone", REG(R17) | REG(R24) | REG(R31) },
	[SET_MXCSR]	  = { "mxcsr alone", REG(MXCSR) },
	[SET_MXCSR_AND_XMM] = { "mxcsr,xmm", MARKER_GPRS | REG(MXCSR), 0xffff, 2 },
};

const u64 all_sides[3] = { INTR, USER, INTR | USER };

static bool wants_zmm_state(const struct regset *set)
{
	return set->vector_qwords == 8 || set->vectors >> 16;
}

u64 regset_needs(const struct regset *set)
{
	return (set->vector_qwords == 4 ? HAS_YMM : 0) |
	       (wants_zmm_state(set) || set->opmasks ? HAS_ZMM : 0) |
	       (set->gprs & EGPRS ? HAS_APX : 0) |
	       (set->gprs & REG(MXCSR) ? HAS_FLAGS : 0) |
	       (set->gprs & REG(SSP) ? HAS_SHSTK : 0);
}

u64 regset_pebs_needs(const struct regset *set)
{
	return HAS_PEBS | regset_needs(set) |
	       (set->vector_qwords == 4 ? HAS_PEBS_YMM : 0) |
	       (wants_zmm_state(set) ? HAS_PEBS_ZMM : 0) |
	       (set->opmasks ? HAS_PEBS_OPMASK : 0) |
	       (set->gprs & EGPRS ? HAS_PEBS_EGPR : 0) |
	       (set->gprs & REG(MXCSR) ? NO_MACHINE : 0) |
	       (set->gprs & REG(SSP) ? HAS_PEBS_SSP : 0);
}

struct regset widest_regset(bool pebs)
{
	struct regset widest = { "everything" };

	for (const struct regset *set = regsets; set <= &regsets[SET_SSP]; set++) {
		if (!machine_has(pebs ? regset_pebs_needs(set) : regset_needs(set)))
			continue;
		widest.gprs |= set->gprs;
		widest.vectors |= set->vectors;
		widest.opmasks |= set->opmasks;
		if (set->vector_qwords > widest.vector_qwords)
			widest.vector_qwords = set->vector_qwords;
	}
	return widest;
}

void attr_request(struct perf_event_attr *attr, u64 sides, const struct regset *set)
{
	attr->sample_type |= sides;
	attr->sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ENABLED;
	if (set->vectors)
		attr->sample_simd_vec_reg_qwords = set->vector_qwords;
	if (set->opmasks)
		attr->sample_simd_pred_reg_qwords = 1;

	if (sides & INTR) {
		attr->sample_regs_intr = set->gprs;
		attr->sample_simd_vec_reg_intr = set->vectors;
		attr->sample_simd_pred_reg_intr = set->opmasks;
	}
	if (sides & USER) {
		attr->sample_regs_user = set->gprs;
		attr->sample_simd_vec_reg_user = set->vectors;
		attr->sample_simd_pred_reg_user = set->opmasks;
	}
}

void attr_add_mxcsr(struct perf_event_attr *attr)
{
	if (attr->precise_ip || !machine_has(HAS_FLAGS))
		return;
	attr->sample_regs_intr |= REG(MXCSR);
	attr->sample_regs_user |= REG(MXCSR);
}

const char *sides_name(u64 sides)
{
	return sides == INTR ? "intr side" : sides == USER ? "user side" : "both sides";
}
