// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/producer.h"

#include <algorithm>

namespace perfregs {

void stand_for_producer(Instruction& store, const Code& preceding) {
  if (store.operands.size() != 2 || store.traits.float_arithmetic ||
      store.operands[0].file != RegisterFile::kVector ||
      store.operands[1].file != RegisterFile::kNone ||
      store.operands[1].role != Operand::Role::kResult) {
    return;
  }
  RegisterUse& stored = store.operands[0];
  // x86 cannot be decoded backwards, but chance hardly makes arithmetic that ends exactly here and
  // writes exactly these bytes of this register.
  constexpr size_t kShortestArithmetic = 3;
  for (size_t length = preceding.bytes.size(); length >= kShortestArithmetic; --length) {
    const auto producer = decode({preceding.bytes.last(length), 0, preceding.is_64_bit}, true);
    if (!producer || producer->length != length || !producer->traits.float_arithmetic) continue;
    const RegisterUse& result = producer->operands.back();
    if (result.role != Operand::Role::kResult || !result.is_number ||
        result.number != stored.number || result.bytes() != stored.bytes() ||
        std::ranges::count(producer->operands, Operand::Role::kMask, &RegisterUse::role) != 0) {
      continue;
    }
    stored.type = result.type;
    stored.lanes = store.traits.lanes = result.lanes;
    stored.is_number = store.traits.float_arithmetic = store.traits.stands_for_producer = true;
    // A sum of zero does not show that anything added was zero.
    const Operation operation = producer->traits.operation;
    if (operation == Operation::kCompare ||
        (operation == Operation::kMultiply && result.shows_zeros)) {
      store.traits.operation = operation;
    }
    return;
  }
}

}  // namespace perfregs
