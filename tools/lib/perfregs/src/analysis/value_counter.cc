// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/value_counter.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

namespace perfregs {

void ValueCounter::add(const uint64_t* qwords) {
  if (extra_ == 0) return add(qwords[0]);
  const std::string_view bytes(reinterpret_cast<const char*>(qwords), extra_ * sizeof(uint64_t));
  count(std::hash<std::string_view>()(bytes), qwords);
}

void ValueCounter::miss(uint64_t key, const uint64_t* value) {
  const size_t size = words_.size();
  if (size < kCapacity * stride()) {
    // Most instructions are sampled once or twice, and the others soon fill up.
    if (size == words_.capacity()) words_.reserve((size == 0 ? 2 : kCapacity) * stride());
    words_.push_back(key);
    words_.push_back(1);
    words_.push_back(1);
    if (value != nullptr) words_.insert(words_.end(), value, value + extra_);
    return;
  }

  complete_ = false;
  size_t kept = 0;
  for (size_t entry = 0; entry < size; entry += stride()) {
    if (--words_[entry + kWeight] == 0) continue;
    if (kept != entry) std::copy_n(&words_[entry], stride(), &words_[kept]);
    kept += stride();
  }
  words_.resize(kept);
}

// Only for the end: the entries are put side by side, and profile() adds them up.
void ValueCounter::merge(const ValueCounter& other) {
  words_.insert(words_.end(), other.words_.begin(), other.words_.end());
  samples_ += other.samples_;
  complete_ &= other.complete_;
}

ValueProfile ValueCounter::profile(uint64_t mask) const {
  std::map<std::vector<uint64_t>, uint64_t> hits;
  for (size_t at = 0; at < words_.size(); at += stride()) {
    const uint64_t* entry = &words_[at];
    std::vector<uint64_t> value(entry + kValue, entry + stride());
    if (value.empty()) value.push_back(entry[kKey] & mask);
    hits[value] += entry[kHits];
  }

  ValueProfile profile{samples_, complete_ && hits.size() <= kCapacity, {}};
  for (const auto& [value, count] : hits) profile.top.push_back({value, count});
  std::ranges::stable_sort(profile.top, std::greater(), &TopValue::samples);
  if (profile.top.size() > kCapacity) profile.top.resize(kCapacity);
  return profile;
}

}  // namespace perfregs
