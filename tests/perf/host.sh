# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the perf suites share. Guests only record; the files are read here, which
# is much faster, and on a CPU that is not the guest's.

# shellcheck source=scripts/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/tap.sh"
# shellcheck source=tools/perf/tests/shell/lib/regloop.sh
. "$TOP/tools/perf/tests/shell/lib/regloop.sh"

export PATH=$BUILD/bin:$PATH HOME=$SCRATCH PERF_CONFIG=/dev/null

# guest NAME VM_OPTION... <JOB: runs the job in a new directory, and leaves us there.
guest() {
	local name=$1
	shift
	mkdir "$SCRATCH/$name"
	cd "$SCRATCH/$name" || exit
	cat "$TOP/tests/perf/guest.sh" - >job
	check "$name: the guest runs" "$TOP/scripts/vm" "$@" -- sh ./job
}

# in_loop STEP FIELD: the registers after BX in the samples from regloop's loop.
in_loop() {
	perf script -i "$1.data" -F "$2" 2>&1 | regloop_samples
}

# attr STEP FIELD...: these fields of the first event, 0 if 'evlist -v' leaves them out.
attr() {
	local line field value values=()
	line=$(perf evlist -v -i "$1.data" | head -n 1)
	for field in "${@:2}"; do
		value=$(grep -oP " $field: \K[^,]+" <<<"$line") || value=0
		values+=("$value")
	done
	echo "${values[*]}"
}

# said STEP: the exit status, then what perf printed beyond its usual progress.
said() {
	cat "$1.status"
	sed -E '/^\[ perf record: |^Error:$|^$/d' "$1.out"
}

# offered STEP: the answer to -I? without the registers that every x86-64 CPU has.
offered() {
	sed -n 's/^available registers: AX BX CX DX SI DI BP SP IP FLAGS CS SS R8 R9 R10 R11 R12 R13 R14 R15 //p' "$1.out"
}

# refused NAME STEP MESSAGE OPTIONS: the step failed with this advice, and the advice works.
refused() {
	is "$1" "$(said "$2")" "255"$'\n'"$3"$'\n'"Try: perf record $4"
	like "$1; what it says to try works" \
		"$(perf report -D -i "$2-try.data" 2>&1)" '^\.\.\. (intr|user) regs: mask .* ABI 64-bit'
}

# legacy_xmm FIRST LAST: regloop's XMM registers as a stock 6.12 perf prints them.
legacy_xmm() {
	regloop_vectors XMM "$1" "$2" | sed -E 's/\[([0-9]+)\]\[.\]/\1/'
}

# perf_tests WHAT COUNT <OUTPUT: each test in the output of 'perf test' is one of ours.
perf_tests() {
	local line seen=0
	while IFS= read -r line; do
		[[ $line =~ ^\ *[0-9.]+:\ (.*[^ ])\ *:\ (.+)$ ]] || continue
		[[ ${BASH_REMATCH[2]} != Running* ]] || continue
		seen=$((seen + 1))
		is "perf test: ${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}" Ok
	done
	is "perf test: all of $1 ran" "$seen" "$2"
}
