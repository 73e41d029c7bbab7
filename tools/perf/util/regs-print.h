/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGS_PRINT_H
#define __PERF_REGS_PRINT_H

#include <stdio.h>

#include "regs-dump.h"

struct regs_dump;

enum regs_style {
	/* "   AX:0x1   YMM[2][3]:0xab ", for 'perf script' and its languages */
	REGS_STYLE_TOKENS,
	/* ".... YMM[2][3] 0x00000000000000ab\n", for 'perf report -D' */
	REGS_STYLE_LINES,
};

int regs_dump__fprintf(const struct regs_dump *regs, const char *arch, enum regs_style style,
		       FILE *fp);
void regs_dump__print_simd_side(const struct regs_dump *regs, const char *side, const char *arch);
int perf_sample__regs_tokens(const struct perf_sample *sample, enum regs_side side,
			     const char *arch, char **text);

#endif /* __PERF_REGS_PRINT_H */
