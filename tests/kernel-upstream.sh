#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests that Linux already has for perf events still pass.
# shellcheck source=tests/kernel/guest.sh
. "$(dirname "$0")/kernel/guest.sh"

# The mmap test needs an AUX area for half of its cases, and no profile has Intel PT or BTS.
# shellcheck disable=SC2016 # for the guest's shell
subtests perf_events fail_skips "$TOP/scripts/vm" --smp 2 -- sh -c \
	'$0/sigtrap_threads; $0/remove_on_exec; $0/watermark_signal; $0/mmap -v rb' "$BUILD/selftests/perf_events"
tap_done
