/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of one logical CPU's performance monitoring unit, for emulators.
 *
 * The host (the emulator) runs the instructions. The model owns the PMU's CPUID leaves and MSRs,
 * counts, writes PEBS records and asks for the PMI. A model is used by one thread at a time, and
 * models share nothing.
 *
 * The host's loop:
 *
 *  1. pmu_model_get_demand() says what must be reported from a privilege level, and how many
 *     instructions may retire before the model needs attention.
 *  2. The host runs, and only counts.
 *  3. It calls pmu_model_retire() with its count and a description of the last instruction,
 *     directly after an instruction that
 *       - used up the budget,
 *       - is a branch, under PMU_MODEL_WANT_BRANCHES,
 *       - loaded or stored, under PMU_MODEL_WANT_MEMORY, or
 *       - changed the privilege level or is an IRET, if either level wants anything.
 *  4. Before any other call that takes a non-const model, and before it reads an MSR or a counter,
 *     it hands over what it has counted so far: pmu_model_retire(model, cpl, count, NULL).
 *
 * Every call that takes a non-const model may change the demand of every privilege level.
 *
 * An instruction that faults has not retired, and nothing of it is reported. A string instruction
 * with a REP prefix retires once, after its last iteration.
 */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#ifdef __cplusplus
#include <cstddef>
#include <cstdint>
extern "C" {
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#endif

/* NOLINTBEGIN(modernize-avoid-c-arrays): this header is also C. */

/* ---- Profiles ---- */

/* What the host must provide besides the PMU. Every profile has AVX2, XSAVEC and XSAVES. */
enum pmu_model_feature {
  PMU_MODEL_FEATURE_AVX512 = 1 << 0,   /* AVX512F; XSAVE components 5, 6 and 7 */
  PMU_MODEL_FEATURE_APX = 1 << 1,      /* XSAVE component 19 */
  PMU_MODEL_FEATURE_SHSTK = 1 << 2,    /* user shadow stacks; XSAVES component 11 */
  PMU_MODEL_FEATURE_ARCH_LBR = 1 << 3, /* XSAVES component 15: see pmu_model_lbr_save() */
  PMU_MODEL_FEATURE_SVM = 1 << 4,
};

struct pmu_model_cpu {
  const char* vendor;               /* the twelve characters of CPUID leaf 0; static storage */
  uint32_t family, model, stepping; /* as displayed, with the extended fields added in */
  uint32_t max_leaf;                /* CPUID leaf 0 must report at least this */
  uint32_t features;                /* enum pmu_model_feature */
  bool pmi_masks_lvt;               /* delivering the PMI sets the mask bit of its LVT entry */
};

/* Room for any error message. */
enum { PMU_MODEL_ERROR_SIZE = 1024 };

/*
 * Describes a profile's CPU. @options is "KEY=VALUE:KEY=VALUE", empty or NULL. On a bad profile,
 * key or value it returns false, with a message in @error that lists the valid ones.
 */
bool pmu_model_describe(const char* profile, const char* options, struct pmu_model_cpu* cpu,
                        char error[PMU_MODEL_ERROR_SIZE]);

/* ---- What the model asks of its host ---- */

struct pmu_model_registers {
  uint64_t gpr[32]; /* in encoding order: RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8-R31 */
  uint64_t rip, rflags;
  uint64_t ssp;
  uint64_t zmm[32][8]; /* lowest qword first */
  uint64_t opmask[8];
  uint64_t xcr0;
  bool shadow_stack; /* shadow stacks are on at the current privilege level */
  bool long_mode;    /* running 64-bit code */
};

/*
 * No callback may longjmp or call back into the model. Memory accesses never raise a guest fault:
 * they return false. They may cross pages. Linear ones go through the current page tables with
 * supervisor rights, whatever the privilege level.
 */
struct pmu_model_host {
  /* @registers arrives zeroed. Only called from pmu_model_retire() with a last instruction. */
  void (*read_registers)(void* context, struct pmu_model_registers* registers);
  uint64_t (*read_tsc)(void* context);
  bool (*read_linear)(void* context, uint64_t address, void* data, size_t size);
  bool (*write_linear)(void* context, uint64_t address, const void* data, size_t size);
  bool (*write_physical)(void* context, uint64_t address, const void* data, size_t size);
  /*
   * Signals the local APIC's performance LVT entry. If that is masked the PMI is lost; if not,
   * it is to be taken before the next instruction.
   */
  void (*raise_pmi)(void* context);
  /* One line of the trace, without a newline. Never called with the option trace=off. */
  void (*trace)(void* context, const char* line);
};

/* ---- Life cycle ---- */

struct pmu_model;

/*
 * Returns NULL on the errors of pmu_model_describe(). @cpu_index counts from 0; it picks the core
 * type of a hybrid profile and the stream of random numbers. @host is copied.
 */
struct pmu_model* pmu_model_new(const char* profile, const char* options, unsigned int cpu_index,
                                const struct pmu_model_host* host, void* context,
                                char error[PMU_MODEL_ERROR_SIZE]);
void pmu_model_free(struct pmu_model* model);

enum pmu_model_reset_kind {
  PMU_MODEL_RESET_POWER_ON,
  PMU_MODEL_RESET_INIT, /* the INIT signal, which starts a CPU that was offline */
};

void pmu_model_reset(struct pmu_model* model, enum pmu_model_reset_kind kind);

/* ---- Instructions that talk to the PMU ---- */

/*
 * Call on every CPUID, with the leaf that the guest asked for and the host's own answer in @regs
 * (EAX, EBX, ECX, EDX). Replaces the PMU's leaves (0xA, 0x1A, 0x1C, 0x23, and 0x4F000000 with the
 * option cost=on), and sets or clears the PMU's feature bits in leaves 1, 7 and 0x80000001. Vendor,
 * signature, highest leaf and leaf 0xD are the host's, from struct pmu_model_cpu.
 */
void pmu_model_cpuid(const struct pmu_model* model, uint32_t leaf, uint32_t subleaf,
                     uint32_t regs[4]);

enum pmu_model_msr_result {
  PMU_MODEL_MSR_OK,
  PMU_MODEL_MSR_FAULT,   /* raise #GP(0) */
  PMU_MODEL_MSR_NOT_PMU, /* the host's to handle */
};

/* False if the two calls below would answer PMU_MODEL_MSR_NOT_PMU. It spares step 4 above. */
bool pmu_model_owns_msr(const struct pmu_model* model, uint32_t msr);
enum pmu_model_msr_result pmu_model_read_msr(const struct pmu_model* model, uint32_t msr,
                                             uint64_t* value);
/* The WRMSR itself retires afterwards, under the new settings. May raise the PMI. */
enum pmu_model_msr_result pmu_model_write_msr(struct pmu_model* model, uint32_t msr,
                                              uint64_t value);

/* IA32_MISC_ENABLE is the host's. Pass it through here on a read, for the PMU's read-only bits. */
uint64_t pmu_model_misc_enable(const struct pmu_model* model, uint64_t value);

/* RDPMC, after the host has checked CR4.PCE. False means #GP(0). */
bool pmu_model_rdpmc(const struct pmu_model* model, uint32_t ecx, uint64_t* value);

/* XSAVES component 15: supervisor state, not aligned to 64 bytes. */
enum { PMU_MODEL_LBR_XSAVE_SIZE = 808 };

/* XSAVES. Returns false, and writes nothing, if the component is in its initial state. */
bool pmu_model_lbr_save(const struct pmu_model* model, uint8_t area[PMU_MODEL_LBR_XSAVE_SIZE]);
/* XRSTORS. @area is NULL if the component's XSTATE_BV bit is clear. False means #GP(0). */
bool pmu_model_lbr_restore(struct pmu_model* model, const uint8_t* area);

/* ---- Execution ---- */

enum pmu_model_want {
  PMU_MODEL_WANT_COUNT = 1 << 0,    /* count instructions; set whenever another bit is */
  PMU_MODEL_WANT_BRANCHES = 1 << 1, /* report each branch, taken or not */
  PMU_MODEL_WANT_MEMORY = 1 << 2,   /* report each instruction that loads or stores */
};

struct pmu_model_demand {
  uint32_t wants;  /* enum pmu_model_want; 0 if the model need not hear of this level at all */
  uint32_t budget; /* 1 to PMU_MODEL_MAX_BUDGET; 1 is a single step */
};

enum { PMU_MODEL_MAX_BUDGET = 1 << 30 };

/* Costs a few instructions for each running counter. Levels 1 to 3 are alike. */
struct pmu_model_demand pmu_model_get_demand(const struct pmu_model* model, unsigned int cpl);

enum pmu_model_branch {
  PMU_MODEL_BRANCH_NONE,
  PMU_MODEL_BRANCH_NOT_TAKEN,   /* Jcc, JrCXZ or LOOP that fell through */
  PMU_MODEL_BRANCH_CONDITIONAL, /* the same, taken */
  PMU_MODEL_BRANCH_JUMP,
  PMU_MODEL_BRANCH_INDIRECT_JUMP,
  PMU_MODEL_BRANCH_CALL,
  PMU_MODEL_BRANCH_INDIRECT_CALL,
  PMU_MODEL_BRANCH_RETURN,
  PMU_MODEL_BRANCH_FAR, /* far JMP, CALL and RET; INT n; SYSCALL, SYSRET and their like */
  PMU_MODEL_BRANCH_IRET,
};

/*
 * Branch and memory fields may be left zero while the matching PMU_MODEL_WANT_* is clear, except
 * that far branches and IRET are always named. Of several loads, or stores, give any one.
 */
struct pmu_model_instruction {
  uint64_t ip;                          /* linear address of the instruction */
  uint64_t next_ip;                     /* of the one that runs next: a taken branch's target */
  uint64_t load_address, store_address; /* linear */
  uint8_t branch;                       /* enum pmu_model_branch */
  uint8_t length;                       /* in bytes; needed for PMU_MODEL_BRANCH_CALL only */
  uint8_t next_cpl;                     /* the privilege level after it */
  bool loads, stores;
};

/*
 * @count instructions retired, all begun at level @cpl. With @last, @count includes that
 * instruction and is at most the budget, and the CPU is in the state just after it, ready for
 * read_registers(). Without, @count is less than the budget and may be 0, and no callback is made.
 */
void pmu_model_retire(struct pmu_model* model, unsigned int cpl, uint32_t count,
                      const struct pmu_model_instruction* last);

/*
 * An interrupt, NMI or exception was delivered: @from_ip is the return address that was pushed and
 * @to_ip the handler, which runs at level @to_cpl. Call it for vector 2 always, and for the others
 * at least while either level wants anything.
 */
void pmu_model_interrupt(struct pmu_model* model, unsigned int vector, uint64_t from_ip,
                         unsigned int from_cpl, uint64_t to_ip, unsigned int to_cpl);

/*
 * FXSAVE or an instruction of the XSAVE family saved @components: EDX:EAX less what is not enabled,
 * or 3 for FXSAVE. It only feeds the totals of the option cost=on. It changes no demand and needs
 * no step 4.
 */
void pmu_model_state_saved(struct pmu_model* model, uint64_t components);

/* The CPU is about to sleep (HLT, MWAIT). A PMI that is still skidding is raised now. */
void pmu_model_halt(struct pmu_model* model);

/* VMRUN (true) and #VMEXIT (false), for the host-only and guest-only bits of AMD's counters. */
void pmu_model_set_guest_mode(struct pmu_model* model, bool in_guest);

/* NOLINTEND(modernize-avoid-c-arrays) */

#ifdef __cplusplus
}
#endif

#endif /* PMU_MODEL_H */
