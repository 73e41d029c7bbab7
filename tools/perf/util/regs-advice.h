/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGS_ADVICE_H
#define __PERF_REGS_ADVICE_H

#include <stddef.h>

struct evlist;
struct evsel;

void evlist__warn_regs_fallbacks(struct evlist *evlist);
int evsel__regs_strerror(struct evsel *evsel, int err, char *msg, size_t size);

#endif /* __PERF_REGS_ADVICE_H */
