// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/permission.h"

#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "recorder/proc.h"

namespace perfregs::detail::recorder {

TracePolicy TracePolicy::toward(pid_t pid) {
  const std::string scope_file = read_text("/proc/sys/kernel/yama/ptrace_scope");
  std::string_view scope = scope_file;
  const TaskStatus own(getpid());
  // The files of a process that is not dumpable belong to root.
  struct stat memory{};
  stat(proc_path(pid, "mem").c_str(), &memory);
  return {.yama_scope = static_cast<unsigned>(take_number(scope)),
          .other_tracer = TaskStatus(pid).id("TracerPid"),
          .other_user = memory.st_uid != getuid(),
          .privileged = (own.number("CapEff", 16) >> CAP_SYS_PTRACE & 1) != 0,
          .seccomp_filter = own.number("Seccomp") == SECCOMP_MODE_FILTER};
}

std::string TracePolicy::explain(pid_t pid, int error, bool invited) const {
  const std::string process = "process " + std::to_string(pid);
  if (error == ESRCH) return "there is no " + process;
  const std::string refused =
      "cannot trace " + (invited ? "the command" : process) + " (" + std::strerror(error) + "): ";
  const std::string yama = "kernel.yama.ptrace_scope is " + std::to_string(yama_scope);
  if (other_tracer != 0) {
    return refused + "process " + std::to_string(other_tracer) +
           " is tracing it already, and there can be only one tracer";
  }
  if (yama_scope >= 3) return refused + yama + ", which forbids ptrace until the next boot";
  if (other_user && !privileged) {
    return refused + "it belongs to another user or is not dumpable, which takes CAP_SYS_PTRACE";
  }
  if (!privileged && yama_scope > (invited ? 1 : 0)) {
    return refused + yama +
           ". Run as root, or lower it: sysctl kernel.yama.ptrace_scope=" + (invited ? "1" : "0");
  }
  if (seccomp_filter) {
    return refused +
           "a seccomp filter forbids ptrace. Start the container with --cap-add=SYS_PTRACE, or "
           "with a seccomp profile that allows it";
  }
  return refused +
         "kernel.yama.ptrace_scope is not the cause. Look for a security module's rule, such as "
         "SELinux's deny_ptrace or an AppArmor profile";
}

std::string lost_privileges(pid_t pid) {
  const std::string link = proc_path(pid, "exe");
  struct stat program{};
  struct stat process{};  // its directory belongs to its effective ids
  if (stat(link.c_str(), &program) != 0 || (program.st_mode & (S_ISUID | S_ISGID)) == 0 ||
      stat(proc_path(pid, "").c_str(), &process) != 0) {
    return "";
  }
  const bool lost = ((program.st_mode & S_ISUID) != 0 && program.st_uid != process.st_uid) ||
                    ((program.st_mode & S_ISGID) != 0 && program.st_gid != process.st_gid);
  if (!lost) return "";
  std::error_code error;
  return std::filesystem::read_symlink(link, error).string() +
         " runs without the privileges of its file, as under any debugger; record as root if it "
         "needs them";
}

}  // namespace perfregs::detail::recorder
