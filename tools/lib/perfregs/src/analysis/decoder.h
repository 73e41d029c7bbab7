// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What an x86 instruction does with which registers.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "perfregs/analysis.h"

namespace perfregs {

enum class RegisterFile : uint8_t { kNone, kGpr, kVector, kPredicate };

struct RegisterId {
  RegisterFile file = RegisterFile::kNone;
  uint8_t number = 0;  // in perf's numbering
};

// An operand, or a register that is watched for another reason.
struct RegisterUse {
  RegisterFile file = RegisterFile::kNone;
  uint8_t number = 0;       // in perf's numbering
  uint8_t first_bit = 0;    // 8 for AH
  uint16_t decoder_id = 0;  // for register_name(); 0 if it is no operand
  Operand::Role role = Operand::Role::kInput;
  Operand::Visibility visibility = Operand::Visibility::kVisible;
  ElementType type;
  uint8_t lanes = 1;
  bool is_number = false;    // floating-point arithmetic reads or makes it: denormals matter
  bool shows_zeros = false;  // a zero here is a zero of the instruction's lane
  bool is_divisor = false;

  unsigned bytes() const { return type.bytes * lanes; }
  bool visible() const { return visibility == Operand::Visibility::kVisible; }
};

enum class Operation : uint8_t { kOther, kAdd, kMultiply, kDivide, kCompare, kCall };

struct InstructionTraits {
  Operation operation = Operation::kOther;
  Width width = Width::kNone;
  uint8_t lanes = 0;
  bool float_arithmetic = false;
  // Scalar code too copies and negates whole XMM registers, so these say nothing of a function.
  bool width_is_incidental = false;
  bool stands_for_producer = false;
};

struct Instruction {
  InstructionTraits traits;
  std::vector<RegisterUse> operands;
  uint64_t written_gprs = 0;
  uint32_t written_vectors = 0;
  unsigned length = 0;
  uint64_t call_target = 0;  // of a direct call
};

struct Code {
  std::span<const uint8_t> bytes;
  uint64_t address = 0;
  bool is_64_bit = true;
};

enum class Glance { kUndecodable, kPlain, kMayUseVectors };
// Several times as fast as decode().
Glance glance_at(const Code& code);

// `after` says which operands are visible: those of the state after the instruction, or before it.
std::optional<Instruction> decode(const Code& code, bool after);

std::string disassemble(const Code& code);
std::string register_name(const RegisterUse& operand);

}  // namespace perfregs
