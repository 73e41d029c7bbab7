// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <stddef.h>

#include "state.h"

#define LEAF_XSAVE		0xd
#define FXSAVE_FCW		0
#define FXSAVE_MXCSR		24
#define FXSAVE_XMM		160
#define XSAVE_XSTATE_BV		512
#define DEFAULT_FCW		0x37f
/* The flags, DAZ, the rounding mode and FTZ: all but the masks */
#define MXCSR_HARMLESS		0xe07f

#define FILL_BASE		0x5a00000011223344
/* Leaves out the seed, the place and what a loop may add */
#define FILL_MASK		0xff00f000f0000000

#define STATE_QWORD(member)	(offsetof(struct state, member) / sizeof(u64))

/* A component holds @count pieces of @width qwords, @stride apart in a state. */
static const struct component {
	enum xfeature xfeature;
	unsigned int first, count, width, stride;
} components[] = {
	{ XFEATURE_SSE,	      STATE_QWORD(vector[0][0]),  16, 2, VECTOR_QWORDS },
	{ XFEATURE_YMM,	      STATE_QWORD(vector[0][2]),  16, 2, VECTOR_QWORDS },
	{ XFEATURE_ZMM_HI256, STATE_QWORD(vector[0][4]),  16, 4, VECTOR_QWORDS },
	{ XFEATURE_HI16_ZMM,  STATE_QWORD(vector[16][0]), 16, 8, VECTOR_QWORDS },
	{ XFEATURE_OPMASK,    STATE_QWORD(opmask), NR_OPMASKS, 1, 1 },
	{ XFEATURE_APX,	      STATE_QWORD(egpr), NR_EGPRS, 1, 1 },
};

/* The mask that work.S gives XRSTOR; with 0 it uses FXRSTOR. */
u64 xrstor_mask;

u64 enabled_xfeatures(void)
{
	const struct component *component;
	u32 eax, ebx, ecx, edx;
	u64 mask = 0;

	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & bit_OSXSAVE))
		return 0;

	asm volatile("xgetbv" : "=a" (eax), "=d" (edx) : "c" (0));
	for_each_in(component, components)
		mask |= eax & BIT_ULL(component->xfeature);
	return mask;
}

/* Where a component starts in an image; 0 if the machine lacks it. */
static unsigned int image_offset(const struct component *component)
{
	static u32 offsets[XFEATURE_APX + 1];
	const struct component *other;
	u32 eax, ecx, edx;

	if (!offsets[XFEATURE_SSE]) {
		xrstor_mask = enabled_xfeatures();
		for_each_in(other, components) {
			if (xrstor_mask & BIT_ULL(other->xfeature))
				__cpuid_count(LEAF_XSAVE, other->xfeature, eax,
					      offsets[other->xfeature], ecx, edx);
		}
		offsets[XFEATURE_SSE] = FXSAVE_XMM;
	}
	return offsets[component->xfeature];
}

static unsigned int nr_qwords(const struct component *component)
{
	return component->count * component->width;
}

/* The index in a state of a component's qword number @i. */
static unsigned int state_index(const struct component *component, unsigned int i)
{
	return component->first + i / component->width * component->stride + i % component->width;
}

void state_fill(struct state *state, u8 seed)
{
	const struct component *component;

	memset(state, 0, sizeof(*state));
	state->mxcsr_flips = (0x8000 | seed << 7 | seed) & MXCSR_HARMLESS;
	for_each_in(component, components) {
		if (!image_offset(component))
			continue;
		for (unsigned int i = 0; i < nr_qwords(component); i++) {
			u64 index = state_index(component, i);

			((u64 *)state)[index] = FILL_BASE | (u64)seed << 48 | index << 32;
		}
	}
}

bool is_filled_value(u64 value)
{
	return (value & FILL_MASK) == (FILL_BASE & FILL_MASK);
}

void state_clear(struct state *state, enum xfeature xfeature)
{
	const struct component *component;

	for_each_in(component, components) {
		if (component->xfeature != xfeature)
			continue;
		for (unsigned int i = 0; i < nr_qwords(component); i++)
			((u64 *)state)[state_index(component, i)] = 0;
	}
}

void image_build(struct image *image, const struct state *state)
{
	const struct component *component;

	memset(image, 0, sizeof(*image));
	*(u16 *)&image->bytes[FXSAVE_FCW] = DEFAULT_FCW;
	*(u32 *)&image->bytes[FXSAVE_MXCSR] = DEFAULT_MXCSR ^ state->mxcsr_flips;

	for_each_in(component, components) {
		u64 *to = (u64 *)&image->bytes[image_offset(component)];
		u64 used = 0;

		if (!image_offset(component))
			continue;
		for (unsigned int i = 0; i < nr_qwords(component); i++) {
			to[i] = ((const u64 *)state)[state_index(component, i)];
			used |= to[i];
		}
		if (used)
			*(u64 *)&image->bytes[XSAVE_XSTATE_BV] |= BIT_ULL(component->xfeature);
	}
}

u64 *image_qword(struct image *image, const struct state *state, const u64 *qword)
{
	const struct component *component;

	for_each_in(component, components) {
		if (!image_offset(component))
			continue;
		for (unsigned int i = 0; i < nr_qwords(component); i++) {
			if ((const u64 *)state + state_index(component, i) == qword)
				return (u64 *)&image->bytes[image_offset(component)] + i;
		}
	}
	return NULL;
}

void image_fill(struct image *image, struct state *state, u8 seed)
{
	state_fill(state, seed);
	image_build(image, state);
}
