// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds a stopped thread's callers with libdw, from call frame information or frame pointers.
#pragma once

#include <elf.h>

#include <cstdint>
#include <vector>

#include "recorder/memory.h"
#include "recorder/tracee.h"

struct Dwfl;
struct Elf;

namespace perfregs::detail::recorder {

// For one process, until its next exec.
class Unwinder {
 public:
  Unwinder() = default;
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder();

  void mappings_changed() { up_to_date_ = false; }
  // Return addresses, innermost first.
  std::vector<uint64_t> callers(pid_t tid, const Gprs& gprs, Memory& memory);

  // What libdw's callbacks work on.
  struct Walk {
    const Gprs* gprs = nullptr;
    Memory* memory = nullptr;
    std::vector<uint64_t> frames = {};
  };

 private:
  void start_session(pid_t tid, bool is_64_bit);
  void report_modules(pid_t tid);

  Dwfl* session_ = nullptr;
  Elf64_Ehdr header_ = {};
  Elf* architecture_ = nullptr;  // reads header_
  bool attached_ = false;
  bool up_to_date_ = false;
  Walk walk_;
};

}  // namespace perfregs::detail::recorder
