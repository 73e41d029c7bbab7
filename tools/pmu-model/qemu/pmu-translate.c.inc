/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes translated code count instructions for the PMU model.
 *
 * The count is a TCG global that drops by one after each instruction.  TCG
 * keeps it in a host register, and writes it back before anything that can
 * fault, so it is exact wherever a block is abandoned.
 *
 * The model hears of an instruction only at the end of a block, where the
 * CPU's state is whole.  A block that is longer than the count is therefore
 * swapped for a shorter one, and a block ends after each access to memory if
 * the model wants those.
 */

#if X86_PROFILES

#include <pmu-model.h>

#define PROFILE_OFFSET(field) offsetof(CPUX86State, profile.field)

static TCGv_i32 cpu_pmu_left;

static void pmu_translate_init(void)
{
    cpu_pmu_left = tcg_global_mem_new_i32(tcg_env, PROFILE_OFFSET(left),
                                          "pmu_left");
}

static enum pmu_model_branch pmu_branch_kind(X86GenFunc gen)
{
    static const struct {
        X86GenFunc gen;
        enum pmu_model_branch kind;
    } branches[] = {
        { gen_JMP, PMU_MODEL_BRANCH_JUMP },
        { gen_JMP_m, PMU_MODEL_BRANCH_INDIRECT_JUMP },
        { gen_CALL, PMU_MODEL_BRANCH_CALL },
        { gen_CALL_m, PMU_MODEL_BRANCH_INDIRECT_CALL },
        { gen_RET, PMU_MODEL_BRANCH_RETURN },
        { gen_IRET, PMU_MODEL_BRANCH_IRET },
        { gen_JMPF, PMU_MODEL_BRANCH_FAR },
        { gen_JMPF_m, PMU_MODEL_BRANCH_FAR },
        { gen_CALLF, PMU_MODEL_BRANCH_FAR },
        { gen_CALLF_m, PMU_MODEL_BRANCH_FAR },
        { gen_RETF, PMU_MODEL_BRANCH_FAR },
        { gen_SYSCALL, PMU_MODEL_BRANCH_FAR },
        { gen_SYSRET, PMU_MODEL_BRANCH_FAR },
        { gen_SYSENTER, PMU_MODEL_BRANCH_FAR },
        { gen_SYSEXIT, PMU_MODEL_BRANCH_FAR },
        { gen_RSM, PMU_MODEL_BRANCH_FAR },
    };

    for (int i = 0; i < ARRAY_SIZE(branches); i++) {
        if (branches[i].gen == gen) {
            return branches[i].kind;
        }
    }
    return PMU_MODEL_BRANCH_NONE;
}

static void gen_pmu_note_access(TCGv address, bool is_store)
{
    int access = is_store ? PROFILE_OFFSET(store) : PROFILE_OFFSET(load);

    tcg_gen_st_tl(address, tcg_env, access + offsetof(X86DataAccess, address));
    tcg_gen_st8_i32(tcg_constant_i32(true), tcg_env,
                    access + offsetof(X86DataAccess, happened));
}

/*
 * Puts a note before the first load and the first store on each path through
 * the instruction just translated.  Returns whether it may access memory.
 */
static bool gen_pmu_note_accesses(DisasContext *s)
{
    bool noted[2] = { false, false };
    bool may_access = false;

    for (TCGOp *op = s->base.insn_start; op; op = QTAILQ_NEXT(op, link)) {
        const TCGOpDef *def = &tcg_op_defs[op->opc];
        bool is_store;

        switch (op->opc) {
        case INDEX_op_qemu_ld_i32:
        case INDEX_op_qemu_ld_i64:
        case INDEX_op_qemu_ld_i128:
            is_store = false;
            break;
        case INDEX_op_qemu_st8_i32:
        case INDEX_op_qemu_st_i32:
        case INDEX_op_qemu_st_i64:
        case INDEX_op_qemu_st_i128:
            is_store = true;
            break;
        case INDEX_op_set_label:
            noted[false] = noted[true] = false;
            continue;
        case INDEX_op_call:
            may_access = true;
            continue;
        default:
            continue;
        }

        if (!noted[is_store]) {
            TCGArg address = op->args[def->nb_oargs + def->nb_iargs - 1];

            tcg_ctx->emit_before_op = op;
            gen_pmu_note_access(temp_tcgv_i64(arg_temp(address)), is_store);
            tcg_ctx->emit_before_op = NULL;
            noted[is_store] = may_access = true;
        }
    }
    return may_access;
}

/* The block goes on, so the instruction before this one has retired. */
static void gen_pmu_insn_start(DisasContext *s)
{
    if (s->base.num_insns == 1) {
        s->pmu.first_op = s->base.insn_start;
    } else if (s->flags & TB_FLAG_PMU_COUNT) {
        tcg_gen_subi_i32(cpu_pmu_left, cpu_pmu_left, 1);
    }
}

/* A0 has the address of the instruction's memory operand. */
static void gen_pmu_insn_decoded(DisasContext *s, X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;
    bool leaves_in_helper;

    if (!s->has_profile) {
        return;
    }

    s->pmu.branch = pmu_branch_kind(gen);
    s->pmu.length = cur_insn_len(s);

    /*
     * These can change the privilege level, or start a counter, so they are
     * reported even from a block that does not count.
     */
    s->pmu.must_report = s->pmu.branch == PMU_MODEL_BRANCH_FAR ||
                         s->pmu.branch == PMU_MODEL_BRANCH_IRET ||
                         gen == gen_WRMSR;

    /* gen_multi0F covers MWAIT and VMRUN. */
    leaves_in_helper = gen == gen_HLT || gen == gen_PAUSE || gen == gen_INT1 ||
                       gen == gen_multi0F;

    if ((s->flags & TB_FLAG_PMU_COUNT) || s->pmu.must_report ||
        leaves_in_helper) {
        s->pmu.ip = tcg_temp_new();
        tcg_gen_addi_tl(s->pmu.ip, eip_cur_tl(s), s->cs_base);
    }
    if (leaves_in_helper) {
        tcg_gen_st_tl(s->pmu.ip, tcg_env, PROFILE_OFFSET(ip));
    }

    /* Its helper may renew the count that this block was checked against. */
    if ((s->flags & TB_FLAG_PMU_COUNT) && gen == gen_RDMSR) {
        s->base.is_jmp = DISAS_TOO_MANY;
    }

    /* With several CPUs, atomic operations are helpers. */
    if ((s->flags & TB_FLAG_PMU_MEMORY) && (s->prefix & PREFIX_LOCK)) {
        gen_pmu_note_access(s->A0, false);
        gen_pmu_note_access(s->A0, true);
    }
}

static void gen_pmu_insn_end(DisasContext *s)
{
    if ((s->flags & TB_FLAG_PMU_MEMORY) && gen_pmu_note_accesses(s) &&
        s->base.is_jmp == DISAS_NEXT) {
        s->base.is_jmp = DISAS_TOO_MANY;
    }
}

/* Says which way a conditional branch has gone at the next exit. */
static void pmu_set_taken(DisasContext *s, bool taken)
{
    s->pmu.branch = taken ? PMU_MODEL_BRANCH_CONDITIONAL
                          : PMU_MODEL_BRANCH_NOT_TAKEN;
}

/* The block is left with its last instruction complete and EIP updated. */
static void gen_pmu_exit(DisasContext *s)
{
    TCGLabel *done = NULL;
    bool wanted;

    if (s->pmu.repeats ||
        !((s->flags & TB_FLAG_PMU_COUNT) || s->pmu.must_report)) {
        return;
    }

    wanted = s->pmu.must_report || (s->flags & TB_FLAG_PMU_MEMORY) ||
             ((s->flags & TB_FLAG_PMU_BRANCHES) &&
              s->pmu.branch != PMU_MODEL_BRANCH_NONE);

    tcg_gen_subi_i32(cpu_pmu_left, cpu_pmu_left, 1);
    if (!wanted) {
        done = gen_new_label();
        tcg_gen_brcondi_i32(TCG_COND_NE, cpu_pmu_left, 0, done);
    }
    tcg_gen_st_tl(s->pmu.ip, tcg_env, PROFILE_OFFSET(ip));
    gen_helper_pmu_report(tcg_env, tcg_constant_i32(s->pmu.branch),
                          tcg_constant_i32(s->pmu.length));
    if (done) {
        gen_set_label(done);
    }
}

/* The block's length is known: make it step aside when that is too much. */
static void gen_pmu_tb_end(DisasContext *s)
{
    TCGLabel *too_long;
    TCGv_i32 cflags;

    if (!(s->flags & TB_FLAG_PMU_COUNT) || s->base.num_insns == 1) {
        return;
    }

    too_long = gen_new_label();
    tcg_ctx->emit_before_op = s->pmu.first_op;
    tcg_gen_brcondi_i32(TCG_COND_LTU, cpu_pmu_left, s->base.num_insns,
                        too_long);
    tcg_ctx->emit_before_op = NULL;

    /* System emulation is CF_PCREL, so EIP is that of the block's start. */
    gen_set_label(too_long);
    cflags = tcg_temp_new_i32();
    tcg_gen_ori_i32(cflags, cpu_pmu_left,
                    tb_cflags(s->base.tb) & ~CF_COUNT_MASK);
    tcg_gen_st_i32(cflags, tcg_env,
                   offsetof(ArchCPU, parent_obj.cflags_next_tb) -
                   offsetof(ArchCPU, env));
    tcg_gen_exit_tb(NULL, 0);
}

#else

static void pmu_translate_init(void) { }
static void gen_pmu_insn_start(DisasContext *s) { }
static void gen_pmu_insn_decoded(DisasContext *s, X86DecodedInsn *decode) { }
static void gen_pmu_insn_end(DisasContext *s) { }
static void pmu_set_taken(DisasContext *s, bool taken) { }
static void gen_pmu_exit(DisasContext *s) { }
static void gen_pmu_tb_end(DisasContext *s) { }

#endif
