// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the side band tells of a sampled process: its runtime, and the libraries that it loaded.
#pragma once

#include <map>
#include <string>

#include "analysis/observer.h"

namespace perfregs::detail {

class Processes {
 public:
  explicit Processes(Inputs& inputs) : inputs_(inputs) {}

  GeneratedCode::Runtime runtime_of(size_t input, int32_t pid);

  // The library that turned flushing on as it was loaded; empty if none is known to have.
  // `before` is the same thread's earlier spell without flushing, or null.
  std::string library_behind(size_t input, int32_t pid, const Spell& spell, const Spell* before);

 private:
  const std::vector<const SideBand*>& records_of(size_t input, int32_t pid);
  bool sets_flush_mode(size_t input, const SideBand& record);

  Inputs& inputs_;
  // For each input, its mappings and names by process.
  std::map<size_t, std::map<int32_t, std::vector<const SideBand*>>> records_;
  std::map<Binary*, bool> setters_;
};

}  // namespace perfregs::detail
