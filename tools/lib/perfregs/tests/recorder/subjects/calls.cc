// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Programs that fail if their system calls or signals are not as they would be without a tracer.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "subject.h"

namespace {

std::atomic<int> handled;

void handle(int signal, int flags = 0) {
  struct sigaction action{};
  action.sa_handler = [](int) { ++handled; };
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// One of several waits, which must run to its timeout.
void wait_out(int kind, int time) {
  static const int kEpoll = epoll_create1(0);
  const timespec timeout = {time / 1000, time % 1000 * 1'000'000L};
  const sigset_t signals = only(SIGUSR2);
  epoll_event event;
  const double start = milliseconds();
  if (kind == 0) REQUIRE(epoll_wait(kEpoll, &event, 1, time) == 0);
  if (kind == 1) REQUIRE(sigtimedwait(&signals, nullptr, &timeout) < 0 && errno == EAGAIN);
  if (kind == 2) REQUIRE(epoll_pwait(kEpoll, &event, 1, time, &signals) == 0);
  if (kind == 3) REQUIRE(nanosleep(&timeout, nullptr) == 0);
  if (kind == 4) REQUIRE(ppoll(nullptr, 0, &timeout, &signals) == 0);
  REQUIRE(milliseconds() - start >= time);
}

void short_waits() {
  for (int n = 0; n < 1000; ++n) {
    for (int spin = n % 200 * 500; spin > 0; --spin) asm volatile("");
    wait_out(n % 5, 1);
  }
}

pid_t pester(int signal, useconds_t interval) {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child != 0) return child;
  while (usleep(interval) == 0 && kill(parent, signal) == 0) continue;
  _exit(0);
}

void dismiss(pid_t child) {
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

// If each of these signals began the wait anew, it would never end.
void ignored_signals() {
  const pid_t child = pester(SIGWINCH, 5000);
  alarm(60);
  for (int kind = 0; kind < 5; ++kind) wait_out(kind, 100);
  dismiss(child);
}

void handled_signal() {
  handle(SIGALRM);
  const pid_t child = pester(SIGWINCH, 5000);
  const itimerval repeating = {{0, 100'000}, {0, 100'000}};
  setitimer(ITIMER_REAL, &repeating, nullptr);
  epoll_event event;
  REQUIRE(epoll_wait(epoll_create1(0), &event, 1, 60'000) < 0 && errno == EINTR && handled > 0);

  // The mask that sigsuspend() sets must last until the handler runs.
  const sigset_t alarm = only(SIGALRM);
  const sigset_t fault = only(SIGFPE);
  sigprocmask(SIG_SETMASK, &alarm, nullptr);
  sigprocmask(SIG_BLOCK, &fault, nullptr);
  handled = 0;
  REQUIRE(sigsuspend(&fault) < 0 && handled > 0);
  dismiss(child);
}

constexpr size_t kBytes = 4 << 20;
constexpr int kRounds = 12;
unsigned char sent[kBytes];
unsigned char received[kBytes];
int ends[2];

void send_all(bool socket) {
  for (int round = 0; round < kRounds; ++round) {
    iovec pieces[] = {{sent, 70'001}, {sent, 0}, {sent + 70'001, kBytes - 70'001}};
    msghdr message{};
    message.msg_iov = pieces;
    message.msg_iovlen = 3;
    const ssize_t count =
        round % 2 == 0 ? socket ? send(ends[1], sent, kBytes, 0) : write(ends[1], sent, kBytes)
        : socket ? sendmsg(ends[1], &message, 0)
                       : writev(ends[1], pieces, 3);
    REQUIRE(count == kBytes);
  }
}

void transfers() {
  REQUIRE(getrandom(sent, kBytes, 0) == kBytes);
  const int zero = open("/dev/zero", O_RDONLY);
  for (int round = 0; round < 100; ++round) REQUIRE(read(zero, received, kBytes) == kBytes);

  REQUIRE(pipe(ends) == 0);
  pthread_t writer = start_thread([] { send_all(false); });
  for (int round = 0; round < kRounds; ++round) {
    for (size_t done = 0; done < kBytes;) done += read(ends[0], received + done, kBytes - done);
    REQUIRE(std::memcmp(sent, received, kBytes) == 0);
  }
  join(writer);

  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  writer = start_thread([] { send_all(true); });
  for (int round = 0; round < kRounds; ++round) {
    REQUIRE(recv(ends[0], received, kBytes, MSG_WAITALL) == kBytes);
    REQUIRE(std::memcmp(sent, received, kBytes) == 0);
  }
  join(writer);
}

// Every signal arrives, also those that the tracer uses, and those that are blocked stay so.
void own_signals() {
  for (const int signal : {SIGTRAP, SIGFPE, SIGRTMIN}) handle(signal, SA_RESTART);
  for (int round = 1; round <= 300; ++round) {
    sigset_t blocked = only(SIGTRAP);
    sigaddset(&blocked, SIGFPE);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    spin();
    raise(SIGFPE);
    raise(SIGTRAP);
    spin();
    raise(SIGRTMIN);
    REQUIRE(handled == 4 * round - 3);
    sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
    asm volatile("int3");
    REQUIRE(handled == 4 * round);
  }
  signal(SIGTRAP, SIG_IGN);
  keep_at(30, [] { spin(); });
  REQUIRE(signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

// A single step over these would show the program the trap flag.
void flags() {
  keep_at(100, [] {
    for (int n = 0; n < 10'000; ++n) REQUIRE((__builtin_ia32_readeflags_u64() & 0x100) == 0);
  });
}

void stopped_child() {
  const pid_t child = fork();
  if (child == 0) {
    for (;;) spin();
  }
  clockid_t clock = 0;
  clock_getcpuclockid(child, &clock);
  for (int round = 0; round < 10; ++round) {
    int status = 0;
    const double start = milliseconds(clock);
    while (milliseconds(clock) < start + 5) usleep(1000);
    kill(child, SIGSTOP);
    REQUIRE(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
    const double stopped_at = milliseconds(clock);
    usleep(20'000);
    REQUIRE(milliseconds(clock) < stopped_at + 5);
    kill(child, SIGCONT);
    REQUIRE(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
  }
  dismiss(child);
}

}  // namespace

int main(int argc, char** argv) {
  return play(argc, argv,
              {{"short_waits", short_waits},
               {"ignored_signals", ignored_signals},
               {"handled_signal", handled_signal},
               {"transfers", transfers},
               {"own_signals", own_signals},
               {"flags", flags},
               {"stopped_child", stopped_child}});
}
