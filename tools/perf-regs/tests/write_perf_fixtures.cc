// SPDX-License-Identifier: GPL-2.0
// Writes the recordings that tests/perf/perf-files.sh gives to perf, into the current directory.
#include <fstream>

#include "builder.h"

namespace perfregs::test {
namespace {

using Samples = std::vector<std::vector<uint64_t>>;

constexpr uint32_t kSimdAttrBytes = 176;
constexpr uint32_t kStockAttrBytes = 136;  // that of Linux 6.12

// The event is cpu-clock with IP, both sides and PHYS_ADDR. The user side has AX, and the intr side
// has BX and bits 32 and 40. An attr that is long enough adds ZMM3 and K2 to the user side, and
// ZMM20 to the intr side. In a pipe, five IDs follow the attr.
std::string perf_recording(Layout layout, uint32_t attr_bytes, const Samples& samples) {
  Builder builder(layout);
  builder.without_feature(3).without_feature(6);
  builder.event(
      {.ids = layout.pipe_mode ? std::vector<uint64_t>{-1UL, -2UL, -3UL, -4UL, -5UL}
                               : std::vector<uint64_t>{},
       .type = 1,
       .size = attr_bytes,
       .config = 0,
       .period = 1000,
       .sample_type = fields({Field::kIp, Field::kRegsUser, Field::kRegsIntr, Field::kPhysAddr}),
       .sample_id_all = false,
       .regs_user = 1,
       .regs_intr = 2 | uint64_t{1} << 32 | uint64_t{1} << 40,
       .simd_enabled = 0x8001,
       .predicate_qwords = 1,
       .vector_qwords = 8,
       .predicates_user = 4,
       .vectors_intr = 1 << 20,
       .vectors_user = 8});
  for (const auto& words : samples) builder.sample(builder.writer().words(words));
  return builder.build();
}

void write_perf_recordings() {
  // The first is narrowed to 128 bits and lacks ZMM20. The second has no user side.
  const Samples simd = {
      {0x1000, 6, 0xa, 1, 2, 1, 1, 0x30, 0x31, 0xf0, 6, 0xb, 0x24, 0x55, 0, 8, 0, 1, 0xadd1},
      {0x2000, 0, 5, 0xb, 0x24, 0x55, 1, 8, 0, 1, 1, 2, 3, 4, 5, 6, 7, 0x8000000000000008, 0xadd2}};
  const Samples stock = {{0x1000, 2, 0xa, 2, 0xb, 0x24, 0x55, 0xadd1}};
  for (const bool big_endian : {false, true}) {
    for (const bool pipe_mode : {false, true}) {
      const Layout layout = {.pipe_mode = pipe_mode, .big_endian = big_endian};
      const std::string suffix =
          std::string(big_endian ? "big" : "little") + (pipe_mode ? ".pipe" : ".data");
      std::ofstream("simd-" + suffix) << perf_recording(layout, kSimdAttrBytes, simd);
      std::ofstream("old-" + suffix) << perf_recording(layout, kStockAttrBytes, stock);
    }
  }

  // Its user side claims two vectors, where the attr asks for one.
  const Samples too_many = {{0x1000, 6, 0xa, 2, 2, 0, 1, 1, 2, 3, 4, 0, 0xadd1}};
  std::ofstream("damaged.data") << perf_recording({}, kSimdAttrBytes, too_many);
}

}  // namespace
}  // namespace perfregs::test

int main() { perfregs::test::write_perf_recordings(); }
