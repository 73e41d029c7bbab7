#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-regs record in guests: beside perf record on our kernel, under the restrictions of Debian's
# kernel, and with AVX-512 and APX state.
# Needs: guest tools-tests examples stock-kernels bochs
# shellcheck source=tests/report/checks.sh
. "$(dirname "$0")/../report/checks.sh"

SUBJECTS=$BUILD/tools/subjects

# commonest FILE REGEX: the value that those registers have most often, as our perf reads them.
commonest() {
	perf script -i "$1" -F uregs | REGEX=$2 perl -lne 'print join " ", /(?<=\s)(?:$ENV{REGEX}):\S+/g' |
		sort | uniq -c | sort -rn | sed -E 's/^ *[0-9]+ //; q'
}

guest qemu <<END
WORKLOAD='$SUBJECTS/work known 1500'
record known-kernel -e task-clock:u --user-regs=r12,zmm
run known perf regs record -N -F 500 -o known.data -- \$WORKLOAD
WORKLOAD='$BUILD/examples/zeros 4000'
record zeros-kernel -e instructions:u -c 10007 -m 8M --user-regs=ax,ymm
run zeros perf regs record -N -F 500 -o zeros.data -- \$WORKLOAD
WORKLOAD='perf test -w regloop 3000'
record regloop-kernel -e task-clock:u --user-regs=r16,r31,zmm,opmask
run regloop perf regs record -N -F 500 -o regloop.data -- \$WORKLOAD
END

KNOWN='R12|ZMM\[7\]\[[03]\]'
is 'perf script shows the registers' "$(commonest known.data "$KNOWN")" \
	'R12:0x1122334455667788 ZMM[7][0]:0x900000008 ZMM[7][3]:0xf0000000e'
is 'as it does for perf record' "$(commonest known.data "$KNOWN")" "$(commonest known-kernel.data "$KNOWN")"
like 'perf report finds the function' "$(perf report -i known.data --stdio --sort symbol 2>&1)" \
	'^ +(9[0-9]|100)\.[0-9]+% +\[\.\] known_registers'

WIDE='R16|R31|ZMM\[\d+\]\[\d\]|OPMASK\[\d\]'
is 'both agree on APX, ZMM and mask registers' "$(commonest regloop.data "$WIDE")" \
	"$(commonest regloop-kernel.data "$WIDE")"
like 'which hold values' "$(commonest regloop.data "$WIDE")" 'R31:0x[1-9a-f].*ZMM\[31\]\[7\]:0x[1-9a-f].*OPMASK\[7\]:0x[1-9a-f]'

for recording in zeros-kernel zeros; do
	read_step $recording
	findings 'zero_lanes sparse_product'
	first zero_lanes vmulps 75 8
done

guest debian --cpu nopmu --kernel "$BUILD/stock/vmlinuz-6.12" --with "$SUBJECTS/work" \
	--with "$(command -v setpriv)" <<END
mkdir -m 777 /tmp/public /tmp/small
mount -t tmpfs -o size=64k none /tmp/small
cp $BUILD/bin/perf-regs $SUBJECTS/work /tmp/public
nobody="$(command -v setpriv) --reuid=65534 --regid=65534 --clear-groups"
record="\$nobody /tmp/public/perf-regs record -N"
sysctl -w kernel.perf_event_paranoid=3 kernel.yama.ptrace_scope=1
run plain \$record -o /tmp/public/plain.data /tmp/public/work known 300
cp /tmp/public/plain.data .
run full \$record -o /tmp/small/full.data -F 1000 sh -c '/tmp/public/work known 3000 && echo finished'
cp /tmp/small/full.data .
\$nobody sleep 600 &
run scope1 \$record -o /dev/null -p \$!
for scope in 2 3; do
	sysctl -w kernel.yama.ptrace_scope=\$scope
	run scope\$scope \$record -o /dev/null true
done
END
for recording in plain full; do
	is "$recording: a user records with no PMU, perf_event_paranoid 3 and ptrace_scope 1" \
		"$(commonest $recording.data R12)" R12:0x1122334455667788
done
is 'when the disk fills, the program runs on' "$(said full)" '0
perf-regs: /tmp/small/full.data: No space left on device; the recording stops here, and the program runs on
finished'
for scope in 1 2 3; do
	like "where Yama's level $scope denies ptrace, the message names it" "$(said scope$scope | paste -s)" \
		"^1.*kernel\.yama\.ptrace_scope is $scope"
done

guest bochs --cpu bochs --with "$BUILD/examples/mask" --with "$SUBJECTS/work" --with "$SUBJECTS/floats" <<END
run mask perf-regs record -N -F 4000 --steps 16 -o mask.data -- $BUILD/examples/mask 8000
run wide perf-regs record -N -F 2000 -o wide.data -- $SUBJECTS/work known-wide 20
run traps perf-regs record -N -o traps.data --trap invalid,divide -- $SUBJECTS/floats each_kind
END
read_step mask
findings 'sparse_mask masked_scale'
first sparse_mask vmulps 25 3
holds 'under 5% of the floating-point work is unseen' '.unseen | type == "number" and . < 0.05'
is 'AVX-512 registers have the values that real instructions gave them' \
	"$(commonest wide.data 'ZMM\[(?:7|29)\]\[7\]|OPMASK\[5\]')" \
	'ZMM[7][7]:0xf0000000e ZMM[29][7]:0x1f0000001e OPMASK[5]:0xa5c3'
is 'perf shows traps as an event of their own' \
	"$(perf script -i traps.data -G -F event,ip,sym | awk '$1 == "fp-trap:" { print $3 }')" $'difference\nquotient'

tap_done
