// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Takes the kernel's records about tasks, mappings and losses into the index.
#pragma once

#include <vector>

#include "reader/index.h"
#include "reader/record_stream.h"

namespace perfregs::detail {

class SideBandParser {
 public:
  explicit SideBandParser(Index& index) : index_(index) {}

  // Ignores records of other types. Throws Malformed.
  void add(const Record& record);

  // Sorts the side band, and totals the losses.
  void finish();

 private:
  void add_mmap(const Record& record, Cursor& body);
  void add_kernel_symbol(const Record& record, Cursor& body);
  void check_room(const Record& record) const;
  void add_lost_samples(const Record& record, Cursor& body);
  std::string_view read_name(Cursor& body);
  void keep(const Record& record, const Cursor& tail, const decltype(SideBand::record)& parsed);

  Index& index_;
  std::vector<uint64_t> positions_;  // of each entry of the side band
  std::vector<uint64_t> symbol_positions_;
  uint64_t lost_in_buffer_ = 0;
  uint64_t lost_in_summary_ = 0;
  uint64_t lost_in_hardware_ = 0;
};

}  // namespace perfregs::detail
