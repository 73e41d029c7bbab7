#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The PMU model's unit tests, which need no QEMU.
# Needs: model-tests
. "$(dirname "$0")/../../scripts/lib/tap.sh"

ctests model "$BUILD/model" pmu-model-test
tap_done
