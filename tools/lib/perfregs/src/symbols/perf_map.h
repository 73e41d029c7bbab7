// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// /tmp/perf-PID.map, in which a JIT compiler names the code that it writes.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace perfregs::detail {

struct PerfMap {
  struct Function {
    uint64_t size = 0;
    std::string name;
  };

  // The file has no times. A line that overlaps earlier ones says that their code was freed, so it
  // replaces them. Memory grows only with what is left.
  static PerfMap read(const std::string& path);

  std::map<uint64_t, Function> functions;  // by start
  std::string trouble;                     // what could not be read; empty if all is well
};

}  // namespace perfregs::detail
