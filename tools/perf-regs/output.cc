// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>

#include "quoting.h"

namespace perfregs::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::mutex status_mutex;
bool status_shown = false;
bool output_on_terminal = false;

// Returns 0, or the errno. The program that started us may have left the descriptor non-blocking.
int write_fully(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(fd, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd output{fd, POLLOUT, 0};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void write_stderr(std::string_view text) { write_fully(STDERR_FILENO, text); }

void clear_status() {
  const std::lock_guard lock(status_mutex);
  if (status_shown) write_stderr(kEraseLine);
  status_shown = false;
}

void yield_terminal_to_output() {
  static const bool terminal = isatty(STDOUT_FILENO) != 0;
  if (!terminal) return;
  {
    const std::lock_guard lock(status_mutex);
    output_on_terminal = true;
  }
  clear_status();
}

// A pager takes the terminal out of line mode.
bool terminal_is_free() {
  termios modes{};
  return tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) != 0;
}

}  // namespace

void write_output(std::string_view text, int status_if_closed) {
  if (!text.empty()) yield_terminal_to_output();
  const int error = write_fully(STDOUT_FILENO, text);
  if (error == EPIPE) {
    clear_status();
    _exit(status_if_closed);
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "standard output");
}

std::string diagnostic_line(std::string_view message) {
  return "perf-regs: " + printable(message) + "\n";
}

void print_diagnostic(std::string_view message) {
  clear_status();
  write_stderr(diagnostic_line(message));
}

void show_status(std::string_view text) {
  if (text.empty()) return clear_status();
  const std::lock_guard lock(status_mutex);
  if (output_on_terminal || !terminal_is_free()) return;
  write_stderr(std::string(kEraseLine).append(text));
  status_shown = true;
}

}  // namespace perfregs::cli
