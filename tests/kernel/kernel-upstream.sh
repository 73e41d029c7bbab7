#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kselftests that Linux already has for perf events still pass.
# Needs: guest selftests
# shellcheck source=tests/kernel/host.sh
. "$(dirname "$0")/host.sh"

# The mmap test needs an AUX area for half of its cases, and no profile has Intel PT or BTS.
# exec_stress expects 30 children to exec within 100 ms. One that has not keeps the event
# alive, so that a last SIGTRAP comes after the test has removed its handler. The children
# also write "*" and null bytes, which can land in front of a result.
# shellcheck disable=SC2016 # for the guest's shell
subtests perf_events fail_skips "$TOP/scripts/vm" -- sh -c 'cp "$0"/* /tmp; cd /tmp
	./sigtrap_threads; (trap "" TRAP; ./remove_on_exec | tr -d "*\\000")
	./watermark_signal; ./mmap -v rb' "$BUILD/selftests/perf_events"
tap_done
