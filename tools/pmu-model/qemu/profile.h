/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a TCG CPU into the one that the property pmu-profile names. */

#ifndef I386_PMU_MODEL_PROFILE_H
#define I386_PMU_MODEL_PROFILE_H

/* Call once TCG's own features are known.  Does nothing without a profile. */
bool x86_profile_realize(X86CPU *cpu, Error **errp);

/* The others need x86_has_profile(). */
void x86_profile_unrealize(CPUX86State *env);
void x86_profile_reset(CPUX86State *env);

/* Amends TCG's answer to the leaf that the guest asked for. */
void x86_profile_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                       uint32_t *eax, uint32_t *ebx,
                       uint32_t *ecx, uint32_t *edx);

/* These execute the instruction, or return false if the MSR is TCG's own. */
bool x86_profile_rdmsr(CPUX86State *env, uintptr_t ra);
bool x86_profile_wrmsr(CPUX86State *env, uint64_t value, uintptr_t ra);

/* host.c.  Its context is the CPUX86State. */
extern const struct pmu_model_host x86_pmu_host;

#endif
