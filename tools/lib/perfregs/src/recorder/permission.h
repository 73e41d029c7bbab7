// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Explains why ptrace was refused, and what it denies a program.
#pragma once

#include <sys/types.h>

#include <string>

namespace perfregs::detail::recorder {

// The facts that decide whether one process may trace another.
struct TracePolicy {
  static TracePolicy toward(pid_t pid);

  // `invited` says that the process had named us as its tracer, as a command that we start does.
  std::string explain(pid_t pid, int error, bool invited) const;

  unsigned yama_scope = 0;
  pid_t other_tracer = 0;
  bool other_user = false;
  bool privileged = false;
  bool seccomp_filter = false;
};

// After an exec: a warning if the program is set-user-ID or set-group-ID, and the kernel has
// ignored that because we trace it. Otherwise empty.
std::string lost_privileges(pid_t pid);

}  // namespace perfregs::detail::recorder
