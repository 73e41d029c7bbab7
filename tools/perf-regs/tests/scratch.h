// SPDX-License-Identifier: GPL-2.0
// A test that runs in an empty directory of its own.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace perfregs::cli {

class InScratch : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
    std::filesystem::current_path(directory_);
  }

  void TearDown() override {
    std::filesystem::current_path(previous_);
    std::filesystem::remove_all(directory_);
  }

  static void save(const std::filesystem::path& path, const std::string& contents) {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::ofstream(path) << contents;
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::string directory_ = previous_ / "scratch-XXXXXX";
};

}  // namespace perfregs::cli
