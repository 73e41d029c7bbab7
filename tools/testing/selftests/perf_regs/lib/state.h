/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Known values for the registers that XSAVE manages.
 *
 * The tests are compiled with -mgeneral-regs-only, so a loaded state stays in
 * the registers until the next call into the C library.
 */
#ifndef PERF_REGS_STATE_H
#define PERF_REGS_STATE_H

#include "check.h"

enum xfeature {
	XFEATURE_SSE		= 1,
	XFEATURE_YMM		= 2,
	XFEATURE_OPMASK		= 5,
	XFEATURE_ZMM_HI256	= 6,
	XFEATURE_HI16_ZMM	= 7,
	XFEATURE_APX		= 19,
};

#define NR_VECTORS	32
#define VECTOR_QWORDS	8
#define NR_OPMASKS	8
#define NR_EGPRS	16

#define DEFAULT_MXCSR	0x1f80

struct state {
	u64 vector[NR_VECTORS][VECTOR_QWORDS];
	u64 opmask[NR_OPMASKS];
	u64 egpr[NR_EGPRS];
	/* The bits in which MXCSR differs from its initial value */
	u64 mxcsr_flips;
};

/* A state in XSAVE's standard format. */
struct image {
	u8 bytes[4096];
} __aligned(64);

/* The bits of XCR0 among enum xfeature; 0 without XSAVE. */
u64 enabled_xfeatures(void);

/*
 * Gives every qword that this machine has a value of its own, in which @seed
 * and the qword's place can be read. The others are zero.
 */
void state_fill(struct state *state, u8 seed);
bool is_filled_value(u64 value);
void state_clear(struct state *state, enum xfeature component);

/* Components that are all zero are marked as being in their initial state. */
void image_build(struct image *image, const struct state *state);
/* Where @qword of @state lies in an image, or NULL if the machine lacks it. */
u64 *image_qword(struct image *image, const struct state *state, const u64 *qword);
/* Fills @state and builds its image. */
void image_fill(struct image *image, struct state *state, u8 seed);

/* In work.S. Only valid for an image that was built. */
void image_load(const struct image *image);

#endif
