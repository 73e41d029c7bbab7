# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Part of scripts/vm: what it reads from a kernel image, and how it boots one.

# boot_header FILE OFFSET SIZE: a field of the x86 boot protocol's header.
boot_header() {
	od -An -j "$2" -N "$3" -t "u$3" "$1" 2>/dev/null | tr -d ' '
}

is_bzimage() {
	[ "$(boot_header "$1" 0x202 4)" = $((0x53726448)) ] # "HdrS"
}

# Whether the image has, built in, all that it takes to mount the host's files.
can_mount_host() {
	local setup_sectors payload_offset drivers
	setup_sectors=$(boot_header "$1" 0x1f1 1)
	payload_offset=$(boot_header "$1" 0x248 4)
	# bsdcat complains of what follows the compressed kernel.
	drivers=$(tail -c +$(((setup_sectors + 1) * 512 + payload_offset + 1)) "$1" | bsdcat 2>/dev/null |
		LC_ALL=C grep -aoE 'Installing v9fs|9pnet_virtio|virtio-pci|overlayfs: ' | sort -u | wc -l)
	[ "$drivers" -eq 4 ]
}

kernel_arguments() {
	local arguments=(
		'console=ttyS0,115200' loglevel=7 printk.devkmsg=on nokaslr
		# A reset ends the emulator, so a panic does too.
		reboot=t panic=-1 oops=panic
		# Emulated NMIs are slow, and the host may stop the guest at any time.
		nmi_watchdog=0 sysctl.kernel.perf_cpu_time_max_percent=0 tsc=reliable no_timer_check
		# These only cost time here.
		mitigations=off cryptomgr.notests
	)
	echo "${arguments[*]}$1"
}
