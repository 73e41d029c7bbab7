/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_SIMD_VIEW_H
#define _LINUX_PERF_SIMD_VIEW_H

#include <linux/bits.h>
#include <linux/types.h>

#include <asm/perf_simd.h>

/**
 * struct perf_simd_view - where the registers of one moment lie
 * @present: a bit for each part that is known
 * @part: the parts, each in the layout that its bank describes. A part that is
 *	present but NULL is all zeros.
 *
 * A part is a piece of state that the hardware saves as a whole. The view owns
 * none of them: they are in a PMU's buffer, a task's saved state or scratch
 * space.
 */
struct perf_simd_view {
	unsigned int	present;
	const u64	*part[PERF_SIMD_NR_PARTS];
};

static inline void perf_simd_view_set(struct perf_simd_view *view, unsigned int part,
				      const void *data)
{
	view->present |= BIT(part);
	view->part[part] = (const u64 *)data;
}

#endif /* _LINUX_PERF_SIMD_VIEW_H */
