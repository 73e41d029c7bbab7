/* SPDX-License-Identifier: GPL-2.0-only */
/* CET shadow stacks, for 64-bit code at privilege level 3. */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/cpu_ldst.h"
#include "exec/helper-proto.h"
#include "tcg/helper-tcg.h"
#include "shstk.h"

#define U_CET_SH_STK_EN     (1 << 0)
#define U_CET_WR_SHSTK_EN   (1 << 1)

/* The low bits of the tokens that RSTORSSP and SAVEPREVSSP deal in. */
#define TOKEN_64_BIT        (1 << 0)
#define TOKEN_PREVIOUS_SSP  (1 << 1)
#define TOKEN_HOLE          (1 << 2)

/* Error codes of #CP. */
#define CP_NEAR_RET         1
#define CP_RSTORSSP         4

void x86_shstk_sync_tb_flag(CPUX86State *env)
{
    X86ProfileState *p = &env->profile;

    p->tb_flags[3] &= ~TB_FLAG_SHSTK;
    if ((env->cr[4] & CR4_CET_MASK) && (p->u_cet & U_CET_SH_STK_EN)) {
        p->tb_flags[3] |= TB_FLAG_SHSTK;
    }
}

bool x86_shstk_load(CPUX86State *env, uint64_t u_cet, uint64_t ssp)
{
    int width = cpu_x86_virtual_addr_width(env);

    /* The other bits of IA32_U_CET belong to indirect branch tracking. */
    if ((u_cet & ~(uint64_t)(U_CET_SH_STK_EN | U_CET_WR_SHSTK_EN)) ||
        (ssp & 3) || sextract64(ssp, 0, width) != ssp) {
        return false;
    }
    env->profile.u_cet = u_cet;
    env->profile.ssp = ssp;
    x86_shstk_sync_tb_flag(env);
    return true;
}

static uint64_t shadow_ldq(CPUX86State *env, vaddr address, uintptr_t ra)
{
    return cpu_ldq_mmuidx_ra(env, address, MMU_SHSTK_IDX, ra);
}

static void shadow_stq(CPUX86State *env, vaddr address, uint64_t value,
                       uintptr_t ra)
{
    cpu_stq_mmuidx_ra(env, address, value, MMU_SHSTK_IDX, ra);
}

static void check_aligned(CPUX86State *env, vaddr address, unsigned size,
                          uintptr_t ra)
{
    if (!QEMU_IS_ALIGNED(address, size)) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
}

/* Leaves SSP to the caller, whose push to the ordinary stack may yet fault. */
void helper_shstk_call(CPUX86State *env, target_ulong return_address)
{
    shadow_stq(env, env->profile.ssp - 8, return_address, GETPC());
}

void helper_shstk_ret(CPUX86State *env, target_ulong return_address)
{
    if (shadow_ldq(env, env->profile.ssp, GETPC()) != return_address) {
        raise_exception_err_ra(env, EXCP15_CP, CP_NEAR_RET, GETPC());
    }
    env->profile.ssp += 8;
}

void helper_incssp(CPUX86State *env, target_ulong operand, uint32_t size)
{
    uint8_t count = operand;
    vaddr last = env->profile.ssp + (count ? count - 1 : 0) * size;

    /* It reads the first and the last entry, so it cannot leave the stack. */
    probe_access(env, env->profile.ssp, 1, MMU_DATA_LOAD, MMU_SHSTK_IDX,
                 GETPC());
    probe_access(env, last, 1, MMU_DATA_LOAD, MMU_SHSTK_IDX, GETPC());
    env->profile.ssp += count * size;
}

static void write_entry(CPUX86State *env, vaddr address, uint64_t value,
                        unsigned size, uintptr_t ra)
{
    check_aligned(env, address, size, ra);
    if (size == 8) {
        shadow_stq(env, address, value, ra);
    } else {
        cpu_stl_mmuidx_ra(env, address, value, MMU_SHSTK_IDX, ra);
    }
}

void helper_wrss(CPUX86State *env, target_ulong address, target_ulong value,
                 uint32_t size)
{
    if (!(env->profile.u_cet & U_CET_WR_SHSTK_EN)) {
        raise_exception_ra(env, EXCP06_ILLOP, GETPC());
    }
    write_entry(env, address, value, size, GETPC());
}

void helper_wruss(CPUX86State *env, target_ulong address, target_ulong value,
                  uint32_t size)
{
    if (!(env->cr[4] & CR4_CET_MASK)) {
        raise_exception_ra(env, EXCP06_ILLOP, GETPC());
    }
    if (env->hflags & HF_CPL_MASK) {
        raise_exception_ra(env, EXCP0D_GPF, GETPC());
    }
    write_entry(env, address, value, size, GETPC());
}

void helper_rstorssp(CPUX86State *env, target_ulong address)
{
    uintptr_t ra = GETPC();
    uint64_t previous = env->profile.ssp | TOKEN_PREVIOUS_SSP | TOKEN_64_BIT;
    uint64_t token;

    check_aligned(env, address, 8, ra);
    token = shadow_ldq(env, address, ra);
    if ((token & (TOKEN_PREVIOUS_SSP | TOKEN_64_BIT)) != TOKEN_64_BIT ||
        QEMU_ALIGN_DOWN(token, 8) - 8 != address) {
        raise_exception_err_ra(env, EXCP15_CP, CP_RSTORSSP, ra);
    }
    shadow_stq(env, address, previous, ra);
    env->profile.ssp = address;
    CC_SRC = token & TOKEN_HOLE ? CC_C : 0;
    CC_OP = CC_OP_EFLAGS;
}

void helper_saveprevssp(CPUX86State *env)
{
    uintptr_t ra = GETPC();
    uint64_t token, previous;

    check_aligned(env, env->profile.ssp, 8, ra);
    token = shadow_ldq(env, env->profile.ssp, ra);
    if ((cpu_cc_compute_all(env) & CC_C) || !(token & TOKEN_PREVIOUS_SSP)) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    previous = QEMU_ALIGN_DOWN(token, 4);
    write_entry(env, previous - 4, 0, 4, ra);
    shadow_stq(env, QEMU_ALIGN_DOWN(previous, 8) - 8, previous | TOKEN_64_BIT,
               ra);
    env->profile.ssp += 8;
}
