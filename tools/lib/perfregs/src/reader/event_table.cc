// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/event_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "reader/attr.h"

namespace perfregs::detail {
namespace {

size_t bytes_of(const Event& event, std::initializer_list<Field> fields) {
  return sizeof(uint64_t) * std::ranges::count_if(fields, [&](Field f) { return event.has(f); });
}

size_t id_offset_in_sample(const Event& event) {
  if (event.has(Field::kIdentifier)) return 0;
  if (!event.has(Field::kId)) return EventTable::kNone;
  return bytes_of(event, {Field::kIp, Field::kTid, Field::kTime, Field::kAddr});
}

}  // namespace

void EventTable::add(Bytes attr, Bytes ids) {
  if (events_.size() == kMaxEvents) {
    throw Malformed(fmt::format("there are more events than the limit of {}", kMaxEvents));
  }
  const size_t id_count = ids.size() / sizeof(uint64_t);
  if (id_count > kMaxEventIds - ids_seen_) {
    throw Malformed(fmt::format("there are more event ids than the limit of {}", kMaxEventIds));
  }
  Event event = parse_attr(attr, big_endian_);
  event.index = events_.size();
  ids_seen_ += id_count;
  Cursor cursor(ids, big_endian_);
  for (size_t i = 0; i < id_count; ++i) by_id_.emplace(cursor.u64(), event.index);
  if (events_.empty()) sample_id_offset_ = id_offset_in_sample(event);
  events_.push_back(std::move(event));
}

size_t EventTable::find(uint64_t id) const {
  // Records that perf makes up have id 0, and the layout of the first event.
  if (id == 0 && !events_.empty()) return 0;
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? kNone : found->second;
}

uint64_t EventTable::side_band_time(Bytes tail) const {
  if (events_.empty() || tail.size() < sizeof(uint64_t)) return 0;
  const auto from_end = [&](size_t bytes) {
    return load<uint64_t>(&tail[tail.size() - bytes], big_endian_);
  };
  // Events may differ in their fields only if each record ends with an identifier.
  const size_t index = events_[0].has(Field::kIdentifier) ? find(from_end(sizeof(uint64_t))) : 0;
  const Event& event = events_[index == kNone ? 0 : index];
  const size_t distance = bytes_of(
      event, {Field::kTime, Field::kId, Field::kStreamId, Field::kCpu, Field::kIdentifier});
  if (!event.sample_id_all || !event.has(Field::kTime) || distance > tail.size()) return 0;
  const uint64_t time = from_end(distance);
  return time == ~uint64_t{0} ? 0 : time;
}

bool EventTable::timed() const {
  return std::ranges::all_of(
      events_, [](const Event& event) { return event.sample_id_all && event.has(Field::kTime); });
}

}  // namespace perfregs::detail
