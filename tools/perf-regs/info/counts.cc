// SPDX-License-Identifier: GPL-2.0
#include "info/counts.h"

#include <algorithm>
#include <bit>

namespace perfregs::cli {
namespace {

void count_side(SideCounts& counts, const Registers& registers) {
  counts.collected += registers.collected() ? 1 : 0;
  counts.with_vectors +=
      registers.vector(std::countr_zero(registers.set().vectors)).empty() ? 0 : 1;
}

}  // namespace

SampleCounts count_samples(Recording& recording) {
  SampleCounts all;
  all.events.resize(recording.events().size());
  recording.for_each_sample([&](const Sample& sample) {
    EventCounts& counts = all.events[sample.event->index];
    ++all.samples;
    ++counts.samples;
    counts.exact_ip += sample.exact_ip ? 1 : 0;
    count_side(counts.intr, sample.intr);
    count_side(counts.user, sample.user);
    if (!sample.event->has(Field::kTime)) return;
    all.first_time = std::min(all.first_time, sample.time);
    all.last_time = std::max(all.last_time, sample.time);
  });
  return all;
}

}  // namespace perfregs::cli
