#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record on our kernel: every way to ask for registers, checked by value.
# Needs: guest perf-tests
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/host.sh"

YMM=$(regloop_vectors YMM 0 15)

guest diamondrapids --cpu diamondrapids <<END
run list perf record '-I?'
run user-list perf record '--user-regs=?'
record everything -e instructions:pp --intr-regs=Opmask,ZMM,xmm,ssp,R16-31,bx --user-regs=bx,zmm,opmask
record subset -e cpu-clock -Ik1,ymm17,xmm2-3 -Ibx --user-regs=r20,bx
record repeated -e cpu-clock -Ibx -Iymm17,xmm3,K1,xmm2 --user-regs=bx,r20
record no-gpr -e instructions:u --user-regs=xmm7
record mxcsr -e cpu-clock --user-regs=bx,MxCsr,xmm0
record late-mxcsr -e instructions:pp --intr-regs=bx,ssp,mxcsr
record plain -e cpu-clock -Ibx
record dummy -a -e instructions:pp,cpu-clock --intr-regs=bx,ymm --user-regs=bx,ymm
record compressed -z -e cpu-clock --user-regs=bx,ymm
record dwarf -e cpu-clock:u --call-graph dwarf --user-regs=ymm,r16
record group -e '{instructions,cycles}:uS' --intr-regs=bx,ymm
perf record -q -o - -c 1000003 -e cpu-clock --intr-regs=bx,ymm -- \$WORKLOAD >piped.data
WORKLOAD="\$WORKLOAD xmm"
record narrow -e instructions:u --intr-regs=bx,zmm
record wide -e instructions:u --intr-regs=bx,zmm --full-width-regs
WORKLOAD=$BUILD/perf-tests/scale
run probe perf probe -x \$WORKLOAD scale
record uprobe -c 1 -e probe_scale:scale --user-regs=xmm0,xmm1
END

is '-I? lists every class' "$(offered list)" "$(printf 'R%d ' {16..31})SSP MXCSR XMM0-15 YMM0-15 ZMM0-31 OPMASK0-7 "
is '--user-regs=? lists the same' "$(offered user-list)" "$(offered list)"

is 'a precise event on a CPU that perf does not know needs no fallback' "$(said everything)" 0
is 'it has every intr register, named in any case and order' "$(in_loop everything iregs)" \
	"$(regloop_egprs 16 31 && echo SSP:0x0 && regloop_vectors ZMM 0 31 && regloop_opmasks 0 7)"
is 'and the user side its own' "$(in_loop everything uregs)" "$(regloop_vectors ZMM 0 31 && regloop_opmasks 0 7)"
is 'narrow is set, and allow-skid is not' "$(attr everything precise_ip sample_simd_regs_enabled)" '2 0x8001'
like 'report -D names the ABI' "$(perf report -D -i everything.data | grep -m 9 ' regs: ')" \
	'^\.\.\. intr regs: mask 0x1ffff000002 ABI 64-bit SIMD$'

SUBSET=$(regloop_vectors YMM 2 3 && regloop_vectors YMM 17 17 && regloop_opmasks 1 1)
is 'a subset has its own numbers, at the widest width named' "$(in_loop subset iregs)" "$SUBSET"
is 'an APX register needs no vector beside it' "$(in_loop subset uregs)" "$(regloop_egprs 20 20)"
is 'repeated options add up in any order' "$(in_loop repeated iregs)" "$SUBSET"
like 'a vector needs no GPR beside it' "$(perf script -i no-gpr.data -F uregs)" \
	'^ ABI:6   XMM\[7\]\[0\]:0xa000000000000700   XMM\[7\]\[1\]:0xa000000000000701 $'
like 'GPRs alone stay in the old format, for cpu-clock too' "$(perf script -i plain.data -F iregs)" \
	"^ ABI:2    $regloop_mark \$"

is 'MXCSR comes before the vectors' "$(in_loop mxcsr uregs)" "$(echo MXCSR:0x9fc0 && regloop_vectors XMM 0 0)"
is 'a precise event allows skid for it' "$(said late-mxcsr)" \
	$'0\ninstructions:pp: precise samples lack mxcsr here; allowing skid, so these come from the interrupt, after the IP.'
is 'and has it after SSP' "$(in_loop late-mxcsr iregs)" $'SSP:0x0\nMXCSR:0x9fc0'

like 'a system-wide recording has a dummy event without registers' "$(perf evlist -v -i dummy.data)" \
	'^dummy:u: .* sample_type: IP\|TID\|TIME\|CPU\|IDENTIFIER,'
is 'which is not in the way of iregs' "$(in_loop dummy iregs)" "$YMM"
is 'nor of uregs' "$(in_loop dummy uregs)" "$YMM"
is 'leader sampling' "$(in_loop group iregs)" "$YMM"
is '-z' "$(in_loop compressed uregs)" "$YMM"
is 'pipe mode' "$(perf script -i - -F iregs < <(cat piped.data) | regloop_samples)" "$YMM"
perf inject -b -i - -o injected.data < <(cat piped.data)
is 'inject -b' "$(in_loop injected iregs)" "$YMM"

is '--call-graph dwarf adds the GPRs that it needs, and no more' "$(attr dwarf sample_regs_user)" 0x1ff0fff
is 'the vectors come before the stack dump' "$(in_loop dwarf uregs | grep YMM | sort -u)" "$(sort <<<"$YMM")"
like 'and the stack unwinds' "$(perf script -i dwarf.data -F ip,sym --no-inline | awk '{ printf "%s ", $2 }')" \
	' regloop cmd_test .* main '

SSE_ONLY=$(regloop_vectors ZMM 0 15 2 && regloop_vectors ZMM 16 31 0)
is 'narrowed vectors are printed at full width' "$(in_loop narrow iregs)" "$SSE_ONLY"
like 'though the file holds 128 bits' "$(perf report -D -i narrow.data | grep 'SIMD ABI')" 'nr_vectors 32 vector_qwords 2 '
is '--full-width-regs gives the same values' "$(in_loop wide iregs)" "$SSE_ONLY"
is 'from whole registers' "$(perf report -D -i wide.data | grep 'SIMD ABI' | sort -u)" \
	'... SIMD ABI nr_vectors 32 vector_qwords 8 nr_pred 0  pred_qwords 0'

is 'a uprobe shows the arguments of scale(1.5, 4), scale(-2, 4) and scale(0.1, 4)' \
	"$(perf script -i uprobe.data -F uregs | awk '{ print $2, $4 }')" \
	"$(printf 'XMM[0][0]:%s XMM[1][0]:0x4010000000000000\n' 0x3ff8000000000000 0xc000000000000000 0x3fb999999999999a)"

guest clearwaterforest --cpu clearwaterforest <<'END'
run list perf record '-I?'
record exact -e instructions:pp --intr-regs=bx,ymm
record named -e br_inst_retired.all_branches:pp --intr-regs=bx,xmm3
record bare -e instructions:pp -I
refuse absent -e instructions:pp --intr-regs=bx,zmm0-3,k1 --user-regs=r16
END

is '-I? leaves out what the CPU lacks' "$(offered list)" 'SSP MXCSR XMM0-15 YMM0-15 '
is 'Clearwater Forest has YMM without a fallback' "$(said exact && attr exact precise_ip)" $'0\n2'
is 'with the right values' "$(in_loop exact iregs)" "$YMM"
is "it knows the event names of Lunar Lake's E-cores" "$(attr named type config)" '4 (cpu) 0xc4'
is 'an old command line gives the old format' "$(in_loop named iregs)" "$(legacy_xmm 3 3)"
is 'and a bare -I still has XMM' "$(in_loop bare iregs | grep XMM | sort -u)" "$(legacy_xmm 0 15 | sort)"
refused 'registers that the CPU lacks' absent \
	'No such register on this CPU, or the kernel has not enabled it: r16,zmm0-3,k1.' \
	'-e instructions:pp --intr-regs=bx,ymm0-3 --user-regs'

guest pantherlake --cpu pantherlake <<'END'
WORKLOAD="taskset 1 $WORKLOAD"
record first -e instructions:pp --intr-regs=bx,ymm
WORKLOAD="taskset 2 ${WORKLOAD#taskset 1}"
perf record -q -o - -c 1000003 -e br_inst_retired.all_branches:pp --intr-regs=bx,ymm -- $WORKLOAD >second.data
END

is 'a hybrid CPU needs no fallback' "$(said first)" 0
is 'one core type has the values' "$(in_loop first iregs)" "$YMM"
is "so has the other, in a pipe and by Lunar Lake's event name" \
	"$(perf script -i - -F iregs < <(cat second.data) | regloop_samples)" "$YMM"
is 'and these were both types' \
	"$(for step in first second; do perf script -i $step.data -F event,iregs | grep -F "$regloop_mark " |
		grep -oE 'cpu_(core|atom)' | sort -u; done | sort | xargs)" 'cpu_atom cpu_core'

tap_done
