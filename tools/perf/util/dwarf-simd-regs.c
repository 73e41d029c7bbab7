// SPDX-License-Identifier: GPL-2.0
/* The DWARF numbers of the vector, mask and APX registers, from the x86-64 psABI. */
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <linux/kernel.h>

#include "dwarf-simd-regs.h"

static const struct dwarf_reg_range {
	const char *prefix;
	int first, last;
	int dwarf_first;
	/* Letters that may follow the number and name the low part. */
	const char *suffixes;
} ranges[] = {
	{ "xmm",  0, 15,  17, "" },
	{ "ymm",  0, 15,  17, "" },
	{ "zmm",  0, 15,  17, "" },
	{ "xmm", 16, 31,  67, "" },
	{ "ymm", 16, 31,  67, "" },
	{ "zmm", 16, 31,  67, "" },
	{ "k",    0,  7, 118, "" },
	{ "r",   16, 31, 130, "dwb" },
};

static bool is_name_of(const char *name, const struct dwarf_reg_range *range, int number)
{
	char expected[16];
	int len = scnprintf(expected, sizeof(expected), "%s%d", range->prefix, number);

	if (strncmp(name, expected, len))
		return false;

	/* An AVX-512 operand may carry its mask, as in "%zmm1{%k2}". */
	name += len;
	return !name[0] || name[0] == '{' || (strchr(range->suffixes, name[0]) && !name[1]);
}

/* @name is without its '%'. */
int x86__simd_dwarf_regnum(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		const struct dwarf_reg_range *range = &ranges[i];

		if (name[0] != range->prefix[0])
			continue;

		for (int number = range->first; number <= range->last; number++) {
			if (is_name_of(name, range, number))
				return range->dwarf_first + number - range->first;
		}
	}
	return -ENOENT;
}
