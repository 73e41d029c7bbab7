// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/file_header.h"

#include <fmt/core.h>

#include <array>

namespace perfregs::detail {
namespace {

constexpr uint64_t kPipeHeaderBytes = 16;
constexpr uint64_t kHeaderBytesWithoutFeatures = 72;
constexpr uint64_t kHeaderBytes = 104;

bool starts_with(Bytes file, std::string_view magic) {
  return file.size() >= magic.size() && std::memcmp(file.data(), magic.data(), magic.size()) == 0;
}

const char* why_no_recording(Bytes file) {
  if (file.empty()) return "it is empty";
  if (file.size() < kMagicBytes) return "it is too short for a perf.data header";
  if (starts_with(file, "PERFFILE") || starts_with(file, "ELIFFREP")) {
    return "this is the obsolete version 1 of perf.data (PERFFILE), which is not supported; "
           "record again with perf 3.4 or later";
  }
  return "not a perf.data file: it does not start with PERFILE2";
}

std::bitset<256> read_feature_bits(Cursor& cursor) {
  std::array<uint64_t, 4> words{};
  for (uint64_t& word : words) word = cursor.u64();
  // The bitmap is an array of longs, so a 32-bit big-endian perf leaves the halves of each word
  // exchanged. The host name, which every perf records, shows whether this one did.
  const bool exchanged = cursor.big_endian() && (words[0] >> kFeatureHostname & 1) == 0 &&
                         (words[0] >> (32 + kFeatureHostname) & 1) != 0;
  std::bitset<256> bits;
  for (size_t i = 0; i < words.size(); ++i) {
    bits |= std::bitset<256>(exchanged ? std::rotl(words[i], 32) : words[i]) << (64 * i);
  }
  return bits;
}

}  // namespace

Bytes Section::of(Bytes file) const {
  if (!inside(file)) {
    throw Malformed(fmt::format("its {} bytes at offset {} go past the end of the file ({} bytes)",
                                size, offset, file.size()));
  }
  return file.subspan(offset, size);
}

bool has_magic(Bytes file) {
  return starts_with(file, "PERFILE2") || starts_with(file, "2ELIFREP");
}

FileHeader parse_file_header(Bytes file) {
  if (!has_magic(file)) throw Malformed(why_no_recording(file));
  const auto require = [&](uint64_t bytes) {
    if (file.size() < bytes) {
      throw Malformed(fmt::format("offset {}: the file is cut inside its header", file.size()));
    }
  };

  FileHeader header;
  header.big_endian = starts_with(file, "2ELIFREP");
  require(kPipeHeaderBytes);
  Cursor cursor(file.subspan(kMagicBytes), header.big_endian);
  const uint64_t size = cursor.u64();
  if (size == kPipeHeaderBytes) {
    header.pipe_mode = true;
    header.data = {size, file.size() - size};
    return header;
  }
  if (size < kHeaderBytesWithoutFeatures) {
    throw Malformed(fmt::format("offset {}: a header cannot be {} bytes long", kMagicBytes, size));
  }

  require(std::min(size, kHeaderBytes));
  header.attr_entry_bytes = cursor.u64();
  header.attrs = Section::read(cursor);
  header.data = Section::read(cursor);
  cursor.take(Section::kBytes);  // event types, which perf no longer writes
  if (size >= kHeaderBytes) header.features = read_feature_bits(cursor);
  return header;
}

}  // namespace perfregs::detail
