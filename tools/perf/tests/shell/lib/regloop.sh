#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What 'perf script' must print for 'perf test -w regloop', a token a line.

regloop_mark=BX:0x100b

# regloop_vectors CLASS FIRST LAST [QWORDS]: those from QWORDS up are zero.
regloop_vectors() {
	local -A width=([XMM]=2 [YMM]=4 [ZMM]=8)
	local reg qword

	for ((reg = $2; reg <= $3; reg++)); do
		for ((qword = 0; qword < width[$1]; qword++)); do
			if ((qword < ${4:-8})); then
				printf '%s[%d][%d]:0xa00000000000%02x%02x\n' \
					"$1" "$reg" "$qword" "$reg" "$qword"
			else
				printf '%s[%d][%d]:0x0\n' "$1" "$reg" "$qword"
			fi
		done
	done
}

# regloop_opmasks FIRST LAST
regloop_opmasks() {
	local reg

	for ((reg = $1; reg <= $2; reg++)); do
		printf 'OPMASK[%d]:0xb0000000000000%02x\n' "$reg" "$reg"
	done
}

# regloop_egprs FIRST LAST
regloop_egprs() {
	local reg

	for ((reg = $1; reg <= $2; reg++)); do
		printf 'R%d:0xc0000000000000%02x\n' "$reg" "$reg"
	done
}

# Reads samples, a line each, and prints the tokens that follow BX in those that
# were taken in the loop. Samples that are alike are printed once.
regloop_samples() {
	sed -n "s/.* $regloop_mark //p" | sort -u | tr -s ' ' '\n' | sed '/^$/d'
}
