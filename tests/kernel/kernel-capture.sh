#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests of the ABI and of software capture.
# Needs: guest selftests
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

run_list runs_capture
tap_done
