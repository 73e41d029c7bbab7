/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface between the perf core, the architecture and its PMU drivers for
 * sampling the registers that pt_regs lacks. It needs
 * CONFIG_HAVE_PERF_SIMD_REGS.
 *
 * A "side" is one of the two register dumps of a sample: PERF_SAMPLE_REGS_USER
 * or PERF_SAMPLE_REGS_INTR. A "part" is a block of register state as the
 * hardware stores it, such as the upper halves of the YMM registers.
 */
#ifndef _LINUX_PERF_SIMD_H
#define _LINUX_PERF_SIMD_H

#include <linux/perf_event.h>
#include <linux/perf_simd_view.h>

enum perf_simd_side {
	PERF_SIMD_USER,
	PERF_SIMD_INTR,
	PERF_SIMD_NR_SIDES
};

/* The masks of the attr, in the order of their data in a sample. */
enum perf_reg_file {
	PERF_REG_FILE_SCALAR,		/* sample_regs_*, beyond pt_regs */
	PERF_REG_FILE_VECTOR,
	PERF_REG_FILE_PRED,
	PERF_REG_NR_FILES,

	/* This replaces SCALAR if sample_simd_regs_enabled is 0. */
	PERF_REG_FILE_LEGACY,
};

/**
 * struct perf_reg_bank - which bits of which registers a part holds
 * @file: the mask that numbers the registers
 * @part: the index in &struct perf_simd_view
 * @first_reg: the first register
 * @nr_regs: the number of registers, which lie back to back
 * @first_qword: where in each register the part begins
 * @qwords: how much of each register the part has
 */
struct perf_reg_bank {
	u8	file;
	u8	part;
	u8	first_reg;
	u8	nr_regs;
	u8	first_qword;
	u8	qwords;
};

/*
 * How a run is copied into a sample. 2_OF_4 means that each of 16 registers
 * gets 2 qwords from the run, and is 4 qwords wide in the sample.
 */
enum perf_reg_copy {
	PERF_REG_COPY_2_OF_4,
	PERF_REG_COPY_2_OF_8,
	PERF_REG_COPY_4_OF_8,
	PERF_REG_COPY_BLOCK,
	PERF_REG_COPY_LOOP,
	PERF_REG_COPY_NOTHING,
};

/* A table with an entry for each vector width is indexed by width / 4. */
#define PERF_REG_NR_WIDTHS	(PERF_SIMD_MAX_VECTOR_QWORDS / 4 + 1)

/**
 * struct perf_reg_run - wanted registers that lie back to back in one part
 * @part: the index in &struct perf_simd_view
 * @from: where in the part they begin, in qwords
 * @nr: the number of registers
 * @first_qword: as in the bank
 * @qwords: as in the bank
 * @to: for each width, where in the set's data the first piece goes, in qwords
 * @copy: for each width, an enum perf_reg_copy
 */
struct perf_reg_run {
	u8	part;
	u8	from;
	u8	nr;
	u8	first_qword;
	u8	qwords;
	u8	to[PERF_REG_NR_WIDTHS];
	u8	copy[PERF_REG_NR_WIDTHS];
};

/* The registers that an event wants from one file. */
struct perf_reg_set {
	u64				mask;
	u16				nr;
	u16				qwords;
	u16				banks;		/* bits for perf_arch_reg_banks[] */
	u16				parts;
	const struct perf_reg_run	*runs, *end;
};

/* The head of the SIMD block in a sample. */
struct perf_simd_header {
	u64	nr_vectors;
	u64	vector_qwords;
	u64	nr_pred;
	u64	pred_qwords;
};

struct perf_simd_side_request {
	struct perf_reg_set	set[PERF_REG_NR_FILES];
	u64			pt_regs_mask;
	unsigned int		parts;
	/* The SIMD block if nothing is missing or narrowed, and its size in bytes */
	struct perf_simd_header	header;
	unsigned int		block_size;
};

/*
 * The register fields of an attr, in the form that sampling needs. A side that
 * is not sampled is all zeros.
 */
struct perf_simd_request {
	struct perf_simd_side_request	side[PERF_SIMD_NR_SIDES];
	bool				header;
	bool				allow_skid;
	bool				narrow;
	struct perf_reg_run		runs[];
};

static inline unsigned int perf_simd_parts(const struct perf_event *event)
{
	const struct perf_simd_request *req = event->simd;

	return req ? req->side[PERF_SIMD_USER].parts | req->side[PERF_SIMD_INTR].parts : 0;
}

/*
 * Returns the parts to take from a source that has the parts @available. A
 * register must not mix values from two moments, so the vectors are taken only
 * if the source has all of their parts.
 */
static inline unsigned int perf_simd_usable_parts(const struct perf_simd_side_request *req,
						  unsigned int available)
{
	unsigned int vector = req->set[PERF_REG_FILE_VECTOR].parts;

	if (vector & ~available)
		available &= ~vector;
	return req->parts & available;
}

/* May @event be precise on hardware that records only the parts @recorded? */
static inline bool perf_simd_can_be_precise(const struct perf_event *event, unsigned int recorded)
{
	return !(perf_simd_parts(event) & ~recorded) || event->simd->allow_skid;
}

enum perf_simd_source {
	/* The user state of the current task, wherever it is now */
	PERF_SIMD_FROM_TASK,
	/* The live registers, no matter whose state they hold */
	PERF_SIMD_FROM_CPU,
	/* The live registers, but only while they hold the current task's user state */
	PERF_SIMD_FROM_CPU_IF_TASKS,
};

/**
 * struct perf_simd_capture - what to capture for one side of a sample
 * @view: where to add the parts
 * @parts: the parts to get
 * @source: where to get them
 * @word: room for a part that has to be widened to 64 bits
 */
struct perf_simd_capture {
	struct perf_simd_view	view;
	unsigned int		parts;
	enum perf_simd_source	source;
	u64			word;
};

/* The architecture provides these. */

extern const struct perf_reg_bank perf_arch_reg_banks[PERF_SIMD_NR_BANKS];

unsigned int perf_arch_simd_parts(void);
size_t perf_arch_simd_scratch_size(void);
/* Called once, before the first capture. */
void perf_arch_simd_init(void);

/**
 * perf_arch_simd_capture - find the registers as they are now
 * @sides: what to capture for each side
 * @scratch: space that the caller leaves alone until the sample is written
 *
 * Runs in any context, with interrupts off. A part that is not available stays
 * absent from the view.
 */
void perf_arch_simd_capture(struct perf_simd_capture *sides, void *scratch);

#endif /* _LINUX_PERF_SIMD_H */
