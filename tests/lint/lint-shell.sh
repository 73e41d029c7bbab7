#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs ShellCheck on every script.
# Needs: nothing
. "$(dirname "$0")/../../scripts/lib/lint.sh"

for file in $(ours | xargs grep -IlE '^#!.*\b(ba)?sh\b|^# shellcheck shell='); do
	check "shellcheck $file" shellcheck "$file"
done

tap_done
