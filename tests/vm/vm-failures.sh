#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# scripts/vm fails, and says why, when the guest is in trouble or the request is wrong.
# Needs: guest stock-kernels bochs
# shellcheck disable=SC2016 # the guests expand these
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

CRASH=/sys/kernel/debug/provoke-crash/DIRECT

# ends NAME STATUS REGEX ARGUMENT...: the status, and a line of the errors.
ends() {
	local name=$1 expected=$2 regex=$3 status=0
	shift 3
	"$TOP/scripts/vm" "$@" >"$SCRATCH/output" 2>"$SCRATCH/errors" </dev/null || status=$?
	like "$name" "$(sed "s/^/$status: /" "$SCRATCH/errors")" "^$expected: .*$regex"
}

# emulator NAME: makes a stand-in for QEMU from the input.
emulator() {
	{ echo '#!/bin/bash' && cat; } >"$1"
	chmod +x "$1"
}

ends 'a panic' 125 'reported: .*Kernel panic' -- sh -c "echo said; sleep 1; echo PANIC >$CRASH"
like 'shows the log' "$(<errors)" 'lkdtm_PANIC'
is 'and loses no earlier output' "$(<output)" said
ends 'an oops' 125 'reported: .*BUG: kernel NULL pointer' -- sh -c "echo EXCEPTION >$CRASH"
ends 'a warning, though the command succeeds' 125 'reported: .*WARNING: .*lkdtm' \
	-- sh -c "echo WARNING >$CRASH; echo kept >file"
is 'and its files stay' "$(<file)" kept
ends 'a warning on a silenced console' 125 'taint is 512' -- sh -c "dmesg -n 1; echo WARNING >$CRASH"
ends 'a hang' 124 'hung: no end after 10 s' --timeout 10 -- sh -c "echo HARDLOCKUP >$CRASH"
VM_TIMEOUT=1 ends 'VM_TIMEOUT sets the limit too' 124 'hung: no end after 1 s' -- sleep 1000
ends 'a guest that powers off' 125 'stopped before its command ended' -- sh -c 'echo o >/proc/sysrq-trigger; sleep 1000'
ends 'a panic on Bochs' 125 'reported: .*Kernel panic' --cpu bochs -- sh -c "echo PANIC >$CRASH"
ends 'a command that does not exist' 127 'no-such-command: no such command' -- no-such-command

emulator qemu-with-nmi <<END
mkfifo monitor.in monitor.out
(until [ -e directory/ready ]; do sleep 0.1; [ -e monitor.in ] || exit; done; echo nmi >monitor.in) &
exec ${BUILD@Q}/bin/qemu-system-x86_64 "\$@" -monitor pipe:monitor
END
VM_QEMU=qemu-with-nmi ends 'an NMI that nobody claims' 125 'reported: .*NMI received for unknown reason' \
	-- sh -c 'touch ready; until dmesg | grep -q Dazed; do sleep 0.2; done'

# Reports that this kernel cannot be made to give, as the kernel words them.
emulator qemu-that-logs <<'END'
printf '[    1.000000] %s\r\n' 'Run /init as init process' "$LINE" >log
echo 0 0 >verdict
echo 'the emulator ran' >stderr
END
while IFS= read -r line; do
	LINE=$line VM_QEMU=qemu-that-logs ends "the log says: ${line:0:40}" 125 "reported: .*${line:0:12}" -- true
done <<'END'
BUG: KASAN: slab-out-of-bounds in intel_pmu_drain_pebs+0x10/0x20
UBSAN: shift-out-of-bounds in arch/x86/events/core.c:1:1
WARNING: possible circular locking dependency detected
INFO: trying to register non-static key.
BUG: sleeping function called from invalid context at mm/slab.h:1
unchecked MSR access error: WRMSR to 0x3f1 (tried to write 0x0000000000000000)
watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [perf:1]
rcu: INFO: rcu_sched self-detected stall on CPU
INFO: task perf:1 blocked for more than 120 seconds.
END
while IFS= read -r line; do
	LINE=$line VM_QEMU=qemu-that-logs ends "no failure: ${line:0:40}" 0 'the emulator ran' -- true
done <<'END'
perf: interrupt took too long (2503 > 2500), lowering kernel.perf_event_max_sample_rate to 79750
INFO: NMI handler (perf_event_nmi_handler) took too long to run: 1.250 msecs
Spectre V2 : WARNING: Unprivileged eBPF is enabled with eIBRS on
END

emulator qemu-that-crashes <<'END'
echo 'Run /init as init process' >log
exit 134
END
VM_QEMU=qemu-that-crashes ends 'an emulator that crashes' 125 'emulator failed with status 134' -- true

ends 'an unknown option' 125 "unknown option '--cpus'" --cpus 2 -- true
ends 'an option without its value' 125 '--kernel needs a value' --kernel
ends 'an unknown profile lists the known' 125 "'skylake'; there are: diamondrapids .* bochs" --cpu=skylake -- true
ends 'no CPUs' 125 "--smp takes a number from 1 to 8, not '0'" --smp 0 -- true
ends 'a time that is no number' 125 "--timeout takes a number .* not '5m'" --timeout 5m -- true
ends 'a missing kernel' 125 'cannot read the kernel nowhere' --kernel nowhere -- true
ends 'a file that is no kernel' 125 'Makefile is not an x86 kernel image' --kernel "$TOP/Makefile" -- true
ends 'a log that cannot be written' 125 'cannot write nowhere/log' --log nowhere/log -- true
ends 'a model option without a value' 125 "--model takes KEY=VALUE, not 'skid'" --model skid -- true
ends "the model's own error lists its keys" 125 'skid' --model colour=red -- true
ends 'a model option on Bochs' 125 'has no PMU model' --cpu bochs --model skid=1 -- true
BUILD=$PWD/empty ends 'nothing built' 125 'bzImage is not built; run make' -- true
truncate -s 300M large
ends 'a directory too large to copy' 125 'too much to copy .*limit is 256' --kernel "$BUILD/stock/vmlinuz-6.12" -- true
rm large
cd / && ends 'all of / as the directory' 125 'run it from another directory' -- true

tap_done
