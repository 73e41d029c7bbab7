// SPDX-License-Identifier: GPL-2.0
/* From register names on the command line to the fields of a perf_event_attr. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "perf_regs.h"
#include "regs-request.h"
#include "simd-regs.h"

#define DIGITS "0123456789"

bool regs_set__empty(const struct regs_set *set)
{
	return !set->scalars && !set->simd[SIMD_VECTORS] && !set->simd[SIMD_PREDICATES];
}

/* The register number in the first @len bytes of @str, or -1. */
static int parse_number(const char *str, size_t len)
{
	if (len < 1 || len > 2 || strspn(str, DIGITS) != len || (len > 1 && str[0] == '0'))
		return -1;
	return atoi(str);
}

/* Are the first @len bytes of @name exactly @stem, which may be NULL? */
static bool stem_is(const char *name, size_t len, const char *stem)
{
	return stem && strlen(stem) == len && !strncasecmp(name, stem, len);
}

static bool add_simd(struct regs_request *request, enum regs_side side, const char *name)
{
	const struct simd_arch *simd = simd_arch__host();
	size_t len = strcspn(name, DIGITS);
	int number = parse_number(name + len, strlen(name + len));
	const struct simd_class *class;

	simd_arch__for_each_class(simd, class) {
		u64 mask;

		if (!name[len] && stem_is(name, len, class->name)) {
			mask = class->all;
			request->modern_names = true;
		} else if (stem_is(name, len, class->name) || stem_is(name, len, class->alias)) {
			if (number < 0 || number > 63 || !(class->valid & BIT_ULL(number)))
				return false;
			mask = BIT_ULL(number);
		} else {
			continue;
		}

		request->sides[side].simd[class->bank] |= mask;
		request->qwords[class->bank] = max(request->qwords[class->bank], class->qwords);
		return true;
	}
	return false;
}

static u64 scalar_mask(const char *name, u64 offered)
{
	const struct simd_arch *simd = simd_arch__host();
	int id;

	regs_mask__for_each(id, simd->extra_mask) {
		if (!strcasecmp(name, simd->extra_names[id]))
			return BIT_ULL(id);
	}
	for (const struct sample_reg *reg = arch__sample_reg_masks(); reg->name; reg++) {
		if ((reg->mask & offered) && !strcasecmp(name, reg->name))
			return reg->mask;
	}
	return 0;
}

static int add_name(struct regs_request *request, enum regs_side side, const char *name,
		    u64 offered)
{
	u64 mask;

	if (add_simd(request, side, name))
		return 0;

	mask = scalar_mask(name, offered);
	request->sides[side].scalars |= mask;
	return mask ? 0 : -EINVAL;
}

/* "ymm0-3" or "ymm0-ymm3" */
static int add_range(struct regs_request *request, enum regs_side side, const char *range,
		     u64 offered)
{
	const char *end = strchr(range, '-') + 1;
	int len = strcspn(range, DIGITS "-");
	int first = parse_number(range + len, end - 1 - (range + len));
	int last;

	if (!strncasecmp(end, range, len))
		end += len;
	last = parse_number(end, strlen(end));
	if (first < 0 || last < first)
		return -EINVAL;

	for (int number = first; number <= last; number++) {
		char name[32];

		scnprintf(name, sizeof(name), "%.*s%d", len, range, number);
		if (add_name(request, side, name, offered))
			return -EINVAL;
	}
	request->modern_names = true;
	return 0;
}

static void note_offered(struct regs_request *request, u64 offered)
{
	if (offered & simd_arch__host()->legacy_mask)
		request->legacy_offered = true;
}

/**
 * regs_request__add - Add a register, a class or a range.
 * @request: What was asked for so far.
 * @side: The option that has @name in its list.
 * @name: In any case.
 * @offered: arch__intr_reg_mask() or arch__user_reg_mask().
 *
 * Whether the machine has the registers that need sample_simd_regs_enabled
 * depends on the event, so that is found out when it is opened.
 *
 * Return: 0, or -EINVAL if the architecture has no such name.
 */
int regs_request__add(struct regs_request *request, enum regs_side side, const char *name,
		      u64 offered)
{
	note_offered(request, offered);

	if (strchr(name, '-'))
		return add_range(request, side, name, offered);
	return add_name(request, side, name, offered);
}

/* An option without a list. */
void regs_request__add_default(struct regs_request *request, enum regs_side side, u64 offered)
{
	note_offered(request, offered);

	request->sides[side].scalars |= offered & ~simd_arch__host()->legacy_mask;
	if (side == REGS_SIDE_INTR)
		request->intr_default = true;
}

/* The part of the request that REGS_ENCODING_PLAIN carries. */
u64 regs_request__plain_mask(const struct regs_request *request, enum regs_side side)
{
	return request->sides[side].scalars & ~simd_arch__host()->extra_mask;
}

bool regs_request__empty(const struct regs_request *request)
{
	return regs_set__empty(&request->sides[REGS_SIDE_INTR]) &&
	       regs_set__empty(&request->sides[REGS_SIDE_USER]);
}

bool regs_request__is_plain(const struct regs_request *request)
{
	for (int side = 0; side < REGS_NR_SIDES; side++) {
		struct regs_set rest = request->sides[side];

		rest.scalars &= simd_arch__host()->extra_mask;
		if (!regs_set__empty(&rest))
			return false;
	}
	return true;
}

/* Would REGS_ENCODING_LEGACY lose nothing, and does the kernel know it? */
bool regs_request__fits_legacy(const struct regs_request *request)
{
	const struct simd_class *class = simd_arch__host()->classes;
	struct regs_request rest = *request;

	if (!request->legacy_offered || request->qwords[class->bank] > class->qwords)
		return false;

	rest.sides[REGS_SIDE_INTR].simd[class->bank] &= ~class->all;
	return regs_request__is_plain(&rest);
}

static u64 legacy_bits(const struct regs_request *request)
{
	const struct simd_arch *simd = simd_arch__host();
	const struct simd_class *class = simd->classes;
	u64 wanted = request->sides[REGS_SIDE_INTR].simd[class->bank];
	int id, qword = 0;
	u64 bits = 0;

	if (request->intr_default)
		return simd->legacy_mask;

	regs_mask__for_each(id, simd->legacy_mask) {
		if (wanted & BIT_ULL(qword++ / class->qwords))
			bits |= BIT_ULL(id);
	}
	return bits;
}

/* Undoes any earlier encoding, and keeps the registers that unwinding asked for. */
void regs_request__encode(const struct regs_request *request, enum regs_encoding encoding,
			  struct perf_event_attr *attr)
{
	static const struct regs_request nothing;
	const struct simd_arch *simd = simd_arch__host();
	const struct regs_request *block = encoding >= REGS_ENCODING_SIMD ? request : &nothing;
	const struct regs_set *intr = &block->sides[REGS_SIDE_INTR];
	const struct regs_set *user = &block->sides[REGS_SIDE_USER];

	if (!regs_set__empty(&request->sides[REGS_SIDE_INTR]))
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	if (!regs_set__empty(user))
		attr->sample_type |= PERF_SAMPLE_REGS_USER;

	attr->sample_regs_intr = regs_request__plain_mask(request, REGS_SIDE_INTR) | intr->scalars;
	if (encoding == REGS_ENCODING_LEGACY)
		attr->sample_regs_intr |= legacy_bits(request);

	attr->sample_regs_user &= ~simd->extra_mask;
	attr->sample_regs_user |= user->scalars;

	attr->sample_simd_vec_reg_qwords = block->qwords[SIMD_VECTORS];
	attr->sample_simd_vec_reg_intr = intr->simd[SIMD_VECTORS];
	attr->sample_simd_vec_reg_user = user->simd[SIMD_VECTORS];
	attr->sample_simd_pred_reg_qwords = block->qwords[SIMD_PREDICATES];
	attr->sample_simd_pred_reg_intr = intr->simd[SIMD_PREDICATES];
	attr->sample_simd_pred_reg_user = user->simd[SIMD_PREDICATES];

	attr->sample_simd_regs_enabled = 0;
	if (encoding < REGS_ENCODING_SIMD)
		return;

	attr->sample_simd_regs_enabled = PERF_SAMPLE_SIMD_ENABLED;
	if (!request->full_width)
		attr->sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_NARROW;
	if (encoding == REGS_ENCODING_SIMD_SKID)
		attr->sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ALLOW_SKID;
}
