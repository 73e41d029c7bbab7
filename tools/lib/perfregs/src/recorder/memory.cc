// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/memory.h"

#include <algorithm>
#include <cstring>

namespace perfregs::detail::recorder {

const Memory::Chunk& Memory::chunk_at(uint64_t address) {
  for (const Chunk& chunk : std::span(chunks_).first(std::min(loaded_, chunks_.size()))) {
    if (chunk.address == address) return chunk;
  }
  Chunk& chunk = chunks_[loaded_++ % chunks_.size()];
  chunk.address = address;
  chunk.readable = file_.read(chunk.bytes, address).size() == kChunkBytes;
  return chunk;
}

std::span<std::byte> Memory::read(uint64_t address, std::span<std::byte> into) {
  size_t done = 0;
  while (done < into.size()) {
    const size_t skip = (address + done) % kChunkBytes;
    const Chunk& chunk = chunk_at(address + done - skip);
    if (!chunk.readable) break;
    const size_t count = std::min(into.size() - done, kChunkBytes - skip);
    std::memcpy(&into[done], &chunk.bytes[skip], count);
    done += count;
  }
  return into.first(done);
}

std::optional<uint64_t> Memory::number(uint64_t address, size_t bytes) {
  uint64_t value = 0;
  if (read(address, std::as_writable_bytes(std::span(&value, 1)).first(bytes)).size() != bytes) {
    return std::nullopt;
  }
  return value;
}

}  // namespace perfregs::detail::recorder
