/* SPDX-License-Identifier: GPL-2.0-only */
/* Translates XSAVEC, XSAVES and XRSTORS. */

#if !X86_PROFILES
STUB_HELPER(xsavec, TCGv_env env, TCGv area, TCGv_i64 requested)
STUB_HELPER(xsaves, TCGv_env env, TCGv area, TCGv_i64 requested)
STUB_HELPER(xrstors, TCGv_env env, TCGv area, TCGv_i64 requested)
#endif

#define HAS_XSAVE_FEATURE(S, F) \
    (X86_PROFILES && (S)->has_profile && ((S)->cpuid_xsave_features & (F)))

static TCGv_i64 gen_requested_components(void)
{
    TCGv_i64 requested = tcg_temp_new_i64();

    tcg_gen_concat_tl_i64(requested, cpu_regs[R_EAX], cpu_regs[R_EDX]);
    return requested;
}

static void gen_XSAVEC(DisasContext *s, X86DecodedInsn *decode)
{
    if (HAS_XSAVE_FEATURE(s, CPUID_XSAVE_XSAVEC)) {
        gen_helper_xsavec(tcg_env, s->A0, gen_requested_components());
    } else {
        gen_illegal_opcode(s);
    }
}

static void gen_XSAVES(DisasContext *s, X86DecodedInsn *decode)
{
    if (HAS_XSAVE_FEATURE(s, CPUID_XSAVE_XSAVES)) {
        gen_helper_xsaves(tcg_env, s->A0, gen_requested_components());
    } else {
        gen_illegal_opcode(s);
    }
}

static void gen_XRSTORS(DisasContext *s, X86DecodedInsn *decode)
{
    if (HAS_XSAVE_FEATURE(s, CPUID_XSAVE_XSAVES)) {
        gen_helper_xrstors(tcg_env, s->A0, gen_requested_components());
        /* It can start the LBRs, which changes how we translate. */
        s->base.is_jmp = DISAS_EOB_NEXT;
    } else {
        gen_illegal_opcode(s);
    }
}
