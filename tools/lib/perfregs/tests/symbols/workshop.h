// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A fixture that builds small programs with the machine's compilers, and makes up recordings of
// them.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "builder.h"
#include "perfregs/symbols.h"
#include "shell.h"

namespace perfregs::detail {
class Binary;
class Finder;
}  // namespace perfregs::detail

namespace perfregs::test {

using namespace detail;

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr uint32_t kPid = 100;
constexpr uint64_t kBase = 0x7f0000000000;

// Each test runs in an empty directory of its own.
class Workshop : public testing::Test {
 protected:
  Workshop();
  ~Workshop() override;

  static void write(const fs::path& path, const std::string& text);
  // Writes `source` to `file`, and builds the program "app" from it.
  static void build(const std::string& compiler, const fs::path& file, const std::string& source);
  // According to nm.
  static uint64_t address_of(const std::string& symbol, const std::string& file = "app");
  static uint64_t size_of(const std::string& symbol, const std::string& file = "app");

  // The file as a recording with its build id would have it. A relative path is in the directory.
  Binary& load(const fs::path& path = "app");
  // Empty if there is no function.
  static std::string name_at(Binary& binary, uint64_t address);
  // Each frame as "function file:line", without the file's directory.
  static Names frames_at(Binary& binary, uint64_t address);

  // The name at each sample of `builder_`, and then the kind of each problem.
  // With `on_disk`, the recording is a file that was written just now.
  Names names(bool on_disk = false);

  const fs::path home_ = fs::current_path();
  fs::path directory_;
  SymbolOptions options_;
  Names warnings_;
  Builder builder_;

 private:
  Metadata metadata_;
  std::vector<std::unique_ptr<Finder>> finders_;
  std::vector<std::unique_ptr<Binary>> binaries_;
};

}  // namespace perfregs::test
