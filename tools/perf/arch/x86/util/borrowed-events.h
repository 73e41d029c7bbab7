/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _X86_BORROWED_EVENTS_H
#define _X86_BORROWED_EVENTS_H

struct perf_pmu;

void x86__borrow_events(struct perf_pmu *pmu);

#endif /* _X86_BORROWED_EVENTS_H */
