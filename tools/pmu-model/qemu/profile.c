/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a TCG CPU into the one that the property pmu-profile names. */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "migration/blocker.h"
#include "cpu.h"
#include "tcg/helper-tcg.h"
#include "pmu.h"
#include "profile.h"
#include "shstk.h"
#include "xsave.h"

#include <pmu-model.h>

/* A flag on the command line, such as xsaves=off, has the last word. */
static void add_features(CPUX86State *env, FeatureWord word, uint64_t bits)
{
    env->features[word] |= bits & ~env->user_features[word];
}

static void remove_features(CPUX86State *env, FeatureWord word, uint64_t bits)
{
    env->features[word] &= ~(bits & ~env->user_features[word]);
}

/*
 * Guests run the instructions that they are told of, so this adds only
 * features whose state is of use without any.  See hide_state_only_features().
 */
static void set_features(CPUX86State *env, uint32_t features)
{
    add_features(env, FEAT_XSAVE, CPUID_XSAVE_XSAVEC | CPUID_XSAVE_XSAVES);
    if (features & PMU_MODEL_FEATURE_AVX512) {
        add_features(env, FEAT_7_0_EBX, CPUID_7_0_EBX_AVX512F);
    }
    if (features & PMU_MODEL_FEATURE_APX) {
        add_features(env, FEAT_7_1_EDX, CPUID_7_1_EDX_APX);
    }
    if (features & PMU_MODEL_FEATURE_SHSTK) {
        add_features(env, FEAT_7_0_ECX, CPUID_7_0_ECX_SHSTK);
    }
    env->profile.has_lbr = features & PMU_MODEL_FEATURE_ARCH_LBR;

    /* APX has the place of MPX in the XSAVE area. */
    env->features[FEAT_7_0_EBX] &= ~CPUID_7_0_EBX_MPX;
    /* TCG's MWAIT spins if there are several CPUs, and Linux idles with it. */
    remove_features(env, FEAT_1_ECX, CPUID_EXT_MONITOR);
    remove_features(env, FEAT_8000_0001_EDX,
                    CPUID_EXT2_3DNOW | CPUID_EXT2_3DNOWEXT);
    if (!(features & PMU_MODEL_FEATURE_SVM)) {
        remove_features(env, FEAT_8000_0001_ECX, CPUID_EXT3_SVM);
        remove_features(env, FEAT_SVM, UINT64_MAX);
    }
    if (IS_INTEL_CPU(env)) {
        remove_features(env, FEAT_8000_0001_ECX, CPUID_EXT3_CMP_LEG |
                        CPUID_EXT3_CR8LEG | CPUID_EXT3_SSE4A);
        remove_features(env, FEAT_8000_0001_EDX,
                        CPUID_EXT2_AMD_ALIASES | CPUID_EXT2_MMXEXT);
    }
}

static void set_identity(X86CPU *cpu, const struct pmu_model_cpu *description)
{
    CPUX86State *env = &cpu->env;
    Object *obj = OBJECT(cpu);
    g_autofree char *brand = g_strdup_printf("QEMU PMU model %s",
                                             env->profile.name);

    object_property_set_str(obj, "vendor", description->vendor, &error_abort);
    object_property_set_str(obj, "model-id", brand, &error_abort);
    object_property_set_int(obj, "family", description->family, &error_fatal);
    object_property_set_int(obj, "model", description->model, &error_fatal);
    object_property_set_int(obj, "stepping", description->stepping,
                            &error_fatal);
    env->cpuid_level = MAX(env->cpuid_level, description->max_leaf);
}

static bool block_migration(Error **errp)
{
    static Error *reason;

    if (reason) {
        return true;
    }
    error_setg(&reason, "the state of a pmu-profile CPU cannot be saved");
    return migrate_add_blocker(&reason, errp) == 0;
}

bool x86_profile_realize(X86CPU *cpu, Error **errp)
{
    CPUX86State *env = &cpu->env;
    X86ProfileState *p = &env->profile;
    struct pmu_model_cpu description;
    char message[PMU_MODEL_ERROR_SIZE];

    if (!p->name) {
        if (p->options) {
            error_setg(errp, "pmu-options needs pmu-profile");
        }
        return !p->options;
    }
    if (!tcg_enabled() || !cpu->max_features) {
        error_setg(errp, "pmu-profile needs -accel tcg and -cpu max");
        return false;
    }
    if (!block_migration(errp)) {
        return false;
    }

    if (pmu_model_describe(p->name, p->options, &description, message)) {
        p->pmu = pmu_model_new(p->name, p->options, CPU(cpu)->cpu_index,
                               &x86_pmu_host, env, message);
    }
    if (!p->pmu) {
        error_setg(errp, "%s", message);
        return false;
    }

    set_identity(cpu, &description);
    set_features(env, description.features);
    p->pmi_masks_lvt = description.pmi_masks_lvt;
    return true;
}

void x86_profile_unrealize(CPUX86State *env)
{
    g_clear_pointer(&env->profile.pmu, pmu_model_free);
}

void x86_profile_reset(CPUX86State *env)
{
    CPUState *cs = env_cpu(env);
    X86ProfileState *p = &env->profile;

    x86_pmu_flush(env);
    if (cs == current_cpu && (cs->interrupt_request & CPU_INTERRUPT_INIT)) {
        pmu_model_reset(p->pmu, PMU_MODEL_RESET_INIT);
    } else {
        pmu_model_reset(p->pmu, PMU_MODEL_RESET_POWER_ON);
        memset(p->egprs, 0, sizeof(p->egprs));
        env->xss = 0;
    }
    x86_shstk_load(env, 0, 0);
    x86_pmu_resume(env, 0);
}

/*
 * A kernel must see AVX-512 and APX to enable their state.  A program that saw
 * them would use their instructions, which TCG lacks.  XCR0 and leaf 0xD stay
 * as they are: they give the size of an XSAVE area, and promise no instruction.
 */
static void hide_state_only_features(uint32_t subleaf, uint32_t regs[4])
{
    if (subleaf == 0) {
        regs[1] &= ~CPUID_7_0_EBX_AVX512F;
    } else if (subleaf == 1) {
        regs[3] &= ~CPUID_7_1_EDX_APX;
    }
}

void x86_profile_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                       uint32_t *eax, uint32_t *ebx,
                       uint32_t *ecx, uint32_t *edx)
{
    uint32_t regs[4] = { *eax, *ebx, *ecx, *edx };

    if (leaf == 0xd && (env->features[FEAT_1_ECX] & CPUID_EXT_XSAVE)) {
        x86_xstate_cpuid(env, subleaf, regs);
    }
    if (leaf == 7 && (env->hflags & HF_CPL_MASK) == 3) {
        hide_state_only_features(subleaf, regs);
    }
    pmu_model_cpuid(env->profile.pmu, leaf, subleaf, regs);
    *eax = regs[0];
    *ebx = regs[1];
    *ecx = regs[2];
    *edx = regs[3];
}

static bool has_xss(CPUX86State *env)
{
    return env->features[FEAT_XSAVE] & CPUID_XSAVE_XSAVES;
}

static bool has_shstk(CPUX86State *env)
{
    return env->features[FEAT_7_0_ECX] & CPUID_7_0_ECX_SHSTK;
}

bool x86_profile_rdmsr(CPUX86State *env, uintptr_t ra)
{
    X86ProfileState *p = &env->profile;
    uint32_t msr = env->regs[R_ECX];
    uint64_t value = 0;
    bool valid;

    switch (msr) {
    case MSR_IA32_MISC_ENABLE:
        value = pmu_model_misc_enable(p->pmu, env->msr_ia32_misc_enable);
        valid = true;
        break;
    case MSR_IA32_XSS:
        value = env->xss;
        valid = has_xss(env);
        break;
    case MSR_IA32_U_CET:
        value = p->u_cet;
        valid = has_shstk(env);
        break;
    case MSR_IA32_PL3_SSP:
        value = p->ssp;
        valid = has_shstk(env);
        break;
    case MSR_IA32_S_CET:
        valid = has_shstk(env);
        break;
    default:
        if (!pmu_model_owns_msr(p->pmu, msr)) {
            return false;
        }
        x86_pmu_flush(env);
        valid = pmu_model_read_msr(p->pmu, msr, &value) == PMU_MODEL_MSR_OK;
        x86_pmu_resume(env, 0);
        break;
    }

    if (!valid) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}

bool x86_profile_wrmsr(CPUX86State *env, uint64_t value, uintptr_t ra)
{
    X86ProfileState *p = &env->profile;
    uint32_t msr = env->regs[R_ECX];
    bool valid;

    switch (msr) {
    case MSR_IA32_XSS:
        valid = has_xss(env) && !(value & ~x86_xstate_supervisor(env));
        if (valid) {
            env->xss = value;
        }
        break;
    case MSR_IA32_U_CET:
        valid = has_shstk(env) && x86_shstk_load(env, value, p->ssp);
        break;
    case MSR_IA32_PL3_SSP:
        valid = has_shstk(env) && x86_shstk_load(env, p->u_cet, value);
        break;
    case MSR_IA32_S_CET:
        /* Supervisor shadow stacks are not modelled. */
        valid = has_shstk(env) && !value;
        break;
    default:
        if (!pmu_model_owns_msr(p->pmu, msr)) {
            return false;
        }
        x86_pmu_flush(env);
        valid = pmu_model_write_msr(p->pmu, msr, value) == PMU_MODEL_MSR_OK;
        x86_pmu_resume(env, 0);
        break;
    }

    if (!valid) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    return true;
}
