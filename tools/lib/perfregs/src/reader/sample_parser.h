// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Turns a sample record into a Sample that points into it.
#pragma once

#include <vector>

#include "perfregs/sample.h"
#include "reader/event_table.h"
#include "reader/record_stream.h"

namespace perfregs::detail {

// One for each thread.
class SampleParser {
 public:
  SampleParser(const EventTable& events, bool big_endian);

  // The result lasts until the next call. Throws Malformed.
  const Sample& parse(const Record& record);

  // The IP that parse() would give, or 0 if it would not get that far.
  uint64_t ip_of(const Record& record) {
    const size_t index = events_.of_sample(record.body, memo_);
    if (index == EventTable::kNone) return 0;
    const Event& event = events_.events()[index];
    const size_t offset = event.has(Field::kIdentifier) ? sizeof(uint64_t) : 0;
    if (!event.has(Field::kIp) || record.body.size() < offset + sizeof(uint64_t)) return 0;
    return load<uint64_t>(&record.body[offset], big_endian_);
  }

 private:
  // How many registers of each kind the event allows a sample.
  struct Counts {
    size_t gpr_words = 0;
    size_t vectors = 0;
    size_t predicates = 0;
  };

  void switch_to(const Event& event);
  template <typename Words>
  void parse_fields(Words words);
  template <typename Words>
  static void parse_registers(Words& words, const Counts& counts, const char* field,
                              Registers& registers);

  const EventTable& events_;
  bool big_endian_;
  bool timed_;
  EventTable::Memo memo_;
  Sample sample_;
  Counts intr_counts_;
  Counts user_counts_;
  std::vector<uint64_t> copy_;  // of a record that must be swapped or aligned
};

}  // namespace perfregs::detail
