// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <system_error>

#include "command.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

std::mutex status_mutex;
bool status_shown = false;
bool output_on_terminal = false;

void write_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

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

void write_output(std::string_view text) {
  if (!text.empty()) yield_terminal_to_output();
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, text.data(), text.size()));
    if (written < 0 && errno == EPIPE) {
      clear_status();
      _exit(kExitSuccess);
    }
    if (written < 0) throw std::system_error(errno, std::generic_category(), "standard output");
    text.remove_prefix(written);
  }
}

void print_diagnostic(std::string_view message) {
  clear_status();
  write_stderr("perf-regs: " + printable(message) + "\n");
}

void show_status(std::string_view text) {
  if (text.empty()) return clear_status();
  const std::lock_guard lock(status_mutex);
  if (output_on_terminal || !terminal_is_free()) return;
  write_stderr(std::string(kEraseLine).append(text));
  status_shown = true;
}

}  // namespace perfregs::cli
