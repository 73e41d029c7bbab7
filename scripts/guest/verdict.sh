# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # shares its variables with scripts/vm
# Part of scripts/vm: judges a guest that has ended, and takes in its results.
# supervise describes the file "verdict".

# How the kernel's error reports begin, after the time stamp.
readonly TROUBLE='^(\[[^]]*\] ?)*(Kernel panic|Oops|general protection fault|kernel BUG at|(watchdog: )?BUG:|WARNING:|UBSAN:|unchecked MSR access|Uhhuh\. NMI received|rcu: INFO: .* stall|INFO: task .* blocked|INFO: trying to register non-static key)'
# Machine check, bad page, oops, warning, soft lockup: these taint flags show an error even when the
# console was silenced.
readonly TROUBLE_TAINTS=$((1 << 4 | 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14))
readonly LOG_LINES=100

# fail_with_log STATUS REASON [LINE]: shows the log around LINE, or else its end.
fail_with_log() {
	{
		echo "vm: the kernel's log${log:+ (all of it is in $log)}:"
		if [ -n "${3-}" ]; then
			sed -n "$(($3 > 10 ? $3 - 10 : 1)),+${LOG_LINES}p" "$run/log"
		else
			tail -n "$LOG_LINES" "$run/log"
		fi | tr -d '\r' | cat -v
		echo "vm: $2"
	} >&2
	exit "$1"
}

# Makes the directory on the host what it became in a guest without 9p.
take_changes() {
	tail -n +3 "$run/verdict" >"$run/changes"
	gzip -t "$run/changes" 2>/dev/null || fail_with_log "$FAILED" "the guest's files came back incomplete"
	# A directory stays if it holds something that the guest never had.
	sed -n '2{p;q}' "$run/verdict" | base64 -d | xargs -0r rm -df -- || true
	LC_ALL=C bsdtar -xpf "$run/changes" --no-same-owner || die "cannot write the guest's files to $directory"
}

give_verdict() {
	local status='' taint='' trouble
	[ ! -e "$run/unread" ] || exit $((128 + $(kill -l PIPE)))
	if read -r status taint <"$run/verdict"; then
		[ "$sharing" != copy ] || take_changes
	else
		status=
	fi

	if trouble=$(grep -anE -m 1 "$TROUBLE" "$run/log" | tr -d '\r' | cat -v); then
		fail_with_log "$FAILED" "the guest's kernel reported: ${trouble#*:}" "${trouble%%:*}"
	elif [ "$emulator_status" -eq "$HUNG" ]; then
		[ -s "$run/log" ] || tail -n "$LOG_LINES" "$run/emulator" >&2
		fail_with_log "$HUNG" "the guest hung: no end after $timeout s (--timeout sets the limit)"
	elif emulator_failed; then
		tail -n "$LOG_LINES" "$run/emulator" >&2
		[ -s "$run/log" ] || die "the emulator did not start the guest"
		fail_with_log "$FAILED" "the emulator failed with status $emulator_status"
	elif [ -z "$status" ]; then
		fail_with_log "$FAILED" "the guest stopped before its command ended"
	elif ((taint & TROUBLE_TAINTS)); then
		fail_with_log "$FAILED" "the guest's kernel warned or crashed: its taint is $taint"
	fi
	exit "$status"
}
