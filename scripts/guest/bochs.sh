# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # shares its variables with scripts/vm
# Part of scripts/vm: unmodified Bochs, which executes AVX-512 and shadow stacks.
# It runs in $run and boots from a CD image.

bochs=$(realpath -m "$BUILD/bochs/bochs")
readonly ISOLINUX=(/usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32)

check_emulator() {
	[ -x "$bochs" ] || die "Bochs is not fetched; run make bochs"
	if [ ${#model[@]} -gt 0 ] || [ -n "$trace" ]; then
		die "--cpu bochs has no PMU model, so it takes neither --model nor --trace"
	fi
	[ "$memory" -le 2048 ] || die "--cpu bochs takes at most 2048 MiB of memory"
	smp=${smp:-1}
	sharing=copy
}

make_cd() {
	mkdir "$run/cd"
	cp "${ISOLINUX[@]}" "$run/kernel" "$run/cd"
	mv "$run/initramfs" "$run/cd"
	echo "DEFAULT /kernel initrd=/initramfs $(kernel_arguments "$append")" >"$run/cd/isolinux.cfg"
	xorriso -as mkisofs -quiet -o "$run/cd.iso" -b isolinux.bin -no-emul-boot -boot-load-size 4 \
		-boot-info-table "$run/cd" 2>"$run/xorriso" || die "cannot make a CD image: $(<"$run/xorriso")"
}

prepare_emulator() {
	local output='mode=file, dev=stdout' sync=none
	# Left to itself, Bochs skips the time that a guest spends waiting.
	! $interactive || output='mode=term, dev=/dev/tty' sync=slowdown
	make_cd
	ln -s "$bochs.root/usr" "$run/usr"
	cat >"$run/bochsrc" <<-END
		display_library: term
		romimage: file=usr/share/bochs/BIOS-bochs-latest, options=fastboot
		vgaromimage: file=usr/share/bochs/VGABIOS-lgpl-latest
		vga: update_freq=1
		cpu: model=tigerlake, count=$smp, ips=200000000, reset_on_triple_fault=0
		memory: guest=$memory, host=$memory
		clock: sync=$sync, time0=utc
		ata0-master: type=cdrom, path=cd.iso, status=inserted
		boot: cdrom
		com1: enabled=1, mode=file, dev=log
		com2: enabled=1, $output
		com3: enabled=1, mode=file, dev=stderr
		com4: enabled=1, mode=file, dev=verdict
		speaker: enabled=0
		sound: driver=dummy
		panic: action=fatal
		info: action=ignore
	END
	emulator_command=(env TERM=dumb LTDL_LIBRARY_PATH="$run/usr/lib/x86_64-linux-gnu/bochs/plugins" "$bochs" -q -f bochsrc)
	emulator_input=/dev/null emulator_output=/dev/null
}

# The guest ends by a triple fault, which to Bochs is an error like any other.
emulator_failed() {
	! grep -aq '3rd (.*) exception with no resolution' "$run/emulator"
}
