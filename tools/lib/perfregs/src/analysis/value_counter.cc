// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/value_counter.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <string_view>

namespace perfregs::detail {

uint64_t ValueCounter::key_of(const uint64_t* value, unsigned qwords) {
  if (qwords == 1) return value[0];
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(value), qwords * sizeof(uint64_t)});
}

void ValueCounter::add(uint64_t key, const uint64_t* value, double weight) {
  if (!table_) {
    table_ = std::make_unique<Table>();
    if (qwords_ > 1) table_->values.resize(kCapacity * qwords_);
  }
  Table& table = *table_;
  ++samples_;
  weight_ += weight;

  // Without branches, since nothing predicts where a value is.
  uint32_t matches = 0;
  for (size_t n = 0; n < kCapacity; ++n)
    matches |= static_cast<uint32_t>(table.keys[n] == key) << n;
  matches &= table.used;
  if (matches != 0) {
    Entry& entry = table.entries[std::countr_zero(matches)];
    ++entry.credit;
    ++entry.hits;
    entry.weight += weight;
    return;
  }

  const size_t free = std::countr_one(table.used);
  if (free < kCapacity) {
    table.used |= 1U << free;
    table.keys[free] = key;
    table.entries[free] = {1, 1, weight};
    if (qwords_ > 1) std::copy_n(value, qwords_, &table.values[free * qwords_]);
    return;
  }
  complete_ = false;
  for (size_t n = 0; n < kCapacity; ++n) {
    table.used &= ~(static_cast<uint32_t>(--table.entries[n].credit == 0) << n);
  }
}

ValueProfile ValueCounter::profile(uint64_t mask) const {
  std::map<std::vector<uint64_t>, Entry> sums;
  for (size_t n = 0; table_ && n < kCapacity; ++n) {
    if ((table_->used >> n & 1) == 0) continue;
    std::vector<uint64_t> value{table_->keys[n] & mask};
    if (qwords_ > 1) {
      const uint64_t* const first = &table_->values[n * qwords_];
      value.assign(first, first + qwords_);
    }
    Entry& sum = sums[value];
    sum.hits += table_->entries[n].hits;
    sum.weight += table_->entries[n].weight;
  }

  ValueProfile profile{samples_, complete_, {}, weight_};
  for (const auto& [value, sum] : sums) profile.top.push_back({value, sum.hits, sum.weight});
  std::ranges::stable_sort(profile.top, std::greater(), &TopValue::weight);
  return profile;
}

}  // namespace perfregs::detail
