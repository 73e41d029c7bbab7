// SPDX-License-Identifier: GPL-2.0
/* Tell the user why registers cannot be sampled as asked, and what would work. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "debug.h"
#include "env.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "regs-advice.h"
#include "regs-probe.h"
#include "simd-regs.h"

/* Long enough for every register by itself. */
struct name_list {
	char text[512];
	int len;
};

static void name_list__add(struct name_list *list, const char *name, int first, int last)
{
	char *pos = list->text + list->len, *end = list->text + sizeof(list->text);

	pos += scnprintf(pos, end - pos, "%s%s", list->len ? "," : "", name);
	if (first >= 0)
		pos += scnprintf(pos, end - pos, "%d", first);
	if (last > first)
		pos += scnprintf(pos, end - pos, "-%d", last);

	for (; list->text + list->len < pos; list->len++)
		list->text[list->len] = tolower(list->text[list->len]);
}

static void name_list__add_class(struct name_list *list, const struct simd_class *class, u64 mask)
{
	int first;

	if (mask == class->all) {
		name_list__add(list, class->name, -1, -1);
		return;
	}

	/* The first register of each run. */
	regs_mask__for_each(first, mask & ~(mask << 1)) {
		int last = first;

		while (last < 63 && (mask & BIT_ULL(last + 1)))
			last++;
		name_list__add(list, class->alias ?: class->name, first, last);
	}
}

/* @set as the argument of --intr-regs. */
static struct name_list regs_set__names(const struct regs_set *set, const u16 *qwords)
{
	const struct simd_class *class;
	struct name_list list = {};
	int id;

	regs_mask__for_each(id, set->scalars)
		name_list__add(&list, simd_mode_reg_name(id, perf_env__arch(NULL)), -1, -1);

	simd_arch__for_each_class(simd_arch__host(), class) {
		if (class->qwords == qwords[class->bank])
			name_list__add_class(&list, class, set->simd[class->bank]);
	}
	return list;
}

/* The registers of @request that @offer lacks, in whole or in part. */
static struct name_list missing_names(const struct regs_request *request,
				      const struct regs_offer *offer)
{
	struct regs_set missing = {};

	for (int side = 0; side < REGS_NR_SIDES; side++) {
		const struct regs_set *set = &request->sides[side];

		missing.scalars |= set->scalars & ~offer->regs.scalars;
		for (int bank = 0; bank < SIMD_NR_BANKS; bank++) {
			bool too_wide = request->qwords[bank] > offer->qwords[bank];

			missing.simd[bank] |= set->simd[bank] &
					      ~(too_wide ? 0 : offer->regs.simd[bank]);
		}
	}
	return regs_set__names(&missing, request->qwords);
}

/**
 * struct advice - A refused event on its way to one that would open.
 * @request: The registers that were asked for.
 * @attr: The event.
 * @event: Its name.
 * @offer: What it can sample.
 * @msg: The causes found so far, a line each.
 * @size: The room in @msg.
 * @len: How much of it is used.
 */
struct advice {
	const struct regs_request *request;
	struct perf_event_attr attr;
	char event[256];
	struct regs_offer offer;
	char *msg;
	size_t size;
	int len;
};

static __printf(2, 3) void advice__printf(struct advice *advice, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	advice->len += vscnprintf(advice->msg + advice->len, advice->size - advice->len, fmt, args);
	va_end(args);
}

static void advice__switch_to(struct advice *advice, const char *event, u32 type, u64 config)
{
	scnprintf(advice->event, sizeof(advice->event), "%s", event);
	advice->attr = regs_probe__generic_event(type, config);
}

/* After EOPNOTSUPP, evsel__fallback() may have added the modifier H, which did not help. */
static void advice__take_name(struct advice *advice, struct evsel *evsel)
{
	char *name = advice->event;
	int len = scnprintf(name, sizeof(advice->event), "%s", evsel__name(evsel));

	if (evsel->regs.counts_guests && advice->attr.exclude_guest && len > 2 &&
	    name[len - 1] == 'H')
		name[len - (name[len - 2] == ':' ? 2 : 1)] = '\0';
}

static void advice__drop_precision(struct advice *advice)
{
	char *in = advice->event + strlen(advice->event), *out;

	advice->attr.precise_ip = 0;

	while (in > advice->event && !strchr(":/", in[-1]))
		in--;
	if (in == advice->event)
		return;

	for (out = in; *in; in++) {
		if (*in != 'p')
			*out++ = *in;
	}
	out[out[-1] == ':' ? -1 : 0] = '\0';
}

/* The option for as much of one side as is on offer. */
static void advice__print_option(struct advice *advice, enum regs_side side)
{
	const struct regs_offer *offer = &advice->offer;
	struct regs_set set = advice->request->sides[side];
	/* Without the SIMD block, vectors can only come with the interrupt side. */
	bool vectors = offer->simd_mode || side == REGS_SIDE_INTR;
	u16 qwords[SIMD_NR_BANKS];
	struct name_list list;

	if (regs_set__empty(&set))
		return;

	set.scalars &= offer->regs.scalars;
	for (int bank = 0; bank < SIMD_NR_BANKS; bank++) {
		qwords[bank] = min(advice->request->qwords[bank], offer->qwords[bank]);
		set.simd[bank] &= vectors ? offer->regs.simd[bank] : 0;
	}

	/* If nothing is left, the option alone gives the general purpose registers. */
	list = regs_set__names(&set, qwords);
	advice__printf(advice, " --%s-regs%s%s", side == REGS_SIDE_INTR ? "intr" : "user",
		       list.len ? "=" : "", list.text);
}

/* Without a core PMU in sysfs, perf makes one up. */
static bool lacks_core_pmu(const struct perf_event_attr *attr)
{
	const struct perf_pmu *pmu = perf_pmus__scan_core(NULL);

	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE &&
	    attr->type != PERF_TYPE_RAW)
		return false;

	return !pmu || !perf_pmu__file_exists(pmu, "type");
}

/* Make the event one that opens without registers. False if the cause is unknown. */
static bool advice__fix_event(struct advice *advice)
{
	if (regs_probe__event_opens(&advice->attr))
		return true;

	if (lacks_core_pmu(&advice->attr)) {
		advice__printf(advice,
			       "The %s event needs hardware counters, and there is no PMU here, as in many virtual machines.\n",
			       advice->event);
		advice__switch_to(advice, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
		return true;
	}

	advice__printf(advice, "The %s event asks for more precision than is available here.\n",
		       advice->event);
	advice__drop_precision(advice);
	return regs_probe__event_opens(&advice->attr);
}

static void advice__fix_for_old_kernel(struct advice *advice)
{
	const struct simd_class *class = simd_arch__host()->classes;
	const struct regs_request *request = advice->request;

	advice__printf(advice,
		       "This kernel cannot sample %s with %s: it lacks the SIMD register sampling patches.\n",
		       missing_names(request, &advice->offer).text, advice->event);

	/* This event is how arch__intr_reg_mask() found that the first class is there. */
	if (request->legacy_offered && request->sides[REGS_SIDE_INTR].simd[class->bank]) {
		advice->offer.regs.simd[class->bank] = class->all;
		advice->offer.qwords[class->bank] = class->qwords;
		if (!advice->attr.precise_ip || regs_request__fits_legacy(request))
			advice__switch_to(advice, "cycles:P", PERF_TYPE_HARDWARE,
					  PERF_COUNT_HW_CPU_CYCLES);
	}
}

static struct name_list advice__event_lacks(const struct advice *advice)
{
	struct regs_offer offer = regs_probe__event(&advice->attr);

	return missing_names(advice->request, &offer);
}

static void advice__fix_registers(struct advice *advice)
{
	struct name_list missing;

	advice->offer = regs_probe__machine();
	if (regs_request__is_plain(advice->request))
		return;

	if (!advice->offer.simd_mode) {
		advice__fix_for_old_kernel(advice);
		return;
	}

	missing = missing_names(advice->request, &advice->offer);
	if (missing.len) {
		advice__printf(advice,
			       "No such register on this CPU, or the kernel has not enabled it: %s.\n",
			       missing.text);
		return;
	}

	missing = advice__event_lacks(advice);
	if (!missing.len)
		return;

	advice__printf(advice, "The %s event cannot sample %s.\n", advice->event, missing.text);
	advice__drop_precision(advice);
	if (advice__event_lacks(advice).len)
		advice__switch_to(advice, "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	if (advice__event_lacks(advice).len)
		advice__switch_to(advice, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

/* Returns the length of the message, or 0 if there is nothing to add to the usual one. */
int evsel__regs_strerror(struct evsel *evsel, int err, char *msg, size_t size)
{
	struct advice advice = {
		.request = &evsel->regs.request,
		.attr = evsel->core.attr,
		.msg = msg,
		.size = size,
	};

	if (regs_request__empty(advice.request))
		return 0;
	if (err != EINVAL && err != EOPNOTSUPP && err != E2BIG && err != ENOENT)
		return 0;

	advice__take_name(&advice, evsel);
	/* Every level was tried. */
	if (evsel->precise_max)
		advice.attr.precise_ip = 0;

	if (!advice__fix_event(&advice))
		return 0;
	advice__fix_registers(&advice);
	if (!advice.len)
		return 0;

	advice__printf(&advice, "Try: perf record -e %s", advice.event);
	for (int side = 0; side < REGS_NR_SIDES; side++)
		advice__print_option(&advice, side);
	return advice.len;
}

static void evsel__warn_regs_fallback(struct evsel *evsel)
{
	struct perf_event_attr attr = evsel->core.attr;
	bool skid = attr.sample_simd_regs_enabled & PERF_SAMPLE_SIMD_ALLOW_SKID;
	struct name_list missing;
	struct regs_offer offer;

	if (!attr.sample_simd_regs_enabled)
		return;

	if (!skid) {
		if (!evsel->precise_max || attr.precise_ip == 3)
			return;

		/* The registers are not to blame for a level that the PMU lacks. */
		attr.precise_ip++;
		if (!regs_probe__event_opens(&attr))
			return;
	}

	offer = regs_probe__event(&attr);
	missing = missing_names(&evsel->regs.request, &offer);

	/* Nor for one that the event's group denied it. */
	if (!skid && !missing.len)
		return;

	if (skid)
		pr_warning("%s: precise samples lack %s here; allowing skid, so these come from the interrupt, after the IP.\n",
			   evsel__name(evsel), missing.text);
	else
		pr_warning("%s: precise samples lack %s here; lowering the precision to %d, so IP and registers stay from one moment.\n",
			   evsel__name(evsel), missing.text, evsel->core.attr.precise_ip);
}

/* For events that have just been opened: say what their registers have cost them. */
void evlist__warn_regs_fallbacks(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		evsel__warn_regs_fallback(evsel);
}
