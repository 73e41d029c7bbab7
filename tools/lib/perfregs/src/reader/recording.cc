// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfregs/recording.h"

#include <sched.h>

#include <algorithm>

#include "reader/index.h"
#include "reader/walk.h"

namespace perfregs {

using namespace detail;

struct Recording::State {
  Index index;
  ProgressHandler progress;
  ProblemLog damaged_samples;  // of the last walk
};

Recording::Recording(const std::string& path, ProgressHandler progress)
    : state_(std::make_unique<State>()) {
  state_->progress = std::move(progress);
  index_path(state_->index, path, state_->progress);
}

Recording::Recording(std::span<const std::byte> bytes) : state_(std::make_unique<State>()) {
  index_memory(state_->index, bytes);
}

Recording::Recording(Recording&&) noexcept = default;
Recording& Recording::operator=(Recording&&) noexcept = default;
Recording::~Recording() = default;

const Metadata& Recording::metadata() const { return state_->index.metadata; }
const Totals& Recording::totals() const { return state_->index.totals; }
std::span<const Event> Recording::events() const { return state_->index.events.events(); }
std::span<const BuildId> Recording::build_ids() const { return state_->index.build_ids; }
std::span<const SideBand> Recording::side_band() const { return state_->index.side_band; }
std::span<const KernelSymbol> Recording::kernel_symbols() const {
  return state_->index.kernel_symbols;
}

void Recording::for_each_sample(const std::function<void(const Sample&)>& visit) {
  for_each_batch(1, [&](Batch& batch) {
    while (const Sample* const sample = batch.next()) visit(*sample);
  });
}

void Recording::for_each_batch(unsigned threads, const std::function<void(Batch&)>& work,
                               const std::function<void(unsigned)>& in_order) {
  state_->damaged_samples = walk(state_->index, threads, work, in_order, state_->progress);
}

std::vector<Problem> Recording::problems() const {
  std::vector<Problem> problems;
  state_->damaged_samples.append_to(problems);
  state_->index.problems.append_to(problems);
  return problems;
}

bool Recording::damaged() const {
  return state_->index.problems.damaged() || state_->damaged_samples.damaged();
}

unsigned default_threads() {
  constexpr int kMost = 8;
  cpu_set_t cpus;
  // This fails only on a machine with more CPUs than the set can hold.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return kMost;
  return std::min(CPU_COUNT(&cpus), kMost);
}

}  // namespace perfregs
