// SPDX-License-Identifier: GPL-2.0
/*
 * regloop [MILLIONS [xmm]]: spin with a known value in every vector, mask and
 * APX register that the CPU has. While BX is LOOP_MARK:
 *
 *	qword Q of vector N	0xa00000000000NNQQ
 *	mask register N		0xb0000000000000NN
 *	register RN		0xc0000000000000NN
 *	MXCSR			0x9fc0: flush-to-zero and denormals-are-zero
 *
 * With "xmm", all but XMM0-15 are zero, as in code that uses SSE alone.
 * XRSTOR loads them, so neither compiler nor assembler need know them.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "../tests.h"

#ifdef __x86_64__
#include <cpuid.h>

#define LOOP_MARK	0x100b
#define VECTOR		0xa000000000000000ULL
#define OPMASK		0xb000000000000000ULL
#define EGPR		0xc000000000000000ULL
#define MXCSR		0x9fc0

#define XFEATURE_SSE	1

struct xsave_area {
	u8 x87_control[24];
	u32 mxcsr;
	u8 x87[132];
	u64 xmm[44];
	u64 xstate_bv;
	u8 rest[16384];
} __aligned(64);

/* Each holds @qwords of @nr registers, and the first of them is @first. */
static const struct component {
	int xfeature, nr, qwords;
	u64 first, next_register;
} components[] = {
	{ XFEATURE_SSE, 16, 2, VECTOR, 0x100 },
	{ 2, 16, 2, VECTOR + 2, 0x100 },
	{ 5, 8, 1, OPMASK, 1 },
	{ 6, 16, 4, VECTOR + 4, 0x100 },
	{ 7, 16, 8, VECTOR + 16 * 0x100, 0x100 },
	{ 19, 16, 1, EGPR + 16, 1 },
};

static void fill(struct xsave_area *area, const struct component *component)
{
	u64 *value = area->xmm;

	if (component->xfeature != XFEATURE_SSE) {
		u32 size, offset, ecx, edx;

		__cpuid_count(0xd, component->xfeature, size, offset, ecx, edx);
		value = (void *)area + offset;
	}

	for (int reg = 0; reg < component->nr; reg++) {
		for (int qword = 0; qword < component->qwords; qword++)
			*value++ = component->first + reg * component->next_register + qword;
	}
	area->xstate_bv |= BIT_ULL(component->xfeature);
}

static int regloop(int argc, const char **argv)
{
	static struct xsave_area saved, marked;
	u64 count = (argc > 0 ? strtoull(argv[0], NULL, 0) : 200) * 1000000 + 1;
	bool sse_only = argc > 1 && !strcmp(argv[1], "xmm");
	u32 xcr0, xfeatures = 0, eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & bit_OSXSAVE)) {
		fputs("This workload needs XSAVE\n", stderr);
		return 1;
	}
	asm volatile("xgetbv" : "=a" (xcr0), "=d" (edx) : "c" (0));

	marked.mxcsr = MXCSR;
	for (size_t i = 0; i < ARRAY_SIZE(components); i++) {
		if (!(xcr0 & BIT_ULL(components[i].xfeature)))
			continue;

		xfeatures |= BIT_ULL(components[i].xfeature);
		if (!sse_only || components[i].xfeature == XFEATURE_SSE)
			fill(&marked, &components[i]);
	}

	asm volatile("	xsave	%[saved]\n"
		     "	xrstor	%[marked]\n"
		     "	mov	%[mark], %%ebx\n"
		     "1:	dec	%[count]\n"
		     "	jnz	1b\n"
		     "	xor	%%ebx, %%ebx\n"
		     "	xrstor	%[saved]\n"
		     : [saved] "+m" (saved), [count] "+c" (count)
		     : [marked] "m" (marked), [mark] "i" (LOOP_MARK), "a" (xfeatures), "d" (0)
		     : "rbx", "cc");
	return 0;
}
#else
static int regloop(int argc __maybe_unused, const char **argv __maybe_unused)
{
	fputs("This workload needs x86-64\n", stderr);
	return 1;
}
#endif

DEFINE_WORKLOAD(regloop);
