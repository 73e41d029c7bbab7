/* SPDX-License-Identifier: GPL-2.0-only */
/* What the PMU model asks of QEMU.  Nothing here may raise an exception. */

#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/memory.h"
#include "hw/i386/apic.h"
#include "profile.h"

#include <pmu-model.h>

static void read_registers(void *context, struct pmu_model_registers *out)
{
    CPUX86State *env = context;
    X86ProfileState *p = &env->profile;

    memcpy(out->gpr, env->regs, sizeof(env->regs));
    memcpy(out->gpr + CPU_NB_REGS, p->egprs, sizeof(p->egprs));
    memcpy(out->opmask, env->opmask_regs, sizeof(out->opmask));
    for (int reg = 0; reg < ARRAY_SIZE(out->zmm); reg++) {
        for (int i = 0; i < ARRAY_SIZE(out->zmm[reg]); i++) {
            out->zmm[reg][i] = env->xmm_regs[reg].ZMM_Q(i);
        }
    }
    out->rip = env->eip;
    out->rflags = cpu_compute_eflags(env);
    out->xcr0 = env->xcr0;
    out->ssp = p->ssp;
    out->shadow_stack = p->tb_flags[env->hflags & HF_CPL_MASK] & TB_FLAG_SHSTK;
    out->long_mode = env->hflags & HF_CS64_MASK;
}

static uint64_t read_tsc(void *context)
{
    CPUX86State *env = context;

    return cpu_get_tsc(env) + env->tsc_offset;
}

static bool read_linear(void *context, uint64_t address, void *data,
                        size_t size)
{
    return !cpu_memory_rw_debug(env_cpu(context), address, data, size, false);
}

static bool write_linear(void *context, uint64_t address, const void *data,
                         size_t size)
{
    return !cpu_memory_rw_debug(env_cpu(context), address, (void *)data, size,
                                true);
}

static bool write_physical(void *context, uint64_t address, const void *data,
                           size_t size)
{
    return address_space_write(env_cpu(context)->as, address,
                               MEMTXATTRS_UNSPECIFIED, data, size) == MEMTX_OK;
}

static void raise_pmi(void *context)
{
    CPUX86State *env = context;
    DeviceState *apic = env_archcpu(env)->apic_state;

    if (apic) {
        BQL_LOCK_GUARD();
        apic_deliver_pmi(apic, env->profile.pmi_masks_lvt);
    }
}

static void trace(void *context, const char *line)
{
    qemu_log("pmu%d: %s\n", env_cpu(context)->cpu_index, line);
}

const struct pmu_model_host x86_pmu_host = {
    .read_registers = read_registers,
    .read_tsc = read_tsc,
    .read_linear = read_linear,
    .write_linear = write_linear,
    .write_physical = write_physical,
    .raise_pmi = raise_pmi,
    .trace = trace,
};
