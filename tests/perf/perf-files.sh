#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf without a guest: its unit tests, recordings that the tests build, and 'perf regs'.
# Needs: guest tools-tests
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/host.sh"

# Nine, and on 6.12 a test of sample parsing that is for x86 alone.
UNIT_TESTS=9
[ ! -e "$BUILD/linux/tools/perf/arch/x86/tests/sample-parsing.c" ] || UNIT_TESTS=10
perf_tests 'the unit tests' $UNIT_TESTS < <(perf test -S 'Sample parsing' SIMD 2>&1)

# Its source describes the files.
check 'the recordings are written' "$BUILD/tools/write-perf-fixtures"

# script FILE: '-' is a pipe.
script() {
	perf script -i "$1" -F ip,iregs,uregs,phys_addr 2>&1 | tr -s ' ' | sed 's/^ //; s/ $//'
}

SIMD_TEXT="1000 ABI:6 BX:0xb R24:0x24 SSP:0x55 ZMM:not collected ABI:6 AX:0xa \
ZMM[3][0]:0x30 ZMM[3][1]:0x31 $(printf 'ZMM[3][%d]:0x0 ' 2 3 4 5 6 7)OPMASK[2]:0xf0 add1
2000 ABI:5 BX:0xb R24:0x24 SSP:0x55 $(for q in 0 1 2 3 4 5 6; do printf 'ZMM[20][%d]:0x%d ' $q $((q + 1)); done)\
ZMM[20][7]:0x8000000000000008 add2"
OLD_TEXT='1000 ABI:2 BX:0xb XMM0:0x24 XMM4:0x55 ABI:2 AX:0xa add1'

for order in little big; do
	is "$order-endian file: names come from the file, and later fields are intact" "$(script "simd-$order.data")" "$SIMD_TEXT"
	is "$order-endian pipe: the same" "$(script - < <(cat "simd-$order.pipe"))" "$SIMD_TEXT"
	is "$order-endian file of stock 6.12: bits 32 and up are XMM" "$(script "old-$order.data")" "$OLD_TEXT"
	is "$order-endian pipe of stock 6.12: the same" "$(script - < <(cat "old-$order.pipe"))" "$OLD_TEXT"
	is "$order-endian file: evlist -v prints the new fields" \
		"$(attr "simd-$order" size sample_regs_intr sample_simd_{regs_enabled,{pred,vec}_reg_{qwords,intr,user}})" \
		'176 0x10100000002 0x8001 1 0 0x4 8 0x100000 0x8'
done

is 'report -D' "$(perf report -D -q -i simd-big.data 2>&1 | grep -E '^\.{3,4} [A-Za-z]' | grep -v 'thread:' | head -n 17)" "\
... user regs: mask 0x1 ABI 64-bit SIMD
.... AX    0x000000000000000a
... SIMD ABI nr_vectors 1 vector_qwords 2 nr_pred 1  pred_qwords 1
.... ZMM[3][0] 0x0000000000000030
.... ZMM[3][1] 0x0000000000000031
$(printf '.... ZMM[3][%d] 0x0000000000000000\n' 2 3 4 5 6 7)
.... OPMASK[2] 0x00000000000000f0
... intr regs: mask 0x10100000002 ABI 64-bit SIMD
.... BX    0x000000000000000b
.... R24   0x0000000000000024
.... SSP   0x0000000000000055
.... ZMM not collected"
like 'report -D knows the 32-bit ABI with the flag' "$(perf report -D -q -i simd-big.data 2>&1)" 'ABI 32-bit SIMD$'

perf inject -i simd-little.data -o injected.data
is 'inject keeps the block' "$(script injected.data)" "$SIMD_TEXT"
is 'so it does from a file into a pipe' "$(perf inject -i simd-little.data -o - | script -)" "$SIMD_TEXT"
is "and from stock 6.12's file into a pipe" "$(perf inject -i old-little.data -o - | script -)" "$OLD_TEXT"
perf inject -i - -o upgraded.data < <(cat old-little.pipe)
is "inject does not take IDs in stock 6.12's pipe for SIMD fields" \
	"$(attr upgraded size config4 sample_simd_regs_enabled sample_simd_vec_reg_user)" '176 0 0 0'

# The handler is a line of test input for perf's own Python engine.
echo 'def process_event(sample): print(*(sample["iregs"] + "|" + sample["uregs"]).split())' >handler.py
is "Python's iregs and uregs have the same tokens" "$(perf script -i simd-big.data -s handler.py 2>&1)" \
	"$(sed -E 's/^[0-9]+ ABI:. //; s/ABI:6/|/; s/ add1//; s/add2/|/' <<<"$SIMD_TEXT")"

like 'a header that claims more than the attr allows is an error' "$(failing script damaged.data)" 'failed to process type: 9'

# perf regs
mkdir beside linked elsewhere
cp "$BUILD/bin/perf" beside
ln -s ../beside/perf linked/perf
# shellcheck disable=SC2016 # for the stand-in to expand
printf '#!/bin/sh\necho "$0" "$@"\nexit 3\n' >elsewhere/perf-regs
chmod +x elsewhere/perf-regs
is 'perf regs says what is missing' "$(PATH=$PWD/none linked/perf regs info 2>&1; echo $?)" \
	$'perf regs needs the perf-regs program, beside perf or in PATH: No such file or directory\n127'
is 'perf regs finds the program in PATH, and passes on arguments and status' \
	"$(PATH=$PWD/elsewhere linked/perf regs dump -i 'a b'; echo $?)" "$PWD/elsewhere/perf-regs dump -i a b"$'\n3'
cp elsewhere/perf-regs beside
is 'perf regs prefers the one beside perf, and passes on --help' \
	"$(PATH=$PWD/elsewhere failing linked/perf regs --help)" "$(pwd -P)/beside/perf-regs --help"

is 'an unknown name is refused' "$(failing perf record --intr-regs=ax,zmm32 true 2>&1 | grep Unknown)" \
	'Unknown register "zmm32", check man page or run "perf record -I?"'

tap_done
