/* SPDX-License-Identifier: GPL-2.0-only */
/* Translates the shadow stack's instructions, and its part in CALL and RET. */

#if !X86_PROFILES
STUB_HELPER(shstk_call, TCGv_env env, TCGv return_address)
STUB_HELPER(shstk_ret, TCGv_env env, TCGv return_address)
STUB_HELPER(incssp, TCGv_env env, TCGv operand, TCGv_i32 size)
STUB_HELPER(wrss, TCGv_env env, TCGv address, TCGv value, TCGv_i32 size)
STUB_HELPER(wruss, TCGv_env env, TCGv address, TCGv value, TCGv_i32 size)
STUB_HELPER(rstorssp, TCGv_env env, TCGv address)
STUB_HELPER(saveprevssp, TCGv_env env)
#endif

#define SHSTK(S) (X86_PROFILES && ((S)->flags & TB_FLAG_SHSTK) && CODE64(S))
#define SSP_OFFSET offsetof(CPUX86State, profile.ssp)

static TCGv_i32 shstk_operand_size(DisasContext *s)
{
    return tcg_constant_i32(REX_W(s) ? 8 : 4);
}

/* @is_call is false for a CALL to the next instruction, which only gets RIP. */
static void gen_push_return_address(DisasContext *s, bool is_call)
{
    TCGv return_address = eip_next_tl(s);
    TCGv_i64 ssp;

    if (!SHSTK(s) || !is_call) {
        gen_push_v(s, return_address);
        return;
    }

    gen_helper_shstk_call(tcg_env, return_address);
    gen_push_v(s, return_address);
    ssp = tcg_temp_new_i64();
    tcg_gen_ld_i64(ssp, tcg_env, SSP_OFFSET);
    tcg_gen_subi_i64(ssp, ssp, 8);
    tcg_gen_st_i64(ssp, tcg_env, SSP_OFFSET);
}

static void gen_check_return_address(DisasContext *s, TCGv return_address)
{
    if (SHSTK(s)) {
        gen_helper_shstk_ret(tcg_env, return_address);
    }
}

/* F3 0F 1E /1.  Everything else under that opcode stays a NOP. */
static void gen_RDSSP(DisasContext *s, X86DecodedInsn *decode)
{
    if (SHSTK(s) && (s->prefix & PREFIX_REPZ) && (s->modrm & 0xf8) == 0xc8) {
        tcg_gen_ld_tl(s->T0, tcg_env, SSP_OFFSET);
        gen_op_mov_reg_v(s, REX_W(s) ? MO_64 : MO_32,
                         (s->modrm & 7) | REX_B(s), s->T0);
    }
}

static void gen_INCSSP(DisasContext *s, X86DecodedInsn *decode)
{
    if (SHSTK(s)) {
        gen_helper_incssp(tcg_env, s->T0, shstk_operand_size(s));
    } else {
        gen_illegal_opcode(s);
    }
}

static void gen_WRSS(DisasContext *s, X86DecodedInsn *decode)
{
    if (SHSTK(s)) {
        gen_helper_wrss(tcg_env, s->A0, s->T0, shstk_operand_size(s));
    } else {
        gen_illegal_opcode(s);
    }
}

static void gen_WRUSS(DisasContext *s, X86DecodedInsn *decode)
{
    if (X86_PROFILES && s->has_profile) {
        gen_helper_wruss(tcg_env, s->A0, s->T0, shstk_operand_size(s));
    } else {
        gen_illegal_opcode(s);
    }
}

/* RSTORSSP and SAVEPREVSSP.  Returns false for the rest of opcode 0F 01. */
static bool gen_shstk_switch(DisasContext *s, X86DecodedInsn *decode)
{
    if (!SHSTK(s) || !(s->prefix & PREFIX_REPZ)) {
        return false;
    }

    if (s->modrm < 0xc0 && extract32(s->modrm, 3, 3) == 5) {
        gen_lea_modrm(s, decode);
        gen_helper_rstorssp(tcg_env, s->A0);
        assume_cc_op(s, CC_OP_EFLAGS);
        return true;
    }
    if (s->modrm == 0xea) {
        gen_update_cc_op(s);
        gen_helper_saveprevssp(tcg_env);
        return true;
    }
    return false;
}
