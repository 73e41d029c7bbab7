#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The library configures, builds and tests from its own folder, without the perf-regs command.
# Needs: library-alone
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

LIBRARY=$BUILD/library

is 'its build mentions no other folder of tools/' \
	"$(grep -oP "\Q$TOP\E/\Ktools/(lib/)?[\w-]+" "$LIBRARY/build.ninja" | sort -u)" tools/lib/perfregs
like 'CTest knows the tests of each of its parts' \
	"$(ctest --test-dir "$LIBRARY" --show-only=json-v1 | jq -r '[.tests[].name] | sort | join(" ")')" \
	'analysis-test reader-test .*symbols-test'
check "the reader's tests pass there" \
	ctest --test-dir "$LIBRARY" --tests-regex '^reader-test$' --no-tests=error --output-on-failure
tap_done
