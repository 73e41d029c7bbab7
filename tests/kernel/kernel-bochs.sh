#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests on Bochs, which executes AVX-512 code and has real shadow stacks.
# Needs: guest selftests bochs
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

run_list runs_bochs
tap_done
