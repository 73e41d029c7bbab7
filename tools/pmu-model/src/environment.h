// SPDX-License-Identifier: GPL-2.0
// What every part of one CPU's model needs: its options, its host, and random numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "options.h"
#include "pmu-model.h"

namespace pmu {

class Environment {
 public:
  Environment(const Options& options, unsigned cpu_index, const pmu_model_host& host,
              void* context);

  const Options& options() const { return options_; }

  void ReadRegisters(pmu_model_registers& registers) const {
    host_.read_registers(context_, &registers);
  }
  uint64_t ReadTsc() const { return host_.read_tsc(context_); }
  bool ReadLinear(uint64_t address, void* data, size_t size) const {
    return host_.read_linear(context_, address, data, size);
  }
  bool WriteLinear(uint64_t address, const void* data, size_t size) const {
    return host_.write_linear(context_, address, data, size);
  }
  bool WritePhysical(uint64_t address, const void* data, size_t size) const {
    return host_.write_physical(context_, address, data, size);
  }
  void RaisePmi() const { host_.raise_pmi(context_); }

  bool Traces(Trace kind) const { return options_.trace == kind || options_.trace == Trace::kAll; }
  [[gnu::format(printf, 3, 4)]] void Log(Trace kind, const char* format, ...) const;

  // The sequence depends on the seed and the CPU alone, whatever the C++ library.
  uint64_t Random();
  uint64_t RandomBelow(uint64_t limit) { return Random() % limit; }
  bool Chance(double probability);

 private:
  Options options_;
  pmu_model_host host_;
  void* context_;
  uint64_t random_state_;
};

}  // namespace pmu
