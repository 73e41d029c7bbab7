#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests of the PEBS driver, on each CPU profile.
# shellcheck source=tests/kernel/guest.sh
. "$(dirname "$0")/kernel/guest.sh"

runs_pebs
tap_done
