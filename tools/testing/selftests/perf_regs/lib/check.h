/* SPDX-License-Identifier: GPL-2.0 */
/* Basic types, and the checks that end a test with a message. This depends on no other part. */
#ifndef PERF_REGS_CHECK_H
#define PERF_REGS_CHECK_H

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

#endif
