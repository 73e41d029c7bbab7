// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// As much of an instruction as it takes to follow addresses through a block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "recorder/memory.h"

namespace perfregs::detail::recorder {

struct Instruction {
  static constexpr uint8_t kNoGpr = 16;  // GPRs go by their number in the encoding

  enum class Flow : uint8_t {
    kNext,
    kJump,
    kBranch,  // on `condition`
    kCallOrReturn,
    kUnknown,  // an indirect jump, a system call, or a store to memory that is no operand
  };

  // What it does to `destination` with `source`.
  enum class Action : uint8_t {
    kOther,
    kMove,
    kMoveSigned,
    kLoadAddress,
    kAdd,
    kSubtract,
    kMultiply,
    kAnd,
    kOr,
    kXor,
    kShiftLeft,
    kShiftRight,
    kShiftRightSigned,
  };

  struct Operand {
    enum class Kind : uint8_t { kOther, kGpr, kImmediate, kMemory };
    Kind kind = Kind::kOther;
    uint8_t bytes = 0;
    uint8_t gpr = kNoGpr;
    uint64_t immediate = 0;
  };

  struct Access {
    enum class Segment : uint8_t { kFlat, kFs, kGs };
    bool reads = false;
    bool writes = false;
    bool scattered = false;  // has a vector of addresses
    Segment segment = Segment::kFlat;
    uint8_t base = kNoGpr;
    uint8_t index = kNoGpr;
    uint8_t scale = 0;
    uint8_t address_bytes = 8;
    uint16_t bytes = 0;
    uint64_t displacement = 0;  // with the IP added, if it is relative to that
  };

  uint64_t next() const { return address + length; }

  uint64_t address = 0;
  uint8_t length = 0;
  Flow flow = Flow::kNext;
  uint8_t condition = 0;
  uint64_t target = 0;
  Action action = Action::kOther;
  Operand destination;  // holds the result only if it is among `written_gprs`
  Operand left;         // the same, except for a multiplication with three operands
  Operand source;
  Access memory;
  uint16_t written_gprs = 0;
  uint16_t tested_flags = 0;
  uint16_t written_flags = 0;
  bool uses_vectors = false;
  // False if a single step would enter the kernel, or let the program see the trap flag.
  bool can_be_stepped = true;
};

// Remembers a fixed number of instructions, each for as long as its bytes stay the same.
class Decoder {
 public:
  std::optional<Instruction> decode(Memory& memory, uint64_t address, bool is_64_bit);

 private:
  struct Entry {
    std::array<std::byte, 15> bytes{};
    bool is_64_bit = false;
    Instruction instruction;
  };

  std::vector<Entry> entries_ = std::vector<Entry>(4096);
};

}  // namespace perfregs::detail::recorder
