// SPDX-License-Identifier: GPL-2.0
// A group of perf events of the calling thread.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>
#include <vector>

class Group {
 public:
  Group() = default;
  Group(const Group&) = delete;
  ~Group();

  // The first event leads, and starts disabled. Returns false if the kernel refuses the event.
  bool Add(perf_event_attr attr);
  // The name of the errno of the last refusal.
  std::string Refusal() const;
  size_t size() const { return fds_.size(); }

  // The rest throw std::system_error.
  void Enable() const;
  void Disable() const;
  uint64_t Count(size_t member) const;
  // Gives the newest member a ring buffer.
  void Map();
  // The bodies of the samples since the last call.
  std::vector<std::vector<uint64_t>> TakeSamples();

 private:
  std::vector<int> fds_;
  int error_ = 0;
  perf_event_mmap_page* page_ = nullptr;
};
