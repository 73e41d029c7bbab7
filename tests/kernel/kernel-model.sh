#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The PEBS kselftests under each setting of the PMU model, and with damaged records.
# Needs: guest selftests
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

run_list runs_model
tap_done
