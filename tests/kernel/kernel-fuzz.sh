#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short run of the fuzzer of perf_event_open(), on each CPU profile.
# Needs: guest selftests
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

run_list runs_fuzz
tap_done
