// SPDX-License-Identifier: GPL-2.0
#include "symbol_options.h"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>

#include "output.h"

namespace perfregs::cli {
namespace {

constexpr size_t kMostWarnings = 10;

void check_path(std::string_view option, const std::string& path, bool directory) {
  if (path.empty()) return;
  std::error_code error;
  if (std::filesystem::is_directory(path, error) != directory && !error) {
    error =
        std::make_error_code(directory ? std::errc::not_a_directory : std::errc::is_a_directory);
  }
  if (error) print_diagnostic(fmt::format("warning: {} {}: {}", option, path, error.message()));
}

}  // namespace

void add_symbol_options(std::vector<Option>& options, SymbolOptions& symbols) {
  symbols.warn = [count = size_t{0}](const std::string& text) mutable {
    if (count < kMostWarnings) print_diagnostic("warning: " + text);
    if (count++ == kMostWarnings) print_diagnostic("warning: more files could not be read in full");
  };
  options.insert(
      options.end(),
      {{"--symfs", "DIR", "Look for binaries under this directory", &symbols.symfs},
       {"--buildid-dir", "DIR", "The build-id cache, if not ~/.debug", &symbols.build_id_cache},
       {"-k,--vmlinux", "FILE", "The recorded kernel, with its symbols", &symbols.vmlinux},
       {"--kallsyms", "FILE", "A copy of the recorded kernel's /proc/kallsyms",
        &symbols.kallsyms}});
}

void check_symbol_options(const SymbolOptions& symbols) {
  check_path("--symfs", symbols.symfs, /*directory=*/true);
  check_path("--buildid-dir", symbols.build_id_cache, /*directory=*/true);
  check_path("--vmlinux", symbols.vmlinux, /*directory=*/false);
  check_path("--kallsyms", symbols.kallsyms, /*directory=*/false);
}

}  // namespace perfregs::cli
