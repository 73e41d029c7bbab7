#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The report on programs whose answer is known by construction: each source file in
# tools/perf-regs/examples derives its own.
# Needs: guest examples bochs
# shellcheck source=tests/report/checks.sh
. "$(dirname "$0")/checks.sh"

POINTS=3

# width FUNCTION WIDTH: all of the function's vector instructions have this width.
width() {
	local share="first(.functions[] | select(.symbol == \"$1\")).width_shares[\"$2\"] * 100"
	ask "\"$step: the width is $2 in \($share)% of $1, and the truth is 100%\"" | diag
	holds "the width of $1 is $2, within $POINTS points" "$share >= 100 - $POINTS"
}

# The periods are prime. The buffer holds all samples, so that none is lost on a busy host.
guest qemu <<END
# A fast host would be throttled. The rate can be set only while there is a time limit.
sysctl -w kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate=10000000 \\
	kernel.perf_cpu_time_max_percent=0 || exit
example() {
	WORKLOAD="$BUILD/examples/\$1 \$2 \$3"
	record \$1\$3:\$precision -e instructions:\$precision -c 2003 -m 32M --intr-regs=ax,cx,dx,si,di,ymm
}
for precision in u upp; do
	example filter 600
	example zeros 3000
	example twins 400
	example argument 500
	example healthy 2000
	example harmless 30
	for twin in '' clean; do
		example nans 600 \$twin
		example uppers 400 \$twin
		example literal 2000 \$twin
		example narrow 2000 \$twin
	done
done
END

for precision in :u :upp; do
	read_step filter$precision
	findings 'denormals decay_filter'
	first denormals vfmadd 79.8 $POINTS
	holds 'the finding has its line' \
		".first.line == $(grep -n '0.9F' "$TOP/tools/perf-regs/examples/filter.cc" | cut -d: -f1)"

	read_step zeros$precision
	findings 'zero_lanes sparse_product'
	first zero_lanes vmulps 75 $POINTS

	read_step twins$precision
	findings 'scalar scale_scalar'
	width scale_scalar scalar
	width scale_vector 256

	read_step argument$precision
	findings 'constant_divisor bucket_of, constant_argument bucket_of'
	first constant_divisor div 95 $POINTS
	holds 'the argument is named, with its value' '.findings[1].text | test("buckets.*1021")'

	read_step nans$precision
	holds 'the NaNs come from the division, and not from the loop that passes them on' \
		'[.findings[] | select(.kind == "nan_origin")] == [.first] and
		.first.symbol == "normalise" and (.first.at.text | startswith("vdivps"))'
	holds 'they first appear about halfway through the run' \
		'(.first.first_time - .first_time) / (.last_time - .first_time) | . > 0.1 and . < 0.9'

	read_step uppers$precision
	findings 'dirty_upper polynomial'

	read_step literal$precision
	findings 'conversions brighten'

	read_step narrow$precision
	findings 'narrow_vectors mix'

	for innocent in healthy harmless {nans,uppers,narrow}clean; do
		read_step "$innocent$precision"
		findings ''
		holds 'though the values in its lanes were seen' 'any(.functions[]; .denormal.samples >= 300)'
	done

	read_step literalclean$precision
	findings ''
	holds 'and the report says that it could not see the input, which is in memory' \
		'.functions[0].samples >= 300 and .unseen > 0.9 and .unseen_reasons[0].reason == "in_memory"'
done

# Bochs takes interrupts only after a jump, and the compiler need not put one before the multiplication.
multiplication=$(objdump -d "$BUILD/examples/mask" | awk '/vmulps.*zmm.*%k/ && !found++ { print "0x" $1 }' | tr -d :)
UNRANDOMISED_BASE=0x555555554000
guest bochs --cpu bochs --with "$BUILD/examples/mask" <<END
sysctl -w kernel.randomize_va_space=0
WORKLOAD='$BUILD/examples/mask 10'
record mask -e mem:$((UNRANDOMISED_BASE + multiplication)):x:u -c 7 -m 8M --intr-regs=zmm0-3,opmask
END
read_step mask
findings 'sparse_mask masked_scale'
first sparse_mask vmulps 25 $POINTS

tap_done
