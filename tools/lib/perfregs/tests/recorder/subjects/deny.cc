// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// deny ptrace|perf_event_open COMMAND...: runs the command under a seccomp filter, as a container
// would.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "subject.h"

int main(int argc, char** argv) {
  REQUIRE(argc > 2);
  const unsigned call = std::strcmp(argv[1], "ptrace") == 0 ? SYS_ptrace : SYS_perf_event_open;
  sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program = {sizeof(filter) / sizeof(filter[0]), filter};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
  execvp(argv[2], argv + 2);
  return 127;
}
