// SPDX-License-Identifier: GPL-2.0
/* 'perf regs' runs the perf-regs program, which analyses sampled registers. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/util.h"

#define PROGRAM "perf-regs"

int cmd_regs(int argc __maybe_unused, const char **argv)
{
	char self[PATH_MAX] = "", path[PATH_MAX], sbuf[STRERR_BUFSIZE];

	argv[0] = PROGRAM;

	/* The one that was built with this perf comes first, even through a link. */
	perf_exe(self, sizeof(self) - 1);
	scnprintf(path, sizeof(path), "%s/" PROGRAM, dirname(self));
	if (self[0] == '/')
		execv(path, (char **)argv);
	execvp(PROGRAM, (char **)argv);

	pr_err("perf regs needs the " PROGRAM " program, beside perf or in PATH: %s\n",
	       str_error_r(errno, sbuf, sizeof(sbuf)));
	return 127;
}
