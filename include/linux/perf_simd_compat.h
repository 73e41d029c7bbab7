/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that samples SIMD registers is the same for every LTS kernel. It uses
 * the names of the newest one, and this file supplies what an older one lacks.
 */
#ifndef _LINUX_PERF_SIMD_COMPAT_H
#define _LINUX_PERF_SIMD_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 113)
#define perf_allow_cpu_for(attr)	perf_allow_cpu(attr)
#else
#define perf_allow_cpu_for(attr)	((void)(attr), perf_allow_cpu())
#endif

#ifdef CONFIG_X86
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 18, 0)

#define x86_task_fpu(task)		(&(task)->thread.fpu)
#define ds_pebs				pebs
#define intel_cpu_type			hybrid_cpu_type
#define INTEL_CPU_TYPE_UNKNOWN		HYBRID_INTEL_NONE
#define read_pmc(counter)		({ u64 __raw; rdpmcl(counter, __raw); __raw; })

/* The hooks in core.c and ds.c test x86_pmu.arch_pebs instead. */
#define PMU_FL_DYN_CONSTRAINT		0
#define set_pebs_ops(enable, disable)	((void)(enable), (void)(disable))

/* There is no auto counter reload. */
#define is_acr_event_group(event)	((void)(event), false)
#define hide_acr(pmu)			((void)(pmu))

#else

#define read_pmc(counter)		rdpmc(counter)
#define hide_acr(pmu)			(hybrid(pmu, acr_cause_mask64) = 0)

#define set_pebs_ops(enable, disable)		\
do {						\
	x86_pmu.pebs_enable = (enable);		\
	x86_pmu.pebs_disable = (disable);	\
	x86_pmu.pebs_enable_all = NULL;		\
	x86_pmu.pebs_disable_all = NULL;	\
} while (0)

#endif
#endif /* CONFIG_X86 */

#endif /* _LINUX_PERF_SIMD_COMPAT_H */
