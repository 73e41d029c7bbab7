#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The report on programs whose answer is known by construction: each source file in
# tools/perf-regs/examples derives its own.
# Needs: guest examples bochs
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/../perf/host.sh"

POINTS=3
LEAST_SAMPLES=3000

# report STEP: makes it the subject of the checks below.
report() {
	step=$1
	check "$step: is recorded and read" \
		sh -c "cat $step.out && grep -qx 0 $step.status && perf-regs report -i $step.data --format json >report.json"
}

findings() {
	is "$step: the findings" "$(jq -r '.findings[] | "\(.kind) \(.symbol)"' report.json)" "$1"
}

# near WHAT TRUTH FUNCTION MNEMONIC FIGURE: FIGURE is a jq filter, which makes a share and its
# samples of that function's instruction.
near() {
	local share samples
	read -r share samples < <(jq -r --arg function "$3" --arg mnemonic "$4 " "first(.instructions[] |
		select(.symbol == \$function and (.text | startswith(\$mnemonic)))) | $5 |
		\"\(.share * 1000 | round / 10) \(.samples)\"" report.json)
	echo "$step: $1: $share% of $samples samples; the truth is $2%" | diag
	check "$step: $1 are within $POINTS points, on at least $LEAST_SAMPLES samples" \
		jq -en "($share - $2 | fabs) <= $POINTS and $samples >= $LEAST_SAMPLES"
}

# The rounds give each named instruction about 3,500 samples, at this prime period. The buffer
# holds them all, so that none is lost on a busy host.
guest qemu <<END
# A fast host would be throttled. The rate can be set only while there is a time limit.
sysctl -w kernel.perf_cpu_time_max_percent=25 kernel.perf_event_max_sample_rate=10000000 \\
	kernel.perf_cpu_time_max_percent=0 || exit
for precision in u upp; do
	for example in 'filter 430' 'zeros 1720' 'twins 430' 'argument 440' 'healthy 1720'; do
		WORKLOAD=$BUILD/examples/\$example
		record \${example% *}:\$precision -e instructions:\$precision -c 503 -m 32M --intr-regs=ax,dx,si,di,ymm0-7
	done
done
END

for precision in :u :upp; do
	report filter$precision
	findings 'denormals decay_filter'
	near 'denormal lanes' 79.8 decay_filter vmulps .denormal
	is "$step: the finding names the instruction, its line and its moment" \
		"$(jq -r '.instructions[.findings[0].instruction] | "\(.text[:6]) \(.line) \(.moment)"' report.json)" \
		"vmulps $(grep -n _mm256_mul_ps "$TOP/tools/perf-regs/examples/filter.cc" | cut -d: -f1) $(
			[ "$precision" = :upp ] && echo after || echo before)"

	report zeros$precision
	findings 'zero_lanes sparse_product'
	near 'zero lanes' 75 sparse_product vmulps .zero

	report twins$precision
	findings 'scalar scale_scalar'
	near 'scalar executions' 100 scale_scalar vmulss '{share: (if .width == "scalar" then 1 else 0 end), samples}'
	near '256-bit executions' 100 scale_vector vmulps '{share: (if .width == "256" then 1 else 0 end), samples}'
	is "$step: each twin has its width and no other" \
		"$(jq -r '.functions[:2][] | "\(.symbol) \(.widths | with_entries(select(.value > 0)) | keys[])"' report.json)" \
		$'scale_scalar scalar\nscale_vector 256'

	report argument$precision
	findings $'constant_argument bucket_of\nconstant_divisor bucket_of'
	near 'calls with buckets = 1021' 95 bucket_of mov '.arguments[] | select(.parameter == "buckets") |
		{share: (.top_values[] | select(.text == "1021").share), samples}'
	near 'calls with the commonest key' 0 bucket_of mov \
		'.arguments[] | select(.parameter == "key") | {share: .invariance, samples}'

	report healthy$precision
	is_empty "$step: no findings" "$(jq '.findings[]' report.json)"
	is "$step: though its lanes were seen" "$(jq -r --argjson least $LEAST_SAMPLES \
		'[.functions[] | select(.denormal.samples >= $least).symbol] | sort[]' report.json)" \
		$'least_positive\nrectified_blend'
done

guest bochs --cpu bochs --with "$BUILD/examples/mask" <<END
WORKLOAD='$BUILD/examples/mask 20000'
record mask -e cpu-clock:u -c 11003 -m 4M --intr-regs=zmm0-1,opmask
END
report mask
findings 'sparse_mask masked_scale'
near 'active lanes' 25 masked_scale vmulps .mask_density

tap_done
