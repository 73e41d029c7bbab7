/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the PMU model what the CPU executes.  This is the run-time half;
 * pmu-translate.c.inc makes the code that counts and that calls in here.
 */

#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "tcg/helper-tcg.h"
#include "pmu.h"

#include <pmu-model.h>

#define TB_FLAGS_PMU \
    (TB_FLAG_PMU_COUNT | TB_FLAG_PMU_BRANCHES | TB_FLAG_PMU_MEMORY)

static unsigned current_cpl(CPUX86State *env)
{
    return env->hflags & HF_CPL_MASK;
}

void x86_pmu_flush(CPUX86State *env)
{
    X86ProfileState *p = &env->profile;

    if (p->left != p->granted) {
        pmu_model_retire(p->pmu, p->cpl, p->granted - p->left, NULL);
        p->granted = p->left;
    }
}

void x86_pmu_resume(CPUX86State *env, unsigned cpl)
{
    X86ProfileState *p = &env->profile;
    struct pmu_model_demand demand = pmu_model_get_demand(p->pmu, cpl);
    uint32_t flags = p->tb_flags[cpl] & ~TB_FLAGS_PMU;

    flags |= demand.wants & PMU_MODEL_WANT_COUNT ? TB_FLAG_PMU_COUNT : 0;
    flags |= demand.wants & PMU_MODEL_WANT_BRANCHES ? TB_FLAG_PMU_BRANCHES : 0;
    flags |= demand.wants & PMU_MODEL_WANT_MEMORY ? TB_FLAG_PMU_MEMORY : 0;

    p->cpl = cpl;
    p->granted = p->left = demand.budget;

    if (flags != p->tb_flags[cpl]) {
        /* The running block must not chain to one made for other flags. */
        BQL_LOCK_GUARD();
        p->tb_flags[cpl] = flags;
        cpu_interrupt(env_cpu(env), CPU_INTERRUPT_EXITTB);
    }
}

static void forget_accesses(X86ProfileState *p)
{
    p->load.happened = p->store.happened = false;
}

/* The instruction at p->ip is complete, and was taken off p->left. */
void helper_pmu_report(CPUX86State *env, uint32_t branch, uint32_t length)
{
    X86ProfileState *p = &env->profile;
    struct pmu_model_instruction last = {
        .ip = p->ip,
        .next_ip = x86_linear_ip(env),
        .load_address = p->load.address,
        .store_address = p->store.address,
        .branch = branch,
        .length = length,
        .next_cpl = current_cpl(env),
        .loads = p->load.happened,
        .stores = p->store.happened,
    };

    pmu_model_retire(p->pmu, p->cpl, p->granted - p->left, &last);
    forget_accesses(p);
    x86_pmu_resume(env, last.next_cpl);
}

static void retire(CPUX86State *env, enum pmu_model_branch branch)
{
    env->profile.left--;
    helper_pmu_report(env, branch, 0);
}

void x86_pmu_retire(CPUX86State *env)
{
    retire(env, PMU_MODEL_BRANCH_NONE);
}

void x86_pmu_interrupt(CPUX86State *env, int vector, bool is_int,
                       vaddr from_ip)
{
    X86ProfileState *p = &env->profile;

    /* They are those of an instruction that did not complete. */
    forget_accesses(p);

    if (is_int) {
        p->ip = from_ip;
        retire(env, PMU_MODEL_BRANCH_FAR);
        return;
    }

    x86_pmu_flush(env);
    pmu_model_interrupt(p->pmu, vector, from_ip, p->cpl, x86_linear_ip(env),
                        current_cpl(env));
    x86_pmu_resume(env, current_cpl(env));
}

void x86_pmu_halt(CPUX86State *env)
{
    x86_pmu_flush(env);
    pmu_model_halt(env->profile.pmu);
    x86_pmu_resume(env, current_cpl(env));
}

void x86_pmu_enter_smm(CPUX86State *env)
{
    x86_pmu_flush(env);
    x86_pmu_resume(env, 0);
}

void x86_pmu_vmrun(CPUX86State *env)
{
    retire(env, PMU_MODEL_BRANCH_FAR);
    pmu_model_set_guest_mode(env->profile.pmu, true);
    x86_pmu_resume(env, current_cpl(env));
}

void x86_pmu_vmexit(CPUX86State *env)
{
    forget_accesses(&env->profile);
    x86_pmu_flush(env);
    pmu_model_set_guest_mode(env->profile.pmu, false);
    x86_pmu_resume(env, 0);
}

void x86_pmu_rdpmc(CPUX86State *env, uintptr_t ra)
{
    uint64_t value;

    x86_pmu_flush(env);
    x86_pmu_resume(env, current_cpl(env));
    if (!pmu_model_rdpmc(env->profile.pmu, env->regs[R_ECX], &value)) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}
