// SPDX-License-Identifier: GPL-2.0
#include "report/page_file.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "command.h"

namespace perfregs::cli {
namespace {

// Input from a pipe cannot be traced to its file, so a recording is recognised by its contents.
bool starts_like_recording(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::string magic(8, '\0');
  std::ifstream(path).read(magic.data(), std::ssize(magic));
  return magic == "PERFILE2" || magic == "2ELIFREP" || magic == "PERFFILE";
}

}  // namespace

void refuse_to_overwrite_recording(const std::string& path,
                                   const std::vector<std::string>& inputs) {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  if (error || !std::filesystem::is_regular_file(file, error)) return;

  const bool is_input = std::ranges::any_of(inputs, [&](const std::string& input) {
    return std::filesystem::equivalent(file, input == "-" ? "/dev/stdin" : input, error);
  });
  // The files data.0, data.1 and so on of perf record --threads have no header of their own.
  const bool is_part = file.stem() == "data" &&
                       file.extension().string().find_first_not_of(".0123456789") == path.npos &&
                       starts_like_recording(file.parent_path() / "data");
  if (is_input || is_part || starts_like_recording(file)) {
    throw UsageError("--html would overwrite the recording " + path);
  }
}

void write_page(const std::string& path, const std::string& page) {
  std::FILE* const file = std::fopen(path.c_str(), "w");
  const bool written =
      file != nullptr && std::fwrite(page.data(), 1, page.size(), file) == page.size();
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace perfregs::cli
