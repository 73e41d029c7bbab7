// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The fixed header at the start of a recording.
#pragma once

#include <bitset>
#include <cstdint>

#include "reader/cursor.h"

namespace perfregs::detail {

constexpr size_t kMagicBytes = 8;

// An offset and a size, as the file claims them.
struct Section {
  static constexpr size_t kBytes = 16;

  uint64_t offset = 0;
  uint64_t size = 0;

  static Section read(Cursor& cursor) { return {cursor.u64(), cursor.u64()}; }
  bool inside(Bytes file) const { return offset <= file.size() && size <= file.size() - offset; }
  // Throws Malformed unless it is inside.
  Bytes of(Bytes file) const;
};

struct FileHeader {
  bool big_endian = false;
  bool pipe_mode = false;  // if so, only `data` follows
  uint64_t attr_entry_bytes = 0;
  Section attrs;
  Section data;
  std::bitset<256> features;
};

bool has_magic(Bytes file);

// Throws Malformed.
FileHeader parse_file_header(Bytes file);

}  // namespace perfregs::detail
