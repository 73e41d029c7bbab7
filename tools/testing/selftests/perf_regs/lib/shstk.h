/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_REGS_SHSTK_H
#define PERF_REGS_SHSTK_H

#include <asm/prctl.h>
#include <sys/syscall.h>

#include "check.h"

/* A new shadow stack is empty, so the function that uses this cannot return. */
#define shstk_enable() ({						\
	long ret_;							\
									\
	asm volatile("syscall"						\
		     : "=a" (ret_)					\
		     : "0" (SYS_arch_prctl), "D" (ARCH_SHSTK_ENABLE),	\
		       "S" (ARCH_SHSTK_SHSTK)				\
		     : "rcx", "r11", "memory");				\
	ret_;								\
})

/* 0 without a shadow stack, where RDSSP does nothing. */
static inline u64 shstk_pointer(void)
{
	u64 ssp = 0;

	asm volatile("rdsspq %0" : "+r" (ssp));
	return ssp;
}

static inline void shstk_disable(void)
{
	if (shstk_pointer())
		must(syscall(SYS_arch_prctl, ARCH_SHSTK_DISABLE, ARCH_SHSTK_SHSTK));
}

#endif
