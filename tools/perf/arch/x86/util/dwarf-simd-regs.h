/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_DWARF_SIMD_REGS_H
#define _X86_DWARF_SIMD_REGS_H

int x86__simd_dwarf_regnum(const char *name);

#endif /* _X86_DWARF_SIMD_REGS_H */
