// SPDX-License-Identifier: GPL-2.0
/*
 * Which registers can be sampled depends on the kernel, the CPU, the PMU and
 * the precision, and every refusal is the same EINVAL. So ask the kernel, by
 * opening a disabled event on this thread for each group of registers.
 */
#include <errno.h>
#include <unistd.h>
#include <linux/bitops.h>
#include <linux/perf_event.h>

#include "../perf-sys.h"
#include "perf_regs.h"
#include "regs-probe.h"
#include "simd-regs.h"

static int try_open(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	return sys_perf_event_open(attr, 0, -1, -1, 0);
}

/* Does @event open if it samples @request, and no other register? */
static bool opens_with(const struct perf_event_attr *event, const struct regs_request *request,
		       enum regs_encoding encoding)
{
	struct perf_event_attr attr = *event;
	int fd;

	attr.disabled = 1;
	attr.sample_type &= ~(PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_REGS_USER);
	regs_request__encode(request, encoding, &attr);

	fd = try_open(&attr);
	if (fd < 0 && errno == EACCES) {
		/* As evsel__fallback() would. */
		attr.exclude_kernel = 1;
		attr.exclude_hv = 1;
		fd = try_open(&attr);
	}
	if (fd < 0)
		return false;

	close(fd);
	return true;
}

/* Does @event open if it samples no registers? */
bool regs_probe__event_opens(const struct perf_event_attr *event)
{
	static const struct regs_request nothing;

	return opens_with(event, &nothing, REGS_ENCODING_PLAIN);
}

static bool samples_scalars(const struct perf_event_attr *event, u64 mask)
{
	struct regs_request request = { .sides[REGS_SIDE_INTR].scalars = mask };

	return opens_with(event, &request, REGS_ENCODING_SIMD);
}

static bool samples_class(const struct perf_event_attr *event, const struct simd_class *class)
{
	struct regs_request request = {};

	request.sides[REGS_SIDE_INTR].simd[class->bank] = class->all;
	request.qwords[class->bank] = class->qwords;
	return opens_with(event, &request, REGS_ENCODING_SIMD);
}

/* What @event can sample, without skid if it is precise. */
struct regs_offer regs_probe__event(const struct perf_event_attr *event)
{
	const struct simd_arch *simd = simd_arch__host();
	struct regs_offer offer = { .regs.scalars = ~simd->extra_mask };
	const struct simd_class *class;

	simd_arch__for_each_class(simd, class) {
		if (samples_class(event, class)) {
			offer.simd_mode = true;
			offer.regs.simd[class->bank] |= class->all;
			offer.qwords[class->bank] = class->qwords;
		}
	}
	for (const u64 *group = simd->extra_groups; *group; group++) {
		if (samples_scalars(event, *group))
			offer.regs.scalars |= *group;
	}
	return offer;
}

/* A sampling event that needs no privilege. */
struct perf_event_attr regs_probe__generic_event(u32 type, u64 config)
{
	struct perf_event_attr attr = {
		.type = type,
		.config = config,
		.exclude_kernel = 1,
	};

	attr.sample_period = 1000003;
	return attr;
}

/* What some event can sample. A kernel may have the mode for its core PMU alone. */
struct regs_offer regs_probe__machine(void)
{
	struct perf_event_attr attr;
	struct regs_offer offer;

	attr = regs_probe__generic_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	offer = regs_probe__event(&attr);
	if (offer.simd_mode)
		return offer;

	attr = regs_probe__generic_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	return regs_probe__event(&attr);
}

/* The answer to -I?. @offered is arch__intr_reg_mask() or arch__user_reg_mask(). */
void regs_probe__fprintf_names(u64 offered, FILE *fp)
{
	const struct simd_arch *simd = simd_arch__host();
	struct regs_offer offer = regs_probe__machine();
	const struct simd_class *class;
	int id;

	if (offer.simd_mode)
		offered &= ~simd->legacy_mask;

	for (const struct sample_reg *reg = arch__sample_reg_masks(); reg->name; reg++) {
		if (reg->mask & offered)
			fprintf(fp, "%s ", reg->name);
	}
	regs_mask__for_each(id, offer.regs.scalars & simd->extra_mask)
		fprintf(fp, "%s ", simd->extra_names[id]);

	simd_arch__for_each_class(simd, class) {
		if (class->qwords <= offer.qwords[class->bank])
			fprintf(fp, "%s0-%d ", class->name, (int)hweight64(class->all) - 1);
	}
}
