#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf-regs record on this machine's own kernel and processor.
# Needs: tools-tests
# shellcheck disable=SC2016 # for inner shells
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

export PATH=$BUILD/bin:$PATH HOME=$SCRATCH LC_ALL=C
SUBJECTS=$BUILD/tools/subjects
WORK=("$SUBJECTS/work" after-exec)

gtests recorder "$BUILD/tools/recorder-test"

# said ARGUMENT...: the exit status and all output, less the lines that sum up a recording.
said() {
	local output status=0
	output=$(perf-regs record "$@" 2>&1) || status=$?
	echo "$status $(sed -E 's/perf-regs: (recorded|some instructions|no sample stands) .*//' <<<"$output")"
}

# sampled NAME FILE REGEX: the file is whole, and at least ten lines of its dump match.
sampled() {
	check "$1" bash -o pipefail -c 'perf-regs dump --regs ip -i "$1" | grep -cE -- "$2" | grep ..' - "$2" "$3"
}

# await COMMAND...: until it succeeds.
await() {
	for _ in {1..1200}; do
		"$@" 2>/dev/null && return
		sleep 0.05
	done
	return 1
}

has_samples() {
	[ "$(perf-regs info --format json -i "$1" | jq .samples)" -ge 20 ]
}

is "the exit status is the command's" "$(said sh -c 'exit 42')" '42 '
is 'so is a death by signal' "$(python3 -c 'import subprocess as s
print(s.run(["perf-regs", "record", "sh", "-c", "kill -USR1 $$"], stderr=s.DEVNULL).returncode)')" -10
is "the command's words are its own" "$(said -gF99 --steps=1 -F 9 printf '<%s>' -o '' '[a,b]' -- --help)" \
	'0 <-o><><[a,b]><--><--help>'
STATE='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd; ulimit -n; env | grep -v ^_= | sort; cat'
is 'it inherits what it would have' "$(said -- sh -c "$STATE" <<<input)" "0 $(sh -c "$STATE" <<<input)"
check 'a pipe that it closes is closed' timeout 60 sh -c \
	'perf-regs record sh -c "exec >&-; until [ -e closed ]; do sleep 0.05; done" | { cat; touch closed; }'

perf-regs record "${WORK[@]}" 2>/dev/null
cp perf.data first.data
is 'a missing command is an error' "$(said ./missing)" '127 perf-regs: ./missing: No such file or directory'
check 'which leaves the last recording alone' cmp perf.data first.data
perf-regs record true 2>/dev/null
check 'a new recording keeps the one before' cmp perf.data.old first.data
is 'only its owner may read it' "$(stat -c %a perf.data)" 600
is 'a bad path is an error before the command runs' "$(said -o no/file echo ran)" \
	'1 perf-regs: no/file: No such file or directory'
like 'so is a bad frequency' "$(said -F 0 true)" '^2 perf-regs: -F: 0 is not a number from 1 to 100000'
like 'and a bad trap' "$(said --trap Invalid,nan true)" '^2 perf-regs: --trap: nan is not one of invalid,'
like 'and no command' "$(said -g)" '^2 perf-regs: give a command'
is 'and no such process' "$(said -p 2147483647)" '1 perf-regs: there is no process 2147483647'

perf-regs record -o - sh -c "echo chatter; ${WORK[*]}" 2>/dev/null | cat >pipe.data
sampled "a pipe holds the recording, and none of the command's output" pipe.data after_exec

cp "$SUBJECTS/work" rebuilt
perf-regs record -o rebuilt.data ./rebuilt after-exec 2>/dev/null
rm rebuilt
sampled 'a program that has since been removed is found in the build-id cache' rebuilt.data after_exec

# With job control, each job is a process group, as at a terminal.
set -m
env --default-signal perf-regs record -o job.data "$SUBJECTS/work" known 600000 2>/dev/null &
job=$!
await has_samples job.data
kill -TSTP -- -$job
wait $job
is 'Ctrl-Z stops the job' $? 148
kill -CONT -- -$job
kill -INT -- -$job
set +m
await test ! -d /proc/$job
sampled 'Ctrl-C ends it, and leaves a whole file' job.data known_registers

is 'when the file cannot grow, the program runs on' \
	"$(ulimit -f 256 && said -o full.data -F 1000 --trap invalid sh -c "$SUBJECTS/work known 700; $SUBJECTS/floats once")" \
	'0 perf-regs: full.data: File too large; the recording stops here, and the program runs on
ffc00000 01'
sampled 'and what was written is whole' full.data known_registers
like 'a full disk is named' "$(said -o /dev/full sh -c 'sleep 0.1')" '^0 perf-regs: /dev/full: No space left on device'

like 'an exception that the program hid from the trap is not passed over in silence' \
	"$(said -F 1 --trap invalid,divide "$SUBJECTS/floats" just_masked)" 'an exception of the kind invalid was missed'

"$SUBJECTS/work" known 600000 &
running=$!
is '-p with a command records for as long as that runs' \
	"$(said -o attached.data -p $running bash -c "$(declare -f await has_samples); await has_samples attached.data")" '0 '
sampled 'and finds the code that was mapped before' attached.data known_registers
check 'the process is still there' kill $running

"$SUBJECTS/deny" perf_event_open perf-regs record -o denied.data "${WORK[@]}" 2>/dev/null
sampled 'it needs no perf_event_open()' denied.data after_exec
like 'and then check offers it' "$("$SUBJECTS/deny" perf_event_open perf-regs check)" '^  perf regs record -- COMMAND$'
like 'where ptrace is denied, it says by what' \
	"$(failing "$SUBJECTS/deny" ptrace perf-regs record echo ran 2>&1)" 'cannot trace the command.*a seccomp filter'
like 'so it does under another tracer' "$(said -o outer.data perf-regs record true)" '^1 .*is tracing it already'

TRACER='$(sed -n "s/^TracerPid:\s*//p" /proc/$$/status)'
highest=$(for step in {-40..0}; do nice -n "$step" nice 2>/dev/null; done | sort -n | head -1)
is 'the tracer takes the highest priority that it may, and the program keeps its own' \
	"$(said sh -c "cut -d' ' -f19 /proc/$TRACER/stat; nice" | paste -s)" "0 $highest"$'\t'"$(nice)"
is 'in a batch job, only the program keeps that scheduling policy' \
	"$(chrt --batch 0 perf-regs record sh -c "chrt -p $TRACER; chrt -p \$\$" 2>&1 | grep -o 'SCHED_.*')" \
	$'SCHED_OTHER\nSCHED_BATCH'

# starved COMMAND...: records it, and keeps the tracer stopped except when the command is waiting.
starved() {
	local status stopped=
	perf-regs record "$@" &
	while status=$(cat "/proc/$!/status" 2>/dev/null); do
		if [[ $status =~ \(running\).*TracerPid:.([1-9][0-9]*) ]]; then
			stopped=${BASH_REMATCH[1]}
			kill -STOP "$stopped"
		elif [ -n "$stopped" ]; then
			kill -CONT "$stopped" && stopped=
		fi
		sleep 0.01
	done
	[ -z "$stopped" ] || kill -CONT "$stopped"
	wait $!
}
like 'a tracer that is kept from the CPU says how much it missed' "$(starved "$SUBJECTS/work" known 1000 2>&1)" \
	"no sample stands for (0\.[2-9]|1\.[0-2])[0-9] s of the program's (0\.9|1\.[0-2])[0-9] s of CPU time"
is 'and one that missed nothing does not' \
	"$(perf-regs record "$SUBJECTS/work" known 1000 2>&1 | cut -d' ' -f2)" recorded

public=$(mktemp -d)
trap 'rm -rf "$public"' EXIT
chmod 777 "$public"
cp "$BUILD/bin/perf-regs" "$SUBJECTS/work" "$public"
unprivileged=()
[ "$EUID" -ne 0 ] || unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)
env -C "$public" "${unprivileged[@]}" ./perf-regs record -Ng ./work after-exec 2>/dev/null
sampled 'it needs no privileges' "$public/perf.data" after_exec
like 'but says that a set-user-ID program then gets none' \
	"$(env -C "$public" "${unprivileged[@]}" ./perf-regs record -N su --version 2>&1)" '/su runs without the privileges of its file'

# foreign NAME REGEX COMMAND...: with every option on, a program does what it does without us.
foreign() {
	is "$1 is undisturbed" \
		"$(said -o "$1.data" -F 1000 --steps 2 --trap invalid,overflow,divide,denormal,underflow -- "${@:3}")" \
		"0 $("${@:3}" 2>&1)"
	sampled "$1 is sampled" "$1.data" "$2"
}
foreign OpenMP steady "$SUBJECTS/work" team
foreign Python python3 python3 -c 'import math; print(sum(math.sin(x) * 1e308 * 2 > 1 for x in range(500000)))'
foreign Node 'node|perf-[0-9]+\.map' node -e 'let x = 0; for (let n = 0; n < 5e7; n++) x += Math.sqrt(n); console.log(x, x / 0 - x / 0)'
foreign Go gofmt sh -c 'gofmt "$(go env GOROOT)"/src/net/http/*.go | cksum'
foreign Perl perl perl -e '$x += sin $_ for 1 .. 1e6; print $x, 9**9**9 - 9**9**9'

mkdir ranks
env -C ranks mpirun --allow-run-as-root --oversubscribe -H localhost -np 3 \
	perf-regs record -o 'rank.%h.%p.100%%' "${WORK[@]}" 2>&1 | diag
ranks=(ranks/rank."$(uname -n)".*.100%)
is 'under mpirun, each rank has its file' ${#ranks[@]} 3
sampled 'with its samples' "${ranks[2]}" after_exec
env -C ranks PMI_RANK=0 perf-regs record true 2>/dev/null
check 'a rank has its own by default too' ls ranks/perf.data."$(uname -n)".[0-9]*

tap_done
