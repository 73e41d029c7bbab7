#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record where a machine or a kernel cannot do what was asked.
# Needs: guest stock-kernels
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/host.sh"

YMM=$(regloop_vectors YMM 0 15)

guest sapphirerapids --cpu sapphirerapids <<'END'
record exact -e instructions:pp --intr-regs=bx,xmm
record skid -e instructions:pp --intr-regs=bx,ymm
record default --intr-regs=bx,ymm
record group -e '{branches,branch-misses}:P' --intr-regs=bx,xmm
record imprecise-bare -e instructions -I
record imprecise-old -e instructions --intr-regs=bx,xmm5
echo 2 >/proc/sys/kernel/perf_event_paranoid
chmod 777 .
# The capability lets the user reach perf in a private home directory.
run unprivileged setpriv --reuid 65534 --inh-caps +dac_read_search --ambient-caps +dac_read_search \
	perf record -B -N -o unprivileged.data -c 1000003 \
	-e instructions:pp --intr-regs=bx,ymm -- perf test -w regloop 10
END

is 'adaptive PEBS has XMM without a fallback' "$(said exact && attr exact precise_ip sample_simd_regs_enabled)" $'0\n2 0x8001'
is 'with the right values' "$(in_loop exact iregs)" "$(regloop_vectors XMM 0 15)"
is ':pp with YMM says in one line that it allows skid' "$(said skid)" \
	$'0\ninstructions:pp: precise samples lack ymm here; allowing skid, so these come from the interrupt, after the IP.'
is 'and keeps its precision' "$(attr skid precise_ip sample_simd_regs_enabled)" '2 0xc001'
is 'and has the values' "$(in_loop skid iregs)" "$YMM"
is ':P says in one line that it lowers its precision' "$(said default)" \
	$'0\ncycles:P: precise samples lack ymm here; lowering the precision to 0, so IP and registers stay from one moment.'
is 'and never allows skid' "$(attr default precise_ip sample_simd_regs_enabled)" '0 0x8001'
is 'and has the values too' "$(in_loop default iregs)" "$YMM"
is 'the registers are not blamed for a precision that the group cost' "$(said group)" 0
is 'a bare -I gives an imprecise event the GPRs' "$(attr imprecise-bare sample_regs_intr sample_simd_regs_enabled)" '0xff0fff 0'
is 'xmm5 works on an imprecise event' "$(in_loop imprecise-old iregs)" "$(regloop_vectors XMM 5 5)"
is 'a user without privilege falls back to both :u and skid' \
	"$(attr unprivileged exclude_kernel precise_ip sample_simd_regs_enabled && in_loop unprivileged iregs)" $'1 2 0xc001\n'"$YMM"

guest amd --cpu amd <<'END'
record default --user-regs=bx,ymm
refuse precise -e instructions:ppu --intr-regs=bx,ymm
END

is 'where no event is precise, :P has nothing to say' "$(said default)" 0
is "AMD's counters give the values" "$(in_loop default uregs)" "$YMM"
refused 'precision that the PMU lacks' precise \
	'The instructions:ppu event asks for more precision than is available here.' '-e instructions:u --intr-regs=bx,ymm'

guest nopmu --cpu nopmu <<'END'
run list perf record '-I?'
record default --user-regs=bx,ymm
refuse counter -e instructions:pp --intr-regs=bx,ymm
END

is '-I? needs no PMU' "$(offered list)" 'MXCSR XMM0-15 YMM0-15 '
is 'the default event becomes a clock, and has the values' "$(in_loop default uregs)" "$YMM"
refused 'no PMU' counter \
	'The instructions:pp event needs hardware counters, and there is no PMU here, as in many virtual machines.' \
	'-e cpu-clock --intr-regs=bx,ymm'

guest stock --cpu sapphirerapids --kernel "$BUILD/stock/vmlinuz-6.12" <<'END'
run list perf record '-I?'
record bare -e instructions:pp -I --user-regs
record old -e instructions:pp --intr-regs=bx,XMM1,xmm2
record class --intr-regs=bx,xmm
record clock -e cpu-clock -I
refuse wide --intr-regs=bx,ymm
refuse user -e cpu-clock --user-regs=bx,xmm0
END

is 'on a stock kernel, -I? answers as stock perf does' "$(offered list)" "$(printf 'XMM%d ' {0..15})"
is 'bare options ask for what stock perf does' "$(attr bare sample_regs_intr sample_regs_user)" '0xffffffff00ff0fff 0xff0fff'
is 'and get XMM' "$(in_loop bare iregs | grep XMM | sort -u)" "$(legacy_xmm 0 15 | sort)"
is 'old names work' "$(said old && in_loop old iregs)" "$(echo 0 && legacy_xmm 1 2)"
is 'xmm works, through the old mask' "$(said class && in_loop class iregs)" "$(echo 0 && legacy_xmm 0 15)"
is 'cpu-clock -I works, which stock perf gets wrong on this CPU' "$(said clock && attr clock sample_regs_intr)" $'0\n0xff0fff'
refused 'YMM on a stock kernel' wide \
	'This kernel cannot sample ymm with cycles:P: it lacks the SIMD register sampling patches.' '-e cycles:P --intr-regs=bx,xmm'
refused 'user vectors on a stock kernel' user \
	'This kernel cannot sample xmm0 with cpu-clock: it lacks the SIMD register sampling patches.' '-e cpu-clock --user-regs=bx'

tap_done
