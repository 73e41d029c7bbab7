// SPDX-License-Identifier: GPL-2.0
// Seeded random buffers: what was encoded is decoded, however it is split, and damage costs
// nothing that lies before it.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <random>

#include "checked_decode.h"

namespace decoder_test {
namespace {

using Words = std::vector<std::uint64_t>;

constexpr std::uint64_t bit(unsigned n) { return std::uint64_t{1} << n; }

// Where the encoder put a record's groups, in words from the start of the buffer.
struct Placed {
  std::size_t ip = 0, end = 0;
  std::optional<std::size_t> mem, gprs, lbr, counts;
  std::uint64_t counted = 0;
  unsigned nr_lbr = 0, present = 0;
  std::array<std::optional<std::size_t>, PERF_SIMD_NR_PARTS> part;
};

class Encoder {
 public:
  Encoder(Format format, unsigned seed) : random_(seed) {
    for (auto left = 1 + random_() % 5; left > 0; --left) {
      Placed record = format == Format::kArch ? arch() : adaptive();
      record.end = words.size();
      records.push_back(record);
    }
  }

  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    return {reinterpret_cast<const std::uint8_t*>(words.data()), words.size() * 8};
  }

  Words words;
  std::vector<Placed> records;

 private:
  bool flip() { return (random_() & 1) != 0; }

  std::size_t append(std::size_t size) {
    const std::size_t at = words.size();
    for (std::size_t i = 0; i < size / 8; ++i) words.push_back(random_());
    return at;
  }

  void append_counts(Placed& record) {
    const bool metrics = flip();
    record.counted = random_() & 0x7f000003ff;
    words.push_back(record.counted);
    words.push_back(metrics ? 3 : 0);
    record.counts = append(8 * std::size_t(std::popcount(record.counted) + (metrics ? 2 : 0)));
  }

  Placed adaptive() {
    Placed record;
    const std::size_t head = append(32);
    const std::uint64_t groups = random_() % 32, last_lbr = random_() % 32;
    record.ip = head + 1;
    if ((groups & 1) != 0) record.mem = append(32) + 1;
    if ((groups & 2) != 0) record.gprs = append(144);
    if ((groups & 4) != 0) place(record, PERF_X86_PART_XMM, append(256));
    if ((groups & 8) != 0) {
      record.nr_lbr = last_lbr + 1;
      record.lbr = append(24 * (last_lbr + 1));
    }
    if ((groups & 16) != 0) append_counts(record);
    words[head] = groups | last_lbr << 24 | (words.size() - head) * 8 << 48;
    return record;
  }

  static void place(Placed& record, unsigned part, std::optional<std::size_t> at) {
    record.present |= 1U << part;
    record.part[part] = at;
  }

  void open_fragment() {
    while (random_() % 4 == 0) {
      const std::size_t size = 16 * (1 + random_() % 4);
      const std::size_t null_record = append(size);
      words[null_record] = size;
    }
    head_ = append(16);
    words[head_] = bit(30);
    xer_.reset();
  }

  void close_fragment(std::uint64_t flags) {
    append(words.size() % 2 * 8);
    words[head_] |= flags | (words.size() - head_) * 8;
  }

  bool add_group(std::uint64_t flag) {
    if (flip()) return false;
    if (random_() % 3 == 0) {
      close_fragment(bit(31));
      open_fragment();
    }
    words[head_] |= flag;
    return true;
  }

  Placed arch() {
    constexpr unsigned kFlag[] = {49, 50, 51, 53, 54, 55}, kXfeature[] = {1, 2, 19, 5, 6, 7};
    Placed record;

    open_fragment();
    words[head_] |= bit(63);
    record.ip = append(48);
    if (add_group(bit(62))) record.mem = append(64) + 5;
    if (add_group(bit(61))) {
      record.gprs = append(160);
      place(record, PERF_X86_PART_SSP, *record.gprs + 18);
    }
    for (unsigned part = 0; part < std::size(kFlag); ++part) {
      if (!add_group(bit(kFlag[part]))) continue;
      if (!xer_) xer_ = append(16);
      const std::size_t at = append(kPartSize[part]);
      const bool in_use = (words[*xer_] & bit(kXfeature[part])) != 0;
      place(record, part, in_use ? std::optional(at) : std::nullopt);
    }
    if (const std::uint64_t code = 1 + random_() % 3; add_group(code << 40)) {
      const std::size_t depth = append(48) + 2;
      words[depth] = random_() % 33;
      record.nr_lbr = code == 3 ? words[depth] : 8 * code;
      record.lbr = append(24 * std::size_t{record.nr_lbr});
    }
    if (add_group(bit(36))) append_counts(record);
    close_fragment(0);
    return record;
  }

  std::mt19937_64 random_;
  std::size_t head_ = 0;
  std::optional<std::size_t> xer_;
};

void expect_record(const pebs_record& got, const Placed& want, const Words& words) {
  const auto at = [&](std::optional<std::size_t> index) -> const void* {
    return index ? words.data() + *index : nullptr;
  };
  EXPECT_EQ(got.ip, words[want.ip]);
  EXPECT_EQ(got.counters, words[want.ip + 1]);
  EXPECT_EQ(got.tsc, words[want.ip + 2]);
  EXPECT_EQ(got.mem, at(want.mem));
  EXPECT_EQ(got.gprs, at(want.gprs));
  EXPECT_EQ(got.lbr, at(want.lbr));
  EXPECT_EQ(got.nr_lbr, want.nr_lbr);
  EXPECT_EQ(got.counted, want.counted);
  EXPECT_EQ(got.counted != 0 ? got.counts : nullptr, want.counted != 0 ? at(want.counts) : nullptr);
  ASSERT_EQ(got.regs.present, want.present);
  for (unsigned part = 0; part < PERF_SIMD_NR_PARTS; ++part) {
    if ((want.present >> part & 1) == 0) continue;
    EXPECT_EQ(got.regs.part[part], at(want.part[part])) << "part " << part;
  }
}

class Decoder : public testing::TestWithParam<Format> {};

constexpr unsigned kSeeds = 3000;

TEST_P(Decoder, FindsWhatWasEncoded) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Encoder encoded(GetParam(), seed);
    const Decoded decoded = decode_all(GetParam(), encoded.bytes());
    EXPECT_FALSE(decoded.damaged);
    ASSERT_EQ(decoded.records.size(), encoded.records.size());
    for (std::size_t i = 0; i < decoded.records.size(); ++i)
      expect_record(decoded.records[i], encoded.records[i], encoded.words);
  }
}

TEST_P(Decoder, ACutBufferGivesExactlyItsWholeRecords) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    const Encoder encoded(GetParam(), seed);
    const std::size_t size = std::mt19937(seed)() % encoded.bytes().size();
    // A copy, so that ASan guards the very end.
    const std::vector cut(encoded.bytes().data(), encoded.bytes().data() + size);
    const auto whole = std::ranges::count_if(
        encoded.records, [&](const Placed& record) { return record.end * 8 <= size; });
    EXPECT_EQ(std::ssize(decode_all(GetParam(), cut).records), whole) << "seed " << seed;
  }
}

TEST_P(Decoder, DamageSparesTheRecordsBeforeIt) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Encoder encoded(GetParam(), seed);
    std::mt19937_64 random(seed);
    const std::size_t spared = random() % encoded.records.size();
    encoded.words[spared == 0 ? 0 : encoded.records[spared - 1].end] ^= bit(random() % 64);

    const Decoded decoded = decode_all(GetParam(), encoded.bytes());
    ASSERT_GE(decoded.records.size(), spared);
    for (std::size_t i = 0; i < spared; ++i)
      expect_record(decoded.records[i], encoded.records[i], encoded.words);
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, Decoder, testing::Values(Format::kAdaptive, Format::kArch));

}  // namespace
}  // namespace decoder_test
