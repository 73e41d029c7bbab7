// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#pragma once

#include <algorithm>
#include <span>

namespace perfregs::detail {

// The items of a sorted list whose `member` equals `key`. std::ranges::equal_range() returns a
// subrange, which Clang 14 cannot compile with GCC's library.
template <typename List, typename Key, typename Member>
auto equal_span(List& list, const Key& key, Member member) {
  return std::span(std::ranges::lower_bound(list, key, {}, member),
                   std::ranges::upper_bound(list, key, {}, member));
}

}  // namespace perfregs::detail
