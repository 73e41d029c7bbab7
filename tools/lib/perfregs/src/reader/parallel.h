// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

namespace perfregs::detail {

// Calls job(0) to job(count - 1) on up to `threads` threads, this one among them.
inline void in_parallel(size_t count, unsigned threads, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t n = next++; n < count; n = next++) job(n);
  };
  std::vector<std::future<void>> helpers;
  for (size_t n = 1; n < std::min<size_t>(threads, count); ++n) {
    // If no thread can be started, this one does all the work.
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
}

}  // namespace perfregs::detail
