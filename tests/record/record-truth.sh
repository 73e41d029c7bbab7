#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The report on what perf-regs record sees of programs with a known answer, on this machine's own
# processor.
# Needs: tools-tests examples programs
# shellcheck source=tests/report/checks.sh
. "$(dirname "$0")/../report/checks.sh"

SUBJECTS=$BUILD/tools/subjects
PROGRAMS=$TOP/tests/programs
POINTS=6
declare -A rounds_for

# recorded NAME ARGUMENT...: records, and makes the report the subject of the checks.
recorded() {
	check "$1: is recorded" perf-regs record -N -o "$1.data" "${@:2}"
	read_report "$1" -i "$1.data"
}

# sampled NAME COMMAND...: the same with $STEPS. Without steps, how much is unseen depends on where
# this processor takes its interrupts.
sampled() {
	recorded "$1-$STEPS" -F $((STEPS ? 1500 : 4000)) --steps "$STEPS" -- "${@:2}"
	ask "\"$step: \(.unseen * 1000 | round / 10)% is unseen\"" | diag
	((STEPS > 0)) || return 0
	holds 'under 5% of the floating-point work is unseen' '.unseen | type == "number" and . < 0.05'
	rm "$step.data" # tens of megabytes
}

# example NAME [clean]: the same for an example, with rounds for 0.5 s of CPU time.
example() {
	local program=$BUILD/examples/$1 rounds=100 TIMEFORMAT=%3U used=0
	while [ -z "${rounds_for[$*]-}" ]; do
		rounds=$((rounds * 4))
		used=$({ time "$program" $rounds "${@:2}" >/dev/null || echo 999; } 2>&1 | tr -cd 0-9)
		((10#$used < 50)) || rounds_for[$*]=$((rounds * 500 / 10#$used + 1))
	done
	sampled "$1${2-}" "$program" "${rounds_for[$*]}" "${@:2}"
}

# Samples follow time, and some processors take far longer over denormals.
denormals_take() {
	ask "\"$step: \(.first.share * 1000 | round / 10)% of the lanes are denormal\"" | diag
	holds "denormals take at least their $1% of the steps" \
		".first.kind == \"denormals\" and .first.share * 100 >= $1 - $POINTS"
}

for STEPS in 0 16; do
	example filter
	findings 'denormals decay_filter'
	denormals_take 79.8

	example zeros
	findings 'zero_lanes sparse_product'
	first zero_lanes vmulps 75 $POINTS

	example twins
	findings 'scalar scale_scalar'

	example nans
	holds 'the NaNs come from the division' '.first | .kind == "nan_origin" and (.at.text | startswith("vdivps"))'

	example literal
	findings 'conversions brighten'
	example narrow
	findings 'narrow_vectors mix'
	example uppers
	findings 'dirty_upper polynomial'

	for innocent in healthy harmless {nans,literal,narrow,uppers}' clean'; do
		# shellcheck disable=SC2086 # a name and its twin
		example $innocent
		findings ''
	done

	if grep -qw avx512f /proc/cpuinfo; then
		example mask
		findings 'sparse_mask masked_scale'
		first sparse_mask vmulps 25 $POINTS
	else
		echo 'This processor lacks AVX-512, which record-guest tests on Bochs.' | diag
	fi
done

# An argument shows only at the first instruction of its function, which steps are sure to reach.
example argument
findings 'constant_divisor bucket_of, constant_argument bucket_of'
first constant_divisor div 95 $POINTS

# On a busy machine OpenBLAS's threads spend their time waiting for each other.
export OPENBLAS_NUM_THREADS=1 OPENBLAS_CORETYPE=Haswell
STEPS=32
sampled scipy /usr/bin/python3 "$PROGRAMS/decay.py" 40
denormals_take 99.3
holds "it is in scipy's filter loop" '.first.dso | contains("_sigtools")'

sampled openblas /usr/bin/python3 "$PROGRAMS/product.py" 300
first zero_lanes vfmadd 75 $POINTS
holds "it is in OpenBLAS's kernel" '.first.dso | contains("openblas")'

sampled eigen "$BUILD/programs/damping" 200
denormals_take 79.8

# Its work is spread over many loops. With an eighth of these rounds, 2% to 6% is unseen.
sampled numpy /usr/bin/python3 "$PROGRAMS/noise.py" 400
holds 'has no finding of denormals, NaNs or masks' \
	'all(.findings[]; .kind | IN("denormals", "nan_origin", "non_finite", "sparse_mask") | not)'

recorded trap --trap invalid -- "$SUBJECTS/floats" once
line=$(grep -n subss "$TOP/tools/lib/perfregs/tests/recorder/subjects/floats.cc" | cut -d: -f1)
holds 'the one NaN of the run has its instruction, line and caller' \
	"first(.findings[] | select(.kind == \"nan_origin\")) as \$nan | .instructions[\$nan.instruction] as \$at |
	(\$at.text | startswith(\"subss\")) and \$at.line == $line and
	any(\$nan.callers[0].frames[]; .symbol == \"simulate\")"

recorded flushed -F 2000 -- env LD_PRELOAD="$SUBJECTS/fast.so" "$BUILD/examples/filter" 20000
holds 'there are no denormals to find under flush-to-zero' \
	'.functions[0].symbol == "decay_filter" and all(.findings[]; .kind != "denormals")'

recorded library -F 2000 -- "$SUBJECTS/work" plugins "$SUBJECTS"/{first,fast,second}.so
holds 'a library that changes the mode is named' \
	'any(.findings[]; .kind == "flush_mode" and (tostring | contains("fast.so")))'

recorded threads -F 2000 -- "$SUBJECTS/work" modes
holds 'so is a thread that differs from its siblings' 'any(.findings[]; .kind == "flush_mode")'

read_report ranks -i zeros-0.data -i twins-0.data
holds 'several recordings are added up' '[.findings[].kind] | sort == ["scalar", "zero_lanes"]'

tap_done
