// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What an instruction does with which registers, in terms that suit any instruction set.
#pragma once

#include <bit>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "perfregs/profile.h"

namespace perfregs::detail {

enum class RegisterFile : uint8_t { kNone, kGpr, kVector, kPredicate };

struct RegisterId {
  RegisterFile file = RegisterFile::kNone;
  uint8_t number = 0;  // in perf's numbering
};

// One numbering for the registers of all files.
constexpr size_t kRegisterIndexes = 128;
using RegisterMask = std::bitset<kRegisterIndexes>;

constexpr size_t register_index(RegisterFile file, unsigned number) {
  return number + (file == RegisterFile::kVector ? 0 : file == RegisterFile::kPredicate ? 32 : 64);
}

template <typename Visit>
void for_each_register(const RegisterMask& registers, const Visit& visit) {
  for (const size_t first : {0, 64}) {
    uint64_t word = (registers >> first & RegisterMask(UINT64_MAX)).to_ullong();
    for (; word != 0; word &= word - 1) visit(first + std::countr_zero(word));
  }
}

// An operand, or a register that is watched for another reason.
struct RegisterUse {
  RegisterFile file = RegisterFile::kNone;  // none for an operand in memory
  uint8_t number = 0;                       // in perf's numbering
  uint8_t first_bit = 0;                    // 8 for AH
  uint16_t decoder_id = 0;                  // for register_name(); 0 if it is no operand
  Operand::Role role = Operand::Role::kInput;
  ElementType type;
  uint8_t lanes = 1;
  bool is_number = false;    // floating-point arithmetic reads or makes it: denormals matter
  bool shows_zeros = false;  // a zero here is a zero of the instruction's lane
  bool is_divisor = false;

  unsigned bytes() const { return type.bytes * lanes; }
  size_t index() const { return register_index(file, number); }
  bool in_memory() const { return file == RegisterFile::kNone; }
  bool is_result() const { return role == Operand::Role::kResult; }
};

struct InstructionTraits {
  Operation operation = Operation::kOther;
  Width width = Width::kNone;
  uint8_t lanes = 0;
  // For a plain sum, +1, and for a plain difference, -1.
  int8_t sign = 0;
  bool float_arithmetic = false;
  bool other_unit = false;  // floating-point arithmetic in registers that cannot be sampled
  bool fused = false;       // a product with a sum
  // A tiny input leaves no trace in the result, as in a sum.
  bool absorbs = false;
  bool blends = false;  // a selection by a mask, and not by bitwise logic
  bool copies = false;  // its result is its only input, bit for bit
  // Scalar code too copies and negates whole XMM registers, so these say nothing of a function.
  bool width_is_incidental = false;
  bool legacy_sse = false;
  // Nothing is known of the vector registers across it, as for a call.
  bool barrier = false;
  bool cleans_uppers = false;
};

struct Instruction {
  static constexpr size_t kMaxOperands = 8;

  InstructionTraits traits;
  std::vector<RegisterUse> operands;  // the inputs first
  RegisterMask written;
  uint64_t call_target = 0;  // of a direct call
};

// Where execution goes after an instruction.
enum class Flow : uint8_t { kNext, kPadding, kBranch, kJump, kIndirectJump, kStop };

struct Step {
  uint64_t address = 0;
  uint64_t target = 0;  // of a branch or a direct jump
  uint8_t length = 0;
  Flow flow = Flow::kNext;
  bool calls = false;
  bool notable = false;  // it may use vectors or floats, or divide
};

struct Code {
  std::span<const uint8_t> bytes;
  uint64_t address = 0;
};

}  // namespace perfregs::detail
