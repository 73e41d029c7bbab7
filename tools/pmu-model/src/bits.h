// SPDX-License-Identifier: GPL-2.0
// Bit fields and counter bitmaps.
#pragma once

#include <bit>
#include <cstdint>

namespace pmu {

constexpr uint64_t Bit(unsigned n) { return uint64_t{1} << n; }
constexpr uint64_t Bits(unsigned high, unsigned low) {
  return (~uint64_t{0} >> (63 - high)) & -Bit(low);
}
constexpr bool Has(uint64_t value, unsigned bit) { return (value & Bit(bit)) != 0; }
constexpr uint64_t Field(uint64_t value, unsigned high, unsigned low) {
  return (value & Bits(high, low)) >> low;
}
constexpr uint64_t SignExtend(uint64_t value, unsigned top_bit) {
  return Has(value, top_bit) ? value | Bits(63, top_bit) : value & Bits(top_bit, 0);
}

// A counter is named by its place in a counter bitmap: general counter n is bit n, and fixed
// counter m is bit 32 + m.
constexpr unsigned kFirstFixed = 32;
constexpr unsigned kSlotsCounter = kFirstFixed + 3;
constexpr unsigned kMaxCounters = 40;
constexpr uint64_t kGeneralCounters = Bits(31, 0);

constexpr uint64_t CounterBitmap(uint32_t general, uint32_t fixed) {
  return general | uint64_t{fixed} << kFirstFixed;
}

// The numbers of the bits that are set, lowest first, for a range-based for.
class SetBits {
 public:
  explicit constexpr SetBits(uint64_t bits) : bits_(bits) {}
  constexpr SetBits begin() const { return *this; }
  constexpr SetBits end() const { return SetBits(0); }
  constexpr unsigned operator*() const { return std::countr_zero(bits_); }
  constexpr void operator++() { bits_ &= bits_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  uint64_t bits_;
};

// Stores a value in an MSR, unless it sets a reserved bit.
constexpr bool StoreIfValid(uint64_t& msr, uint64_t value, uint64_t valid_bits) {
  if ((value & ~valid_bits) != 0) return false;
  msr = value;
  return true;
}

}  // namespace pmu
