// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Bounds-checked reading of a file's bytes, in the file's byte order.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "perfregs/sample.h"
#include "reader/format.h"

namespace perfregs::detail {

static_assert(std::endian::native == std::endian::little,
              "big-endian files are swapped, not hosts");

using Bytes = std::span<const std::byte>;

// A structure does not parse. Whoever catches this knows which structure it was, and its offset.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
T load(const std::byte* at, bool big_endian) {
  T value;
  std::memcpy(&value, at, sizeof value);
  if (!big_endian) return value;
  return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof value));
}

// A C bit field of a loaded word: big-endian compilers fill the word from the top.
constexpr uint64_t bit_field(uint64_t word, unsigned first, unsigned width, bool big_endian) {
  return word >> (big_endian ? 64 - first - width : first) & ((uint64_t{1} << width) - 1);
}

constexpr CpuMode cpu_mode(uint16_t misc) {
  const auto mode = static_cast<CpuMode>(misc & kMiscCpuMode);
  return mode <= CpuMode::kGuestUser ? mode : CpuMode::kUnknown;
}

// The text before the first NUL.
inline std::string_view c_string(Bytes bytes) {
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return all.substr(0, all.find('\0'));
}

class Cursor {
 public:
  Cursor(Bytes bytes, bool big_endian) : rest_(bytes), big_endian_(big_endian) {}

  Bytes rest() const { return rest_; }
  bool big_endian() const { return big_endian_; }

  Bytes take(uint64_t count) {
    if (count > rest_.size()) {
      throw Malformed("a field of " + std::to_string(count) + " bytes has only " +
                      std::to_string(rest_.size()) + " left");
    }
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  uint16_t u16() { return number<uint16_t>(); }
  uint32_t u32() { return number<uint32_t>(); }
  int32_t i32() { return static_cast<int32_t>(u32()); }
  uint64_t u64() { return number<uint64_t>(); }

 private:
  template <typename T>
  T number() {
    return load<T>(take(sizeof(T)).data(), big_endian_);
  }

  Bytes rest_;
  bool big_endian_;
};

}  // namespace perfregs::detail
