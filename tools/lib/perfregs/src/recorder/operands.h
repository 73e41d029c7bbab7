// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the values that the instructions around a stopped thread's IP read from memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "perfregs/recorder_data.h"
#include "recorder/instruction.h"
#include "recorder/tracee.h"

namespace perfregs::detail::recorder {

// A MemoryOperand that owns its bytes.
struct OperandValue {
  MemoryOperand view() const {
    return {offset, ahead, address, std::span(bytes).first(size), lead};
  }

  int32_t offset;
  bool ahead;
  uint8_t size;
  uint16_t lead;
  uint64_t address;
  std::array<std::byte, RecorderData::kMaxOperandBytes> bytes;
};

enum class Reach { kInstruction, kBlock };

std::vector<OperandValue> read_operands(Decoder& decoder, Memory& memory, const Gprs& gprs,
                                        Reach reach);

}  // namespace perfregs::detail::recorder
