/* SPDX-License-Identifier: GPL-2.0 */
/* All that the code for sampled registers knows of the differences between releases of perf. */
#ifndef __PERF_REGS_COMPAT_H
#define __PERF_REGS_COMPAT_H

#include <stdlib.h>

#include "sample.h"

/*
 * Up to 6.12.118, a sample holds its two register dumps. In 6.12.122 and in
 * 6.18 it points to them, and a pointer is NULL if the event lacks that side.
 */
#define __regs_dump_if_pointer(field, otherwise) \
	_Generic((field), struct regs_dump * : (field), default : (otherwise))

/* May be NULL. */
static inline const struct regs_dump *perf_sample__regs(const struct perf_sample *sample,
							enum regs_side side)
{
	if (side == REGS_SIDE_INTR)
		return __regs_dump_if_pointer(sample->intr_regs, &sample->intr_regs);
	return __regs_dump_if_pointer(sample->user_regs, &sample->user_regs);
}

/* Frees what evsel__parse_sample() allocated for the registers. */
static inline void perf_sample__free_regs(struct perf_sample *sample)
{
	free(__regs_dump_if_pointer(sample->intr_regs, NULL));
	free(__regs_dump_if_pointer(sample->user_regs, NULL));
}

/* 6.18 has another name for the build option, and its lookups take the flags of an ELF file. */
#if defined(HAVE_LIBDW_SUPPORT)
#define HAVE_DWARF_REGS
#define dwarf_regs__number(name)	get_dwarf_regnum(name, EM_NONE, 0)
#define dwarf_regs__name(nr, machine)	get_dwarf_regstr(nr, machine, 0)
#elif defined(HAVE_DWARF_SUPPORT)
#define HAVE_DWARF_REGS
#define dwarf_regs__number(name)	get_dwarf_regnum(name, EM_NONE)
#define dwarf_regs__name(nr, machine)	get_dwarf_regstr(nr, machine)
#endif

#endif /* __PERF_REGS_COMPAT_H */
