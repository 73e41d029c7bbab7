// SPDX-License-Identifier: GPL-2.0
#include "symbol_options.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace perfregs::cli {
namespace {

void check_path(const std::string& option, const std::string& path, mode_t type) {
  if (path.empty()) return;
  const std::string what = option + " " + path;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 ||
      (S_ISREG(status.st_mode) && access(path.c_str(), R_OK) != 0)) {
    throw std::system_error(errno, std::generic_category(), what);
  }
  if ((status.st_mode & S_IFMT) != type) {
    throw std::runtime_error(what +
                             (type == S_IFDIR ? ": not a directory" : ": not a regular file"));
  }
}

}  // namespace

void add_symbol_options(std::vector<Option>& options, SymbolOptions& symbols) {
  options.insert(
      options.end(),
      {{"--symfs", "DIR", "Look for binaries under this directory", &symbols.symfs},
       {"--buildid-dir", "DIR", "The build-id cache, if not ~/.debug", &symbols.build_id_cache},
       {"-k,--vmlinux", "FILE", "The recorded kernel, with its symbols", &symbols.vmlinux},
       {"--kallsyms", "FILE", "A copy of the recorded kernel's /proc/kallsyms",
        &symbols.kallsyms}});
}

void check_symbol_options(const SymbolOptions& symbols) {
  check_path("--symfs", symbols.symfs, S_IFDIR);
  check_path("--buildid-dir", symbols.build_id_cache, S_IFDIR);
  check_path("--vmlinux", symbols.vmlinux, S_IFREG);
  check_path("--kallsyms", symbols.kallsyms, S_IFREG);
}

}  // namespace perfregs::cli
