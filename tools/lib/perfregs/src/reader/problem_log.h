// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Collects problems, of which a badly damaged file can have millions.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "perfregs/recording.h"
#include "reader/format.h"

namespace perfregs::detail {

class ProblemLog {
 public:
  // Only those with the lowest `rank` are kept, whatever the order in which threads find them.
  void add(uint64_t rank, Problem problem) {
    damaged_ |= problem.kind == Problem::Kind::kDamage;
    ++count_;
    kept_.emplace(rank, std::move(problem));
    if (kept_.size() > kMaxProblems) kept_.erase(std::prev(kept_.end()));
  }
  void add(Problem problem) { add(count_, std::move(problem)); }

  bool damaged() const { return damaged_; }

  void append_to(std::vector<Problem>& problems) const {
    for (const auto& [rank, problem] : kept_) problems.push_back(problem);
    if (count_ > kept_.size()) {
      problems.back().cause += " (and " + std::to_string(count_ - kept_.size()) + " more problems)";
    }
  }

 private:
  std::multimap<uint64_t, Problem> kept_;
  uint64_t count_ = 0;
  bool damaged_ = false;
};

}  // namespace perfregs::detail
