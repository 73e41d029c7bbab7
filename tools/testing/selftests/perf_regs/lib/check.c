// SPDX-License-Identifier: GPL-2.0
#include "check.h"

static char step[160];

void set_step(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(step, sizeof(step), fmt, args);
	va_end(args);
}

void fail_at(const char *file, int line, const char *fmt, ...)
{
	char message[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);
	ksft_print_msg("%s:%d: %s%s%s\n", file, line, step, *step ? ": " : "", message);
	exit(KSFT_FAIL);
}
