/* SPDX-License-Identifier: GPL-2.0-only */
/* CET shadow stacks, for 64-bit code at privilege level 3. */

#ifndef I386_PMU_MODEL_SHSTK_H
#define I386_PMU_MODEL_SHSTK_H

#define MSR_IA32_U_CET      0x6a0
#define MSR_IA32_S_CET      0x6a2
#define MSR_IA32_PL3_SSP    0x6a7

/* Shadow-stack accesses have rights of their own, and so their own TLB. */
#define MMU_SHSTK_IDX       (MMU_NESTED_IDX + 1)
#define PG_ERROR_SS_MASK    0x40

#define EXCP15_CP           21

/* Call after a change to CR4.CET. */
void x86_shstk_sync_tb_flag(CPUX86State *env);

/* Sets IA32_U_CET and IA32_PL3_SSP, unless a value calls for #GP. */
bool x86_shstk_load(CPUX86State *env, uint64_t u_cet, uint64_t ssp);

#endif
