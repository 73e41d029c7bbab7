// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Splits a range of a file into records, unpacking the compressed ones.
#pragma once

#include <memory>

#include "reader/cursor.h"

namespace perfregs::detail {

struct Record {
  uint32_t type = 0;
  uint16_t misc = 0;
  Bytes body;             // what follows the header; valid until the stream's next record
  uint64_t offset = 0;    // in the file: its own, or that of the compressed record that ended it
  uint64_t position = 0;  // counts the records of the whole recording
};

class RecordStream {
 public:
  // The first record has `position`.
  RecordStream(Bytes file, uint64_t begin, uint64_t end, bool big_endian, uint64_t position);
  ~RecordStream();

  // False at the end. Throws Malformed for a record at damage_offset(); nothing more can be read
  // then, unless resynchronize() succeeds.
  bool next(Record& record) {
    // The common case, a whole sample straight from the file, is worth keeping free of calls.
    if (inflater_ == nullptr && end_ - offset_ >= kRecordHeaderBytes) {
      const std::byte* const at = file_.data() + offset_;
      const size_t size = load<uint16_t>(at + 6, big_endian_);
      if (load<uint32_t>(at, big_endian_) == kRecordSample && size >= kRecordHeaderBytes &&
          size <= end_ - offset_) {
        // Samples tend to be of one size, which tells where a later header will be.
        if (const size_t ahead = size * kPrefetchRecords;
            ahead + kCacheLine < file_.size() - offset_) {
          __builtin_prefetch(at + ahead);
          __builtin_prefetch(at + ahead + kCacheLine);
        }
        record = {kRecordSample, load<uint16_t>(at + 4, big_endian_),
                  Bytes(at + kRecordHeaderBytes, size - kRecordHeaderBytes), offset_, position_++};
        offset_ += size;
        return true;
      }
    }
    return next_of_any_kind(record);
  }

  // Moves on to the next place where several records in a row make sense, if there is one.
  bool resynchronize();

  uint64_t offset() const { return offset_; }
  uint64_t damage_offset() const { return damage_offset_; }
  uint64_t position() const { return position_; }
  bool compressed() const { return inflater_ != nullptr; }

 private:
  static constexpr size_t kPrefetchRecords = 16;
  static constexpr size_t kCacheLine = 64;
  class Inflater;

  bool next_of_any_kind(Record& record);
  void read_from_file(Record& record);
  bool records_start_at(uint64_t offset) const;

  Bytes file_;
  uint64_t offset_;
  uint64_t end_;
  bool big_endian_;
  uint64_t position_;
  uint64_t damage_offset_ = 0;
  uint64_t compressed_offset_ = 0;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace perfregs::detail
