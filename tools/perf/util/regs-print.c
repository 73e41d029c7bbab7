// SPDX-License-Identifier: GPL-2.0
/*
 * The registers of a sample as text. Names depend on the recording alone, and
 * never on what the machine that prints them has.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <linux/kernel.h>

#include "perf_regs.h"
#include "regs-compat.h"
#include "regs-print.h"
#include "simd-regs.h"

static int print_scalars(const struct regs_dump *regs, const char *arch, enum regs_style style,
			 FILE *fp)
{
	bool simd_mode = regs->abi & PERF_SAMPLE_REGS_ABI_SIMD;
	const u64 *value = regs->regs;
	int printed = 0, id;

	regs_mask__for_each(id, regs->mask) {
		const char *name = simd_mode ? simd_mode_reg_name(id, arch) :
					       perf_reg_name(id, arch);

		if (style == REGS_STYLE_LINES)
			printed += fprintf(fp, ".... %-5s 0x%016" PRIx64 "\n", name, *value++);
		else
			printed += fprintf(fp, "%5s:0x%" PRIx64 " ", name, *value++);
	}
	return printed;
}

/* A NULL @value was not collected. */
static int print_element(const char *name, const char *index, const u64 *value,
			 enum regs_style style, FILE *fp)
{
	if (style == REGS_STYLE_LINES) {
		if (!value)
			return fprintf(fp, ".... %s%s not collected\n", name, index);
		return fprintf(fp, ".... %s%s 0x%016" PRIx64 "\n", name, index, *value);
	}

	if (!value)
		return fprintf(fp, "%5s%s:not collected ", name, index);
	return fprintf(fp, "%5s%s:0x%" PRIx64 " ", name, index, *value);
}

static int print_bank(const struct simd_dump *simd, enum simd_bank bank, const char *arch,
		      enum regs_style style, FILE *fp)
{
	const struct simd_class *class =
		simd_arch__class(simd_arch__find(arch), bank, simd->attr_qwords);
	const char *name = class ? class->name : bank == SIMD_VECTORS ? "VEC" : "PRED";
	int width = class ? class->qwords : simd->qwords;
	int printed = 0, position = 0, reg;
	static const u64 zero;
	char index[32];

	if (!simd->mask || !simd->attr_qwords)
		return 0;
	if (!simd->nr)
		return print_element(name, "", NULL, style, fp);

	regs_mask__for_each(reg, simd->mask) {
		int len = scnprintf(index, sizeof(index), "[%d]", reg);
		const u64 *data;

		if (position == simd->nr) {
			printed += print_element(name, index, NULL, style, fp);
			continue;
		}

		data = simd->data + position++ * simd->qwords;
		for (int qword = 0; qword < width; qword++) {
			const u64 *value = qword < simd->qwords ? &data[qword] : &zero;

			if (simd->attr_qwords > 1)
				scnprintf(index + len, sizeof(index) - len, "[%d]", qword);
			printed += print_element(name, index, value, style, fp);
		}
	}
	return printed;
}

static int print_simd_header(const struct simd_dump *simd, FILE *fp)
{
	const struct simd_dump *vec = &simd[SIMD_VECTORS], *pred = &simd[SIMD_PREDICATES];

	if (!vec->nr && !pred->nr)
		return 0;

	return fprintf(fp,
		       "... SIMD ABI nr_vectors %u vector_qwords %u nr_pred %u  pred_qwords %u\n",
		       vec->nr, vec->qwords, pred->nr, pred->qwords);
}

int regs_dump__fprintf(const struct regs_dump *regs, const char *arch, enum regs_style style,
		       FILE *fp)
{
	int printed;

	if (!regs->regs)
		return 0;

	printed = print_scalars(regs, arch, style, fp);
	if (!(regs->abi & PERF_SAMPLE_REGS_ABI_SIMD))
		return printed;

	if (style == REGS_STYLE_LINES)
		printed += print_simd_header(regs->simd, fp);
	for (int bank = 0; bank < SIMD_NR_BANKS; bank++)
		printed += print_bank(&regs->simd[bank], bank, arch, style, fp);

	return printed;
}

/* For 'perf report -D': a side whose abi has PERF_SAMPLE_REGS_ABI_SIMD, with its heading. */
void regs_dump__print_simd_side(const struct regs_dump *regs, const char *side, const char *arch)
{
	u64 abi = regs->abi & ~PERF_SAMPLE_REGS_ABI_SIMD;

	printf("... %s regs: mask 0x%" PRIx64 " ABI %s\n", side, regs->mask,
	       abi == PERF_SAMPLE_REGS_ABI_64 ? "64-bit SIMD" :
	       abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit SIMD" : "unknown");
	regs_dump__fprintf(regs, arch, REGS_STYLE_LINES, stdout);
}

/* Sets *@text to a string that the caller frees, or to NULL if the side has no registers. */
int perf_sample__regs_tokens(const struct perf_sample *sample, enum regs_side side,
			     const char *arch, char **text)
{
	const struct regs_dump *regs = perf_sample__regs(sample, side);
	size_t size;
	FILE *fp;

	*text = NULL;
	if (!regs || !regs->regs)
		return 0;

	fp = open_memstream(text, &size);
	if (!fp)
		return -ENOMEM;

	regs_dump__fprintf(regs, arch, REGS_STYLE_TOKENS, fp);
	return fclose(fp) ? -ENOMEM : 0;
}
