// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/record_stream.h"

#include <fmt/core.h>
#include <zstd.h>

#include <vector>

namespace perfregs::detail {
namespace {

struct RecordHeader {
  uint32_t type;
  uint16_t misc;
  uint64_t size;

  RecordHeader(const std::byte* at, bool big_endian)
      : type(load<uint32_t>(at, big_endian)),
        misc(load<uint16_t>(at + 4, big_endian)),
        size(load<uint16_t>(at + 6, big_endian)) {
    // simpleperf's own records keep the high half of their size here.
    if (is_simpleperf_record(type)) size |= uint64_t{misc} << 16;
  }

  void check() const {
    if (size < kRecordHeaderBytes) {
      throw Malformed(fmt::format("a record cannot be {} bytes long", size));
    }
    if (type == 0 || (type > kLastPlausibleRecord && !is_simpleperf_record(type))) {
      throw Malformed(fmt::format("this is no record: its type would be {}", type));
    }
  }
};

bool is_compressed(uint32_t type) {
  return type == kRecordCompressed || type == kRecordCompressed2;
}

// Two kinds of record are followed by data that their size leaves out.
uint64_t trailing_bytes(const Record& record, bool big_endian) {
  Cursor body(record.body, big_endian);
  if (record.type == kRecordAuxtrace) return body.u64();
  if (record.type == kRecordTracingData) return (uint64_t{body.u32()} + 7) & ~uint64_t{7};
  return 0;
}

Bytes compressed_payload(const Record& record, bool big_endian) {
  if (record.type == kRecordCompressed) return record.body;
  Cursor body(record.body, big_endian);
  return body.take(body.u64());
}

}  // namespace

// All compressed records of a file are one zstd stream, and a record inside it may start in one of
// them and end in another.
class RecordStream::Inflater {
 public:
  explicit Inflater(bool big_endian) : big_endian_(big_endian) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, kMaxZstdWindowLog);
  }

  void feed(Bytes payload) {
    input_ = {payload.data(), payload.size(), 0};
    drained_ = false;
  }

  // False if it needs more input.
  bool next(Record& record) {
    while (!take(record)) {
      if (drained_) return false;
      inflate();
    }
    return true;
  }

  size_t leftover() const { return end_ - begin_; }

 private:
  bool take(Record& record) {
    if (leftover() < kRecordHeaderBytes) return false;
    const RecordHeader header(&buffer_[begin_], big_endian_);
    header.check();
    if (is_compressed(header.type) || header.size > kMaxRecordBytes) {
      throw Malformed(fmt::format("a record of type {} cannot be compressed", header.type));
    }
    if (header.size > leftover()) return false;
    record.type = header.type;
    record.misc = header.misc;
    record.body = Bytes(buffer_).subspan(begin_, header.size).subspan(kRecordHeaderBytes);
    begin_ += header.size;
    return true;
  }

  void inflate() {
    // The caller has by now received all that was decompressed before the error.
    if (ZSTD_isError(status_) != 0) {
      throw Malformed(fmt::format("zstd cannot unpack this: {}", ZSTD_getErrorName(status_)));
    }
    std::memmove(buffer_.data(), buffer_.data() + begin_, leftover());
    ZSTD_outBuffer output = {buffer_.data(), buffer_.size(), leftover()};
    status_ = ZSTD_decompressStream(context_.get(), &output, &input_);
    begin_ = 0;
    end_ = output.pos;
    drained_ = ZSTD_isError(status_) == 0 && input_.pos == input_.size && output.pos < output.size;
  }

  bool big_endian_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input_{};
  size_t status_ = 0;
  bool drained_ = true;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(4 * kMaxRecordBytes);
  size_t begin_ = 0;
  size_t end_ = 0;
};

RecordStream::RecordStream(Bytes file, uint64_t begin, uint64_t end, bool big_endian,
                           uint64_t position)
    : file_(file), offset_(begin), end_(end), big_endian_(big_endian), position_(position) {}

RecordStream::~RecordStream() = default;

bool RecordStream::next_of_any_kind(Record& record) {
  for (;;) {
    damage_offset_ = compressed_offset_;
    if (inflater_ != nullptr && inflater_->next(record)) {
      record.offset = compressed_offset_;
      break;
    }
    if (offset_ == end_) {
      if (inflater_ == nullptr || inflater_->leftover() == 0) return false;
      throw Malformed(
          fmt::format("the compressed data is cut {} bytes into a record", inflater_->leftover()));
    }
    damage_offset_ = offset_;
    read_from_file(record);
    if (!is_compressed(record.type)) break;
    if (inflater_ == nullptr) inflater_ = std::make_unique<Inflater>(big_endian_);
    inflater_->feed(compressed_payload(record, big_endian_));
    compressed_offset_ = record.offset;
  }
  record.position = position_++;
  return true;
}

void RecordStream::read_from_file(Record& record) {
  const Bytes rest = file_.subspan(offset_, end_ - offset_);
  if (rest.size() < kRecordHeaderBytes) {
    throw Malformed(fmt::format("the data is cut {} bytes into a record's header", rest.size()));
  }
  const RecordHeader header(rest.data(), big_endian_);
  header.check();
  if (header.size > rest.size()) {
    throw Malformed(
        fmt::format("the data is cut {} bytes into a record of {}", rest.size(), header.size));
  }
  record = {header.type, header.misc, rest.first(header.size).subspan(kRecordHeaderBytes), offset_};
  const uint64_t trailing = trailing_bytes(record, big_endian_);
  if (trailing > rest.size() - header.size) {
    throw Malformed(fmt::format("the data is cut {} bytes into trace data of {}",
                                rest.size() - header.size, trailing));
  }
  offset_ += header.size + trailing;
}

bool RecordStream::records_start_at(uint64_t offset) const {
  constexpr int kConvincing = 4;
  for (int seen = 0; seen < kConvincing && offset != end_; ++seen) {
    if (end_ - offset < kRecordHeaderBytes) return false;
    const RecordHeader header(file_.data() + offset, big_endian_);
    if (!is_known_record(header.type) || is_compressed(header.type) || header.size % 8 != 0 ||
        header.size == 0 || header.size > end_ - offset) {
      return false;
    }
    offset += header.size;
  }
  return true;
}

bool RecordStream::resynchronize() {
  // A zstd stream cannot be entered in the middle.
  if (compressed()) return false;
  for (offset_ = damage_offset_ + 1; offset_ < end_; ++offset_) {
    if (records_start_at(offset_)) return true;
  }
  return false;
}

}  // namespace perfregs::detail
