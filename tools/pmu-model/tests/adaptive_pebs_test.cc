// SPDX-License-Identifier: GPL-2.0
// Adaptive PEBS, through the DS area.
#include <set>

#include "cpu.h"

namespace {

constexpr uint64_t kDs = 0xfffffe0000001000;
constexpr uint64_t kBuffer = 0xfffffe0000010000;
constexpr uint64_t kAdaptive = B(34);

class DsCpu : public Cpu {
 public:
  explicit DsCpu(const char* options = "", uint64_t size = 0x10000, uint64_t threshold = 1)
      : Cpu("sapphirerapids", options) {
    FillRegisters();
    linear = {{kDs + 0x20, kBuffer},
              {kDs + 0x28, kBuffer},
              {kDs + 0x30, kBuffer + size},
              {kDs + 0x38, kBuffer + threshold}};
    Write(0x600, kDs);
  }

  void Sample(unsigned counter, uint64_t select, uint64_t period) {
    linear[kDs + 0x40 + 8 * counter] = Minus(period);
    Start(counter, select | kUser, Minus(period));
    Write(0x3f1, Read(0x3f1) | B(counter));
  }

  Qwords Buffer() const { return Dump(linear, kBuffer, linear.at(kDs + 0x28) - kBuffer); }
};

TEST(AdaptivePebs, RecordWithEveryGroup) {
  DsCpu cpu("skid=50");
  cpu.Write(0x14ce, 0x7f0005);
  cpu.Write(0x3f2, 0x0100000f);
  cpu.Write(0x3f6, 30);
  cpu.Sample(1, 0x1cd | kAdaptive, 1);
  cpu.Branch(PMU_MODEL_BRANCH_CONDITIONAL, 0x5000);
  cpu.Access(0xabc0, 0xdef0);
  cpu.Run(100);
  EXPECT_EQ(cpu.Buffer(),
            Join({{uint64_t{32 + 32 + 144 + 256 + 48} << 48 | 0x0100000f, 0x5000, B(1), Cpu::kTsc},
                  {0xabc0, 1, 31ULL << 32 | 32, 0},
                  Cpu::GprGroup(0x5004),
                  Cpu::Lanes(0, 0, 1),
                  {Cpu::kFirstIp, 0x5000, B(60) | 1, 0, 0, 0}}));
  EXPECT_EQ(cpu.pmis, Qwords{52});
  EXPECT_EQ(cpu.Read(kStatus), B(62));
}

TEST(AdaptivePebs, TheDataSourceCanComeFromTheAddress) {
  DsCpu cpu("source=address");
  cpu.Write(0x3f2, 1);
  cpu.Sample(1, 0x81d0 | kAdaptive, 1);
  cpu.Access(0x7abcd, std::nullopt);
  EXPECT_EQ(cpu.Buffer().at(5), 0xabcdU);
}

TEST(AdaptivePebs, Format6HasCounterValuesAndALargerResetArray) {
  EXPECT_EQ(DsCpu().WritableBits(0x3f2), 0xff00000fU);
  DsCpu cpu("pebs-format=6");
  EXPECT_EQ(cpu.Read(0x345) >> 8 & 15, 6U);
  EXPECT_EQ(cpu.WritableBits(0x3f2), 0x000f00ffff00003fU);
  cpu.Write(0x3f2, B(4) | B(32 + 2) | B(48));
  cpu.Start(2, kInstructions | kUser, 100);
  cpu.linear[kDs + 0x140] = Minus(50);
  cpu.Write(0x309, Minus(7));
  cpu.Write(0x38d, 2 | B(32));
  cpu.Write(0x3f1, B(32));
  cpu.Write(kGlobalControl, B(2) | B(32));
  cpu.Run(7);
  EXPECT_EQ(cpu.Buffer(), (Qwords{64ULL << 48 | B(32) | B(4), Cpu::kFirstIp + 24, B(32), Cpu::kTsc,
                                  B(32) | B(2), 0, 107, 0}));
  EXPECT_EQ(cpu.Read(0x309), Minus(50));
}

TEST(AdaptivePebs, InitResetsItOnlyWithTheOption) {
  for (const uint64_t kept : {0, 1}) {
    DsCpu cpu(kept != 0 ? "" : "offline=reset");
    cpu.Write(0x3f2, 1);
    cpu.Write(0x38d, 1);
    pmu_model_reset(cpu.model, PMU_MODEL_RESET_INIT);
    EXPECT_EQ((Qwords{cpu.Read(0x3f2), cpu.Read(0x38d)}), (Qwords{kept, kept}));
  }
}

TEST(AdaptivePebs, OnlyTheBasicGroupWithoutTheAdaptiveBit) {
  DsCpu cpu;
  cpu.Write(0x3f2, 7);
  cpu.Sample(0, kInstructions, 3);
  cpu.Run(3);
  EXPECT_EQ(cpu.Buffer(), (Qwords{32ULL << 48, Cpu::kFirstIp + 8, 1, Cpu::kTsc}));
}

TEST(AdaptivePebs, FixedCountersHaveTheirOwnResetValues) {
  DsCpu cpu;
  cpu.linear[kDs + 0x88] = Minus(10);
  cpu.Write(0x30a, Minus(5));
  cpu.Write(0x38d, 0x20 | B(36));
  cpu.Write(0x3f1, B(33));
  cpu.Write(0x3f2, 1);
  cpu.Write(kGlobalControl, B(33));
  cpu.Run(8);
  EXPECT_EQ(cpu.Buffer(),
            (Qwords{64ULL << 48 | 1, Cpu::kFirstIp + 16, B(33), Cpu::kTsc, 0, 0, 0, 0}));
  EXPECT_EQ(cpu.Read(0x30a), Minus(7));
}

TEST(AdaptivePebs, SignalsFromTheThresholdAndStopsAtTheMaximum) {
  DsCpu cpu("", 4 * 32 + 31, 3 * 32);
  cpu.Sample(0, kInstructions, 10);
  cpu.Run(55);
  EXPECT_EQ(cpu.pmis, (Qwords{30, 40, 50}));
  EXPECT_EQ(cpu.Buffer().size(), 4U * 4);
  EXPECT_FALSE(cpu.linear.contains(kBuffer + 4 * 32));
}

TEST(AdaptivePebs, CountersThatTriggerTogetherShareARecord) {
  DsCpu cpu;
  cpu.Sample(0, kInstructions, 4);
  cpu.Sample(5, 0x3c, 4);
  cpu.Run(4);
  EXPECT_EQ(cpu.Buffer(), (Qwords{32ULL << 48, Cpu::kFirstIp + 12, 0x21, Cpu::kTsc}));
}

TEST(AdaptivePebs, AnUnmappedDsAreaLosesTheRecord) {
  DsCpu cpu("trace=records");
  cpu.Sample(0, kInstructions, 4);
  cpu.Write(0x600, 0x1000);
  cpu.Run(10);
  EXPECT_EQ(cpu.Buffer(), Qwords{});
  EXPECT_EQ(cpu.trace, "record lost: the DS area at 0x1000 is not mapped\n");
}

TEST(AdaptivePebs, CorruptionDamagesHeadersInPlace) {
  DsCpu cpu("corrupt=1");
  cpu.Sample(0, kInstructions, 1);
  cpu.Run(200);
  const Qwords buffer = cpu.Buffer();
  ASSERT_EQ(buffer.size(), 200U * 4);
  std::set<std::string> faults;
  for (size_t at = 0; at < buffer.size(); at += 4) {
    const uint64_t size = buffer[at] >> 48;
    faults.insert(size == 0                 ? "empty"
                  : size < 32               ? "short"
                  : size > 32               ? "long"
                  : (buffer[at] & 0xf) != 0 ? "groups"
                  : buffer[at + 2] != 1     ? "counters"
                                            : "none");
  }
  EXPECT_EQ(faults, (std::set<std::string>{"empty", "short", "long", "groups", "counters"}));
}

}  // namespace
