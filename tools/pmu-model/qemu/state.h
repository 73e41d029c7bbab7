/* SPDX-License-Identifier: GPL-2.0-only */
/* What a CPU has besides TCG's own state when it runs with pmu-profile=. */

#ifndef I386_PMU_MODEL_STATE_H
#define I386_PMU_MODEL_STATE_H

#if defined(TARGET_X86_64) && defined(CONFIG_TCG) && !defined(CONFIG_USER_ONLY)
#define X86_PROFILES 1
#else
#define X86_PROFILES 0
#endif

/* Like kvm_enabled(), this is a constant in the builds that lack the code. */
#define x86_has_profile(env) (X86_PROFILES && (env)->profile.pmu)

/* Translation flags, in the bits that hflags leaves free. */
#define TB_FLAG_SHSTK           (1U << 2)
#define TB_FLAG_PMU_COUNT       (1U << 29)
#define TB_FLAG_PMU_BRANCHES    (1U << 30)
#define TB_FLAG_PMU_MEMORY      (1U << 31)

#define CR4_CET_MASK            (1U << 23)
#define CPUID_7_0_ECX_SHSTK     (1U << 7)
#define CPUID_7_1_EDX_APX       (1U << 21)

typedef struct X86DataAccess {
    uint64_t address;
    bool happened;
} X86DataAccess;

typedef struct X86ProfileState {
    /* For each privilege level. */
    uint32_t tb_flags[4];

    /*
     * The model lets "granted" instructions retire at level "cpl" before it
     * must be told.  Translated code counts "left" down from there; between
     * instructions it is at least 1.
     */
    uint32_t granted;
    uint32_t left;
    uint32_t cpl;

    /* The instruction that is about to be reported. */
    uint64_t ip;
    X86DataAccess load;
    X86DataAccess store;

    /* R16 to R31.  No instruction but XSAVE and XRSTOR reaches them. */
    uint64_t egprs[16];

    /*
     * IA32_U_CET and IA32_PL3_SSP.  Only level 3 can have a shadow stack, so
     * the latter serves as the SSP register too.
     */
    uint64_t u_cet;
    uint64_t ssp;

    struct pmu_model *pmu;
    bool has_lbr;
    bool pmi_masks_lvt;

    /* The properties pmu-profile and pmu-options. */
    char *name;
    char *options;
} X86ProfileState;

#endif
