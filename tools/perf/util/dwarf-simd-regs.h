/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DWARF_SIMD_REGS_H
#define __PERF_DWARF_SIMD_REGS_H

int x86__simd_dwarf_regnum(const char *name);

#endif /* __PERF_DWARF_SIMD_REGS_H */
