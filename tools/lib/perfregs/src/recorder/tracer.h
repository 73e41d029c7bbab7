// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The tracer's main loop: it follows threads as they come and go, and interrupts those that are due
// a sample.
#pragma once

#include <map>
#include <random>
#include <vector>

#include "recorder/stops.h"

namespace perfregs::detail::recorder {

// Attaches to all threads of a process, without stopping any, and returns them. Throws Error.
std::vector<pid_t> seize_process(pid_t pid, bool invited);

class Tracer {
 public:
  // The caller must have blocked these.
  static sigset_t awaited_signals() { return signal_set({SIGCHLD, SIGINT, SIGTERM, SIGHUP}); }

  // With `from_exec`, recording starts when the process runs another program. Throws Error.
  Tracer(pid_t pid, const std::vector<pid_t>& threads, const std::string& path,
         const RecordOptions& options, bool from_exec);

  // Records until the process ends or we get a signal. Returns false if the file was cut short.
  bool record();
  // Then this undoes what we did to the threads. It returns false, and must be called again, if the
  // program still brings the traps back at `give_up_at`. Otherwise the caller must exit, which lets
  // go of the remaining threads without waking them.
  bool let_go(uint64_t give_up_at);

 private:
  Thread& add_thread(pid_t tid, const std::shared_ptr<Process>& process);
  std::shared_ptr<Process> new_process(pid_t pid, pid_t parent);
  Thread& adopt(pid_t tid);
  Thread& replace_image(pid_t pid);
  void add_up_time(Thread& thread);
  void dispatch(pid_t tid, int status);
  void dispatch_ready();
  void sleep_until(uint64_t time);

  void tick();
  bool has_woken_thread(Process& process) const;
  void await_stop(pid_t tid);
  uint64_t end_overdue_waits();

  void finish_file();
  bool outlast_saved_traps(uint64_t give_up_at);
  void release_threads();

  const RecordOptions& options_;
  const uint64_t period_;
  const pid_t root_;
  Records records_;
  MappedFiles files_;
  Stops stops_;
  std::map<pid_t, Thread> threads_;
  std::vector<pid_t> restarted_waits_;
  uint64_t images_ = 0;
  uint64_t ticks_ = 0;
  uint64_t time_used_ = 0;
  uint64_t time_sampled_ = 0;
  std::minstd_rand random_{static_cast<unsigned>(now())};
  bool started_;
  bool root_ended_ = false;
  bool told_to_stop_ = false;
  bool finished_ = false;
};

}  // namespace perfregs::detail::recorder
