#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's unmodified kernels on the PMU model. Their drivers were tested on
# silicon, so they judge the model: they must find the PMU that it claims to
# be, give the right values, and neither warn nor touch an MSR that it lacks.
# scripts/vm fails on the last two.
# Needs: guest stock-kernels model-tests
. "$(dirname "$0")/../../scripts/lib/tap.sh"

readonly COUNTING='Counting.*:Sampling.*'
readonly INTEL=$COUNTING:'IntelCounting.*'
readonly ADAPTIVE=$INTEL:'Pebs.*:Branches.*:Memory.*'
readonly ARCH=$ADAPTIVE:'ArchPebs.*'
readonly SMP='ManyCpus.*:Hotplug.*'

# prove KERNEL PROFILE CPUS TESTS BANNER [KEY=VALUE]...
# TESTS is a GoogleTest filter, and BANNER what the kernel must say of the PMU.
# APPEND holds more kernel arguments.
prove() {
	local kernel=$1 profile=$2 cpus=$3 tests=$4 banner=$5 option model=() told=()
	shift 5
	local name="$kernel on $profile, $cpus CPUs${*:+, ${*:1:2}}"
	for option; do
		model+=(--model "$option")
		option=${option^^}
		told+=("${option//-/_}")
	done

	gtests "$name" "$TOP/scripts/vm" --kernel "$BUILD/stock/vmlinuz-$kernel" --cpu "$profile" \
		--smp "$cpus" "${model[@]}" --append "${APPEND-}" --log kernel.log -- \
		env "${told[@]}" "$BUILD/model/guest/pmu-guest-test" --gtest_filter="$tests"
	like "$name: the PMU is recognised" "$(grep -a 'Performance Events' kernel.log)" "Performance Events: .*$banner"
	rm kernel.log
}

prove 6.12 sapphirerapids 1 "$ADAPTIVE" 'PEBS fmt4\+-baseline.*Sapphire Rapids' skid=50
# With page table isolation, the DS area must be reached through the user's page tables.
APPEND='mitigations=auto pti=on' prove 6.12 sapphirerapids 4 "$ADAPTIVE:$SMP" 'PEBS fmt4' pebs-delay=3
prove 6.12 diamondrapids 1 "$INTEL" 'generic architected perfmon'
prove 6.12 amd 2 "$COUNTING" 'Fam17h\+ core perfctr, AMD PMU driver' skid=50
prove 6.12 nopmu 1 'NoPmu.*' 'software events only'

prove newest pantherlake 3 'Pebs.*:ArchPebs.Snapshots*' 'PEBS fmt6.*Lunarlake' pebs-format=6 fms=6-0xbd
prove newest clearwaterforest 1 "$ARCH" 'Darkmont.*Architectural PEBS' skid=50
prove newest clearwaterforest 3 "$ARCH:$SMP" 'Architectural PEBS' split=random shared=separate
# Not 2 CPUs: 7.3 offers XMM registers on big cores only once a second one is up.
prove newest pantherlake 3 "$ARCH:$SMP" 'Pantherlake Hybrid.*Architectural PEBS' skid=50
prove newest pantherlake 4 "$ARCH:$SMP" 'Architectural PEBS' split=random pebs-delay=3
prove newest novalake 3 "$ARCH" 'Novalake Hybrid.*Architectural PEBS'
prove newest diamondrapids 1 "$ARCH" 'Panthercove.*Architectural PEBS'
# The other answers to the open questions about the hardware. With
# reload-zero=extend, Linux miscounts the events that it reloads itself.
prove newest diamondrapids 2 "$ARCH:ManyCpus.*:HotplugWithReset.*" 'Architectural PEBS' \
	split=random skid=50 reload-extend=sign index-en=output threshold=exceeds threshold-pmi=each \
	full=cut full-pmi=on overflow-bit=kept echo-allow=on base-align=size undefined=junk \
	shared=lowest unenumerated=ignore offline=reset
tap_done
