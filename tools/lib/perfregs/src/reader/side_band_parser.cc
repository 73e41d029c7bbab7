// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/side_band_parser.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfregs::detail {

void SideBandParser::add(const Record& record) {
  Cursor body(record.body, index_.metadata.big_endian);
  switch (record.type) {
    case kRecordMmap:
    case kRecordMmap2:
      add_mmap(record, body);
      break;
    case kRecordComm: {
      const Comm comm{body.i32(), body.i32(), read_name(body), (record.misc & kMiscCommExec) != 0};
      keep(record, body, comm);
      break;
    }
    case kRecordFork:
    case kRecordExit: {
      const int32_t pid = body.i32();
      const int32_t parent_pid = body.i32();
      const int32_t tid = body.i32();
      const int32_t parent_tid = body.i32();
      body.u64();  // a time that is not on the clock of the samples in every kernel
      if (record.type == kRecordExit) {
        keep(record, body, Exit{pid, tid});
      } else {
        keep(record, body,
             Fork{pid, tid, parent_pid, parent_tid, (record.misc & kMiscForkExec) != 0});
      }
      break;
    }
    case kRecordKsymbol:
      add_kernel_symbol(record, body);
      break;
    case kRecordLost:
      body.u64();  // the event's id
      lost_in_buffer_ += body.u64();
      break;
    case kRecordLostSamples:
      add_lost_samples(record, body);
      break;
    case kRecordThrottle:
      ++index_.totals.throttles;
      break;
    case kRecordAuxtrace:
      index_.totals.aux_bytes += body.u64();
      break;
    default:
      break;
  }
}

void SideBandParser::finish() {
  index_.totals.lost_samples = std::max(lost_in_buffer_, lost_in_summary_) + lost_in_hardware_;
  if (index_.events.timed()) {
    std::ranges::stable_sort(index_.side_band, {}, &SideBand::moment);
    std::ranges::stable_sort(index_.kernel_symbols, {}, &KernelSymbol::moment);
    return;
  }
  for (size_t i = 0; i < positions_.size(); ++i) index_.side_band[i].moment = positions_[i];
  for (size_t i = 0; i < symbol_positions_.size(); ++i)
    index_.kernel_symbols[i].moment = symbol_positions_[i];
}

void SideBandParser::add_kernel_symbol(const Record& record, Cursor& body) {
  constexpr uint16_t kUnregister = 1;
  check_room(record);
  KernelSymbol symbol;
  symbol.address = body.u64();
  symbol.size = body.u32();
  body.u16();  // whether it is BPF
  symbol.removed = (body.u16() & kUnregister) != 0;
  symbol.name = read_name(body);
  symbol.moment = index_.events.side_band_time(body.rest());
  index_.kernel_symbols.push_back(symbol);
  symbol_positions_.push_back(record.position);
}

void SideBandParser::add_mmap(const Record& record, Cursor& body) {
  constexpr size_t kMaxIdBytes = 20;
  if ((record.misc & kMiscMmapData) != 0) return;
  Mmap mapping;
  mapping.mode = cpu_mode(record.misc);
  mapping.pid = body.i32();
  mapping.tid = body.i32();
  mapping.start = body.u64();
  mapping.size = body.u64();
  mapping.file_offset = body.u64();
  if (record.type == kRecordMmap2) {
    if ((record.misc & kMiscMmapBuildId) != 0) {
      const size_t size = std::min(static_cast<size_t>(body.take(4)[0]), kMaxIdBytes);
      mapping.build_id = index_.strings.keep_as_hex(body.take(kMaxIdBytes).first(size));
    } else {
      mapping.device_major = body.u32();
      mapping.device_minor = body.u32();
      mapping.inode = body.u64();
      mapping.inode_generation = body.u64();
    }
    body.u64();  // protection and flags
  }
  mapping.path = read_name(body);
  keep(record, body, mapping);
}

// The kernel writes this record for samples that the hardware dropped. perf writes it too, without
// a time: for what a BPF filter left out on purpose, and as a closing summary of the losses that
// LOST records have already told of.
void SideBandParser::add_lost_samples(const Record& record, Cursor& body) {
  if ((record.misc & kMiscLostSamplesBpf) != 0) return;
  const uint64_t lost = body.u64();
  (index_.events.side_band_time(body.rest()) == 0 ? lost_in_summary_ : lost_in_hardware_) += lost;
}

std::string_view SideBandParser::read_name(Cursor& body) {
  const std::string_view name = c_string(body.rest());
  const size_t padded = (name.size() + 8) & ~size_t{7};
  body.take(std::min(padded, body.rest().size()));
  return index_.strings.keep(name);
}

void SideBandParser::check_room(const Record& record) const {
  const size_t kept = positions_.size() + symbol_positions_.size();
  if (kept == max_side_band_records(index_.metadata.bytes)) {
    throw Error(
        fmt::format("{}: offset {}: there are more mmap, comm, fork and exit records than the "
                    "limit of {} for a file of this size",
                    index_.files.front().name(), record.offset, kept));
  }
}

void SideBandParser::keep(const Record& record, const Cursor& tail,
                          const decltype(SideBand::record)& parsed) {
  check_room(record);
  index_.side_band.push_back({index_.events.side_band_time(tail.rest()), parsed});
  positions_.push_back(record.position);
}

}  // namespace perfregs::detail
