#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests of the PEBS driver, on each CPU profile.
# Needs: guest selftests
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

run_list runs_pebs
tap_done
