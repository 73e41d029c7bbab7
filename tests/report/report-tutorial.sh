#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tutorial's commands, as they are written there, on this machine's own CPU.
# Needs: tools
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"
export PATH=$BUILD/bin:$PATH HOME=$SCRATCH

"$TOP/scripts/run-tutorial" "$SCRATCH" >output 2>&1
is 'every command succeeds' $? 0
diag <output
like 'the report names the trouble' "$(<output)" '^[12]\. add_echo computes on denormals$'
like 'annotate shows its lane' "$(<output)" 'mulss .* \[[Dd]\] [0-9.]+% denormal'
like 'diff calls it fixed' "$(<output)" '^Fixed: add_echo computes on denormals$'

cd build/tutorial || exit
is 'the denormals come from main, in the old build' "$(perf-regs report -i before.data --format json |
	jq -r '.findings[] | select(.kind == "denormals" and .symbol == "add_echo") | .callers[0].frames[0].symbol')" main
perf-regs report -i before.data --fail-on denormals >/dev/null 2>&1
is 'CI would have caught them' $? 3
tap_done
