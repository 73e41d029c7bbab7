# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shares its variables with scripts/vm
# Part of scripts/vm: QEMU with the PMU model. It runs in $run, and is given
# the user's paths as links there, so that none needs quoting.

qemu=$(realpath -ms "${VM_QEMU:-$BUILD/bin/qemu-system-x86_64}")

check_emulator() {
	[ -x "$qemu" ] || die "$qemu is not built; run make"
	if [ -z "$smp" ]; then
		# One CPU of each core type.
		if [[ $cpu =~ ^(panther|wildcat|nova)lake$ ]]; then smp=2; else smp=1; fi
	fi
	[ "$kernel" -ef "$BUILD/bzImage" ] || can_mount_host "$kernel" || sharing=copy
}

# share TAG PATH [OPTION]
share() {
	emulator_command+=(
		-fsdev "local,id=$1,path=$2,security_model=none,multidevs=remap${3:+,$3}"
		-device "virtio-9p-pci,fsdev=$1,mount_tag=$1"
	)
}

prepare_emulator() {
	local options output=file,path=stdout
	[[ -z $trace || ${model[*],,} == *trace=* ]] || model+=(trace=on)
	options=$(IFS=: && echo "${model[*]//,/,,}")
	! $interactive || output=stdio,signal=off

	emulator_command=(
		"$qemu" -nodefaults -no-user-config -display none -no-reboot -D trace
		-machine 'q35,sata=off,smbus=off,i8042=off' -accel tcg -smp "$smp" -m "$memory"
		-cpu "max,pmu-profile=$cpu${options:+,pmu-options=$options}"
		-kernel kernel -initrd initramfs -append "$(kernel_arguments "$append")"
		-chardev "$output,id=output"
		-serial file:log -serial chardev:output -serial file:stderr -serial file:verdict
	)
	if [ "$sharing" = 9p ]; then
		ln -s "$directory" "$run/directory"
		share root / readonly=on
		share directory directory
		share run .
	fi
}

# QEMU exits with 0 when the guest resets.
emulator_failed() {
	[ "$emulator_status" -ne 0 ]
}
