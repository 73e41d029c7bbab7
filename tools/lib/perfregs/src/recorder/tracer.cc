// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/tracer.h"

#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "perfregs/recording.h"
#include "recorder/permission.h"

namespace perfregs::detail::recorder {
namespace {

std::string name_of(pid_t tid) {
  std::string name = read_text(proc_path(tid, "comm"));
  if (!name.empty()) name.pop_back();
  return name;
}

}  // namespace

// A thread that we have not seized yet may start another, so look until there are no new ones.
std::vector<pid_t> seize_process(pid_t pid, bool invited) {
  std::vector<pid_t> seized;
  std::set<pid_t> tried;
  int error = ESRCH;
  for (size_t before = SIZE_MAX; std::exchange(before, seized.size()) != seized.size();) {
    for (const pid_t tid : numbered_entries("/proc/" + std::to_string(pid) + "/task")) {
      if (!tried.insert(tid).second) continue;
      if (Tracee(tid).seize()) {
        seized.push_back(tid);
      } else if (const int cause = errno;
                 TaskStat::parse(read_text(proc_path(tid, "stat"))).state != 'Z') {
        error = cause;
      }
    }
  }
  if (seized.empty()) throw Error(TracePolicy::toward(pid).explain(pid, error, invited));
  return seized;
}

Tracer::Tracer(pid_t pid, const std::vector<pid_t>& threads, const std::string& path,
               const RecordOptions& options, bool from_exec)
    : options_(options),
      period_(kSecond / options.frequency),
      root_(pid),
      records_(path, options, VectorLayout::host()),
      files_(options.build_id_cache),
      stops_(options, records_, files_),
      started_(!from_exec) {
  const std::shared_ptr<Process> process = new_process(pid, TaskStatus(pid).id("PPid"));
  for (const pid_t tid : threads) {
    Thread& thread = add_thread(tid, process);
    thread.meter.start_now();
    if (from_exec) continue;
    thread.name = name_of(tid);
    records_.name(thread.id(), 0, thread.name, false);
    // The traps go on at a thread's first stop.
    if (options.traps != 0) thread.interrupted = thread.tracee.interrupt();
  }
  if (!from_exec) stops_.check_signals(threads_.begin()->second);
}

std::shared_ptr<Process> Tracer::new_process(pid_t pid, pid_t parent) {
  return std::make_shared<Process>(pid, parent, ++images_);
}

Thread& Tracer::add_thread(pid_t tid, const std::shared_ptr<Process>& process) {
  return threads_.try_emplace(tid, tid, process, period_, options_.traps).first->second;
}

// A new task is taken on at its own first stop, which can come before its parent's.
Thread& Tracer::adopt(pid_t tid) {
  const TaskStatus status(tid);
  const pid_t pid = status.id("Tgid");
  const pid_t parent = pid == tid ? status.id("PPid") : pid;
  records_.fork({pid, tid}, {parent, parent});
  if (pid != tid) {
    const auto sibling = std::ranges::find_if(
        threads_, [&](const auto& entry) { return entry.second.process->pid == pid; });
    if (sibling != threads_.end()) return add_thread(tid, sibling->second.process);
  }
  Thread& thread = add_thread(tid, new_process(pid, parent));
  stops_.check_signals(thread);
  return thread;
}

// Whichever thread calls exec takes over the id of the process, and the others are gone.
Thread& Tracer::replace_image(pid_t pid) {
  const pid_t former_tid = Tracee(pid).event_tid();
  auto former = threads_.extract(former_tid);
  threads_.erase(pid);
  const pid_t parent = former ? former.mapped().process->parent : 0;
  Thread& thread = add_thread(pid, new_process(pid, parent));
  if (former && former_tid != pid) records_.exit({pid, former_tid}, {parent, parent});
  if (former && former_tid == pid && started_) {
    thread.meter = std::move(former.mapped().meter);
    thread.meter.forget_name();
  } else {
    thread.meter.start_now();
  }
  started_ = true;
  if (const std::string warning = lost_privileges(pid); !warning.empty() && !finished_)
    options_.warn(warning);
  thread.name = name_of(pid);
  records_.name(thread.id(), now(), thread.name, true);
  stops_.check_signals(thread);
  return thread;
}

void Tracer::add_up_time(Thread& thread) {
  time_used_ += thread.meter.time_used();
  time_sampled_ += thread.meter.time_sampled();
}

void Tracer::dispatch(pid_t tid, int status) {
  const auto known = threads_.find(tid);
  if (!WIFSTOPPED(status)) {
    if (known == threads_.end()) return;
    const pid_t parent = known->second.process->parent;
    records_.exit(known->second.id(), {parent, parent});
    threads_.erase(known);
    return;
  }
  Thread& thread = status >> 16 == PTRACE_EVENT_EXEC ? replace_image(tid)
                   : known != threads_.end()         ? known->second
                                                     : adopt(tid);
  if (!stops_.handle(thread, status)) {
    threads_.erase(tid);
  } else if (thread.guard.deadline() != kNever && std::ranges::count(restarted_waits_, tid) == 0) {
    restarted_waits_.push_back(tid);
  }
}

// The parent learns of a traced process's death only once the tracer has waited for it. So the
// first process is left a zombie until the file is complete.
void Tracer::dispatch_ready() {
  // All are collected first, or a thread that stops often could starve those that come after it.
  std::vector<std::pair<pid_t, int>> ready;
  while (!root_ended_ || finished_) {
    siginfo_t info{};
    if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) {
      root_ended_ = true;
    }
    if (info.si_pid == 0) break;
    if (info.si_code != CLD_TRAPPED && !finished_) {
      if (info.si_pid == root_) {
        root_ended_ = true;
        break;
      }
      if (const auto ended = threads_.find(info.si_pid); ended != threads_.end()) {
        add_up_time(ended->second);
      }
    }
    if (int status = 0; waitpid(info.si_pid, &status, WNOHANG | __WALL) > 0) {
      ready.emplace_back(info.si_pid, status);
    }
  }
  for (const auto& [tid, status] : ready) dispatch(tid, status);
}

void Tracer::sleep_until(uint64_t time) {
  static const sigset_t kAwaited = awaited_signals();
  const uint64_t left = time - std::min(time, now());
  const timespec timeout = {static_cast<time_t>(left / kSecond), static_cast<long>(left % kSecond)};
  const int signal = sigtimedwait(&kAwaited, nullptr, &timeout);
  told_to_stop_ |= signal > 0 && signal != SIGCHLD;
}

// One look at the process's clock can spare a look at each of hundreds of threads.
bool Tracer::has_woken_thread(Process& process) const {
  if (std::exchange(process.checked_at_tick, ticks_) != ticks_) {
    clockid_t clock = 0;
    const uint64_t time = clock_getcpuclockid(process.pid, &clock) == 0 ? now(clock) : 0;
    process.has_woken_thread = time > process.explained_time + period_ / 2;
    if (process.has_woken_thread) process.explained_time = time;
  }
  return process.has_woken_thread;
}

void Tracer::tick() {
  constexpr unsigned kDormantPerTick = 8;
  const uint64_t woke_at = now();
  ++ticks_;
  std::vector<Thread*> dormant;
  std::vector<pid_t> due;
  const auto poll = [&](Thread& thread) {
    const uint64_t used = thread.meter.poll();
    if (thread.meter.due() && !thread.interrupted && !thread.stepping() && !thread.ignore_again) {
      due.push_back(thread.tracee.tid());
    }
    return used;
  };
  for (auto& [tid, thread] : threads_) {
    if (thread.meter.dormant()) {
      dormant.push_back(&thread);
    } else {
      thread.process->explained_time += poll(thread);
    }
  }
  // A few take turns, since the clock of their process shows a short burst only afterwards.
  for (size_t n = 0; n < dormant.size(); ++n) {
    const bool its_turn = (n + ticks_ * kDormantPerTick) % dormant.size() < kDormantPerTick;
    if (its_turn || has_woken_thread(*dormant[n]->process)) poll(*dormant[n]);
  }

  // One at a time, so that no thread stands still while we are busy with another.
  const auto own_cpu = static_cast<uint32_t>(sched_getcpu());
  for (const pid_t tid : due) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) continue;
    Thread& thread = found->second;
    thread.sample_tick = woke_at;
    thread.interrupted = thread.tracee.interrupt();
    if (thread.meter.stat().cpu != own_cpu) await_stop(tid);
  }
}

// A thread on another CPU stops within microseconds. If we slept meanwhile, it would then have to
// wait for our CPU to wake up.
void Tracer::await_stop(pid_t tid) {
  constexpr uint64_t kPatience = 50 * kMicrosecond;
  for (uint64_t give_up_at = now() + kPatience; now() < give_up_at;) {
    siginfo_t info{};
    if (waitid(P_PID, tid, &info, WSTOPPED | WNOHANG | __WALL) != 0) return;
    if (info.si_pid == 0) continue;
    dispatch(tid, W_STOPCODE(info.si_status));
    const auto thread = threads_.find(tid);
    if (thread == threads_.end() || !thread->second.stepping()) return;
    give_up_at = now() + kPatience;
  }
}

// Returns when the next is due.
uint64_t Tracer::end_overdue_waits() {
  uint64_t next = kNever;
  std::erase_if(restarted_waits_, [&](pid_t tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end()) return true;
    Thread& thread = found->second;
    const uint64_t deadline = thread.guard.deadline();
    if (deadline == kNever) return true;
    if (deadline > now()) {
      next = std::min(next, deadline);
      return false;
    }
    thread.interrupted = thread.tracee.interrupt();
    return true;
  });
  return next;
}

bool Tracer::record() {
  // The ticks are uneven, so that they cannot fall into step with the program.
  std::uniform_int_distribution<uint64_t> interval(period_ * 3 / 4, period_ * 5 / 4);
  uint64_t next_tick = now() + interval(random_);
  while (!root_ended_ && !told_to_stop_ && records_.file().error() == 0) {
    sleep_until(std::min(next_tick, end_overdue_waits()));
    if (const uint64_t time = now(); time >= next_tick) {
      if (started_) tick();
      next_tick = std::max(next_tick + interval(random_), now() + period_ / 4);
    }
    dispatch_ready();
    records_.file().flush_if_due();
  }
  finish_file();
  return records_.file().error() == 0;
}

bool Tracer::let_go(uint64_t give_up_at) {
  if (options_.traps != 0 && !outlast_saved_traps(give_up_at)) return false;
  release_threads();
  return true;
}

void Tracer::finish_file() {
  finished_ = true;
  DataFile& file = records_.file();
  if (!started_ && file.error() == 0) return file.discard();
  for (auto& [tid, thread] : threads_) add_up_time(thread);
  if (const auto root = threads_.find(root_); root_ended_ && root != threads_.end()) {
    dispatch(root_, W_EXITCODE(0, 0));
  }
  file.finish();
  if (file.error() != 0) {
    options_.warn(file.path() + ": " + std::strerror(file.error()) +
                  "; the recording stops here, and the program runs on");
    return;
  }
  files_.put_away();
  const TrapBudget& traps = stops_.trap_budget();
  options_.finished({file.path(), file.bytes(), records_.samples(), traps.traps(), traps.rests(),
                     stops_.missed_traps(), time_used_, time_sampled_});
}

// A program that saved MXCSR while the traps were on may put it back later, as DSP code and
// coroutines do. Without us, its next exception would then kill it. So we stay, with the traps off,
// until the running threads have kept them off at many looks in a row.
bool Tracer::outlast_saved_traps(uint64_t give_up_at) {
  constexpr unsigned kQuietLooks = 25;
  constexpr uint64_t kInterval = 10 * kMillisecond;
  stops_.stop_unmasking();
  uint64_t next_look = 0;
  for (unsigned quiet = 0; quiet < kQuietLooks;) {
    dispatch_ready();
    if (threads_.empty()) break;
    if (stops_.traps_came_back()) {
      if (now() > give_up_at) return false;
      quiet = 0;
    }
    if (now() >= next_look) {
      next_look = now() + kInterval;
      bool all_seen = true;
      for (auto& [tid, thread] : threads_) {
        if (thread.in_call || !thread.traps.armed()) continue;
        all_seen &= !thread.interrupted;
        thread.interrupted = thread.tracee.interrupt();
      }
      if (all_seen) ++quiet;
    }
    sleep_until(std::min(next_look, end_overdue_waits()));
  }
  return true;
}

// Only threads whose state we have altered need to stop. The others are best left asleep.
void Tracer::release_threads() {
  const uint64_t patience_ends = now() + kSecond;
  stops_.wind_down(patience_ends);
  for (bool waiting = true; waiting;) {
    dispatch_ready();
    waiting = false;
    const bool patient = now() < patience_ends;
    for (auto& [tid, thread] : threads_) {
      const bool transferring = thread.guard.transferring();
      const bool altered =
          thread.traps.armed() || thread.stepping() || thread.ignore_again || transferring;
      const bool watched = options_.traps != 0 && !thread.in_call;
      if ((altered || watched) && !thread.interrupted && !(transferring && patient)) {
        thread.interrupted = thread.tracee.interrupt();
      }
      waiting |= altered || (thread.interrupted && patient);
    }
    if (waiting) sleep_until(now() + 10 * kMillisecond);
  }
}

}  // namespace perfregs::detail::recorder
