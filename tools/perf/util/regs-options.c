// SPDX-License-Identifier: GPL-2.0
/* The options --intr-regs and --user-regs of 'perf record'. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "debug.h"
#include "perf_regs.h"
#include "record.h"
#include "regs-probe.h"

static int add_list(struct regs_request *request, enum regs_side side, const char *list,
		    u64 offered)
{
	char *copy = strdup(list), *rest = copy, *name;
	int err = copy ? 0 : -ENOMEM;

	while (!err && (name = strsep(&rest, ","))) {
		if (!strcmp(name, "?")) {
			fputs("available registers: ", stderr);
			regs_probe__fprintf_names(offered, stderr);
			fputc('\n', stderr);
			/* Nothing is to be recorded. */
			err = -ECANCELED;
			break;
		}

		err = regs_request__add(request, side, name, offered);
		if (err)
			ui__warning("Unknown register \"%s\", check man page or run \"perf record %s?\"\n",
				    name, side == REGS_SIDE_INTR ? "-I" : "--user-regs=");
	}
	free(copy);
	return err;
}

/* @list is NULL for an option without one. */
static int parse_option(struct record_opts *opts, enum regs_side side, const char *list)
{
	bool intr = side == REGS_SIDE_INTR;
	u64 *plain_mask = intr ? &opts->sample_intr_regs : &opts->sample_user_regs;
	u64 offered = intr ? arch__intr_reg_mask() : arch__user_reg_mask();

	if (!list)
		regs_request__add_default(&opts->regs, side, offered);
	else if (add_list(&opts->regs, side, list, offered))
		return -1;

	*plain_mask |= regs_request__plain_mask(&opts->regs, side);
	return 0;
}

int record_opts__parse_intr_regs(const struct option *opt, const char *list, int unset)
{
	return unset ? 0 : parse_option(opt->value, REGS_SIDE_INTR, list);
}

int record_opts__parse_user_regs(const struct option *opt, const char *list, int unset)
{
	return unset ? 0 : parse_option(opt->value, REGS_SIDE_USER, list);
}
