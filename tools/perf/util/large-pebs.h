/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LARGE_PEBS_H
#define __PERF_LARGE_PEBS_H

struct evlist;

void evlist__explain_large_pebs(struct evlist *evlist);

#endif /* __PERF_LARGE_PEBS_H */
