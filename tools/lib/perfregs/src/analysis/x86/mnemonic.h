// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Questions about an instruction that only its name answers.
#pragma once

#include <Zydis/Zydis.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace perfregs::detail::x86 {

// A mnemonic without the "v" of AVX.
class Mnemonic {
 public:
  explicit Mnemonic(ZydisMnemonic mnemonic) : text_(ZydisMnemonicGetString(mnemonic)) {
    if (text_.starts_with('v')) text_.remove_prefix(1);
  }

  bool starts(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text_.starts_with(prefix); });
  }
  bool has(std::initializer_list<std::string_view> parts) const {
    return std::ranges::any_of(parts, [&](auto part) { return text_.find(part) != text_.npos; });
  }
  bool is(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, text_) != names.end();
  }

  // The element size that a suffix such as "ps" or "sd" names; 0 without one.
  unsigned float_bytes() const {
    if (starts({"p", "cvt"}) || (suffix(2) != 's' && suffix(2) != 'p')) return 0;
    return suffix(1) == 'h' ? 2 : suffix(1) == 's' ? 4 : suffix(1) == 'd' ? 8 : 0;
  }

  bool is_scalar() const {
    if (starts({"cvt"})) return has({"ss2", "sd2", "sh2", "2ss", "2sd", "2sh"});
    if (is({"movd", "movq", "movw"})) return true;
    return float_bytes() != 0 && suffix(2) == 's' && !starts({"broadcast"});
  }

 private:
  char suffix(size_t from_end) const { return text_[text_.size() - from_end]; }

  std::string_view text_;
};

}  // namespace perfregs::detail::x86
