// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

struct cursor {
	const u64 *at, *end;
};

static const u64 *take_words(struct cursor *cursor, u64 count)
{
	const u64 *words = cursor->at;

	require(count <= (u64)(cursor->end - words), "a field of %llu words overruns its record",
		count);
	cursor->at += count;
	return words;
}

static u64 take(struct cursor *cursor)
{
	return *take_words(cursor, 1);
}

static u64 take_if(struct cursor *cursor, u64 present)
{
	return present ? take(cursor) : 0;
}

static unsigned int weight(u64 mask)
{
	return __builtin_popcountll(mask);
}

/* The place of @bit among the bits of @mask. */
static unsigned int rank(u64 mask, unsigned int bit)
{
	return weight(mask & (BIT_ULL(bit) - 1));
}

static bool attr_is_narrow(const struct perf_event_attr *attr)
{
	return attr->sample_simd_regs_enabled == 0x8001 || attr->sample_simd_regs_enabled == 0xc001;
}

static void parse_simd(struct side *side, const struct perf_event_attr *attr,
		       struct cursor *cursor)
{
	side->attr_vector_qwords = attr->sample_simd_vec_reg_qwords;
	side->narrow = attr_is_narrow(attr);
	side->nr_vectors = take(cursor);
	side->vector_qwords = take(cursor);
	side->nr_pred = take(cursor);
	side->pred_qwords = take(cursor);

	if (side->nr_vectors)
		require_eq(side->nr_vectors, weight(side->vector_mask));
	if (side->nr_pred)
		require_eq(side->nr_pred, weight(side->opmask_mask));
	if (!side->narrow || side->vector_qwords > side->attr_vector_qwords)
		require_eq(side->vector_qwords, side->attr_vector_qwords);
	require_eq(side->pred_qwords, attr->sample_simd_pred_reg_qwords);

	side->vectors = take_words(cursor, side->nr_vectors * side->vector_qwords);
	side->opmasks = take_words(cursor, side->nr_pred * side->pred_qwords);
}

static void parse_side(struct side *side, const struct perf_event_attr *attr, u64 which,
		       struct cursor *cursor)
{
	u64 simd = attr->sample_simd_regs_enabled ? PERF_SAMPLE_REGS_ABI_SIMD : 0;
	bool intr = which == INTR;

	side->name = intr ? "intr" : "user";
	side->requested = attr->sample_type & which;
	side->abi = take_if(cursor, side->requested);
	if (!side->abi)
		return;

	require(side->abi == (simd | PERF_SAMPLE_REGS_ABI_32) ||
		side->abi == (simd | PERF_SAMPLE_REGS_ABI_64),
		"the %s side has abi %#llx", side->name, side->abi);

	side->gpr_mask = intr ? attr->sample_regs_intr : attr->sample_regs_user;
	side->gprs = take_words(cursor, weight(side->gpr_mask));
	if (!simd)
		return;

	side->vector_mask = intr ? attr->sample_simd_vec_reg_intr : attr->sample_simd_vec_reg_user;
	side->opmask_mask = intr ? attr->sample_simd_pred_reg_intr :
				   attr->sample_simd_pred_reg_user;
	parse_simd(side, attr, cursor);
}

static void parse_counts(struct sample *sample, u64 format, struct cursor *cursor)
{
	unsigned int times = weight(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					      PERF_FORMAT_TOTAL_TIME_RUNNING));

	sample->count_words = 1 + weight(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	if (format & PERF_FORMAT_GROUP) {
		sample->nr_counts = take(cursor);
		take_words(cursor, times);
		sample->counts = take_words(cursor, sample->nr_counts * sample->count_words);
	} else {
		sample->nr_counts = 1;
		sample->counts = take_words(cursor, sample->count_words + times);
	}
}

static void parse_branches(struct sample *sample, u64 type, struct cursor *cursor)
{
	sample->nr_branches = take(cursor);
	take_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = (const void *)take_words(cursor, sample->nr_branches *
						    sizeof(*sample->branches) / 8);
	if (type & PERF_SAMPLE_BRANCH_COUNTERS)
		take_words(cursor, sample->nr_branches);
}

void sample_parse(struct sample *sample, const struct perf_event_attr *attr,
		  const struct perf_event_header *record)
{
	const u64 *header = (const u64 *)record;
	struct cursor cursor = { header + 1, header + record->size / 8 };
	u64 type = attr->sample_type;

	*sample = (struct sample){ .size = record->size, .misc = record->misc, .words = cursor.at };

	take_if(&cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(&cursor, type & PERF_SAMPLE_IP);
	sample->tid = take_if(&cursor, type & PERF_SAMPLE_TID) >> 32;
	sample->time = take_if(&cursor, type & PERF_SAMPLE_TIME);
	sample->addr = take_if(&cursor, type & PERF_SAMPLE_ADDR);
	sample->id = take_if(&cursor, type & PERF_SAMPLE_ID);
	take_if(&cursor, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = take_if(&cursor, type & PERF_SAMPLE_CPU);
	take_if(&cursor, type & PERF_SAMPLE_PERIOD);

	if (type & PERF_SAMPLE_READ)
		parse_counts(sample, attr->read_format, &cursor);

	sample->nr_callers = take_if(&cursor, type & PERF_SAMPLE_CALLCHAIN);
	sample->callers = take_words(&cursor, sample->nr_callers);

	/* The first word has the size, and four bytes of the data. */
	take_words(&cursor, (u32)take_if(&cursor, type & PERF_SAMPLE_RAW) / 8);

	if (type & PERF_SAMPLE_BRANCH_STACK)
		parse_branches(sample, attr->branch_sample_type, &cursor);

	parse_side(&sample->user, attr, USER, &cursor);

	sample->stack_size = take_if(&cursor, type & PERF_SAMPLE_STACK_USER);
	take_words(&cursor, sample->stack_size / 8);
	sample->stack_used = take_if(&cursor, sample->stack_size);

	sample->weight = take_if(&cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src = take_if(&cursor, type & PERF_SAMPLE_DATA_SRC);
	take_if(&cursor, type & PERF_SAMPLE_TRANSACTION);

	parse_side(&sample->intr, attr, INTR, &cursor);

	take_if(&cursor, type & PERF_SAMPLE_PHYS_ADDR);
	take_if(&cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(&cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);

	require(cursor.at == cursor.end, "a record of %u bytes has %td words left over",
		record->size, cursor.end - cursor.at);
}

const struct side *next_side(const struct sample *sample, const struct side *side)
{
	if (!side && sample->user.requested)
		return &sample->user;
	if (side != &sample->intr && sample->intr.requested)
		return &sample->intr;
	return NULL;
}

bool sample_in_user(const struct sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

bool sample_is_exact(const struct sample *sample)
{
	return sample->misc & PERF_RECORD_MISC_EXACT_IP;
}

bool sample_follows_syscall(const struct sample *sample)
{
	return sample_is_exact(sample) && !memcmp((const void *)sample->ip, "\x0f\x05", 2);
}

bool ip_within(u64 ip, const void *start, const void *end)
{
	return ip >= (uintptr_t)start && ip < (uintptr_t)end;
}

bool side_has(const struct side *side, enum perf_event_x86_regs reg)
{
	return side->gpr_mask & BIT_ULL(reg);
}

u64 side_gpr(const struct side *side, enum perf_event_x86_regs reg)
{
	require(side_has(side, reg), "the %s side (abi %llu) lacks register %d", side->name,
		side->abi, reg);
	return side->gprs[rank(side->gpr_mask, reg)];
}

const u64 *side_vector(const struct side *side, unsigned int reg)
{
	return side->vectors + rank(side->vector_mask, reg) * side->vector_qwords;
}

bool side_is_complete(const struct side *side)
{
	return side->abi && side->nr_vectors == weight(side->vector_mask) &&
	       side->nr_pred == weight(side->opmask_mask);
}

static const struct difference *difference(const char *class, unsigned int reg,
					   unsigned int qword, u64 seen, u64 expected)
{
	static struct difference found;

	found.seen = seen;
	snprintf(found.text, sizeof(found.text), "%s%u[%u] is %#llx, not %#llx", class, reg, qword,
		 seen, expected);
	return &found;
}

const struct difference *side_difference(const struct side *side, const struct state *state)
{
	const u64 *vector = side->vectors, *opmask = side->opmasks;

	for (unsigned int reg = 0; side->nr_vectors && reg < NR_VECTORS; reg++) {
		if (!(side->vector_mask & BIT_ULL(reg)))
			continue;
		for (unsigned int i = 0; i < side->attr_vector_qwords; i++) {
			u64 seen = i < side->vector_qwords ? *vector++ : 0;

			if (seen != state->vector[reg][i])
				return difference("vector", reg, i, seen, state->vector[reg][i]);
		}
	}

	for (unsigned int reg = 0; side->nr_pred && side->pred_qwords && reg < NR_OPMASKS; reg++) {
		if (!(side->opmask_mask & BIT_ULL(reg)))
			continue;
		if (*opmask != state->opmask[reg])
			return difference("k", reg, 0, *opmask, state->opmask[reg]);
		opmask++;
	}

	if (!(side->abi & PERF_SAMPLE_REGS_ABI_SIMD))
		return NULL;

	if (side_has(side, PERF_REG_X86_MXCSR)) {
		u64 seen = side_gpr(side, PERF_REG_X86_MXCSR);

		if (seen != (DEFAULT_MXCSR ^ state->mxcsr_flips))
			return difference("mxcsr", 0, 0, seen, DEFAULT_MXCSR ^ state->mxcsr_flips);
	}

	if (!(side->gpr_mask & EGPRS))
		return NULL;

	for (unsigned int i = 0; i < NR_EGPRS; i++) {
		unsigned int reg = PERF_REG_X86_R16 + i;

		if (side_has(side, reg) && side_gpr(side, reg) != state->egpr[i])
			return difference("r", 16 + i, 0, side_gpr(side, reg), state->egpr[i]);
	}
	return NULL;
}

void require_state(const struct sample *sample, const struct side *side,
		   const struct state *state)
{
	const struct difference *wrong = side_difference(side, state);

	if (!side_is_complete(side))
		fail_sample(sample, side, "not collected: abi %llu, %llu vectors, %llu opmasks",
			    side->abi, side->nr_vectors, side->nr_pred);
	if (wrong)
		fail_sample(sample, side, "%s", wrong->text);
}

void require_gpr(const struct sample *sample, const struct side *side,
		 enum perf_event_x86_regs reg, u64 value)
{
	if (side_has(side, reg) && side_gpr(side, reg) != value)
		fail_sample(sample, side, "register %d is %#llx, not %#llx", reg,
			    side_gpr(side, reg), value);
}
