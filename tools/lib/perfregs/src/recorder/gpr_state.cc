// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/gpr_state.h"

#include <algorithm>

namespace perfregs::detail::recorder {
namespace {

using Action = Instruction::Action;
using OperandKind = Instruction::Operand::Kind;

enum Flag : uint16_t { kCarry = 1, kParity = 4, kZero = 0x40, kSign = 0x80, kOverflow = 0x800 };

uint64_t truncated(uint64_t value, unsigned bytes) {
  return bytes >= 8 ? value : value & ((uint64_t{1} << 8 * bytes) - 1);
}

int64_t sign_extended(uint64_t value, unsigned bytes) {
  const unsigned shift = 64 - 8 * bytes;
  return static_cast<int64_t>(value << shift) >> shift;
}

uint64_t compute(Action action, uint64_t left, uint64_t right, unsigned bytes) {
  const unsigned count = right & (bytes == 8 ? 63 : 31);
  switch (action) {
    case Action::kAdd:
      return left + right;
    case Action::kSubtract:
      return left - right;
    case Action::kMultiply:
      return left * right;
    case Action::kAnd:
      return left & right;
    case Action::kOr:
      return left | right;
    case Action::kXor:
      return left ^ right;
    case Action::kShiftLeft:
      return left << count;
    case Action::kShiftRight:
      return left >> count;
    default:
      return sign_extended(left, bytes) >> count;
  }
}

}  // namespace

GprState::GprState(const Gprs& gprs)
    : gprs_{gprs.rax, gprs.rcx, gprs.rdx, gprs.rbx, gprs.rsp, gprs.rbp, gprs.rsi, gprs.rdi, gprs.r8,
            gprs.r9,  gprs.r10, gprs.r11, gprs.r12, gprs.r13, gprs.r14, gprs.r15, 0},
      fs_base_(gprs.fs_base),
      gs_base_(gprs.gs_base),
      flags_(gprs.eflags) {
  origins_.fill(UINT64_MAX);
}

GprState::Value GprState::address(const Instruction::Access& access) const {
  using Segment = Instruction::Access::Segment;
  const Value base = gprs_[access.base];
  const Value index = gprs_[access.index];
  if (!base || !index || access.scattered) return std::nullopt;
  const uint64_t segment = access.segment == Segment::kFs   ? fs_base_
                           : access.segment == Segment::kGs ? gs_base_
                                                            : 0;
  const uint64_t sum = *base + *index * access.scale + access.displacement;
  // In 32-bit code, thread-local variables are reached by a sum that wraps round.
  return truncated(segment + sum, access.address_bytes);
}

uint64_t GprState::origin(const Instruction::Access& access) const {
  return std::min(origins_[access.base], origins_[access.index]);
}

std::optional<bool> GprState::takes(const Instruction& branch) const {
  if ((branch.tested_flags & ~known_flags_) != 0) return std::nullopt;
  const auto is = [&](Flag flag) { return (flags_ & flag) != 0; };
  const bool less = is(kSign) != is(kOverflow);
  const std::array<bool, 8> conditions = {
      is(kOverflow), is(kCarry),  is(kZero), is(kCarry) || is(kZero),
      is(kSign),     is(kParity), less,      less || is(kZero)};
  return conditions[branch.condition / 2] != (branch.condition % 2 != 0);
}

GprState::Value GprState::value_of(const Instruction::Operand& operand, Value loaded) const {
  if (operand.kind == OperandKind::kImmediate) return operand.immediate;
  if (operand.kind == OperandKind::kMemory) return loaded;
  const Value whole = gprs_[operand.gpr];
  if (operand.kind != OperandKind::kGpr || !whole) return std::nullopt;
  return truncated(*whole, operand.bytes);
}

void GprState::set_flags(const Instruction& instruction, uint64_t left, uint64_t right,
                         uint64_t result) {
  const Action action = instruction.action;
  if (action == Action::kMultiply || action >= Action::kShiftLeft) return;
  const unsigned bytes = instruction.destination.bytes;
  const auto negative = [&](uint64_t value) { return sign_extended(value, bytes) < 0; };
  uint16_t flags = (result == 0 ? kZero : 0) | (negative(result) ? kSign : 0);
  if (action == Action::kAdd) {
    if (result < left) flags |= kCarry;
    if (negative((left ^ result) & (right ^ result))) flags |= kOverflow;
  } else if (action == Action::kSubtract) {
    if (left < truncated(right, bytes)) flags |= kCarry;
    if (negative((left ^ right) & (left ^ result))) flags |= kOverflow;
  }
  const uint16_t set = instruction.written_flags & (kCarry | kZero | kSign | kOverflow);
  flags_ = (flags_ & ~set) | (flags & set);
  known_flags_ |= set;
}

void GprState::write(const Instruction& instruction, Value result, uint64_t origin) {
  const Instruction::Operand& destination = instruction.destination;
  for (unsigned n = 0; n < Instruction::kNoGpr; ++n) {
    if ((instruction.written_gprs >> n & 1) == 0) continue;
    gprs_[n].reset();
    // A narrower result keeps a part of the old value.
    if (result && n == destination.gpr && destination.bytes >= 4) {
      gprs_[n] = truncated(*result, destination.bytes);
      origins_[n] = origin;
    }
  }
}

void GprState::run(const Instruction& instruction, Value loaded) {
  known_flags_ &= ~instruction.written_flags;
  const Action action = instruction.action;
  const Instruction::Operand& source = instruction.source;
  const Value left = value_of(instruction.left, loaded);
  const Value right = value_of(source, loaded);
  Value result;
  uint64_t first =
      std::min({instruction.address, origin(instruction.memory), origins_[source.gpr]});
  if (action == Action::kMove) {
    result = right;
  } else if (action == Action::kMoveSigned) {
    if (right) result = sign_extended(*right, source.bytes);
  } else if (action == Action::kLoadAddress) {
    result = address(instruction.memory);
  } else if (action != Action::kOther && left && right) {
    const unsigned bytes = instruction.destination.bytes;
    const uint64_t computed = truncated(compute(action, *left, *right, bytes), bytes);
    set_flags(instruction, *left, *right, computed);
    result = computed;
    first = std::min(first, origins_[instruction.left.gpr]);
  } else if (action == Action::kXor && source.kind == OperandKind::kGpr &&
             source.gpr == instruction.left.gpr) {
    result = 0;
  }
  write(instruction, result, first);
}

void GprState::undo(const Instruction& instruction) {
  known_flags_ &= ~instruction.written_flags;
  const uint8_t gpr = instruction.destination.gpr;
  const Instruction::Access& memory = instruction.memory;
  const Value after = value_of(instruction.destination, std::nullopt);
  const Value right =
      instruction.source.gpr != gpr ? value_of(instruction.source, std::nullopt) : std::nullopt;
  Value before;
  if (after && right && instruction.action == Action::kAdd) before = *after - *right;
  if (after && right && instruction.action == Action::kSubtract) before = *after + *right;
  if (instruction.action == Action::kLoadAddress && memory.base == gpr && memory.index != gpr) {
    // The address, with the result in place of the base, is ahead by the same amount again.
    if (const Value again = address(memory); after && again) before = 2 * *after - *again;
  }
  write(instruction, before, UINT64_MAX);
}

void GprState::learn_from(const GprState& other) {
  for (unsigned n = 0; n < Instruction::kNoGpr; ++n) {
    if (gprs_[n]) continue;
    gprs_[n] = other.gprs_[n];
    origins_[n] = other.origins_[n];
  }
}

}  // namespace perfregs::detail::recorder
