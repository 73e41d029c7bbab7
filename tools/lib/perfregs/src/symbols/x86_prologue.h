// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads off a function's first instructions which register it stores in which stack slot.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

namespace perfregs::detail {

// Unoptimised code describes a parameter only by the slot that the prologue is about to store it
// in. The store itself then proves the parameter's register, whatever the calling convention or the
// language. Registers have DWARF's numbers for x86-64.
class X86Prologue {
 public:
  // Stands for the stack pointer before the call, DWARF's canonical frame address.
  static constexpr unsigned kFrameAddress = ~0U;

  // `code` starts at the function's entry.
  explicit X86Prologue(std::span<const uint8_t> code);

  // The register whose value at the entry fills the `size` bytes at `offset` from what the register
  // `base` holds after the prologue.
  std::optional<unsigned> source_of(unsigned base, int64_t offset, unsigned size) const;

 private:
  class Tracer;
  // An offset from one of the values that are not known. Value n is register n's at the entry.
  using Value = std::pair<unsigned, uint64_t>;
  struct Store {
    Value value;
    unsigned size;
  };

  std::map<unsigned, Value> registers_;
  std::map<Value, Store> first_stores_;  // by address
};

}  // namespace perfregs::detail
