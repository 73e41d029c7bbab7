// SPDX-License-Identifier: GPL-2.0
#include "fixtures.h"

#include "builder.h"

namespace perfregs::test {
namespace {

const uint64_t kWhoAndWhen = fields({Field::kIp, Field::kTid, Field::kTime});

// Three samples: whole, narrowed, and with nothing collected.
std::string zmm(Layout layout) {
  Builder builder(layout);
  builder.event({.name = "instructions:pp",
                 .sample_type = kWhoAndWhen | fields({Field::kRegsUser, Field::kRegsIntr}),
                 .precise_ip = 2,
                 .regs_user = 1,
                 .regs_intr = 1 | 1 << 24 | uint64_t{1} << 40,
                 .simd_enabled = 0xc001,
                 .predicate_qwords = 1,
                 .vector_qwords = 8,
                 .predicates_intr = 2,
                 .vectors_intr = 1U << 31});
  builder.build_id("/no/such/app", "\x12\x34").comm(7, 1, "app", true).fork(7, 8, 3);
  builder.mmap(7, 2, 0x400000, 0x1000, 0, "/no/such/app");
  const uint64_t floats = 0xc0000000'3fc00000;   // 1.5, -2
  const uint64_t strange = 0x7f800000'00000001;  // the least denormal, infinity
  builder.sample(
      0x400010, 7, 1'000'000'001,
      {6, 9, 0, 8, 0, 1, 6, 0, 0x16, 0x55, 1, 8, 1, 1, floats, strange, 3, 4, 5, 6, 7, ~0ULL, 0xf0},
      kUserMode | kExactIp);
  builder.sample(0x400020, 7, 1'000'000'002, {0, 6, 1, 2, 3, 1, 2, 1, 1, 0xa, 0xb, 0});
  builder.sample(0x400030, 8, 1'000'000'003, {0, 6, 1, 2, 3, 0, 8, 0, 1});
  return builder.record(2, 0, builder.writer().words({0, 5, 0, 4})).build();
}

// Events that have little in common.
std::string mixed() {
  const uint64_t id = fields({Field::kIdentifier, Field::kIp});
  Builder builder;
  builder.event({.name = "dummy", .ids = {1}, .sample_type = id});
  builder.event({.name = "loads",
                 .ids = {2},
                 .sample_type = id | fields({Field::kAddr, Field::kCpu, Field::kRegsIntr}),
                 .regs_intr = 2 | uint64_t{3} << 38});
  builder.event({.name = "branches",
                 .ids = {3},
                 .sample_type = id | fields({Field::kBranchStack, Field::kRegsIntr}),
                 .regs_intr = 1});
  builder.sample(Writer().words({2, 0x10, 0xbeef, 3, 2, 0xb, 1, 2}));
  return builder.sample(Writer().words({3, 0x20, 2, 0x1, 0x2, 0x51, 0x3, 0x4, 2, 2, 0xa})).build();
}

// Two events with a frequency, of which only the first records its periods.
std::string frequency() {
  const uint64_t id = fields({Field::kIdentifier, Field::kIp});
  Builder builder;
  builder.event(
      {.name = "cycles", .ids = {1}, .sample_type = id | fields({Field::kPeriod}), .freq = true});
  builder.event({.name = "cpu-clock", .ids = {2}, .sample_type = id, .freq = true});
  builder.sample(Writer().words({1, 0x10, 1})).sample(Writer().words({1, 0x20, 5'000'000'000}));
  return builder.sample(Writer().words({2, 0x30})).build();
}

std::string hostile_names() {
  const std::string name = "=1+1,\"\\\n\033[2J\xff\xc3\xa9";
  Builder builder;
  builder.event({.name = name}).feature(3, Writer().string(name)).comm(7, 1, name);
  return builder.mmap(7, 2, 0, 0x1000, 0, "/" + name).sample(0x10, 7, 3).build();
}

std::string bad_section() {
  return Builder().event({}).sample(1, 1, 1).feature(2, Writer().u64(0)).build();
}

}  // namespace

std::map<std::string, std::string> fixtures() {
  return {{"zmm.data", zmm({})},
          {"zmm-pipe.data", zmm({.pipe_mode = true})},
          {"zmm-big-endian.data", zmm({.big_endian = true})},
          {"zmm-zstd.data", zmm({.compressed_type = 81})},
          {"zmm-zstd2-pipe.data", zmm({.pipe_mode = true, .compressed_type = 83})},
          {"mixed.data", mixed()},
          {"frequency.data", frequency()},
          {"hostile.data", hostile_names()},
          {"bad-section.data", bad_section()}};
}

}  // namespace perfregs::test
