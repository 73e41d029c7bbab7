#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What perf-regs promises on its command line: exit statuses, pipes and terminals.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"
PATH=$BUILD/bin:$PATH

MANY=200000
"$BUILD/tools/write-fixtures" $MANY

# These leave the messages in the file `errors`.
regs() {
	perf-regs "$@" 2>errors
}

status() {
	regs "$@" >output
	echo $?
}

# commands-test checks the values in this output.
JSONL=$(regs dump --format jsonl -i zmm.data)
is 'pipe mode through a pipe' "$(regs dump --format jsonl -i - < <(cat zmm-pipe.data))" "$JSONL"
is 'file mode through a named pipe' "$(regs dump --format jsonl -i <(cat zmm.data))" "$JSONL"
is 'a file on standard input' "$(regs dump --format=JSONL --input - <zmm.data)" "$JSONL"
cp zmm.data perf.data
is 'perf.data is the default' "$(regs dump --format jsonl)" "$JSONL"

same_files 'many samples come out in file order' \
	<(regs dump --format csv -i many.data | tail -n +2 | cut -d, -f4) <(seq 0 $((MANY - 1)))

is '2,000 missing binaries take a few lines' "$(status dump -i missing.data) $(wc -l <errors) $(tail -n 1 errors)" \
	'0 11 perf-regs: warning: 1990 of the 2000 binaries with a problem are not listed'

head -c -20 many.data >cut.data
is 'a cut file gives status 1' "$(status dump --format jsonl -i cut.data)" 1
is 'after its whole samples' "$(wc -l <output)" $((MANY - 1))
is 'and names the offset and the cause' "$(<errors)" \
	"perf-regs: cut.data: offset $(($(stat -c %s many.data) - 48)): the data is cut 28 bytes into a record of 48"
is 'info does the same' "$(status info --format json -i cut.data) $(jq -c '[.samples, .damaged]' output)" \
	"1 [$((MANY - 1)),true]"
is 'a bad optional section is only a warning' "$(status dump -i bad-section.data) $(wc -l <output)" '0 1'
like 'which names it' "$(<errors)" 'warning: .*offset [0-9]+: skipped a bad build-id section'

refused() {
	local name=$1 expected=$2 message=$3
	shift 3
	is "$name: status $expected, and no output" "$(status "$@") $(<output)" "$expected "
	like "$name: the message" "$(<errors)" "$message"
}
mkdir empty
refused 'no such file' 1 'absent.data: No such file' info -i absent.data
refused 'not a recording' 1 'not a perf.data file' dump -i "$TOP/Makefile"
refused 'an endless stream of something else' 1 'not a perf.data file' info -i - < <(yes)
refused 'an empty pipe' 1 'standard input: it is empty' info -i - < <(true)
refused 'a directory without a recording' 1 'empty/data: No such file' info -i empty
TMPDIR=/no/such/place refused 'no room for a pipe' 1 'copy .* in /no/such/place' info -i <(cat zmm.data)
refused 'no command' 2 'dump'
refused 'an unknown command' 2 'frobnicate' frobnicate
refused 'an unknown option' 2 "perf-regs dump --help" dump --frobnicate
refused 'a second input for dump' 2 '--input' dump -i absent.data -i zmm.data
refused 'a second input for info' 2 '--input' info -i absent.data -i zmm.data
refused 'an unknown format' 2 'xml' dump --format xml
refused 'an unknown lane type' 2 'f33' dump --as f33
refused 'lanes in jsonl' 2 'one hex string' dump --format jsonl --as f32
refused 'a register that was not recorded' 2 'ymm0 was not recorded' dump --regs ymm0
is 'a full disk is an error' "$(regs dump -i many.data >/dev/full; echo "$? $(<errors)")" \
	'1 perf-regs: standard output: No space left on device'
is '--help and --version succeed' "$(status --help) $(status dump -h) $(status --version)" '0 0 0'

regs dump -i many.data | head -n 1 >/dev/null
is 'a closed pipe is quiet' "${PIPESTATUS[0]} $(<errors)" '0 '

# More than a pipe holds comes first, so perf-regs is reading by the time of the pause.
slowly() {
	head -c 1M many.data
	"$@"
	tail -c +$((1024 * 1024 + 1)) many.data
}
export -f slowly
on_terminal() {
	SHELL=/bin/bash script -qec "$1" /dev/null </dev/null
}
shown=$(on_terminal 'slowly sleep 1 | perf-regs info -i - >/dev/null')
like 'a long run shows progress on a terminal' "$shown" 'Receiving: [0-9]+ MiB'
is 'and erases it' "${shown: -4}" $'\r\033[K'
is 'but shows none elsewhere' "$(slowly sleep 1 | status info -i -) $(<errors)" '0 '
like 'a terminal is not read as a recording' "$(failing on_terminal 'perf-regs info -i -')" 'is a terminal'

exec 3> >(exec env --default-signal=INT perf-regs info --format json -i - >output)
(slowly kill -INT $! >&3)
exec 3>&-
wait $!
is 'Ctrl-C, which ends perf record, lets the reader finish' "$? $(jq .samples output)" "0 $MANY"

is 'check describes this machine' "$(status check --format json) $(jq -r '.kernel, .events[0].name' output)" \
	"0 $(uname -r)"$'\ncpu-clock:u'
for command in dump report; do
	is "$command names each wrong path to binaries, and goes on" \
		"$(status "$command" -i zmm.data --symfs absent --buildid-dir zmm.data --vmlinux . && grep -e ': --' errors)" \
		"0
perf-regs: warning: --symfs absent: No such file or directory
perf-regs: warning: --buildid-dir zmm.data: Not a directory
perf-regs: warning: --vmlinux .: Is a directory"
done

tap_done
