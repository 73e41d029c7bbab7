// SPDX-License-Identifier: GPL-2.0
/* How an event asks for its registers, and what it tries when the kernel refuses. */
#include <errno.h>

#include "debug.h"
#include "evsel.h"
#include "evsel-regs.h"

static void add_encoding(struct evsel_regs *regs, enum regs_encoding encoding)
{
	regs->encodings[regs->nr_encodings++] = encoding;
}

static void list_encodings(struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	struct evsel_regs *regs = &evsel->regs;
	const struct regs_request *request = &regs->request;
	bool legacy = attr->precise_ip && regs_request__fits_legacy(request);

	regs->nr_encodings = 0;

	if (regs_request__is_plain(request)) {
		/* A bare -I includes vectors where they come with the precise sample. */
		if (legacy && request->intr_default)
			add_encoding(regs, REGS_ENCODING_LEGACY);
		add_encoding(regs, REGS_ENCODING_PLAIN);
		return;
	}

	/*
	 * A command line from before the SIMD block gives the samples that it
	 * always gave, for whatever parses them. PEBS through an AUX area has
	 * no other form.
	 */
	if (legacy && (!request->modern_names || attr->aux_output)) {
		add_encoding(regs, REGS_ENCODING_LEGACY);
		legacy = false;
	}
	add_encoding(regs, REGS_ENCODING_SIMD);
	if (legacy)
		add_encoding(regs, REGS_ENCODING_LEGACY);

	/* :P gives up precision instead, which keeps IP and registers from one moment. */
	if (attr->precise_ip && !evsel->precise_max)
		add_encoding(regs, REGS_ENCODING_SIMD_SKID);
}

static void use_encoding(struct evsel *evsel, int index)
{
	struct evsel_regs *regs = &evsel->regs;

	regs->current = index;
	regs_request__encode(&regs->request, regs->encodings[index], &evsel->core.attr);
}

/* To be called once the rest of the attr is final. */
void evsel__config_regs(struct evsel *evsel, const struct regs_request *request)
{
	if (regs_request__empty(request) || evsel->no_aux_samples || evsel__is_dummy_event(evsel))
		return;

	evsel->regs.request = *request;
	evsel->regs.counts_guests = !evsel->core.attr.exclude_guest;
	list_encodings(evsel);
	use_encoding(evsel, 0);
}

/**
 * evsel__regs_fallback - Ask for the registers in the next way.
 * @evsel: The event that failed to open.
 * @err: The negative error.
 * @none_open: It is not open on any CPU or thread, so its layout may change.
 *
 * After the last way the attr is as it was at first. The cause was then
 * something else, and its remedy must not leave the event with needless skid.
 *
 * Return: Whether to try again.
 */
bool evsel__regs_fallback(struct evsel *evsel, int err, bool none_open)
{
	struct evsel_regs *regs = &evsel->regs;
	bool refused = err == -EINVAL || err == -EOPNOTSUPP || err == -E2BIG;

	if (!regs->nr_encodings)
		return false;

	/*
	 * With E2BIG the kernel stores the size of its own attr in ours. Another
	 * attempt would succeed, and silently be without the SIMD registers.
	 */
	if (err == -E2BIG)
		evsel->core.attr.size = sizeof(evsel->core.attr);

	if (!none_open)
		return false;

	if (!refused || regs->current + 1 == regs->nr_encodings) {
		use_encoding(evsel, 0);
		return false;
	}

	use_encoding(evsel, regs->current + 1);
	pr_debug2_peo("asking for the registers in another way (%d)\n",
		      regs->encodings[regs->current]);
	return true;
}
