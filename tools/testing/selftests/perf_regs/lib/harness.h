/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program registers its tests with add_test() and returns run_tests(). Each
 * test runs in a process of its own, pinned to one CPU and on a shadow stack
 * if the machine has them. It passes by returning.
 */
#ifndef PERF_REGS_HARNESS_H
#define PERF_REGS_HARNESS_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>
#include <linux/types.h>

#include "../../kselftest.h"

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;

#define BIT_ULL(n)	(1ULL << (n))
#define __aligned(n)	__attribute__((__aligned__(n)))

#define for_each_in(item, array) \
	for (item = (array); item < (array) + ARRAY_SIZE(array); item++)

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

/* Names the step of a test, for the message of a failure. */
__printf(1, 2) void set_step(const char *fmt, ...);

__printf(3, 4) __noreturn void fail_at(const char *file, int line, const char *fmt, ...);

#define fail(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

#define require(cond, ...) do {						\
	if (!(cond))							\
		fail(__VA_ARGS__);					\
} while (0)

#define require_eq(seen, expected) do {					\
	u64 seen_ = (seen), expected_ = (expected);			\
									\
	require(seen_ == expected_, "%s is %#llx, not %#llx", #seen,	\
		seen_, expected_);					\
} while (0)

/* Evaluates a system call that must not fail. */
#define must(call) ({							\
	typeof(call) result_ = (call);					\
									\
	require((long)result_ != -1, "%s: %s", #call, strerror(errno));	\
	result_;							\
})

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

#endif
