// SPDX-License-Identifier: GPL-2.0
// Runs the kernel's PEBS decoder in user space, and holds it to what it promises for any input.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

extern "C" {
#include "pebs_decode.h"
}

namespace decoder_test {

enum class Format { kAdaptive, kArch };

// Bytes in each part, by perf_x86_simd_part.
inline constexpr std::size_t kPartSize[PERF_SIMD_NR_PARTS] = {256, 256, 128, 64, 512, 1024, 8};

struct Decoded {
  std::vector<pebs_record> records;
  bool damaged = false;
};

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "the decoder broke a promise: %s\n", promise);
  std::abort();
}

inline void require_within(const void* group, std::size_t size, const pebs_span& record) {
  const auto* at = static_cast<const std::uint8_t*>(group);
  require(at == nullptr || (at >= record.at && at + size <= record.end),
          "every group lies within its record");
}

inline Decoded decode_all(Format format, std::span<const std::uint8_t> bytes) {
  const auto decode = format == Format::kArch ? pebs_decode_arch : pebs_decode_adaptive;
  const auto skip = format == Format::kArch ? pebs_skip_arch : pebs_skip_adaptive;
  pebs_span rest{bytes.data(), bytes.data() + bytes.size()};
  Decoded decoded;

  for (pebs_record record{};;) {
    const std::uint8_t* start = rest.at;
    pebs_span after_twin = rest;
    pebs_record twin = record;
    const bool skipped = skip(&after_twin, &twin);
    const pebs_result result = decode(&rest, &record);
    require(!skipped || (result == PEBS_RECORD && rest.at == after_twin.at &&
                         record.counters == twin.counters),
            "a record that can be skipped decodes, to the same end and counters");
    require(rest.at >= start && rest.at <= rest.end, "the position stays in the buffer");
    require(rest.end == bytes.data() + bytes.size(), "the end of the buffer stays put");
    if (result != PEBS_RECORD) {
      decoded.damaged = result == PEBS_DAMAGED;
      require(decoded.damaged == (rest.at != rest.end), "bytes are left only after damage");
      return decoded;
    }

    const pebs_span used{start, rest.at};
    require(used.at < used.end, "each record takes room");
    require_within(record.mem, sizeof(pebs_mem), used);
    require_within(record.gprs, sizeof(pebs_record_gprs), used);
    require_within(record.lbr, std::size_t{record.nr_lbr} * PEBS_LBR_ENTRY_SIZE, used);
    if (record.counted != 0)
      require_within(record.counts, 8 * std::size_t(std::popcount(record.counted)), used);
    for (unsigned part = 0; part < PERF_SIMD_NR_PARTS; ++part) {
      if ((record.regs.present >> part & 1) != 0)
        require_within(record.regs.part[part], kPartSize[part], used);
    }
    decoded.records.push_back(record);
  }
}

}  // namespace decoder_test
