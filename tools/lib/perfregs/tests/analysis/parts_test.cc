// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The parts that need no recording, mostly against plain reference code.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "analysis/lanes.h"
#include "analysis/value_counter.h"
#include "analysis/x86/x86.h"
#include "symbols/address_space.h"

namespace perfregs::detail {
namespace {

TEST(AddressSpace, AgreesWithASearchOfEveryMappingWhereverItClaimsTo) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::vector<Mapping> mappings;
    AddressSpace space;
    for (uint64_t n = 0, moment = 0; n < static_cast<uint64_t>(round);
         ++n, moment += random() % 2) {
      const uint64_t start = random() % 30;
      space.add(mappings.emplace_back(Mapping{start, start + random() % 12, moment, n + 1}));
    }
    space.index();
    const auto expected = [&](uint64_t address, uint64_t moment) {
      uint64_t bias = 0;
      for (const Mapping& m : mappings) {
        if (address >= m.start && address < m.end && m.moment <= moment) bias = m.bias;
      }
      return bias;
    };

    for (int query = 0; query < 50; ++query) {
      const uint64_t address = random() % 44;
      const uint64_t moment = random() % 24;
      Validity validity;
      const Mapping* found = space.find(address, moment, validity);
      ASSERT_TRUE(validity.covers(address, moment));
      for (uint64_t other = 0; other < 44 * 24; ++other) {
        if (!validity.covers(other % 44, other / 44)) continue;
        ASSERT_EQ(found != nullptr ? found->bias : 0, expected(other % 44, other / 44));
      }
    }
  }
}

template <typename Float>
void check_classes() {
  using Limits = std::numeric_limits<Float>;
  const std::array<Float, 9> kinds = {0,
                                      Limits::denorm_min(),
                                      Limits::min() - Limits::denorm_min(),
                                      Limits::min(),
                                      1,
                                      Limits::max(),
                                      Limits::infinity(),
                                      Limits::quiet_NaN(),
                                      Limits::signaling_NaN()};
  std::mt19937 random(2);
  for (int round = 0; round < 4000; ++round) {
    std::array<Float, sizeof(Vector) / sizeof(Float)> lanes{};
    const unsigned count = 1U << random() % std::bit_width(lanes.size());
    LaneMasks expected;
    for (unsigned n = 0; n < count; ++n) {
      const Float magnitude = random() % 4 == 0 ? kinds[random() % kinds.size()] : 3;
      lanes[n] = random() % 2 == 0 ? magnitude : -magnitude;
      const auto is = [&](int kind) { return uint64_t{std::fpclassify(lanes[n]) == kind} << n; };
      expected.zero |= is(FP_ZERO);
      expected.denormal |= is(FP_SUBNORMAL);
      expected.nan |= is(FP_NAN);
      expected.infinite |= is(FP_INFINITE);
      expected.negative |= uint64_t{std::signbit(lanes[n])} << n;
    }
    for (const LaneClassifier classify : lane_classifiers()) {
      const LaneMasks masks =
          classify(std::bit_cast<Vector>(lanes), {ElementType::Kind::kFloat, sizeof(Float)}, count);
      ASSERT_EQ(std::tie(masks.zero, masks.denormal, masks.nan, masks.infinite, masks.negative),
                std::tie(expected.zero, expected.denormal, expected.nan, expected.infinite,
                         expected.negative));
    }
  }
}

TEST(Lanes, SinglesAreClassedAsTheCLibraryDoes) { check_classes<float>(); }
TEST(Lanes, DoublesAreClassedAsTheCLibraryDoes) { check_classes<double>(); }

void check_halves_and_bytes(LaneClassifier classify_lanes) {
  const LaneMasks halves = classify_lanes({0x7e00'fc00'03ff'8000, 0x3c00'7bff'0400'0001},
                                          {ElementType::Kind::kFloat, 2}, 8);
  EXPECT_EQ(halves.zero, 0x01);
  EXPECT_EQ(halves.denormal, 0x12);
  EXPECT_EQ(halves.infinite, 0x04);
  EXPECT_EQ(halves.nan, 0x08);
  EXPECT_EQ(classify_lanes({0x8000, 0, 0, 0, 0, 0, 0, uint64_t{1} << 56},
                           {ElementType::Kind::kSigned, 1}, 64)
                .zero,
            0x7fff'ffff'ffff'fffd);
}

TEST(Lanes, HalvesAndBytes) { std::ranges::for_each(lane_classifiers(), check_halves_and_bytes); }

TEST(ValueCounter, FewValuesAreCountedExactly) {
  ValueCounter counter;
  for (uint64_t value = 1; value <= 16; ++value) {
    for (uint64_t n = 0; n < value; ++n) counter.add(value, &value, 1);
  }
  const ValueProfile profile = counter.profile();
  EXPECT_TRUE(profile.complete);
  ASSERT_EQ(profile.top.size(), 16);
  EXPECT_EQ(profile.top.front().samples, 16);
  for (const TopValue& top : profile.top) EXPECT_EQ(top.samples, top.qwords[0]);
}

TEST(ValueCounter, FrequentValuesSurviveNoise) {
  std::mt19937_64 random(3);
  ValueCounter counter(2);
  for (int n = 0; n < 40000; ++n) {
    const uint64_t high = n % 10 < 3 ? 7 : n % 10 == 3 ? 8 : random();
    const std::array<uint64_t, 2> value = {1, high};
    counter.add(ValueCounter::key_of(value.data(), 2), value.data(), 1);
  }
  const ValueProfile profile = counter.profile();
  EXPECT_FALSE(profile.complete);
  EXPECT_EQ(profile.top[0].qwords, (std::vector<uint64_t>{1, 7}));
  EXPECT_NEAR(profile.invariance(), 0.3, 0.002);
  EXPECT_EQ(profile.top[1].qwords[1], 8);
  EXPECT_LE(profile.top[1].samples, 4000);
  EXPECT_GE(profile.top[1].samples, 3900);
}

const InstructionSet& isa = x86::instruction_set(true);

// Such as "256x8: ymm1=8f32 memory=8f32! >ymm0=8f32". A result has ">", a mask "&", and what cannot
// be seen "!".
std::string summary(const std::vector<uint8_t>& bytes, bool after) {
  const auto instruction = isa.decode({bytes});
  if (!instruction) return "undecodable";
  const InstructionTraits& traits = instruction->traits;
  std::string text =
      std::array{"none", "scalar", "128", "256", "512"}[static_cast<int>(traits.width)];
  text += "x" + std::to_string(traits.lanes) + ":";
  for (const RegisterUse& use : instruction->operands) {
    text += use.role == Operand::Role::kResult ? " >"
            : use.role == Operand::Role::kMask ? " &"
                                               : " ";
    text += isa.register_name(use);
    if (use.file == RegisterFile::kVector) {
      text += "=" + std::to_string(use.lanes) + "biuf"[static_cast<int>(use.type.kind)] +
              std::to_string(use.type.bytes * 8);
    }
    const bool lost = use.is_result() ? !after : after && instruction->written[use.index()];
    if (use.in_memory() || lost) text += "!";
  }
  return text;
}

TEST(Decoder, KnowsTheOperandsOfAwkwardInstructions) {
  struct Case {
    std::vector<uint8_t> bytes;
    bool after;
    const char* text;
    const char* summary;
  };
  const std::vector<Case> cases = {
      {{0xf3, 0x0f, 0x59, 0xc1},
       false,
       "mulss xmm0, xmm1",
       "scalarx1: xmm0=1f32 xmm1=1f32 >xmm0=1f32!"},
      {{0xf3, 0x0f, 0x59, 0xc1},
       true,
       "mulss xmm0, xmm1",
       "scalarx1: xmm0=1f32! xmm1=1f32 >xmm0=1f32"},
      {{0xc5, 0xf3, 0x51, 0xc2},
       false,
       "vsqrtsd xmm0, xmm1, xmm2",
       "scalarx1: xmm2=1f64 >xmm0=1f64!"},
      {{0x66, 0x0f, 0x3a, 0x0b, 0xc1, 0x01},
       true,
       "roundsd xmm0, xmm1, 0x01",
       "scalarx1: xmm1=1f64 >xmm0=1f64"},
      {{0xc4, 0xe1, 0xf3, 0x2a, 0xc0},
       true,
       "vcvtsi2sd xmm0, xmm1, rax",
       "scalarx1: rax >xmm0=1f64"},
      {{0x66, 0x0f, 0x38, 0x39, 0xc1},
       false,
       "pminsd xmm0, xmm1",
       "128x4: xmm0=4i32 xmm1=4i32 >xmm0=4i32!"},
      {{0x62, 0xf1, 0x74, 0x49, 0x59, 0xc2},
       false,
       "vmulps zmm0 {k1}, zmm1, zmm2",
       "512x16: &k1 zmm1=16f32 zmm2=16f32 >zmm0=16f32!"},
      {{0x62, 0xf2, 0xf5, 0x49, 0xb8, 0xc1},
       false,
       "vfmadd231pd zmm0 {k1}, zmm1, zmm1",
       "512x8: zmm0=8f64 &k1 zmm1=8f64 >zmm0=8f64!"},
      {{0x62, 0xf2, 0x75, 0x49, 0x65, 0xc2},
       false,
       "vblendmps zmm0 {k1}, zmm1, zmm2",
       "512x16: k1 zmm1=16f32 zmm2=16f32 >zmm0=16f32!"},
      {{0x62, 0xf1, 0x75, 0x49, 0x74, 0xca},
       true,
       "vpcmpeqb k1 {k1}, zmm1, zmm2",
       "512x64: &k1! zmm1=64u8 zmm2=64u8 >k1"},
      {{0xc5, 0xf4, 0xc2, 0xc2, 0x01},
       true,
       "vcmpps ymm0, ymm1, ymm2, 0x01",
       "256x8: ymm1=8f32 ymm2=8f32 >ymm0=8b32"},
      {{0x62, 0xf1, 0x7c, 0x48, 0x5a, 0xc1},
       true,
       "vcvtps2pd zmm0, ymm1",
       "512x8: ymm1=8f32 >zmm0=8f64"},
      {{0xc4, 0xe2, 0x7d, 0x18, 0xc1},
       true,
       "vbroadcastss ymm0, xmm1",
       "256x8: xmm1=1f32 >ymm0=8f32"},
      {{0xc4, 0xe2, 0x6d, 0x93, 0x04, 0x88},
       false,
       "vgatherqps xmm0, dword ptr [rax+ymm1*4], xmm2",
       "256x4: memory! &xmm2=4b32 >xmm0=4f32!"},
      {{0xc5, 0xf5, 0xdb, 0x00},
       false,
       "vpand ymm0, ymm1, [rax]",
       "256x8: ymm1=8b32 memory! >ymm0=8b32!"},
      {{0xc5, 0xf0, 0x57, 0xc1}, false, "vxorps xmm0, xmm1, xmm1", "nonex0:"},
      {{0x31, 0xd2}, false, "xor edx, edx", "nonex0:"},
      {{0x48, 0xf7, 0xf1}, true, "div rcx", "nonex0: rcx rax! rdx! >rax >rdx"},
      {{0x55}, false, "push rbp", "nonex0: rbp"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(isa.disassemble({c.bytes}), c.text);
    EXPECT_EQ(summary(c.bytes, c.after), c.summary) << c.text;
  }
}

TEST(Decoder, AGlanceMissesNoVectorInstruction) {
  std::mt19937 random(4);
  const std::vector<std::vector<uint8_t>> starts = {
      {}, {0x0f}, {0x66, 0x0f}, {0xf3, 0x0f}, {0xc5}, {0xc4}, {0x62}, {0x66, 0x0f, 0x38}};
  int vector_instructions = 0;
  for (int round = 0; round < 20000; ++round) {
    std::vector<uint8_t> bytes = starts[round % starts.size()];
    while (bytes.size() < 15) bytes.push_back(random());
    const auto instruction = isa.decode({bytes});
    if (!instruction || instruction->traits.lanes == 0) continue;
    ++vector_instructions;
    ASSERT_EQ(isa.glance({bytes}), Glance::kMayUseVectors) << isa.disassemble({bytes});
    ASSERT_TRUE(isa.step({bytes})->notable) << isa.disassemble({bytes});
    for (const RegisterUse& use : instruction->operands) {
      ASSERT_LE(use.bytes(), sizeof(Vector)) << isa.disassemble({bytes});
    }
  }
  EXPECT_GT(vector_instructions, 1000);
}

TEST(Decoder, TheWidestVectorsGoByTheModel) {
  EXPECT_EQ(x86::widest_vectors("GenuineIntel,6,143,8"), Width::k256);
  EXPECT_EQ(x86::widest_vectors("AuthenticAMD,25,1,1"), Width::k256);
  EXPECT_EQ(x86::widest_vectors("GenuineIntel,6,150,1"), Width::kNone);  // Tremont
  EXPECT_EQ(x86::widest_vectors("GenuineIntel,6,26,5"), Width::kNone);
  EXPECT_EQ(x86::widest_vectors(""), Width::kNone);
}

}  // namespace
}  // namespace perfregs::detail
