// SPDX-License-Identifier: GPL-2.0
// Builds text fast. A writer asks for room once, and then moves a plain pointer through it: each
// put function takes the end of the text and returns the new end.
#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace perfregs::cli {

class TextBuffer {
 public:
  // The put functions may write this far past the end that they return.
  static constexpr size_t kOvershoot = 16;

  // The end of the text, with room for `bytes` more.
  char* reserve(size_t bytes) {
    const size_t needed = used_ + bytes + kOvershoot;
    if (needed > storage_.size()) storage_.resize(needed + needed / 4);
    return storage_.data() + used_;
  }
  void commit(const char* end) { used_ = end - storage_.data(); }

  std::string_view text() const { return {storage_.data(), used_}; }
  void clear() { used_ = 0; }

 private:
  std::vector<char> storage_;
  size_t used_ = 0;
};

constexpr size_t kMaxNumberBytes = 20;  // of any put_hex() or put_decimal()

inline char* put(char* end, std::string_view text) {
  if (!text.empty()) std::memcpy(end, text.data(), text.size());
  return end + text.size();
}

template <typename Integer>
char* put_decimal(char* end, Integer value) {
  return std::to_chars(end, end + kMaxNumberBytes, value).ptr;
}

// All sixteen digits, without "0x". They are made side by side, in one vector.
inline char* put_hex_digits(char* end, uint64_t value) {
  using Qwords = uint64_t __attribute__((vector_size(16)));
  using Chars = signed char __attribute__((vector_size(16)));
  const Qwords bytes = {__builtin_bswap64(value), 0};
  const Chars nibbles = __builtin_shufflevector(Chars(bytes >> 4), Chars(bytes), 0, 16, 1, 17, 2,
                                                18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) &
                        15;
  const Chars digits = nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
  std::memcpy(end, &digits, sizeof digits);
  return end + sizeof digits;
}

// "0x", and no leading zeros.
inline char* put_hex(char* end, uint64_t value) {
  const unsigned zeros = std::countl_zero(value | 1) / 4;
  return put_hex_digits(put(end, "0x"), value << (4 * zeros)) - zeros;
}

}  // namespace perfregs::cli
