/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program registers its tests with add_test() and returns run_tests(). Each
 * test runs in a process of its own, pinned to one CPU and on a shadow stack
 * if the machine has them. It passes by returning.
 */
#ifndef PERF_REGS_HARNESS_H
#define PERF_REGS_HARNESS_H

#include "check.h"

/* What add_test() was given, for tests that run in several variants. */
struct variant {
	const void *row;
	const void *column;
};

/* @needs is a mask of enum feature. */
__printf(5, 6)
void add_test(void (*run)(const struct variant *), u64 needs, const void *row,
	      const void *column, const char *name, ...);

#define add_simple_test(run, needs, name) add_test(run, needs, NULL, NULL, name)

int run_tests(int argc, char **argv);

/* Like fork(), but the child dies with the test. */
pid_t fork_helper(void);
void require_success(pid_t helper);

int open_kernel_log(void);
/* Prints the complaints that the kernel logged since the last call. */
bool kernel_complained(int kmsg);

#define NOBODY		65534

/* Goes on in a child without any privilege. The parent stays, to put settings back. */
void become_nobody(void);

/* Writes a setting in /proc or /sys, and undoes that when the test ends. */
void override_setting(const char *path, const char *value);

/* Until the test ends, the kernel throttles an event after a few interrupts in one tick. */
void throttle_early(void);

#endif
