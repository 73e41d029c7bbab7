// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// An HTTP server on 127.0.0.1 that serves the files under a directory, as debuginfod would.
#pragma once

#include <filesystem>
#include <string>
#include <thread>

namespace perfregs::test {

class LoopbackServer {
 public:
  explicit LoopbackServer(std::filesystem::path root);
  ~LoopbackServer();

  const std::string& url() const { return url_; }

 private:
  void answer(int connection) const;

  std::filesystem::path root_;
  int listener_;
  std::string url_;
  std::thread thread_;
};

}  // namespace perfregs::test
