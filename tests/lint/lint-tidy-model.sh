#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-tidy for the PMU model, and for the programs in tests/.
# Needs: model-tests decoder-tests qemu-test-flags sample-cost programs
. "$(dirname "$0")/../../scripts/lib/lint.sh"

tidy "$BUILD/model" 'tools/pmu-model/*.cc' 'tools/pmu-model/*.cpp'
tidy "$BUILD/qemu-test" 'tests/qemu/*.cc'
tidy "$BUILD/bench" 'tests/bench/*.cc'
tidy "$BUILD/programs" 'tests/programs/*.cc'
tidy "$BUILD/decoder" 'tests/*.cc' ':!tests/qemu' ':!tests/bench' ':!tests/programs'

tap_done
