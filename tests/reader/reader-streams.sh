#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-regs with pipes that do not block, and with files that shrink under it.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

PATH=$BUILD/bin:$PATH
SAMPLES=200000
"$BUILD/tools/write-fixtures" $SAMPLES

# nonblocking STDIN|STDOUT COMMAND...
nonblocking() {
	# shellcheck disable=SC2016 # this is Perl
	perl -MFcntl -e 'fcntl(*{shift()}, F_SETFL, O_NONBLOCK) or die; exec @ARGV' "$@"
}

is 'a slow reader of a non-blocking pipe gets every sample' \
	"$(nonblocking STDOUT perf-regs dump --format jsonl -i many.data | { sleep 1 && wc -l; })" $SAMPLES
is 'a slow writer to a non-blocking pipe is read to its end' \
	"$({ sleep 1 && cat many.data; } | nonblocking STDIN perf-regs dump --format jsonl -i - | wc -l)" $SAMPLES

# Once there is output the file is open, and the full pipe holds the command back.
cp many.data shrinking.data
perf-regs dump -i shrinking.data 2>errors | { head -c 1 && : >shrinking.data && cat; } >/dev/null
is 'a recording that shrinks gives status 1' "${PIPESTATUS[0]}" 1
like 'and says so' "$(cat errors)" '^perf-regs: shrinking.data.* shrank while it was being read$'

# That is how a binary that shrinks makes itself known.
mkfifo output
perf-regs dump -i many.data >output 2>errors &
{ head -c 1 && kill -BUS $! && wait $!; } <output >/dev/null
is 'a bus error gives status 1' $? 1
like 'and is explained' "$(cat errors)" '^perf-regs: many.data, or a binary that it names, shrank'

tap_done
