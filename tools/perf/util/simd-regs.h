/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SIMD_REGS_H
#define __PERF_SIMD_REGS_H

#include <linux/bits.h>
#include <linux/types.h>

#include "regs-dump.h"

/* Unlike for_each_set_bit(), right for a u64 on a 32-bit big-endian machine. */
#define regs_mask__for_each(reg, mask)						\
	for (u64 __left = (mask); (reg = __builtin_ffsll(__left) - 1) >= 0;	\
	     __left &= __left - 1)

/**
 * struct simd_class - A bank of registers seen at one width, such as YMM.
 * @name: As printed, and as accepted on the command line.
 * @alias: Another accepted name, or NULL.
 * @bank: Vectors or predicates.
 * @qwords: The width.
 * @all: The registers that the name means without a number.
 * @valid: The registers that may be named by number.
 */
struct simd_class {
	const char *name;
	const char *alias;
	enum simd_bank bank;
	u16 qwords;
	u64 all;
	u64 valid;
};

/**
 * struct simd_arch - What sample_simd_regs_enabled means on an architecture.
 * @classes: Narrowest first, up to an entry without a name.
 * @extra_mask: The bits of sample_regs_* that exist only in this mode.
 * @extra_names: Their names, by bit number.
 * @extra_groups: Those of them that a CPU has or lacks together, up to a 0.
 * @legacy_mask: The bits of sample_regs_intr that, outside this mode, select
 *               the qwords of the registers of the first class.
 */
struct simd_arch {
	const struct simd_class *classes;
	u64 extra_mask;
	const char * const *extra_names;
	const u64 *extra_groups;
	u64 legacy_mask;
};

#define simd_arch__for_each_class(simd, class) \
	for (class = (simd)->classes; class->name; class++)

extern const struct simd_arch simd_arch__x86;

const struct simd_arch *simd_arch__find(const char *arch);
const struct simd_arch *simd_arch__host(void);
const struct simd_class *simd_arch__class(const struct simd_arch *simd, enum simd_bank bank,
					  unsigned int qwords);
const char *simd_mode_reg_name(int id, const char *arch);

#endif /* __PERF_SIMD_REGS_H */
