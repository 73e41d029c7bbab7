/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EVSEL_REGS_H
#define __PERF_EVSEL_REGS_H

#include <stdbool.h>

#include "regs-request.h"

struct evsel;

/**
 * struct evsel_regs - The registers that an event is to sample.
 * @request: Empty if none.
 * @encodings: The ways to ask the kernel, best first.
 * @nr_encodings: How many there are.
 * @current: The one that is in the attr.
 * @counts_guests: exclude_guest was clear before any fallback.
 */
struct evsel_regs {
	struct regs_request request;
	enum regs_encoding encodings[3];
	int nr_encodings;
	int current;
	bool counts_guests;
};

void evsel__config_regs(struct evsel *evsel, const struct regs_request *request);
bool evsel__regs_fallback(struct evsel *evsel, int err, bool none_open);

#endif /* __PERF_EVSEL_REGS_H */
