// SPDX-License-Identifier: GPL-2.0
#include "environment.h"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace pmu {

Environment::Environment(const Options& options, unsigned cpu_index, const pmu_model_host& host,
                         void* context)
    : options_(options),
      host_(host),
      context_(context),
      random_state_(options.seed ^ uint64_t{cpu_index} << 48) {}

void Environment::Log(Trace kind, const char* format, ...) const {
  if (!Traces(kind)) return;
  std::array<char, 4096> line;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line.data(), line.size(), format, arguments);
  va_end(arguments);
  host_.trace(context_, line.data());
}

// SplitMix64.
uint64_t Environment::Random() {
  uint64_t mixed = random_state_ += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

bool Environment::Chance(double probability) {
  return probability > 0 && static_cast<double>(Random() >> 11) * 0x1p-53 < probability;
}

}  // namespace pmu
