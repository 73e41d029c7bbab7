#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What perf-regs promises on its command line: formats, exit statuses, pipes and terminals.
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

ZEROS=0000000000000000
FULL=0xffffffffffffffff$(printf '%016x' 7 6 5 4 3)7f80000000000001c00000003fc00000
NARROW=0x$ZEROS$ZEROS$ZEROS$ZEROS$ZEROS$ZEROS$(printf '%016x' 11 10)
WHAT='"period":1009,"event":"instructions:pp","sym":"[unknown]"'
JSONL='{"pid":7,"tid":7,"time":1000000001,'$WHAT',"ip":"0x400010","intr":{"ax":"0x0","r16":"0x16","ssp":"0x55","zmm31":"'$FULL'","k1":"0xf0"},"user":{"ax":"0x9"}}
{"pid":7,"tid":7,"time":1000000002,'$WHAT',"ip":"0x400020","intr":{"ax":"0x1","r16":"0x2","ssp":"0x3","zmm31":"'$NARROW'","k1":"0x0"},"user":null}
{"pid":8,"tid":8,"time":1000000003,'$WHAT',"ip":"0x400030","intr":{"ax":"0x1","r16":"0x2","ssp":"0x3","zmm31":null,"k1":null},"user":null}'

for file in zmm*.data; do
	is "jsonl of $file" "$(regs dump --format jsonl -i "$file")" "$JSONL"
done
like 'dump names a missing binary' "$(<errors)" 'warning: /no/such/app '
like 'and tells of lost samples' "$(<errors)" 'warning: 5 samples were lost'
is 'pipe mode through a pipe' "$(regs dump --format jsonl -i - < <(cat zmm-pipe.data))" "$JSONL"
is 'file mode through a named pipe' "$(regs dump --format jsonl -i <(cat zmm.data))" "$JSONL"
is 'a file on standard input' "$(regs dump --format=JSONL --input - <zmm.data)" "$JSONL"
cp zmm.data perf.data
is 'perf.data is the default' "$(regs dump --format jsonl)" "$JSONL"

is 'jsonl leaves out what was not recorded' "$(regs dump --format jsonl -i mixed.data)" \
	'{"cpu":3,"period":1009,"event":"loads","sym":"[unknown]","ip":"0x10","addr":"0xbeef","intr":{"bx":"0xb","xmm3":"0x00000000000000020000000000000001"}}
{"period":1009,"event":"branches","sym":"[unknown]","ip":"0x20","intr":{"ax":"0xa"},"branches":[{"from":"0x1","to":"0x2","mispredicted":true,"cycles":5},{"from":"0x3","to":"0x4","mispredicted":false,"cycles":0}]}'

is 'text, with lanes and chosen registers' "$(regs dump --as f32 --regs AX,zmm31 --regs k1)" \
	'app 7/7 1.000000001 1009 instructions:pp 0x400010 [unknown] (/no/such/app) exact
  intr ax=0x0
  intr zmm31=[1.5 -2 1e-45 inf 4e-45 0 6e-45 0 7e-45 0 8e-45 0 1e-44 0 -nan -nan]
  intr k1=0xf0
  user ax=0x9
app 7/7 1.000000002 1009 instructions:pp 0x400020 [unknown] (/no/such/app)
  intr ax=0x1
  intr zmm31=[1.4e-44 0 1.5e-44 0 0 0 0 0 0 0 0 0 0 0 0 0]
  intr k1=0x0
  user (not collected)
app 8/8 1.000000003 1009 instructions:pp 0x400030 [unknown] (/no/such/app)
  intr ax=0x1
  intr zmm31=(not collected)
  intr k1=(not collected)
  user (not collected)'

is 'text, with data addresses and branches' "$(regs dump --as u64 -i mixed.data)" \
	'[3] 1009 loads 0x10 [unknown]
  addr=0xbeef
  intr bx=0xb
  intr xmm3=[1 2]
1009 branches 0x20 [unknown]
  intr ax=0xa
  branch 0x1 [unknown] -> 0x2 [unknown] mispredicted cycles=5
  branch 0x3 [unknown] -> 0x4 [unknown]'

is 'csv is one table for all events' "$(regs dump --format csv --as u64 -i mixed.data)" \
	'pid,tid,cpu,time,event,sym,ip,addr,intr.ax,intr.bx,intr.xmm3,branches,period
,,3,,loads,[unknown],0x10,0xbeef,,0xb,[1 2],,1009
,,,,branches,[unknown],0x20,,0xa,,,0x1/0x2 0x3/0x4,1009'
is 'csv leaves empty what was not collected' "$(regs dump --format csv | sed -n '1p;$p')" \
	'pid,tid,cpu,time,event,sym,ip,intr.ax,intr.r16,intr.ssp,intr.zmm31,intr.k1,user.ax,period
8,8,,1000000003,instructions:pp,[unknown],0x400030,0x1,0x2,0x3,,,,1009'

is 'a period that varies is shown, and one that is unknown is left out' \
	"$(regs dump -i frequency.data && regs dump --format jsonl -i frequency.data | jq .period &&
		regs dump --format csv -i frequency.data | cut -d, -f5,8)" \
	'1 cycles 0x10 [unknown]
5000000000 cycles 0x20 [unknown]
cpu-clock 0x30 [unknown]
1
5000000000
null
event,period
cycles,1
cycles,5000000000
cpu-clock,'

is 'info in JSON' "$(regs info --format json | jq -c '[.samples, .lost_samples, .damaged], (.events[] | del(.fields))')" \
	'[3,5,false]
{"name":"instructions:pp","samples":3,"exact_ip":1,"precise":2,"period":1009,"narrow":true,"allow_skid":true,"intr":{"registers":["ax","r16","ssp","zmm31","k1"],"collected":3,"with_vectors":2},"user":{"registers":["ax"],"collected":1,"with_vectors":0}}'
is 'info in text' "$(regs info | sed -n '/^samples/,$p')" \
	'samples     3
duration    0.000 s
lost        5 samples

event       instructions:pp
  samples   3, 1 with an exact IP
  rate      period 1009
  fields    ip tid time regs_user regs_intr
  intr      ax r16 ssp zmm31 k1
            collected in 3 samples, with vectors in 2
  user      ax
            collected in 1 sample
  skid      vectors may be from a later moment than the IP'
like 'info says how to record registers' "$(regs info -i hostile.data)" 'perf record --intr-regs'

for command in info dump 'dump --format csv' 'dump --format jsonl' 'info --format json'; do
	# shellcheck disable=SC2086 # several words
	output=$(perf-regs $command -i hostile.data 2>&1 | tr '\0' '\1')
	like "$command: prints a name that holds control bytes" "$output" '=1\+1,'
	is "$command: and every byte of its output is printable" \
		"$(LC_ALL=C.UTF-8 grep -ax '[[:print:]]*' <<<"$output")" "$output"
done
is 'such a name survives JSON' "$(regs dump --format jsonl -i hostile.data | jq -r .event)" \
	$'=1+1,"\\\n\033[2J\xef\xbf\xbd\xc3\xa9'
like 'and is no formula in CSV' "$(regs dump --format csv -i hostile.data)" "^7,7,,3,\"'=1\\+1,\"\""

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
