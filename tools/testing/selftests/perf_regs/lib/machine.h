/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the machine can do, judged from CPUID, /proc and /sys. Nothing here asks
 * the code under test, so a broken kernel fails tests instead of skipping them.
 */
#ifndef PERF_REGS_MACHINE_H
#define PERF_REGS_MACHINE_H

#include "check.h"

enum feature {
	/* State and instructions */
	HAS_YMM		= BIT_ULL(0),
	HAS_AVX2	= BIT_ULL(1),
	HAS_ZMM		= BIT_ULL(2),
	HAS_AVX512BW	= BIT_ULL(3),
	HAS_APX		= BIT_ULL(4),
	HAS_SHSTK	= BIT_ULL(5),
	/* The core PMU of the current CPU */
	HAS_PMU		= BIT_ULL(6),
	HAS_INTEL_PMU	= BIT_ULL(7),
	HAS_IBS		= BIT_ULL(8),
	HAS_HYBRID	= BIT_ULL(9),
	HAS_LBR		= BIT_ULL(10),
	HAS_PEBS	= BIT_ULL(11),	/* either format, with GPRs and XMM */
	HAS_ADAPTIVE	= BIT_ULL(12),
	HAS_PDIST	= BIT_ULL(13),
	HAS_PEBS_YMM	= BIT_ULL(14),
	HAS_PEBS_ZMM	= BIT_ULL(15),
	HAS_PEBS_OPMASK	= BIT_ULL(16),
	HAS_PEBS_EGPR	= BIT_ULL(17),
	HAS_PEBS_SSP	= BIT_ULL(18),
	HAS_MEM_LOADS	= BIT_ULL(19),
	/* The kernel's configuration, and our rights */
	HAS_ROOT	= BIT_ULL(20),
	HAS_SMP		= BIT_ULL(21),
	HAS_STABLE_TSC	= BIT_ULL(22),
	HAS_TRACEFS	= BIT_ULL(23),
	HAS_KPROBE	= BIT_ULL(24),
	HAS_UPROBE	= BIT_ULL(25),
	HAS_BPF		= BIT_ULL(26),
	HAS_KVM		= BIT_ULL(27),
	HAS_IA32	= BIT_ULL(28),
	HAS_AESNI	= BIT_ULL(29),
	HAS_HOTPLUG	= BIT_ULL(30),
	HAS_PM_TEST	= BIT_ULL(31),
	HAS_FAIL_NTH	= BIT_ULL(32),
	HAS_FLAGS	= BIT_ULL(33),
	HAS_CONSENT	= BIT_ULL(34),
	HAS_MSR	= BIT_ULL(35),
	HAS_ARCH_PEBS	= BIT_ULL(36),
	HAS_PEBS_COUNTS	= BIT_ULL(37),
	HAS_LBR_COUNTS	= BIT_ULL(38),
};

/* A need that nothing meets */
#define NO_MACHINE	BIT_ULL(63)

#define TRACEFS		"/sys/kernel/tracing"
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define PMU_DEVICES	"/sys/bus/event_source/devices"

/* Pins the caller to @cpu. What follows then describes that CPU. */
void machine_move_to(int cpu);
void pin_to(int cpu);

/* Lets tests take CPUs offline and change settings of the whole machine. */
void machine_give_consent(void);

bool machine_has(u64 features);
/* Describes one of @features that is missing, or returns NULL. */
const char *machine_lacks(u64 features);
u64 parse_features(char *names);

/* The directory in PMU_DEVICES of the core PMU that serves @cpu, or NULL. */
const char *core_pmu_of(int cpu);
const char *core_pmu(void);
u32 pmu_type(const char *pmu);

/* The CPUs that the program was allowed to use when it started. */
int nr_usable_cpus(void);
int usable_cpu(int index);
/* A CPU that can go offline, with the current one's PMU if possible, or -1. */
int removable_cpu(void);
void set_cpu_online(int cpu, bool online);

/* Of the current CPU; these need HAS_MSR. */
u64 read_msr(u32 msr);
void write_msr(u32 msr, u64 value);

/* The text of a small file, valid until the next call, or NULL. */
__printf(1, 2) const char *read_file(const char *path, ...);
bool write_file(const char *path, const char *text);
u64 parse_number(const char *text);

#endif
