#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-regs report on recordings from a guest: filters, formats, and what it says when registers or
# binaries are lacking.
# Needs: guest examples
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/../perf/host.sh"

mkdir bin
cp "$BUILD"/examples/{filter,zeros,argument} bin
BIN=$SCRATCH/bin
LINE=$(grep -n 'level\[channel\] +' "$TOP/tools/perf-regs/examples/filter.cc" | cut -d: -f1)

guest recordings --cpu sapphirerapids <<END
echo '$BIN/filter 30 & echo \$! >pid; wait; exec $BIN/zeros 100' >both
run two perf record -N -o two.data -e instructions:u,branches:u -c 1009 -m 8M --intr-regs=ax,ymm sh both
WORKLOAD='$BIN/filter 30'
record filter -e instructions:u -c 1009 -m 4M --intr-regs=ax,ymm --buildid-mmap
record skid -e instructions:upp -c 1009 --intr-regs=ax,ymm
record none -e instructions:u -c 1009
run cached perf --buildid-dir "\$PWD/cache" record -o cached.data -e instructions:u -c 1009 \\
	--intr-regs=ax,ymm -- \$WORKLOAD
WORKLOAD='sh unread'
echo 'kill -STOP \$PPID; $BIN/filter 30; kill -CONT \$PPID' >unread
record lost -e instructions:u -c 1009 -m 16 --intr-regs=ymm
# Some 500 samples fall on the function's entry, so the share has a standard error of one point.
WORKLOAD='$BIN/argument 300'
record gprs -e instructions:u -c 1009 --intr-regs=ax,dx,si,di
perf probe -q -x $BIN/argument bucket_of
WORKLOAD='$BIN/argument 1'
record probe -e probe_argument:bucket_of -c 1 -m 1M --user-regs=si,di
END

# json STEP FILTER [OPTION...]
json() {
	perf-regs report --format JSON -i "$1.data" "${@:3}" | jq -r "$2"
}

# The text on one line, wherever it was wrapped.
text() {
	perf-regs report -i "$1.data" "${@:2}" | tr -s ' \n' ' '
}

# How many samples perf script shows with a word in these fields.
by_perf() {
	perf script -i two.data -F "$1" | grep -cwF -- "$2"
}

FOUND='[.findings[] | "\(.kind) \(.symbol)"] | unique | join(", ")'
SAMPLES='[.events[].samples] | add'
DENORMALS='denormals decay_filter'
ZEROS='zero_lanes sparse_product'

is 'both programs of a shell are found, after fork and exec' "$(json two "$FOUND")" "$DENORMALS, $ZEROS"
is --event "$(json two "$SAMPLES" --event BRANCHES)" "$(by_perf event branches:u:)"
is --pid "$(json two "($SAMPLES), ($FOUND)" --pid "$(<pid)")" "$(by_perf pid "$(<pid)")"$'\n'"$DENORMALS"
is --comm "$(json two "($SAMPLES), ($FOUND)" --comm zeros)" "$(by_perf comm zeros)"$'\n'"$ZEROS"
is --dso "$(json two "$SAMPLES" --dso libc.so.6)" "$(by_perf ip,dso libc.so.6)"
is '--symbol, with a list' "$(json two "$SAMPLES" --symbol decay_filter,sparse_product)" \
	$(($(by_perf ip,sym decay_filter) + $(by_perf ip,sym sparse_product)))
read -r START STOP < <(perf script -i two.data -F time --ns | sort -n | sed -n '100p;1000p' | tr -d : | xargs)
for form in START,STOP ',START STOP,' 25%/2 0%-10%,80%-100%; do
	time=${form/START/$START} time=${time/STOP/$STOP}
	is "--time $form selects what perf does" "$(json two "$SAMPLES" --time "$time")" \
		"$(perf script -i two.data -F time --time "$time" | wc -l)"
done
like 'filters that exclude each other' "$(text two --comm zeros --symbol decay_filter)" 'No sample matches the filters'
is '--top' "$(json filter '.functions, .instructions | length' --top 2)" $'2\n2'
is '--no-source' "$(json filter '.findings[0].file' --no-source)" null

like 'the text opens with the finding' "$(perf-regs report -i filter.data | head -n 4 | tr -s ' \n' ' ')" \
	"^filter.data: [0-9,]+ samples, none lost 1\\. decay_filter computes on denormals v.*ps .* filter.cc:$LINE \$"
is 'perf runs it, here on a pipe' "$(perf regs report -i - < <(cat filter.data) | tail -n +2)" \
	"$(perf-regs report -i filter.data | tail -n +2)"
is 'lost samples are those that perf counts' "$(json lost .lost_samples)" \
	"$(perf report -D -i lost.data 2>/dev/null | sed -n 's/.*PERF_RECORD_LOST_SAMPLES: .* lost samples ://p' | jq -s add)"
like 'and are shown' "$(text lost)" 'samples, [0-9,]+ lost .* did not reach the recording'

is 'skidded vectors give no figure' \
	"$(json skid '.findings, (.functions[0].denormal | .samples, .registers.skidded > 0)')" $'[]\n0\ntrue'
like 'and the report says what to do' "$(text skid)" 'Record the event without :p'

CONSTANT='.findings[] | select(.kind == "constant_argument").text'
like 'GPRs alone give value profiles' "$(json gprs "$CONSTANT")" '^bucket_of keeps getting buckets = 1021\. 9[0-9]'
is 'a probe sees every call' "$(json probe "$CONSTANT")" \
	'bucket_of keeps getting buckets = 1021. 95.0% of the calls pass that value (4,000 samples).'
like 'without registers, it says how to record those that the code uses' "$(text none)" \
	'recorded without registers.*perf record --intr-regs=[^ ]*,ymm -- COMMAND'

# outcome STEP [OPTION...]: what became of the example, and whether its hottest instruction was decoded.
outcome() {
	json "$1" '[(.binaries[] | select(.path | endswith("/filter")).status), .instructions[0].code,
		.findings[].kind, .findings[].line] | join(" ")' "${@:2}"
}

mkdir -p "root/$BIN"
mv "$BIN/filter" "root/$BIN"
is 'a missing binary is not decoded' "$(outcome filter)" 'missing unavailable'
like 'but named' "$(text filter)" "not found, so their code was not decoded: $BIN/filter \([0-9,]+ samples\)"
like 'also when it may hide the function that was asked for' "$(text filter --symbol decay_filter)" \
	"No sample matches the filters.*not found, so their code was not decoded: $BIN/filter\\."
is '--symfs finds it' "$(outcome filter --symfs root)" "decoded denormals $LINE"
cp "$BIN/zeros" "$BIN/filter"
is 'nor is a changed one' "$(outcome filter)" 'changed unavailable'
like 'which is named too' "$(text filter)" "$BIN/filter \([0-9,]+ samples\) has changed since it was recorded"
is 'also without a build id' "$(outcome none)" 'changed unavailable'
is "perf's build-id cache has the right one" "$(outcome cached --buildid-dir cache)" "decoded denormals $LINE"
objcopy --only-keep-debug --compress-debug-sections "root/$BIN/filter" "$BIN/filter.debug"
objcopy --strip-all --add-gnu-debuglink="$BIN/filter.debug" "root/$BIN/filter" "$BIN/filter"
is 'a stripped binary has its lines in a debug file' "$(outcome filter)" "decoded denormals $LINE"

# refused STATUS MESSAGE OPTION...
refused() {
	perf-regs report "${@:3}" >output 2>errors
	like "${*:3}: status $1, and the cause" "$? $(<errors)" "^$1 .*$2"
}
refused 2 "no event 'cycles'; it has: instructions:u, branches:u" -i two.data --event cycles
refused 2 'x is not a whole number' -i two.data --pid x
refused 2 '-1 is not a whole number' -i two.data --top=-1
refused 2 'would overwrite the recording' -i two.data --html two.data
refused 1 'cannot write absent/page.html: No such file' -i two.data --html absent/page.html
head -c $(($(stat -c %s filter.data) * 3 / 4)) filter.data >cut.data
refused 1 'offset [0-9]+: .* cut' -i cut.data
like 'a cut file is reported as far as it goes' "$(<output)" 'decay_filter computes on denormals'

tap_done
