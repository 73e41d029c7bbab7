# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which kselftests run in which guest. Each function runs_NAME prints the list of
# one suite, with a line for each boot:
#
#   boot FEATURES 'OPTIONS OF scripts/vm' 'PROGRAM [-c CPU] [PATTERN...]'...
#
# A program runs the tests that FEATURES can serve. If the guest turns out to
# lack a feature the test skips, and here that is a failure.

# The fields of a line are separated by tabs.
boot() {
	local IFS=$'\t'
	echo "$*"
}

kernel=root,consent,tsc,tracefs,kprobe,uprobe,bpf,ia32,aesni,fail-nth,msr,flags
smp=smp,hotplug,pm-test
nopmu=$kernel,ymm,avx2
amd=$nopmu,pmu,kvm
intel=$nopmu,shstk,pmu,intel,lbr,pebs,pdist
sapphirerapids=$intel,zmm,adaptive,mem-loads
arch_pebs=arch-pebs,pebs-counts,lbr-counts
clearwaterforest=$intel,$arch_pebs,pebs-ymm,pebs-ssp,mem-loads
pantherlake=$clearwaterforest,$smp,hybrid
noxsaves=$nopmu,pmu,intel,lbr,pebs,pdist,$arch_pebs,zmm,apx,pebs-ymm,pebs-zmm,pebs-opmask,pebs-egpr
diamondrapids=$noxsaves,shstk,pebs-ssp,mem-loads
bochs=$nopmu,zmm,avx512bw,shstk

skid='--model skid=50'

runs_capture() {
	boot "$diamondrapids" "--cpu diamondrapids $skid" \
		open_test layout_test values_test context_test leak_test rights_test sharing_test
	boot "$amd" "--cpu amd $skid" \
		open_test 'values_test counter*' 'step_test counter*' 'context_test counter* *KVM*' \
		leak_test 'rights_test *KVM*' sharing_test
	boot "$nopmu" '--cpu nopmu --append slub_debug=FZ' \
		open_test layout_test 'values_test *ymm *state' step_test 'context_test cpu-clock*'
	boot "$noxsaves" "--cpu diamondrapids $skid --append noxsaves" \
		open_test layout_test 'values_test page-faults* counter* pebs?single* *saved?state' \
		'context_test counter* *kernel_fpu_begin_mask'
	boot "$kernel,pmu,intel,pebs,pdist" "--cpu sapphirerapids $skid --append noxsave" \
		open_test layout_test 'values_test page-faults* counter* pebs?single* *saved?state' \
		'context_test counter* *kernel_fpu_begin_mask'
	boot "$kernel,pmu,intel" "--cpu diamondrapids $skid --append noxsave" 'open_test precise*'
}

runs_bochs() {
	boot "$bochs" '--cpu bochs' avx512_test 'values_test page-faults*' 'step_test *avx2*' \
		'context_test cpu-clock:?[cs]*'
}

runs_pebs() {
	local all=(step_test pebs_groups_test pebs_driver_test pebs_counts_test)

	boot "$diamondrapids,$smp" "--cpu diamondrapids --smp 2 $skid --model offline=reset --model index-en=output" \
		"${all[@]}" 'power_test hotplug* no*'
	boot "$sapphirerapids,$smp" "--cpu sapphirerapids --smp 2 $skid --append pti=on" \
		"${all[@]}" 'open_test precise* BTS*' 'layout_test pebs*' 'values_test pebs*' \
		'context_test pebs*' 'leak_test pebs*' 'rights_test pebs*' 'sharing_test pebs*' \
		'power_test [hn]*pebs*'
	boot "$clearwaterforest" "--cpu clearwaterforest $skid --model split=random" \
		"${all[@]}" 'open_test precise*' 'values_test pebs*'

	local cpu hybrid=()
	for cpu in 0 1; do
		hybrid+=("open_test -c $cpu precise*" "step_test -c $cpu pebs*xrstor* pebs*GPRs*"
			"pebs_groups_test -c $cpu" "pebs_driver_test -c $cpu concurrent* *multiplexed"
			"pebs_counts_test -c $cpu pebs?large*")
	done
	# A second big core, since no event opens on a PMU whose CPUs are all offline.
	boot "$pantherlake" "--cpu pantherlake --smp 3 $skid --model offline=reset" \
		"${hybrid[@]}" 'pebs_driver_test migration*' 'power_test -c 0 hotplug*pebs?large*' \
		'power_test -c 1 hotplug*pebs?large*online'
	# The 9p driver does not survive a suspend.
	boot "$diamondrapids,$smp" "--cpu diamondrapids --smp 2 --copy $skid --model offline=reset" \
		'power_test suspend*'
	boot "$sapphirerapids,$smp" "--cpu sapphirerapids --smp 2 --copy $skid" 'power_test suspend*pebs*'
}

# Between them, these take every setting of what is not known about the hardware.
runs_model() {
	local settings options setting features
	for settings in \
		'split=random full=cut full-pmi=on shared=separate reload-extend=sign index-en=output base-align=size' \
		'split=random threshold=exceeds overflow-bit=kept undefined=junk pebs-delay=1' \
		'threshold-pmi=each reload-zero=extend echo-allow=on unenumerated=ignore fms=18-0x77'; do
		options="--cpu diamondrapids $skid"
		for setting in $settings; do
			options+=" --model $setting"
		done
		# The driver has no memory events for a model that it does not know.
		features=$diamondrapids
		[[ $settings != *fms=* ]] || features=${features/,mem-loads/}
		boot "$features" "$options" \
			'values_test pebs*sides pebs*state pebs*stack' 'step_test pebs*xrstor* pebs:*' \
			pebs_groups_test 'pebs_driver_test count* concurrent*' 'context_test pebs*32-bit*' \
			pebs_counts_test
	done

	boot "$diamondrapids" "--cpu diamondrapids $skid --model shared=lowest" \
		'pebs_driver_test *shared?record* *twins *apart' 'pebs_counts_test *shared* *twin'
	boot "$sapphirerapids,pebs-counts" "--cpu sapphirerapids $skid --model pebs-format=6" \
		pebs_counts_test 'pebs_driver_test count* concurrent*'
	boot "$sapphirerapids" "--cpu sapphirerapids $skid --model shared=separate --model overflow-bit=kept --model pebs-delay=1" \
		'step_test pebs*xrstor* pebs:*' 'pebs_driver_test count* concurrent*'

	boot "$diamondrapids" "--cpu diamondrapids $skid --model corrupt=0.01" damage_test
	boot "$diamondrapids" "--cpu diamondrapids $skid --model corrupt=0.01 --model split=random" damage_test
	boot "$sapphirerapids" "--cpu sapphirerapids $skid --model corrupt=0.01" damage_test
	boot "$diamondrapids,$smp" "--cpu diamondrapids --smp 2 $skid --model split=random" soak 'power_test kexec*'
}

# The profiles that "make fuzz" takes in turn, too.
fuzzed_cpus=(diamondrapids sapphirerapids clearwaterforest pantherlake wildcatlake novalake amd nopmu)

runs_fuzz() {
	local cpu
	for cpu in "${fuzzed_cpus[@]}"; do
		boot "$nopmu,$smp" "--cpu $cpu --smp 2 $skid" fuzz
	done
}
