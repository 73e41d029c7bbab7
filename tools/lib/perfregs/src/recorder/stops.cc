// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/stops.h"

#include <sys/syscall.h>
#include <sys/wait.h>

namespace perfregs::detail::recorder {
namespace {

constexpr int kCallStop = SIGTRAP | 0x80;
constexpr uint64_t kTrapSignals = signal_bit(SIGFPE) | signal_bit(SIGTRAP);

void interrupt_again(Thread& thread) { thread.interrupted = thread.tracee.interrupt(); }

bool sets_trap_signal_action(const Gprs& gprs) {
  constexpr uint64_t kI386Signal = 48, kI386Sigaction = 67;
  const uint64_t call = gprs.orig_rax;
  const auto signal = static_cast<int>(gprs.is_64_bit() ? gprs.rdi : gprs.rbx);
  return (signal == SIGFPE || signal == SIGTRAP) &&
         (gprs.is_64_bit()
              ? call == SYS_rt_sigaction
              : call == kI386Signal || call == kI386Sigaction || call == kI386RtSigaction);
}

}  // namespace

bool Stops::handle(Thread& thread, int status) {
  if (thread.ignore_again) return on_own_call(thread, status);
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  thread.signals.give_back(thread.tracee);
  if (!thread.in_call) {
    const ThreadTraps::Meddling meddling = thread.traps.disarm();
    missed_traps_ |= meddling.missed;
    traps_came_back_ |= meddling.unmasked;
  }

  if (signal == kCallStop) return on_call(thread);
  if (event == PTRACE_EVENT_STOP && signal == SIGTRAP) return on_interrupt(thread);
  // Any stop uses up an interrupt that was on its way.
  thread.interrupted = false;
  thread.sample_tick = 0;
  if (event == PTRACE_EVENT_STOP) return on_group_stop(thread);
  if (event == 0) return on_signal(thread, signal);
  // This is a fork, a clone or an exec, in the middle of its system call.
  run_on(thread);
  return true;
}

void Stops::check_signals(Thread& thread) {
  if (options_.traps == 0) return;
  thread.process->ignored_trap_signals =
      TaskStatus(thread.tracee.tid()).number("SigIgn", 16) & kTrapSignals;
}

// All signals are blocked meanwhile, so only SIGSTOP can come between.
bool Stops::on_own_call(Thread& thread, int status) {
  const int signal = WSTOPSIG(status);
  const int event = status >> 16;
  thread.interrupted = false;
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP && !winding_down_)
    return on_group_stop(thread);
  if (signal == kCallStop && !thread.tracee.entering_call() && thread.ignore_again->returned()) {
    thread.ignore_again.reset();
    interrupt_again(thread);
  }
  run_on(thread, event == 0 && signal != kCallStop ? signal : 0);
  return true;
}

// A thread is mended, sampled or let go only where the kernel is about to deal with signals, so at
// a system call it is asked to stop again there.
bool Stops::on_call(Thread& thread) {
  thread.in_call = thread.tracee.entering_call();
  if (thread.in_call) {
    thread.sample_tick = 0;
    if (winding_down_ && thread.interrupted) interrupt_again(thread);
    run_on(thread);
    return true;
  }
  const Gprs gprs = thread.tracee.gprs();
  const bool was_transfer = thread.guard.transferring();
  thread.guard.returned(gprs);
  if (sets_trap_signal_action(gprs)) check_signals(thread);
  if (gprs.in_call() && thread.process->ignored_trap_signals != 0) {
    Memory memory(thread.memory_file);
    if (follows_call_instruction(gprs, memory)) {
      thread.process->call_address = gprs.rip - kCallInstructionBytes;
    }
  }
  if (thread.interrupted || winding_down_ || (gprs.in_call() && gprs.result() == -EINTR)) {
    interrupt_again(thread);
    run_on(thread);
    return true;
  }
  return resume(thread, was_transfer ? thread.tracee.gprs() : gprs);
}

bool Stops::on_interrupt(Thread& thread) {
  thread.interrupted = false;
  const uint64_t tick = std::exchange(thread.sample_tick, 0);
  const Gprs gprs = thread.tracee.gprs();
  Memory memory(thread.memory_file);
  if (tick != 0 && !winding_down_ && !thread.stepping()) {
    const bool in_call = gprs.in_call() || thread.guard.active();
    if (const uint64_t time_used = thread.meter.claim(tick, in_call)) {
      take_sample(thread, gprs, memory, time_used);
    }
  }
  thread.guard.mend(gprs, memory, thread.meter);
  return resume(thread, gprs);
}

// The thread stays stopped, and reports again when it is continued.
bool Stops::on_group_stop(Thread& thread) {
  if (winding_down_) return resume(thread, thread.tracee.gprs());
  thread.tracee.resume(PTRACE_LISTEN);
  return true;
}

bool Stops::on_signal(Thread& thread, int signal) {
  if (signal == SIGTRAP && thread.stepping() && thread.tracee.signal().si_code == TRAP_TRACE) {
    return on_step(thread);
  }
  // The step has not happened, since its SIGTRAP would have come first.
  thread.steps.reset();
  const bool was_trapped = std::exchange(thread.trapped, nullptr) != nullptr;
  if (was_trapped) thread.traps.end_step_over(false);

  const Gprs gprs = thread.tracee.gprs();
  Memory memory(thread.memory_file);
  if (signal == SIGFPE && !was_trapped && thread.traps.begin_step_over()) {
    return on_trap(thread, gprs, memory);
  }
  thread.guard.mend(gprs, memory, thread.meter, signal);
  // Another thread may be in the middle of a trap, with the default action in force.
  const bool ignored = (thread.process->ignored_trap_signals & signal_bit(signal)) != 0 &&
                       thread.tracee.signal().si_code <= 0;
  return resume(thread, gprs,
                ignored && (thread.tracee.blocked() & signal_bit(signal)) == 0 ? 0 : signal);
}

bool Stops::on_trap(Thread& thread, const Gprs& gprs, Memory& memory) {
  thread.trapped = std::make_unique<Snapshot>();
  Snapshot& snapshot = *thread.trapped;
  const uint64_t time = now();
  const TrapBudget::Verdict verdict = budget_.judge(thread.process->image, gprs.rip, time);
  thread.rest_after_trap = verdict.rest;
  if (verdict.record && !winding_down_ &&
      sampler_.capture(thread, gprs, memory, Reach::kInstruction, snapshot)) {
    sampler_.unwind(thread, memory, snapshot);
  }
  return resume(thread, gprs);
}

bool Stops::finish_trap(Thread& thread, const Gprs& gprs) {
  const std::unique_ptr<Snapshot> snapshot = std::move(thread.trapped);
  const unsigned raised = thread.traps.end_step_over(true);
  budget_.stepped(now());
  if (thread.rest_after_trap) thread.traps.rest(raised, now() + kSecond / options_.frequency / 2);
  if (raised != 0 && snapshot->time != 0 && !winding_down_) records_.trap(*snapshot, raised);
  const Process& process = *thread.process;
  if (process.ignored_trap_signals == 0 || process.call_address == 0) return resume(thread, gprs);
  thread.ignore_again.emplace(thread.tracee, process.ignored_trap_signals, process.call_address);
  run_on(thread);
  return true;
}

bool Stops::on_step(Thread& thread) {
  const Gprs gprs = thread.tracee.gprs();
  if (thread.trapped != nullptr) return finish_trap(thread, gprs);
  std::optional<Steps> steps = std::exchange(thread.steps, std::nullopt);
  Memory memory(thread.memory_file);
  if (steps && !winding_down_ && sampler_.capture(thread, gprs, memory, Reach::kBlock, snapshot_)) {
    if (steps->callers) {
      snapshot_.callers = std::move(*steps->callers);
    } else if (wants_callers(options_)) {
      sampler_.unwind(thread, memory, snapshot_);
    }
    records_.sample(snapshot_, steps->period, ++steps->done);
    thread.meter.spend(steps->period);
    if (steps->done < options_.steps && can_step(thread, gprs, memory)) {
      plan_step(thread, gprs, memory, std::move(*steps));
    } else {
      thread.meter.leave_out_steps();
    }
  }
  return resume(thread, gprs);
}

void Stops::take_sample(Thread& thread, const Gprs& gprs, Memory& memory, uint64_t time_used) {
  if (!sampler_.capture(thread, gprs, memory, Reach::kBlock, snapshot_)) return;
  if (wants_callers(options_)) sampler_.unwind(thread, memory, snapshot_);
  if (options_.steps != 0 && time_used > options_.steps && can_step(thread, gprs, memory)) {
    time_used /= options_.steps + 1;
    plan_step(thread, gprs, memory, {0, time_used, std::nullopt});
  }
  records_.sample(snapshot_, time_used, 0);
  thread.meter.spend(time_used);
}

bool Stops::can_step(const Thread& thread, const Gprs& gprs, Memory& memory) {
  constexpr uint64_t kTrapFlag = 1 << 8;
  if (gprs.in_call() || thread.guard.active() || (gprs.eflags & kTrapFlag) != 0 ||
      ((thread.meter.stat().ignored_signals | thread.process->ignored_trap_signals) &
       signal_bit(SIGTRAP)) != 0) {
    return false;
  }
  const std::optional<Instruction> instruction = sampler_.instruction_at(gprs, memory);
  return instruction && instruction->can_be_stepped;
}

void Stops::plan_step(Thread& thread, const Gprs& gprs, Memory& memory, Steps steps) {
  const std::optional<Instruction> instruction = sampler_.instruction_at(gprs, memory);
  steps.callers.reset();
  if (instruction && instruction->flow < Instruction::Flow::kCallOrReturn) {
    steps.callers = snapshot_.callers;
  }
  thread.steps = std::move(steps);
}

bool Stops::resume(Thread& thread, const Gprs& gprs, int signal) {
  const Tracee tracee = thread.tracee;
  const bool trapping = options_.traps != 0;
  const bool fault_ahead = winding_down_ && trapping && tracee.fault_is_pending(SIGFPE);
  if (winding_down_ && !thread.stepping() && !fault_ahead) {
    if (thread.guard.transferring() && now() < patience_ends_) {
      run_on(thread, signal);
      return true;
    }
    thread.guard.give_up();
    tracee.resume(PTRACE_DETACH, signal);
    return false;
  }

  // An interrupted call may have a signal mask of its own in force, which setting one would lose.
  const bool arm = trapping && signal == 0 && thread.trapped == nullptr && !thread.guard.active() &&
                   !gprs.call_was_interrupted() &&
                   (thread.process->ignored_trap_signals == 0 || thread.process->call_address != 0);
  if (arm) thread.traps.arm(unmasking_);
  if (arm || thread.stepping()) {
    thread.signals.borrow(
        tracee, (arm ? signal_bit(SIGFPE) : 0) | (thread.stepping() ? signal_bit(SIGTRAP) : 0));
  }
  // The traps go back on once the signal's frame holds the program's own state. A signal that we
  // had unblocked is only queued again, and would come straight back.
  if (trapping && signal != 0 && (signal_bit(signal) & kTrapSignals) == 0) interrupt_again(thread);
  run_on(thread, signal);
  return true;
}

void Stops::run_on(Thread& thread, int signal) const {
  const bool watch_calls = options_.traps != 0 || thread.guard.active();
  thread.tracee.resume(thread.stepping() ? PTRACE_SINGLESTEP
                       : watch_calls     ? PTRACE_SYSCALL
                                         : PTRACE_CONT,
                       signal);
}

}  // namespace perfregs::detail::recorder
