// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What is known of the GPRs and flags at some instruction near the one at which a thread stopped.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "recorder/instruction.h"
#include "recorder/tracee.h"

namespace perfregs::detail::recorder {

class GprState {
 public:
  using Value = std::optional<uint64_t>;

  explicit GprState(const Gprs& gprs);

  // Where the instruction's memory operand is.
  Value address(const Instruction::Access& access) const;
  // The address of the first instruction that was run to find that place, or UINT64_MAX if none
  // was.
  uint64_t origin(const Instruction::Access& access) const;
  // Whether a conditional branch is taken.
  std::optional<bool> takes(const Instruction& branch) const;

  // Moves on to the state after the instruction. `loaded` is what it reads from memory.
  void run(const Instruction& instruction, Value loaded);
  // Moves back to the state before the instruction.
  void undo(const Instruction& instruction);
  // Takes over the registers that only `other` knows.
  void learn_from(const GprState& other);

 private:
  Value value_of(const Instruction::Operand& operand, Value loaded) const;
  void set_flags(const Instruction& instruction, uint64_t left, uint64_t right, uint64_t result);
  void write(const Instruction& instruction, Value result, uint64_t origin);

  std::array<Value, Instruction::kNoGpr + 1> gprs_;  // the last is always 0
  std::array<uint64_t, Instruction::kNoGpr + 1> origins_;
  uint64_t fs_base_;
  uint64_t gs_base_;
  uint16_t flags_;
  uint16_t known_flags_ = UINT16_MAX;
};

}  // namespace perfregs::detail::recorder
