// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// One lasting copy of each distinct name.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <unordered_set>

#include "reader/cursor.h"

namespace perfregs::detail {

class StringPool {
 public:
  // Throws Malformed when the pool is full.
  std::string_view keep(std::string_view text) {
    std::string copy(text);
    if (const auto found = strings_.find(copy); found != strings_.end()) return *found;
    if (text.size() > kMaxNameBytes - bytes_) {
      throw Malformed(fmt::format("names take more than the limit of {} bytes", kMaxNameBytes));
    }
    bytes_ += text.size();
    return *strings_.insert(std::move(copy)).first;
  }

  std::string_view keep_as_hex(Bytes bytes) {
    std::string hex;
    for (const std::byte byte : bytes)
      hex += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
    return keep(hex);
  }

 private:
  std::unordered_set<std::string> strings_;
  size_t bytes_ = 0;
};

}  // namespace perfregs::detail
