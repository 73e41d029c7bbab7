// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/mini_debug_info.h"

#include <lzma.h>

namespace perfregs::detail {

std::unique_ptr<ElfFile> mini_debug_info(const ElfFile& binary) {
  constexpr size_t kLargest = 128 << 20;
  const ElfSection* section = binary.find_section(".gnu_debugdata");
  lzma_stream stream{};
  if (section == nullptr || lzma_stream_decoder(&stream, kLargest, 0) != LZMA_OK) return nullptr;

  stream.next_in = section->bytes.data();
  stream.avail_in = section->bytes.size();
  std::vector<char> image;
  lzma_ret status = LZMA_OK;
  while (status == LZMA_OK && image.size() < kLargest) {
    image.resize(std::min(kLargest, 2 * image.size() + section->bytes.size() + 1));
    stream.next_out = reinterpret_cast<uint8_t*>(image.data()) + stream.total_out;
    stream.avail_out = image.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  image.resize(stream.total_out);
  lzma_end(&stream);
  return status == LZMA_STREAM_END ? ElfFile::from_memory(std::move(image)) : nullptr;
}

}  // namespace perfregs::detail
