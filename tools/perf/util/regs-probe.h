/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGS_PROBE_H
#define __PERF_REGS_PROBE_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/perf_event.h>

#include "regs-request.h"

/**
 * struct regs_offer - What can be sampled with sample_simd_regs_enabled.
 * @simd_mode: At least one class can.
 * @regs: The registers, plain ones included.
 * @qwords: The widest class of each bank.
 */
struct regs_offer {
	bool simd_mode;
	struct regs_set regs;
	u16 qwords[SIMD_NR_BANKS];
};

struct perf_event_attr regs_probe__generic_event(u32 type, u64 config);
bool regs_probe__event_opens(const struct perf_event_attr *event);
struct regs_offer regs_probe__event(const struct perf_event_attr *event);
struct regs_offer regs_probe__machine(void);
void regs_probe__fprintf_names(u64 offered, FILE *fp);

#endif /* __PERF_REGS_PROBE_H */
