#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a user of the newest processors needs of perf and the kernel together:
# event names, perf mem, and a word on large PEBS.
# Needs: guest
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/host.sh"

# Ours, or those that the base has of its own.
readonly LISTS=$BUILD/linux/tools/perf/pmu-events/arch/x86

# names PMU CPU: the events of a CPU's lists that are for this PMU, as -e takes them.
names() {
	jq -rs --arg pmu "$1" '[add[] | select(.EventName and (.Unit // "cpu") == $pmu) |
		"\($pmu)/\(.EventName | ascii_downcase)/"] | join(",")' "$LISTS/$2"/*.json
}

# count_big STEP CPU: the job that counts a big core's events. perf puts all events with "topdown" in
# their name into one group. Two of them fit only counter 0, so one of these gets a run of its own.
count_big() {
	local events apart=cpu_core/topdown.bad_spec_slots/
	events=$(names cpu_core "$2")
	echo "run $1 sh -c 'perf stat -x, -e ${events/$apart,/} true && perf stat -x, -e $apart true'"
}

# all_count NAME STEP PMU CPU: the kernel took every event of the list.
all_count() {
	is "$1" "$(<"$2.status") $(grep -cE '^([0-9]+|<not counted>),' "$2.out")" \
		"0 $(names "$3" "$4" | tr , '\n' | wc -l)"
}

# encodings STEP: config and config1 of each event that "perf stat -vv" opened.
encodings() {
	awk '/^perf_event_attr/ { config = extra = 0 } $1 == "config" { config = $2 } /config1 }/ { extra = $NF }
		/^sys_perf_event_open/ { print config, extra }' "$1.out" | uniq | tail -n "$2" | xargs
}

# levels STEP: the operations and cache levels of its samples.
levels() {
	perf script -i "$1.data" -F data_src | grep -oE 'OP (LOAD|STORE)\|LVL [^|]*' | sort -u
}
readonly L1_HITS=$'OP LOAD|LVL L1 hit\nOP STORE|LVL L1 hit'
# shellcheck disable=SC2016 # for the guest's shell
readonly MEM='run mem perf mem record -B -N --no-bpf-event -o mem.data -c 10007 -- $PIN ls -l /usr/bin'

guest diamondrapids <<END
$MEM
run c2c perf c2c record -B -N --no-bpf-event -o c2c.data -c 10007 -- ls /
run topdown perf stat -x, -e '{slots,topdown-retiring,topdown-be-bound}' true

# explain NAME OPTION...: also counts the interrupts of 400 samples or more.
explain() {
	name=\$1
	shift
	grep PMI: /proc/interrupts >\$name.pmis
	run \$name perf record -v -B -N --no-bpf-event -o \$name.data "\$@" -- awk 'BEGIN { while (i++ < 50000); }'
	grep PMI: /proc/interrupts >>\$name.pmis
}
explain large -e instructions:upp -c 10007 --intr-regs=ax,zmm
explain segments -e instructions:upp -c 10007 -I
explain several -e cycles:upp,instructions:upp -c 10007 -g -k monotonic
explain frequency -e instructions:pp -F 20000 --user-regs=ax
END

is 'Diamond Rapids: perf mem has the data sources' "$(levels mem)" "$L1_HITS"
is 'so has perf c2c' "$(levels c2c)" "$L1_HITS"
is 'of the slots, an eighth retire and the rest wait' \
	"$(awk -F, '/slots/ { all = $1 } /topdown/ { print int(100 * $1 / all) }' topdown.out | xargs)" '12 87'

# batching STEP: what the kernel did, then what perf said of it.
batching() {
	local samples pmis
	samples=$(perf script -i "$1.data" -F ip -G | wc -l)
	pmis=$(awk '{ count = $2 - count } END { print count }' "$1.pmis")
	((samples > 10)) && echo "batched: $((samples > 4 * pmis))"
	grep 'large PEBS' "$1.out"
}
readonly SINGLE='cpu: no large PEBS, so each sample is an interrupt.'
is 'perf record -v says when large PEBS is in effect' "$(batching large)" \
	$'batched: 1\ncpu: large PEBS is in effect, so many samples share an interrupt.'
is 'or that a bare -I prevents it' "$(batching segments)" "batched: 0
$SINGLE instructions:upp prevents it with: segment registers (list the others)."
is 'it names each event and option' "$(batching several)" "batched: 0
$SINGLE cycles:upp prevents it with: call chains (-g), another clock (-k).
$SINGLE instructions:upp prevents it with: call chains (-g), another clock (-k)."
is 'the default frequency among them' "$(batching frequency)" "batched: 0
$SINGLE instructions:pp prevents it with: sampling by frequency (use -c), user registers in kernel samples (use :u)."

guest novalake --cpu novalake <<END
$(count_big big novalake)
run small perf stat -x, -e $(names cpu_atom novalake) true
run codes perf stat -vv -e mem_load_l2_miss_retired.l3_hit_same_cbb true
PIN='taskset 2'
$MEM
END

all_count "Nova Lake: the big core's events open" big cpu_core novalake
all_count "and the small core's" small cpu_atom novalake
is 'an off-module event has its filter' "$(encodings codes 1)" '0x1d6 0xed000400000001'
is 'perf mem works on the small core' "$(levels mem)" "$L1_HITS"

guest wildcatlake --cpu wildcatlake <<END
$(count_big big pantherlake)
run small perf stat -x, -e $(names cpu_atom pantherlake) true
run codes perf stat -vv -e cpu_core/mem_load_retired.l1_hit/,cpu_core/ocr.demand_data_rd.l3_miss/ true
run list perf list assists.fp
END

all_count "Wildcat Lake: the big core's events open" big cpu_core pantherlake
all_count "and the small core's" small cpu_atom pantherlake
is 'the second unit mask and offcore filters are encoded' "$(encodings codes 2)" '0x100000001d1 0 0x12a 0x9e7fa000001'
like 'perf list describes an event' "$(<list.out)" 'Microcode assists for floating-point|all microcode FP assists'

guest clearwaterforest --cpu clearwaterforest <<<"run all perf stat -x, -e $(names cpu clearwaterforest) true"
all_count 'Clearwater Forest: its events open' all cpu clearwaterforest

# identify VM_OPTION...: the core PMUs that have a CPU, each with its model and whether it has mem-loads.
identify() {
	# shellcheck disable=SC2016 # for the guest's shell
	"$TOP/scripts/vm" "$@" -- sh -c 'cd /sys/bus/event_source/devices && for pmu in cpu*; do
		[ -e $pmu/cpus ] && [ -z "$(cat $pmu/cpus)" ] || echo $pmu $(cat $pmu/caps/pmu_name; ls $pmu/events | grep mem-loads)
	done' 2>&1
}
cd "$SCRATCH" || exit
is 'model 0xE5 is a Panther Lake' "$(identify --cpu pantherlake --model fms=6-0xe5)" \
	$'cpu_atom pantherlake_hybrid mem-loads\ncpu_core pantherlake_hybrid mem-loads'
is 'model 0xCC without the hybrid flag goes by its core type' \
	"$(identify --cpu clearwaterforest --model fms=6-0xcc)" 'cpu_atom pantherlake_hybrid mem-loads'
is 'and without that has the architectural PMU' "$(identify --model fms=6-0xcc)" 'cpu generic_arch_v5+'

tap_done
