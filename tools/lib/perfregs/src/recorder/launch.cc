// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Starts the tracer beside the program, and the program.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <system_error>

#include "perfregs/recorder.h"
#include "perfregs/recording.h"
#include "recorder/tracer.h"

namespace perfregs {
namespace detail::recorder {
namespace {

// Messages between the caller and the tracer.
class Channel {
 public:
  static std::pair<Channel, Channel> pair() {
    std::array<int, 2> fds{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()) != 0) {
      throw Error(std::string("cannot start the tracer: ") + std::strerror(errno));
    }
    return {Channel(fds[0]), Channel(fds[1])};
  }

  void say(std::string_view text) const { send(fd_.get(), text.data(), text.size(), MSG_NOSIGNAL); }

  std::string hear() const {
    std::array<char, 8192> text;
    const ssize_t size = TEMP_FAILURE_RETRY(recv(fd_.get(), text.data(), text.size(), 0));
    if (size <= 0) throw Error("the tracer ended before it had started");
    return {text.data(), static_cast<size_t>(size)};
  }

  void expect_ready() const {
    if (const std::string answer = hear(); answer != kReady) throw Error(answer);
  }

  // What the tracer has said since it started, if anything.
  std::string news() const {
    std::array<char, 16> text;
    const ssize_t size = recv(fd_.get(), text.data(), text.size(), MSG_DONTWAIT);
    return {text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
  }

  int fd() const { return fd_.get(); }
  void close() { fd_ = Fd(); }

  static constexpr std::string_view kReady = "ready";
  // The outcome, from a tracer that cannot exit yet.
  static constexpr std::string_view kWhole = "whole";
  static constexpr std::string_view kCut = "cut";

 private:
  explicit Channel(int fd) : fd_(fd) {}

  Fd fd_;
};

void check_options(const RecordOptions& options) {
  constexpr unsigned kAllExceptions = 2 * kFpUnderflow - 1;
  if (options.frequency == 0 || options.frequency > RecordOptions::kMaxFrequency ||
      options.steps > RecordOptions::kMaxSteps || options.traps > kAllExceptions) {
    throw Error("the frequency, the steps or the traps are out of range");
  }
}

std::string expand_path(std::string_view pattern, pid_t pid) {
  utsname system{};
  uname(&system);
  std::string path;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view pair = pattern.substr(at, 2);
    path += pair == "%p"   ? std::to_string(pid)
            : pair == "%h" ? system.nodename
                           : std::string(1, pair[0]);
    if (pair == "%p" || pair == "%h" || pair == "%%") ++at;
  }
  return path;
}

pid_t checked_fork() {
  const pid_t child = fork();
  if (child < 0) throw Error(std::string("cannot fork: ") + std::strerror(errno));
  return child;
}

[[noreturn]] void exec_command(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  throw std::system_error(errno, std::generic_category(), command[0]);
}

// A tracer that has to queue for a CPU misses the threads that end meanwhile. It takes the highest
// priority that it may have. Since Linux 6.12 a short slice helps too, and needs no privilege.
void ask_for_prompt_wakeups() {
  for (int nice = PRIO_MIN; nice < getpriority(PRIO_PROCESS, 0); ++nice) {
    setpriority(PRIO_PROCESS, 0, nice);
  }
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attr = {sizeof(attr),       SCHED_OTHER, 0, getpriority(PRIO_PROCESS, 0), 0,
            100 * kMicrosecond, 0,           0};
  // This also leaves SCHED_BATCH, under which a task that wakes has to wait for the next tick.
  const int policy = sched_getscheduler(0);
  if (policy != SCHED_FIFO && policy != SCHED_RR) syscall(SYS_sched_setattr, 0, &attr, 0);
  prctl(PR_SET_TIMERSLACK, kMicrosecond);
}

void become_tracer() {
  setsid();
  prctl(PR_SET_NAME, "regs-tracer");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  ask_for_prompt_wakeups();
}

// Whoever reads from the program's pipes must see them close when the program closes them.
std::vector<int> inherited_files(int channel) {
  std::vector<int> fds;
  for (const int fd : numbered_entries("/proc/self/fd")) {
    if (fd != STDERR_FILENO && fd != channel && fcntl(fd, F_GETFD) >= 0) fds.push_back(fd);
  }
  return fds;
}

[[noreturn]] void run_tracer(pid_t pid, const RecordOptions& options, bool from_exec,
                             Channel& channel) {
  bool started = false;
  bool whole = false;
  try {
    become_tracer();
    channel.say(std::to_string(getpid()));
    channel.expect_ready();
    const std::vector<int> inherited = inherited_files(channel.fd());
    Tracer tracer(pid, seize_process(pid, from_exec), expand_path(options.output, pid), options,
                  from_exec);
    for (const int fd : inherited) close(fd);
    channel.say(Channel::kReady);
    started = true;
    whole = tracer.record();
    if (!tracer.let_go(now() + kSecond)) {
      options.warn(
          "the program keeps putting back an MXCSR that it saved with the traps on; process " +
          std::to_string(getpid()) + " stays to catch them, and must not be killed");
      close(STDERR_FILENO);
      channel.say(whole ? Channel::kWhole : Channel::kCut);
      if (!from_exec) kill(getppid(), SIGCHLD);
      tracer.let_go(kNever);
    }
  } catch (const std::exception& error) {
    if (started) {
      options.warn(error.what());
    } else {
      channel.say(error.what());
    }
  }
  _exit(whole ? 0 : 1);
}

int exit_status(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// When process 1 of a container ends, all others are killed, the tracer too. So it stays behind as
// the program's parent, and passes signals on. Returns in the child.
void stay_as_init() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &before);
  const pid_t child = checked_fork();
  while (child != 0) {
    siginfo_t info{};
    const int signal = sigwaitinfo(&all, &info);
    // The terminal's signals reach the child by themselves.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(child, signal);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) _exit(exit_status(status));
    }
  }
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

// Blocks the signals that end a recording, for as long as it lives.
class AwaitedSignals {
 public:
  AwaitedSignals() : child_action_(std::signal(SIGCHLD, SIG_DFL)) {
    sigprocmask(SIG_BLOCK, &awaited_, &before_);
  }
  AwaitedSignals(const AwaitedSignals&) = delete;
  AwaitedSignals& operator=(const AwaitedSignals&) = delete;
  ~AwaitedSignals() {
    const timespec at_once{};
    while (sigtimedwait(&awaited_, nullptr, &at_once) > 0) continue;
    restore();
  }

  int next() const { return sigwaitinfo(&awaited_, nullptr); }
  void restore() const {
    std::signal(SIGCHLD, child_action_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t awaited_ = Tracer::awaited_signals();
  sigset_t before_{};
  sighandler_t child_action_;
};

pid_t start_timer(const std::vector<std::string>& command, const RecordOptions& options,
                  const AwaitedSignals& signals) {
  const pid_t child = checked_fork();
  if (child != 0) return child;
  signals.restore();
  if (options.output == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    exec_command(command);
  } catch (const std::system_error& error) {
    options.warn(error.what());
  }
  _exit(127);
}

}  // namespace
}  // namespace detail::recorder

using namespace detail;

using recorder::Channel;

// The command takes our place, so that its parent, signals and job control are as without us. The
// tracer is made an orphan, so that the command finds no child that it did not start.
void record_command(const std::vector<std::string>& command, const RecordOptions& options) {
  recorder::check_options(options);
  if (command.empty()) throw Error("there is no command to record");
  if (getpid() == 1) recorder::stay_as_init();
  const pid_t pid = getpid();
  auto [ours, theirs] = Channel::pair();
  const pid_t child = recorder::checked_fork();
  if (child == 0) {
    ours.close();
    if (fork() == 0) recorder::run_tracer(pid, options, true, theirs);
    _exit(0);
  }
  theirs.close();
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  // Yama lets only ancestors trace a process, unless it names another. Without Yama this fails.
  prctl(PR_SET_PTRACER, std::stoul(ours.hear()));
  ours.say(Channel::kReady);
  ours.expect_ready();
  if (options.output == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
  recorder::exec_command(command);
}

int record_process(pid_t pid, const RecordOptions& options, const std::vector<std::string>& timer) {
  recorder::check_options(options);
  if (const pid_t process = recorder::TaskStatus(pid).id("Tgid")) pid = process;
  const recorder::AwaitedSignals signals;
  auto [ours, theirs] = Channel::pair();
  const pid_t tracer = recorder::checked_fork();
  if (tracer == 0) {
    ours.close();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    recorder::run_tracer(pid, options, false, theirs);
  }
  theirs.close();
  int status = 0;
  pid_t running_timer = 0;
  try {
    ours.hear();
    ours.say(Channel::kReady);
    ours.expect_ready();
    if (!timer.empty()) running_timer = recorder::start_timer(timer, options, signals);
  } catch (const Error&) {
    kill(tracer, SIGTERM);
    waitpid(tracer, nullptr, 0);
    throw;
  }

  int timer_status = 0;
  while (waitpid(tracer, &status, WNOHANG) == 0) {
    if (const std::string outcome = ours.news(); !outcome.empty()) {
      status = outcome == Channel::kWhole ? 0 : 1;
      break;
    }
    const int signal = signals.next();
    const bool timer_ended =
        running_timer != 0 && waitpid(running_timer, &timer_status, WNOHANG) > 0;
    if (timer_ended) running_timer = 0;
    if (timer_ended || (signal > 0 && signal != SIGCHLD)) kill(tracer, SIGTERM);
  }
  if (running_timer != 0) {
    kill(running_timer, SIGTERM);
    waitpid(running_timer, nullptr, 0);
  }
  return timer_status != 0 ? recorder::exit_status(timer_status) : status != 0 ? 1 : 0;
}

std::string recorder_obstacle() {
  auto [ours, theirs] = Channel::pair();
  const pid_t child = recorder::checked_fork();
  if (child == 0) {
    ours.close();
    char nothing = 0;
    _exit(static_cast<int>(read(theirs.fd(), &nothing, 1)));
  }
  std::string obstacle;
  try {
    recorder::seize_process(child, true);
  } catch (const Error& error) {
    obstacle = error.what();
  }
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return obstacle;
}

}  // namespace perfregs
