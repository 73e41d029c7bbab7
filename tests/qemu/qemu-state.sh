#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What our patches add to QEMU, as a guest and as QEMU's user see it.
# Needs: guest qemu-test
. "$(dirname "$0")/../../scripts/lib/tap.sh"

# test_profile PROFILE CPUS XCR0 XSS FILTER
test_profile() {
	gtests "$1" "$TOP/scripts/vm" --cpu "$1" --smp "$2" -- \
		env XCR0="$3" XSS="$4" "$BUILD/qemu-test/guest-test" --gtest_filter="$5"
}

# TCG translates atomics in another way for several CPUs.
test_profile diamondrapids 2 0x802e7 0x8800 '-Svm.*'
test_profile sapphirerapids 1 0x2e7 0x8800 '-Svm.*:Patching.*:MemoryMap.*'
test_profile clearwaterforest 1 0x207 0x8800 'Xsave.*:ShadowStack.*'
test_profile amd 1 0x207 0 'Xsave.*:Retirement.*:Svm.*'

# monitor CPU [COMMAND]...: what a machine that never starts says to these.
monitor() {
	printf '%s\n' "${@:2}" quit | "$BUILD/bin/qemu-system-x86_64" -nodefaults -display none -S \
		-machine q35 -smp 1,maxcpus=2 -monitor stdio -cpu "$1" 2>&1
}

like "an unknown profile is refused" "$(failing monitor max,pmu-profile=skylake)" 'skylake.*diamondrapids'
like "an unknown option is refused" "$(failing monitor max,pmu-profile=amd,pmu-options=skid=1:slide=2)" 'slide.*skid'
like "options need a profile" "$(failing monitor max,pmu-options=skid=1)" 'pmu-options needs pmu-profile'
like "a profile needs -cpu max" "$(failing monitor qemu64,pmu-profile=amd)" 'pmu-profile needs .*-cpu max'
like "migration is refused" "$(monitor max,pmu-profile=amd 'migrate file:state')" 'cannot be saved'
like "a CPU that is plugged in gets the profile" "$(monitor max,pmu-profile=pantherlake \
	'device_add max-x86_64-cpu,id=second,socket-id=0,core-id=1,thread-id=0' system_reset \
	'qom-get second model')" '^204'

tap_done
