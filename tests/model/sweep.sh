#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Debian's newest kernel judges ours: both answer one sweep of attrs on each
# profile, and may differ only as tests/model/sweep-differences says. SWEEP=full tries
# every event code with many unit masks. The answers stay in build/test/sweep.
# Needs: guest stock-kernels model-tests
. "$(dirname "$0")/../../scripts/lib/tap.sh"

readonly LISTS=$TOP/tools/perf/pmu-events/arch/x86
# The fixed counters' own codes, and events with rules that no list has.
readonly UNLISTED=(0x100 0x200 0x300 0x400 0x500 0x600 0x700 0x127 0x227 0x12a 0x12b 0x82a 0x14f 0x847 0x176
	0x1b7 0x2b7 0x4b7 0x8b7 0x1ce 0x5d0 0x6d0 0x87d0 0x21d3 0x22d3 0x1df)

# configs LIST: the raw events to try. Events that are alike in code, counters and MSR count once.
configs() {
	local code mask alike='[.EventCode, .BriefDescription, .MSRIndex, (.BriefDescription | test("0-[79]")) or .UMask]'
	[ "${SWEEP-}" != full ] || alike=.
	printf '%s\n' "${UNLISTED[@]}"
	{
		jq -r "unique_by($alike)[] | .EventCode + \" \" + .UMask" "$LISTS/$1"/*.json
		[ "${SWEEP-}" != full ] || printf '%s\n' {0..255}\ {0,1,2,3,4,8,16,32,64,128}
	} | while read -r code mask; do
		printf '0x%x\n' $((code | (mask & 0xff) << 8 | mask >> 8 << 40))
	done
}

# answers FILE VM_OPTION... -- CONFIG...
answers() {
	local file=$1
	shift
	"$TOP/scripts/vm" --model inspect=on --model source=address "$@" >"$file"
}

# differences PROFILE: a line "PROFILE PMU QUESTION: THEIRS / OURS" for each.
differences() {
	awk -F '\t' -v profile="$1" '
		{ asked[$1] }
		FILENAME ~ /theirs$/ { theirs[$1] = $2; next }
		{ ours[$1] = $2 }
		END { for (q in asked) if (theirs[q] != ours[q]) print profile " " q ": " theirs[q] " / " ours[q] }
	' "$1.theirs" "$1.ours" | sort
}

unlisted() {
	local base lists=("$TOP/tests/model/sweep-differences")
	base=$(base_of "$BUILD/linux")
	[ ! -e "${lists[0]}-$base" ] || lists+=("${lists[0]}-$base")
	grep -vEf <(grep -hv '^#\|^$' "${lists[@]}") || [ $? -eq 1 ]
}

# judge PROFILE CONFIG...
judge() {
	local profile=$1 sweep=(--cpu "$1" -- "$BUILD/model/sweep/pmu-sweep" "${@:2}")
	mkdir -p guest
	cd guest || exit
	check "$profile: Debian's kernel answers" answers "../$profile.theirs" --kernel "$BUILD/stock/vmlinuz-newest" "${sweep[@]}"
	check "$profile: ours answers" answers "../$profile.ours" "${sweep[@]}"
	cd ..
	like "$profile: the answers show the counters" "$(<"$profile.ours")" ' generic 4 p0	counters=0x3?ff? select=0x5100c[24]$'
	is_empty "$profile: all $(wc -l <"$profile.ours") are the same, but for the listed differences" \
		"$(differences "$profile" | unlisted)"
}

# shellcheck disable=SC2046 # many words
{
	judge diamondrapids $(configs novalake | sort -u)
	judge novalake $(configs novalake | sort -u)
	judge pantherlake $(configs pantherlake | sort -u)
	judge clearwaterforest $(configs clearwaterforest | sort -u)
	judge wildcatlake "${UNLISTED[@]}"
	judge sapphirerapids "${UNLISTED[@]}" 0x148 0x4a4 0xc0 0x1c6 0x1cd 0x2cd 0x81d0
	judge amd 0x3 0x76 0xc0 0x129
}
tap_done
