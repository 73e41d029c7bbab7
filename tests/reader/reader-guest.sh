#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-regs against the real thing: recordings that perf made in a guest, read by both, and what
# `check` says of each CPU.
# Needs: guest stock-kernels
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/../perf/host.sh"

# Both of these print a line for each sample: its IP, then a token for each qword of one side.
as_perf_reads() {
	perf script -i "$1" --hide-call-graph -F "ip,${2:0:1}regs" 2>/dev/null |
		sed -E 's/ ABI:[0-9]//; s/ [A-Z]+\[[0-9]+\](\[[0-9]\])?:not collected//g; s/ +/ /g; s/^ | $//g' | sort
}

as_we_read() {
	perf-regs dump --format jsonl -i "$1" 2>/dev/null | jq -r --arg side "$2" '
		def qwords: [range(length - 16; 0; -16) as $at | .[$at:$at + 16] |
			if . == "0000000000000000" then "0" else until(.[:1] != "0"; .[1:]) end];
		def tokens: (.key | ascii_upcase) as $name |
			if $name[1:3] == "MM" then
				.value | qwords | to_entries[] | "\($name[:3])[\($name[3:])][\(.key)]:0x\(.value)"
			elif $name[:1] == "K" then "OPMASK[\($name[1:])]:\(.value)"
			else "\($name):\(.value)" end;
		[.ip[2:], (.[$side] // {} | to_entries[] | select(.value) | tokens)] | join(" ")' | sort
}

# agree NAME FILE SIDE PATTERN: every value is perf's, and some sample matches the pattern.
agree() {
	as_we_read "$2" "$3" >ours
	same_files "$1: every register is as perf script prints it" ours <(as_perf_reads "$2" "$3")
	check "$1: the workload's values are among them" grep -qF -- "$4" ours
}

# What a guest runs to try `check`, and then the commands that it gives.
# shellcheck disable=SC2016 # for the guest's shell
CHECK='perf regs check --format json >check.json
perf regs check | sed -n "s/^  perf record \(.*\) -- COMMAND/\1/p" | while read -r options; do
	record advised$((n += 1)) $options
done'

# checked PROFILE TABLE REGISTERS: the latter are the last of each kind that the commands record.
checked() {
	is "$1: check" "$(jq -r '.events[] | join(" ")' check.json)" "$2"
	is "$1: its commands work" "$(for file in advised?.data; do
		perf-regs info --format json -i "$file" | jq -r '.events[] | select(.intr.with_vectors > 0) |
			.intr.registers - (.intr.registers - ["r31", "xmm15", "ymm15", "zmm31", "k7"]) | join(" ")'
	done | uniq)" "$3"
}

guest diamondrapids --smp 2 <<END
$CHECK
record zmm -e instructions:upp --intr-regs=bx,r16,r31,ssp,zmm,opmask --user-regs=ax,bx,zmm31,k7
record old -e instructions:upp -Ibx
record zstd -z -g -e instructions:u,cpu-clock:u -d --intr-regs=bx,ymm3
record threads --threads -z -e cpu-clock:u --intr-regs=bx,ymm3
record branches -b -e instructions:u --intr-regs=bx
perf record -q -o - -c 1000003 -e cpu-clock:u --intr-regs=bx,ymm3 -- \$WORKLOAD | tee pipe.data |
	perf regs info --format json -i - >pipe.json
perf record -q -o killed.data -m 4 -e cpu-clock:u -c 100003 --intr-regs=bx,ymm3 -- sh -c '
	until [ "\$(wc -c <killed.data)" -gt 100000 ]; do perf test -w regloop 10; done; kill -KILL \$PPID'
WORKLOAD="\$WORKLOAD xmm"
record narrow -e instructions:u --intr-regs=bx,zmm
END

YMM3=$(regloop_vectors YMM 3 3 | xargs)
agree ZMM zmm.data intr "$(regloop_vectors ZMM 31 31 | xargs) OPMASK[0]:"
agree 'user side' zmm.data user "$(regloop_opmasks 7 7)"
agree narrowed narrow.data intr "$(regloop_vectors ZMM 1 1 | head -n 2 | xargs) ZMM[1][2]:0x0 "
agree 'GPRs alone' old.data intr "$regloop_mark"
agree 'two events in zstd' zstd.data intr "$YMM3"
agree '--threads' threads.data intr "$YMM3"
agree 'pipe mode' pipe.data intr "$YMM3"
is 'a live pipe is read whole' "$(jq .samples pipe.json)" "$(wc -l <ours)"

is 'symbols are those of perf script' \
	"$(perf-regs dump --format jsonl -i old.data 2>/dev/null | jq -r .sym | grep regloop | sort | uniq -c)" \
	"$(perf script -i old.data -F ip,sym | awk '/regloop/ { print $2 }' | sort | uniq -c)"
perf-regs dump --format jsonl -i branches.data 2>/dev/null | jq -r '.branches[] | "\(.from)/\(.to)"' | sort >ours
same_files 'so are branch stacks' ours <(perf script -i branches.data -F brstack | grep -oE '0x\w+/0x\w+' | sort)

perf-regs dump -i killed.data --as u64 >ours 2>errors
is 'a killed perf gives status 1' $? 1
like 'and a message that says so' "$(<errors)" 'offset [0-9]+: perf did not finish'
like 'and its samples are recovered, with their names' "$(<ours)" "intr ${regloop_mark/BX:/bx=}"

checked diamondrapids 'cpu-clock:u yes yes yes yes yes yes yes
instructions:u yes yes yes yes yes yes yes
instructions:upp exact exact exact exact exact exact exact' 'r31 zmm31 k7'

guest sapphirerapids --cpu sapphirerapids <<<"$CHECK"
checked sapphirerapids 'cpu-clock:u yes yes yes yes yes no yes
instructions:u yes yes yes yes yes no yes
instructions:upp exact exact skidded skidded skidded no skidded' $'zmm31 k7\nxmm15'

guest pantherlake --cpu pantherlake <<<"$CHECK"
checked pantherlake 'cpu-clock:u yes yes yes no no no yes
cpu_core/instructions/u yes yes yes no no no yes
cpu_core/instructions/upp exact exact exact no no no exact
cpu_atom/instructions/u yes yes yes no no no yes
cpu_atom/instructions/upp exact exact exact no no no exact' ymm15

guest nopmu --cpu nopmu <<<"$CHECK"
checked nopmu 'cpu-clock:u yes yes yes no no no no' ymm15
like 'nopmu: check names what is missing' "$(<check.json)" 'has no hardware counters'
tap_done
