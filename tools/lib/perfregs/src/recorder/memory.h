// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads a process's memory during one stop, with few system calls.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "recorder/proc.h"

namespace perfregs::detail::recorder {

class Memory {
 public:
  // `file` is the process's mem file.
  explicit Memory(ProcFile& file) : file_(file) {}

  // Returns the part of `into` that could be filled.
  std::span<std::byte> read(uint64_t address, std::span<std::byte> into);
  // A little-endian number of up to 8 bytes.
  std::optional<uint64_t> number(uint64_t address, size_t bytes);

 private:
  // It divides a page, so a chunk can be read whole or not at all.
  static constexpr size_t kChunkBytes = 1024;

  struct Chunk {
    uint64_t address;
    bool readable;
    std::array<char, kChunkBytes> bytes;
  };

  const Chunk& chunk_at(uint64_t address);

  ProcFile& file_;
  std::array<Chunk, 16> chunks_;
  size_t loaded_ = 0;
};

}  // namespace perfregs::detail::recorder
