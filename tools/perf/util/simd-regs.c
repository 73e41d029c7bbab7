// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "env.h"
#include "perf_regs.h"
#include "simd-regs.h"

/* Never NULL: an architecture without the mode has no classes. */
const struct simd_arch *simd_arch__find(const char *arch)
{
	static const struct simd_class no_classes[1];
	static const u64 no_groups[1];
	static const struct simd_arch none = {
		.classes = no_classes,
		.extra_groups = no_groups,
	};

	return strcmp(arch, "x86") ? &none : &simd_arch__x86;
}

const struct simd_arch *simd_arch__host(void)
{
	return simd_arch__find(perf_env__arch(NULL));
}

const struct simd_class *simd_arch__class(const struct simd_arch *simd, enum simd_bank bank,
					  unsigned int qwords)
{
	const struct simd_class *class;

	simd_arch__for_each_class(simd, class) {
		if (class->bank == bank && class->qwords == qwords)
			return class;
	}
	return NULL;
}

/* perf_reg_name() for an event with sample_simd_regs_enabled. */
const char *simd_mode_reg_name(int id, const char *arch)
{
	const struct simd_arch *simd = simd_arch__find(arch);

	if (simd->extra_mask & BIT_ULL(id))
		return simd->extra_names[id];

	return simd->legacy_mask & BIT_ULL(id) ? "unknown" : perf_reg_name(id, arch);
}
