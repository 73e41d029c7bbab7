/* SPDX-License-Identifier: GPL-2.0-only */
/* The XSAVE family in both of its formats, for CPUs with a profile. */

#ifndef I386_PMU_MODEL_XSAVE_H
#define I386_PMU_MODEL_XSAVE_H

#define XSTATE_AVX512_MASK \
    (XSTATE_OPMASK_MASK | XSTATE_ZMM_Hi256_MASK | XSTATE_Hi16_ZMM_MASK)

typedef enum X86XSaveKind {
    X86_XSAVE_PLAIN,
    X86_XSAVE_OPTIMIZED,
    X86_XSAVE_COMPACTED,
    X86_XSAVE_SUPERVISOR,
} X86XSaveKind;

void x86_xsave(CPUX86State *env, vaddr area, uint64_t requested,
               X86XSaveKind kind, uintptr_t ra);
void x86_xrstor(CPUX86State *env, vaddr area, uint64_t requested,
                bool supervisor, uintptr_t ra);

/* Tells the PMU model, which counts them, of a save of these components. */
void x86_xstate_saved(CPUX86State *env, uint64_t requested);

/* Which of @components differ from their initial state: XINUSE. */
uint64_t x86_xstate_in_use(CPUX86State *env, uint64_t components);

/* The bits that may be set in IA32_XSS. */
uint64_t x86_xstate_supervisor(CPUX86State *env);

/* CPUID leaf 0xD. */
void x86_xstate_cpuid(CPUX86State *env, uint32_t subleaf, uint32_t regs[4]);

/* fpu_helper.c */
struct X86Access;
void do_xsave_fpu(struct X86Access *ac, target_ulong ptr);
void do_xrstor_fpu(struct X86Access *ac, target_ulong ptr);

#endif
