#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm: what a command sees and leaves behind, in each kind of guest.
# Needs: guest stock-kernels bochs
# shellcheck disable=SC2016 # the guests expand these
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

VM=$TOP/scripts/vm
RELEASE=$(release_of "$BUILD/linux")
AWKWARD=$'it\'s a "name", $HOME *\\n\t&'
ARGUMENTS=('' 'two words' "$AWKWARD" $'line\nbreak\n' --cpu)

# Every byte value, over more than any buffer on the way holds.
perl -e 'print pack "C*", map { ($_ + ($_ >> 8)) & 255 } 1 .. 70000' >bytes
rev <<<"$AWKWARD" | cat - bytes >other-bytes

cat >job <<'END'
#!/bin/sh
cat bytes
cat other-bytes >&2
mkdir seen
printf '%s\0' "$@" >seen/arguments
pwd >seen/directory
id -u >seen/user
uname -r >seen/release
wc -c >seen/input
[ -t 1 ] || [ -p /dev/stdout ] || echo no >seen/terminal
grep -m 1 ^flags /proc/cpuinfo >seen/flags
cat /proc/sys/kernel/perf_cpu_time_max_percent /proc/cmdline >seen/settings
ls -d /sys/kernel/tracing/events /sys/kernel/debug/x86 >seen/mounts
touch "$HOME/file" /tmp/vm-test-file && echo yes >seen/scratch
jq -n '6 * 7' >seen/jq

cp bytes "copy of
bytes"
echo more >>appended
rm -r removed
mv old-name new-name
chmod 751 mode
ln -s appended link
sleep 1000 &
exit 42
END
chmod +x job

# contract NAME OPTION...: what holds in every guest. Leaves us in its directory.
contract() {
	local name=$1 status=0
	shift
	mkdir -p "$SCRATCH/$name $AWKWARD/removed/inner"
	cd "$SCRATCH/$name $AWKWARD" || exit
	cp "$SCRATCH"/{job,bytes,other-bytes} .
	echo text | tee appended old-name mode untouched removed/inner/file >/dev/null
	local untouched
	untouched=$(stat -c '%i %z' untouched)

	"$VM" "$@" --append 'vm_test=1' --with "$(type -P jq)" --log ../log -- ./job "${ARGUMENTS[@]}" \
		>../output 2>../errors <<<unread || status=$?
	is "$name: the exit status is the command's" "$status" 42
	check "$name: output arrives whole and unchanged" cmp ../output bytes
	check "$name: so do errors, by themselves" diff -a ../errors other-bytes
	check "$name: arguments arrive unchanged" cmp seen/arguments <(printf '%s\0' "${ARGUMENTS[@]}")
	is "$name: the directory has the same path" "$(<seen/directory)" "$(pwd -P)"
	is "$name: the command is root, with no input, and neither terminal nor pipe" "$(cat seen/{user,input,terminal})" $'0\n0\nno'
	like "$name: perf does not throttle itself" "$(<seen/settings)" '^0$'
	like "$name: --append adds to the kernel's arguments" "$(<seen/settings)" ' nmi_watchdog=0 .* vm_test=1$'
	is "$name: tracefs and debugfs are mounted" "$(wc -l <seen/mounts)" 2
	is "$name: HOME and /tmp are writable, and private" "$(<seen/scratch)$(failing ls /tmp/vm-test-file 2>/dev/null)" yes
	is "$name: a program of the host runs, with its libraries" "$(<seen/jq)" 42
	like "$name: --log keeps the kernel's log" "$(<../log)" "Linux version $(sed 's/+/./g' seen/release) "
	check "$name: a new file stays" cmp bytes $'copy of\nbytes'
	is "$name: a change stays" "$(<appended)" $'text\nmore'
	is "$name: a removal and a renaming stay" "$(failing ls -d removed old-name new-name 2>/dev/null)" new-name
	is "$name: a mode and a link stay" "$(stat -c %a mode) $(readlink link)" '751 appended'
	is "$name: other files are left alone" "$(stat -c '%i %z' untouched)" "$untouched"
}

contract ours --cpu NoPMU
like 'the default kernel is ours' "$(<seen/release)" "^$RELEASE.*-perf-regs\$"

contract stock --cpu nopmu --kernel "$BUILD/stock/vmlinuz-6.12"
like "--kernel boots Debian's image" "$(<seen/release)" '^6\.12\..*-amd64$'

contract bochs --cpu bochs
for flag in avx512bw avx512vl xsaves user_shstk; do
	like "bochs has $flag" "$(<seen/flags)" " $flag( |$)"
done

mkdir "$SCRATCH/work"
cd "$SCRATCH/work" || exit

status=0
output=$("$VM" --smp 3 -- sh -c '
	echo first; echo second >&2; echo third
	nproc
	for tool in perf perf-regs; do realpath "$(command -v $tool)"; done
	head -n 1 "$1/Makefile"
	perf record -q -e instructions true
	echo last >/dev/stderr
	touch ../outside "$1/outside" /outside 2>&-; kill -TERM $$' - "$TOP" 2>&1) || status=$?
is 'death by a signal is 128 plus its number' "$status" 143
mapfile -t lines <<<"$output"
is 'output and errors that go to one place keep their order' "${lines[*]:0:3}" 'first second third'
is '--smp sets the number of CPUs' "${lines[3]}" 3
is 'perf and perf-regs are ours' "${lines[*]:4:2}" "$(realpath "$BUILD"/bin/{perf,perf-regs} | paste -s -d ' ')"
is "the host's files can be read" "${lines[6]}" "$(head -n 1 "$TOP/Makefile")"
is 'writing to /dev/stderr loses nothing' "${lines[*]:7}" last
is 'perf record leaves perf.data' "$(head -c 8 perf.data)" PERFILE2
is_empty "the host's files cannot be written" "$(failing ls ../outside "$TOP/outside" /outside 2>/dev/null)"

output=$("$VM" --kernel "$BUILD/stock/vmlinuz-newest" --cpu nopmu -- sh -c 'perf version; jq -n 6*7; cat ../bytes >copy')
like 'our perf travels to a kernel without 9p' "$output" "^perf version $RELEASE"
like 'so does a program that a shell command names' "$output" '^42$'
check 'and a file' cmp copy ../bytes

cp "$BUILD/bzImage" ../kernel
output=$("$VM" --kernel ../kernel <<<'grep " / " /proc/mounts; exit 5'; echo "status $?")
like 'without a command, a shell runs the input' "$output" '^status 5$'
like "--kernel mounts the host's files if the image can" "$output" ' / 9p ro,'

output=$(perl -e '$| = 1; until (`cat typescript 2>&-` =~ /# /) { sleep 1; exit if ++$n > 300 }
	print "tty; echo \$((6 * 7))\nexit 6\n"; sleep 1 until `cat typescript` =~ /Script done/ || ++$n > 300' |
	SHELL=/bin/bash script -qfec "${VM@Q} --timeout 300" typescript | tr -d '\r'
	echo "status ${PIPESTATUS[1]}")
like 'on a terminal, the shell is interactive' "$output" '/dev/ttyS1$'
like 'and its exit status is ours' "$output" '^status 6$'

"$VM" -- yes | head -n 1 >/dev/null
is 'a reader that goes away ends the guest' "${PIPESTATUS[0]}" 141

# Each guest waits for the other's file, so they can only end if both run at once.
meet='touch "$1"; until [ -e "$2" ]; do sleep 0.2; done; echo "$1"'
"$VM" -- sh -c "$meet" - left right >../left &
"$VM" -- sh -c "$meet" - right left >../right
wait
is 'two guests run at once in one directory' "$(cat ../left ../right)" $'left\nright'

# Root's own build may be closed to other users, so this one gets a copy.
as_user=()
[ "$(id -u)" -ne 0 ] || as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir -p "$copy"/{build/bin,work}
cp -r "$TOP/scripts" "$copy"
cp -rL "$BUILD"/{bzImage,share} "$copy/build"
cp -L "$BUILD/bin/qemu-system-x86_64" "$copy/build/bin"
chmod -R a+rwX "$copy"
output=$(cd "$copy/work" && BUILD=$copy/build "${as_user[@]}" ../scripts/vm -- \
	sh -c 'echo text >file; perf' 2>&1; echo "status $?")
like 'a user other than root can run a guest' "$output" '^status 127$'
is 'and owns what it writes' "$(stat -c %u "$copy/work/file")" "$("${as_user[@]}" id -u)"
like "the host's perf never stands in for ours" "$output" '^vm: perf is not built'

tap_done
