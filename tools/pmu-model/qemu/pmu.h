/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells the PMU model what the CPU executes. */

#ifndef I386_PMU_MODEL_PMU_H
#define I386_PMU_MODEL_PMU_H

/* Every function here but the inline ones needs x86_has_profile(). */

/*
 * Calls that change the model stand between these two.  The first hands over
 * the instructions counted so far, and the second asks how to go on.  The
 * translation block must end after an instruction that uses them.
 */
void x86_pmu_flush(CPUX86State *env);
void x86_pmu_resume(CPUX86State *env, unsigned cpl);

/* For the instructions that leave through cpu_loop_exit() once complete. */
void x86_pmu_retire(CPUX86State *env);

/*
 * @vector was delivered, and interrupted the code at the linear address
 * @from_ip.  @is_int says that an INT instruction there asked for it.
 */
void x86_pmu_interrupt(CPUX86State *env, int vector, bool is_int,
                       vaddr from_ip);

void x86_pmu_halt(CPUX86State *env);
void x86_pmu_enter_smm(CPUX86State *env);
void x86_pmu_vmrun(CPUX86State *env);
void x86_pmu_vmexit(CPUX86State *env);
void x86_pmu_rdpmc(CPUX86State *env, uintptr_t ra);

static inline vaddr x86_linear_ip(CPUX86State *env)
{
    return env->eip + (env->hflags & HF_CS64_MASK ? 0 : env->segs[R_CS].base);
}

/* For the data accesses that helpers make. */
static inline void x86_pmu_note_access(CPUX86State *env, vaddr address,
                                       bool is_store)
{
    X86ProfileState *p = &env->profile;
    X86DataAccess *access = is_store ? &p->store : &p->load;

    if ((p->tb_flags[p->cpl] & TB_FLAG_PMU_MEMORY) && !access->happened) {
        access->address = address;
        access->happened = true;
    }
}

#endif
