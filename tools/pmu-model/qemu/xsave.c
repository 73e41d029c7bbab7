/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The XSAVE family in both of its formats, for CPUs with a profile.
 *
 * A component is in use if its value differs from the initial one.  Silicon
 * may also say so of one that does not; erring the other way shows more bugs
 * in software that reads a component without looking at XSTATE_BV.
 */

#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "cpu.h"
#include "exec/cputlb.h"
#include "exec/helper-proto.h"
#include "tcg/access.h"
#include "tcg/helper-tcg.h"
#include "pmu.h"
#include "shstk.h"
#include "xsave.h"

#include <pmu-model.h>

#define XSTATE_CET_U_BIT    11
#define XSTATE_APX_BIT      19

#define XSTATE_LEGACY       (XSTATE_FP_MASK | XSTATE_SSE_MASK)
#define XSTATE_SUPERVISOR   (BIT_ULL(XSTATE_CET_U_BIT) | XSTATE_ARCH_LBR_MASK)
#define XCOMP_BV_COMPACTED  BIT_ULL(63)

#define MXCSR_OFFSET        24
#define MXCSR_MASK_OFFSET   28
#define XSTATE_BV_OFFSET    512
#define XCOMP_BV_OFFSET     520
#define EXTENDED_OFFSET     576

#define MXCSR_INIT          0x1f80
#define MXCSR_VALID         0xffff

#define MAX_COMPONENT_WORDS 128

typedef struct Component {
    uint16_t size;
    /* In the standard format; 0 for supervisor state. */
    uint16_t offset;
    /* Of a slice of sixteen vector registers: where in xmm_regs it starts. */
    bool is_vector;
    uint8_t first_register;
    uint8_t first_word;
} Component;

static const Component components[] = {
    [XSTATE_SSE_BIT]       = {  256,  160, true,  0, 0 },
    [XSTATE_YMM_BIT]       = {  256,  576, true,  0, 2 },
    [XSTATE_OPMASK_BIT]    = {   64, 1088 },
    [XSTATE_ZMM_Hi256_BIT] = {  512, 1152, true,  0, 4 },
    [XSTATE_Hi16_ZMM_BIT]  = { 1024, 1664, true, 16, 0 },
    [XSTATE_PKRU_BIT]      = {    8, 2688 },
    [XSTATE_CET_U_BIT]     = {   16 },
    [XSTATE_ARCH_LBR_BIT]  = { PMU_MODEL_LBR_XSAVE_SIZE },
    [XSTATE_APX_BIT]       = {  128,  960 },
};

/* Takes the lowest component out of @set. */
static int take_component(uint64_t *set)
{
    int bit = ctz64(*set);

    *set &= *set - 1;
    return bit;
}

static uint64_t supported_components(CPUX86State *env)
{
    uint64_t set = XSTATE_LEGACY;

    if (env->features[FEAT_1_ECX] & CPUID_EXT_AVX) {
        set |= XSTATE_YMM_MASK;
    }
    if (env->features[FEAT_7_0_EBX] & CPUID_7_0_EBX_AVX512F) {
        set |= XSTATE_AVX512_MASK;
    }
    if (env->features[FEAT_7_0_ECX] & CPUID_7_0_ECX_PKU) {
        set |= XSTATE_PKRU_MASK;
    }
    if (env->features[FEAT_7_0_ECX] & CPUID_7_0_ECX_SHSTK) {
        set |= BIT_ULL(XSTATE_CET_U_BIT);
    }
    if (env->features[FEAT_7_1_EDX] & CPUID_7_1_EDX_APX) {
        set |= BIT_ULL(XSTATE_APX_BIT);
    }
    if (env->profile.has_lbr) {
        set |= XSTATE_ARCH_LBR_MASK;
    }
    if (!(env->features[FEAT_XSAVE] & CPUID_XSAVE_XSAVES)) {
        set &= ~XSTATE_SUPERVISOR;
    }
    return set;
}

uint64_t x86_xstate_supervisor(CPUX86State *env)
{
    return supported_components(env) & XSTATE_SUPERVISOR;
}

/* @xcomp_bv is 0 for the standard format. */
static unsigned component_offset(int bit, uint64_t xcomp_bv)
{
    uint64_t before = xcomp_bv & (BIT_ULL(bit) - 1) & ~XSTATE_LEGACY;
    unsigned offset = EXTENDED_OFFSET;

    if (!xcomp_bv || bit == XSTATE_SSE_BIT) {
        return components[bit].offset;
    }
    while (before) {
        offset += components[take_component(&before)].size;
    }
    return offset;
}

/* How far into an area the components in @set reach. */
static unsigned area_size(uint64_t set, uint64_t xcomp_bv)
{
    unsigned size = EXTENDED_OFFSET;

    for (set &= ~XSTATE_LEGACY; set;) {
        int bit = take_component(&set);

        size = MAX(size,
                   component_offset(bit, xcomp_bv) + components[bit].size);
    }
    return size;
}

void x86_xstate_cpuid(CPUX86State *env, uint32_t subleaf, uint32_t regs[4])
{
    uint64_t supported = supported_components(env);
    uint64_t user = supported & ~XSTATE_SUPERVISOR;
    uint64_t enabled = env->xcr0 | env->xss;

    memset(regs, 0, 4 * sizeof(*regs));
    if (subleaf == 0) {
        regs[0] = user;
        regs[1] = area_size(env->xcr0, 0);
        regs[2] = area_size(user, 0);
    } else if (subleaf == 1) {
        regs[0] = env->features[FEAT_XSAVE];
        regs[1] = area_size(enabled, enabled | XCOMP_BV_COMPACTED);
        regs[2] = supported & XSTATE_SUPERVISOR;
    } else if (subleaf < 64 && (supported & BIT_ULL(subleaf))) {
        regs[0] = components[subleaf].size;
        regs[1] = components[subleaf].offset;
        regs[2] = !(user & BIT_ULL(subleaf));
    }
}

/* Outside 64-bit mode only eight vector registers are saved and restored. */
static unsigned component_words(CPUX86State *env, int bit)
{
    const Component *c = &components[bit];

    if (c->is_vector && !(env->hflags & HF_CS64_MASK)) {
        return c->first_register ? 0 : c->size / 16;
    }
    return c->size / 8;
}

/* Copies @count words of a vector component from or to the registers. */
static void copy_vectors(CPUX86State *env, const Component *c, uint64_t *words,
                         unsigned count, bool to_registers)
{
    unsigned width = c->size / (16 * 8);
    ZMMReg *reg = &env->xmm_regs[c->first_register];

    for (uint64_t *end = words + count; words < end; reg++) {
        for (unsigned i = c->first_word; i < c->first_word + width; i++) {
            if (to_registers) {
                reg->ZMM_Q(i) = *words++;
            } else {
                *words++ = reg->ZMM_Q(i);
            }
        }
    }
}

static bool read_lbr(CPUX86State *env, uint64_t *words)
{
    uint8_t bytes[PMU_MODEL_LBR_XSAVE_SIZE];

    if (!pmu_model_lbr_save(env->profile.pmu, bytes)) {
        return false;
    }
    for (unsigned i = 0; i < sizeof(bytes) / 8; i++) {
        words[i] = ldq_le_p(bytes + 8 * i);
    }
    return true;
}

static bool write_lbr(CPUX86State *env, const uint64_t *words, bool in_use)
{
    uint8_t bytes[PMU_MODEL_LBR_XSAVE_SIZE];
    bool valid;

    for (unsigned i = 0; i < sizeof(bytes) / 8; i++) {
        stq_le_p(bytes + 8 * i, words[i]);
    }
    x86_pmu_flush(env);
    valid = pmu_model_lbr_restore(env->profile.pmu, in_use ? bytes : NULL);
    x86_pmu_resume(env, 0);
    return valid;
}

/* Gets the value of any component but x87.  Returns whether it is in use. */
static bool read_component(CPUX86State *env, int bit, uint64_t *words)
{
    const Component *c = &components[bit];

    switch (bit) {
    case XSTATE_OPMASK_BIT:
        memcpy(words, env->opmask_regs, c->size);
        break;
    case XSTATE_PKRU_BIT:
        words[0] = env->pkru;
        break;
    case XSTATE_CET_U_BIT:
        words[0] = env->profile.u_cet;
        words[1] = env->profile.ssp;
        break;
    case XSTATE_ARCH_LBR_BIT:
        return read_lbr(env, words);
    case XSTATE_APX_BIT:
        memcpy(words, env->profile.egprs, c->size);
        break;
    default:
        copy_vectors(env, c, words, c->size / 8, false);
        break;
    }
    return !buffer_is_zero(words, c->size);
}

/* @words is zero unless @in_use.  Returns false if the value calls for #GP. */
static bool write_component(CPUX86State *env, int bit, uint64_t *words,
                            bool in_use)
{
    const Component *c = &components[bit];

    switch (bit) {
    case XSTATE_OPMASK_BIT:
        memcpy(env->opmask_regs, words, c->size);
        break;
    case XSTATE_PKRU_BIT:
        if (env->pkru != (uint32_t)words[0]) {
            env->pkru = words[0];
            tlb_flush(env_cpu(env));
        }
        break;
    case XSTATE_CET_U_BIT:
        return x86_shstk_load(env, words[0], words[1]);
    case XSTATE_ARCH_LBR_BIT:
        return write_lbr(env, words, in_use);
    case XSTATE_APX_BIT:
        memcpy(env->profile.egprs, words, c->size);
        break;
    default:
        copy_vectors(env, c, words, component_words(env, bit), true);
        break;
    }
    return true;
}

static bool x87_in_use(CPUX86State *env)
{
    for (int i = 0; i < 8; i++) {
        if (!env->fptags[i] || env->fpregs[i].d.low || env->fpregs[i].d.high) {
            return true;
        }
    }
    return env->fpuc != 0x37f || env->fpus || env->fpstt;
}

uint64_t x86_xstate_in_use(CPUX86State *env, uint64_t set)
{
    uint64_t words[MAX_COMPONENT_WORDS];
    uint64_t in_use = 0;

    while (set) {
        int bit = take_component(&set);

        if (bit == XSTATE_FP_BIT ? x87_in_use(env)
                                 : read_component(env, bit, words)) {
            in_use |= BIT_ULL(bit);
        }
    }
    return in_use;
}

/* Raises the faults that all the family shares.  Returns what is enabled. */
static uint64_t check_usable(CPUX86State *env, vaddr area, bool supervisor,
                             uintptr_t ra)
{
    if (!(env->cr[4] & CR4_OSXSAVE_MASK)) {
        raise_exception_ra(env, EXCP06_ILLOP, ra);
    }
    if (env->cr[0] & CR0_TS_MASK) {
        raise_exception_ra(env, EXCP07_PREX, ra);
    }
    if (!QEMU_IS_ALIGNED(area, 64) ||
        (supervisor && (env->hflags & HF_CPL_MASK))) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    return env->xcr0 | (supervisor ? env->xss : 0);
}

void x86_xstate_saved(CPUX86State *env, uint64_t requested)
{
    pmu_model_state_saved(env->profile.pmu, requested);
}

void x86_xsave(CPUX86State *env, vaddr area, uint64_t requested,
               X86XSaveKind kind, uintptr_t ra)
{
    uint64_t words[MAX_COMPONENT_WORDS];
    uint64_t in_use, written, xstate_bv, xcomp_bv = 0;
    bool with_mxcsr;
    X86Access ac;

    requested &= check_usable(env, area, kind == X86_XSAVE_SUPERVISOR, ra);
    in_use = x86_xstate_in_use(env, requested);
    update_mxcsr_from_sse_status(env);

    if (kind == X86_XSAVE_COMPACTED || kind == X86_XSAVE_SUPERVISOR) {
        /* In this format MXCSR is a part of the SSE component. */
        if (env->mxcsr != MXCSR_INIT) {
            in_use |= requested & XSTATE_SSE_MASK;
        }
        with_mxcsr = in_use & XSTATE_SSE_MASK;
        xcomp_bv = requested | XCOMP_BV_COMPACTED;
    } else {
        with_mxcsr = requested & (XSTATE_SSE_MASK | XSTATE_YMM_MASK);
    }
    written = kind == X86_XSAVE_PLAIN ? requested : in_use;

    access_prepare(&ac, env, area, area_size(written, xcomp_bv),
                   MMU_DATA_STORE, ra);

    if (written & XSTATE_FP_MASK) {
        do_xsave_fpu(&ac, area);
    }
    if (with_mxcsr) {
        access_stl(&ac, area + MXCSR_OFFSET, env->mxcsr);
        access_stl(&ac, area + MXCSR_MASK_OFFSET, MXCSR_VALID);
    }
    for (written &= ~XSTATE_FP_MASK; written;) {
        int bit = take_component(&written);
        vaddr start = area + component_offset(bit, xcomp_bv);
        unsigned count = component_words(env, bit);

        read_component(env, bit, words);
        for (unsigned i = 0; i < count; i++) {
            access_stq(&ac, start + 8 * i, words[i]);
        }
    }

    xstate_bv = in_use;
    if (xcomp_bv) {
        access_stq(&ac, area + XCOMP_BV_OFFSET, xcomp_bv);
    } else {
        xstate_bv |= access_ldq(&ac, area + XSTATE_BV_OFFSET) & ~requested;
    }
    access_stq(&ac, area + XSTATE_BV_OFFSET, xstate_bv);
    x86_xstate_saved(env, requested);
}

static bool header_is_valid(X86Access *ac, uint64_t xstate_bv,
                            uint64_t xcomp_bv, uint64_t enabled,
                            bool supervisor)
{
    uint64_t laid_out = xcomp_bv & ~XCOMP_BV_COMPACTED;
    bool compacted = xcomp_bv & XCOMP_BV_COMPACTED;
    unsigned reserved_end = compacted ? EXTENDED_OFFSET : XCOMP_BV_OFFSET + 16;

    for (unsigned i = XCOMP_BV_OFFSET + 8; i < reserved_end; i += 8) {
        if (access_ldq(ac, ac->vaddr + i)) {
            return false;
        }
    }
    if (!compacted) {
        return !supervisor && !xcomp_bv && !(xstate_bv & ~enabled);
    }
    return (supervisor ||
            (ac->env->features[FEAT_XSAVE] & CPUID_XSAVE_XSAVEC)) &&
           !(laid_out & ~enabled) && !(xstate_bv & ~laid_out);
}

static void restore_mxcsr(X86Access *ac, uint64_t requested, uint64_t loaded,
                          bool compacted)
{
    uint32_t mxcsr = MXCSR_INIT;

    if (!(requested & (XSTATE_SSE_MASK | (compacted ? 0 : XSTATE_YMM_MASK)))) {
        return;
    }
    if (!compacted || (loaded & XSTATE_SSE_MASK)) {
        mxcsr = access_ldl(ac, ac->vaddr + MXCSR_OFFSET);
    }
    if (mxcsr & ~MXCSR_VALID) {
        raise_exception_ra(ac->env, EXCP0D_GPF, ac->ra);
    }
    cpu_set_mxcsr(ac->env, mxcsr);
}

void x86_xrstor(CPUX86State *env, vaddr area, uint64_t requested,
                bool supervisor, uintptr_t ra)
{
    uint64_t enabled = check_usable(env, area, supervisor, ra);
    uint64_t words[MAX_COMPONENT_WORDS];
    uint64_t xstate_bv, xcomp_bv, loaded;
    X86Access ac;

    access_prepare(&ac, env, area, EXTENDED_OFFSET, MMU_DATA_LOAD, ra);
    xstate_bv = access_ldq(&ac, area + XSTATE_BV_OFFSET);
    xcomp_bv = access_ldq(&ac, area + XCOMP_BV_OFFSET);
    if (!header_is_valid(&ac, xstate_bv, xcomp_bv, enabled, supervisor)) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }

    requested &= enabled;
    loaded = requested & xstate_bv;
    access_prepare(&ac, env, area, area_size(loaded, xcomp_bv), MMU_DATA_LOAD,
                   ra);

    restore_mxcsr(&ac, requested, loaded, xcomp_bv);
    if (loaded & XSTATE_FP_MASK) {
        do_xrstor_fpu(&ac, area);
    } else if (requested & XSTATE_FP_MASK) {
        helper_fninit(env);
        memset(env->fpregs, 0, sizeof(env->fpregs));
    }

    for (requested &= ~XSTATE_FP_MASK; requested;) {
        int bit = take_component(&requested);
        bool in_use = loaded & BIT_ULL(bit);
        vaddr start = area + component_offset(bit, xcomp_bv);
        unsigned count = component_words(env, bit);

        for (unsigned i = 0; i < count; i++) {
            words[i] = in_use ? access_ldq(&ac, start + 8 * i) : 0;
        }
        if (!write_component(env, bit, words, in_use)) {
            raise_exception_ra(env, EXCP0D_GPF, ra);
        }
    }
}

void helper_xsavec(CPUX86State *env, target_ulong area, uint64_t requested)
{
    x86_xsave(env, area, requested, X86_XSAVE_COMPACTED, GETPC());
}

void helper_xsaves(CPUX86State *env, target_ulong area, uint64_t requested)
{
    x86_xsave(env, area, requested, X86_XSAVE_SUPERVISOR, GETPC());
}

void helper_xrstors(CPUX86State *env, target_ulong area, uint64_t requested)
{
    x86_xrstor(env, area, requested, true, GETPC());
}
