// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The events of a recording, and which of them a record belongs to.
#pragma once

#include <map>
#include <vector>

#include "perfregs/event.h"
#include "reader/cursor.h"

namespace perfregs::detail {

class EventTable {
 public:
  // Remembers the last answer, since a CPU's samples come in runs. One for each thread.
  struct Memo {
    uint64_t id = 0;
    size_t index = 0;
  };
  static constexpr size_t kNone = ~size_t{0};

  explicit EventTable(bool big_endian) : big_endian_(big_endian) {}

  // `ids` is an array of u64. Throws Malformed.
  void add(Bytes attr, Bytes ids);

  std::vector<Event>& events() { return events_; }
  const std::vector<Event>& events() const { return events_; }

  // These give an index in events(), or kNone.
  size_t find(uint64_t id) const;
  size_t of_sample(Bytes body, Memo& memo) const {
    if (events_.size() <= 1 || sample_id_offset_ == kNone) return events_.empty() ? kNone : 0;
    if (body.size() < sample_id_offset_ + sizeof(uint64_t)) return kNone;
    const auto id = load<uint64_t>(&body[sample_id_offset_], big_endian_);
    if (id != memo.id) memo = {id, find(id)};
    return memo.index;
  }

  // The time in the sample_id that ends a side-band record, or 0. `tail` is the part of the record
  // after its own fields.
  uint64_t side_band_time(Bytes tail) const;

  // Whether every sample and side-band record has a time.
  bool timed() const;

 private:
  bool big_endian_;
  std::vector<Event> events_;
  std::map<uint64_t, size_t> by_id_;
  size_t ids_seen_ = 0;
  // perf keeps the id in the same place for all events, so the first one tells where.
  size_t sample_id_offset_ = kNone;
};

}  // namespace perfregs::detail
