// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// One sampled instruction, and the statistics of its samples.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/calling_convention.h"
#include "analysis/decoder.h"
#include "analysis/sampled_state.h"
#include "analysis/value_counter.h"
#include "symbols/machine.h"

namespace perfregs {

// One event's samples in one binary, with registers from the same side of their instruction.
struct Region {
  Binary* binary = nullptr;
  uint32_t event = 0;
  bool after = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
  auto operator<=>(const Region&) const = default;
};

struct SiteKey {
  Region region;
  uint64_t position = 0;
};

// Whether the event's samples are all at places that the user chose.
bool is_probe(const Event& event);

// Nothing unless it is x86 code that is at hand.
std::optional<Code> code_at(const SiteKey& key);

// A register that is read from each sample.
struct Watch {
  explicit Watch(const RegisterUse& register_use);

  RegisterUse use;
  Coverage coverage;
  ValueCounter counter;
  std::unique_ptr<LaneValues> values;  // for a visible vector operand
};

// Everything that depends on the instruction alone is settled here once, when it is first sampled.
class Site {
 public:
  Site(const SiteKey& key, const Event& event, Arch arch, bool is_64_bit);

  void add(const SampledState& state);
  // Takes in what another thread saw of the same instruction.
  void merge(const Site& other);
  // All of the instruction's samples, with those from before it had a site.
  void set_samples(uint64_t samples) { samples_ = samples; }

  const SiteKey& key() const { return key_; }

  uint64_t samples() const { return samples_; }
  uint64_t address() const { return address_; }
  const FunctionSymbol* function() const { return function_; }
  InstructionReport::Code code_status() const { return code_status_; }

  const InstructionTraits& traits() const { return traits_; }
  uint64_t call_target() const { return call_target_; }
  bool is_entry() const { return function_ != nullptr && function_->start == address_; }
  CallingConvention convention() const { return {arch_, is_64_bit_}; }

  std::span<const Watch> operands() const { return std::span(watches_).first(operand_count_); }
  // Argument registers, or all registers if their use is unknown.
  std::span<const Watch> others() const { return std::span(watches_).subspan(operand_count_); }
  const Coverage& registers() const { return registers_; }
  Usage usage() const;
  // Only the part of usage() that comes from registers.
  Usage register_usage() const;
  std::vector<LaneHeat> heat() const;

  // Its share of a memory budget, in units of about half a kilobyte at worst.
  size_t cost() const;

 private:
  struct LaneStatistics {
    Figure mask;
    Coverage mask_registers;
    LaneValues values;
    Coverage value_registers;
    uint64_t unmasked_samples = 0;  // add to every lane's `valued`
    std::vector<LaneHeat> heat;     // empty until a lane is remarkable
  };
  struct ActiveLanes {
    Quality quality = Quality::kExact;
    uint64_t bits = 0;
  };

  void watch_arguments(const Event& event, bool all_registers, const Instruction& instruction);

  Quality add_vectors(const SampledState& state);
  ActiveLanes add_mask(const SampledState& state);
  void add_heat(uint64_t LaneHeat::*row, uint64_t lanes);

  SiteKey key_;
  uint64_t samples_ = 0;

  bool is_64_bit_ = true;
  InstructionReport::Code code_status_ = InstructionReport::Code::kUnavailable;
  uint8_t operand_count_ = 0;
  InstructionTraits traits_;
  Arch arch_ = Arch::kUnknown;
  Coverage registers_;
  std::vector<Watch> watches_;
  std::unique_ptr<LaneStatistics> lanes_;  // for a vector instruction
  uint64_t address_ = 0;
  uint64_t call_target_ = 0;
  const FunctionSymbol* function_ = nullptr;
};

}  // namespace perfregs
