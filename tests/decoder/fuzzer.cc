// SPDX-License-Identifier: GPL-2.0
// libFuzzer's entry to the PEBS decoder.

#include "checked_decode.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using decoder_test::Format;
  decoder_test::decode_all(Format::kAdaptive, {data, size});
  decoder_test::decode_all(Format::kArch, {data, size});
  return 0;
}
