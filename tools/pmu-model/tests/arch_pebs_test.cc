// SPDX-License-Identifier: GPL-2.0
// Architectural PEBS.
#include <set>

#include "cpu.h"

namespace {

constexpr uint64_t kBuffer = 0x7650000;
constexpr uint32_t kIndex = 0x3f5;
constexpr uint64_t kFull = B(31);
constexpr uint64_t kEnable = B(32);
constexpr uint64_t kPoison = 0xdeadbeefdeadbeef;

// CFG_C and the header.
constexpr uint64_t kHeader = B(63) | B(30);
constexpr uint64_t kContinued = B(31);
constexpr uint64_t kAllow = B(35);
constexpr uint64_t kLbr = B(41) | B(40);
constexpr uint64_t kXmm = B(49);
constexpr uint64_t kYmmHigh = B(50);
constexpr uint64_t kXer = 0xeeULL << 48;
constexpr uint64_t kGprs = B(61);
constexpr uint64_t kAux = B(62);
constexpr uint64_t kEveryGroup = kAux | kGprs | kXer | kLbr;

class PebsCpu : public Cpu {
 public:
  explicit PebsCpu(const std::string& options = "", const char* profile = "diamondrapids",
                   unsigned index = 0)
      : Cpu(profile, options, index) {
    FillRegisters();
    SetBuffer(8, 16);
  }

  void SetBuffer(unsigned order, uint64_t threshold, uint64_t enable = kEnable) {
    Write(0x3f4, kBuffer | order);
    Write(kIndex, threshold / 16 << 36 | enable);
  }

  void Sample(unsigned counter, uint64_t groups, uint64_t period, uint64_t event = kInstructions) {
    Write(0x1903 + 4 * counter, B(63) | groups | (B(32) - period));
    Start(counter, event | kUser, Minus(period));
  }

  // The record of one instruction.
  Qwords Record(uint64_t groups) {
    Sample(0, groups, 1);
    Run(1);
    return Buffer();
  }

  uint64_t Offset() const { return Read(kIndex) & 0x7fffff0; }
  Qwords Buffer() const { return Dump(physical, kBuffer, Offset()); }
};

Qwords Basic(uint64_t ip, uint64_t counters) { return {ip, counters, Cpu::kTsc, 0x10001, 0, 0}; }

Qwords Series(uint64_t first, unsigned count) {
  Qwords qwords;
  while (qwords.size() < count) qwords.push_back(first++);
  return qwords;
}

TEST(ArchPebs, RecordWithEveryGroup) {
  PebsCpu cpu("skid=50");
  cpu.registers.ssp = 0x7ffff000;
  cpu.registers.shadow_stack = true;
  cpu.Write(0x14ce, 0x7f0005);
  cpu.Write(0x1de, 0x99);
  cpu.Sample(3, kEveryGroup, 1, 0x82d0);
  cpu.Branch(PMU_MODEL_BRANCH_CONDITIONAL, 0x5000);
  cpu.Access(0xabc0, 0xdef0);
  cpu.Run(100);
  EXPECT_EQ(cpu.Buffer(), Join({{kHeader | kEveryGroup | 3360, 0},
                                Basic(0x5000, B(3)),
                                {0xdef0, 0, 0, 0, 0, 1, 5ULL << 32 | 6, 0},
                                Cpu::GprGroup(0x5004),
                                {0x7ffff000, 0},
                                {0xe6 | B(19), 0},
                                Cpu::Lanes(0, 0, 1),
                                Cpu::Lanes(0, 2, 3),
                                Series(Cpu::Gpr(16), 16),
                                Series(Cpu::Opmask(0), 8),
                                Cpu::Lanes(0, 4, 7),
                                Cpu::Lanes(16, 0, 7),
                                {0, 0x7f0005, 32, 0, 0x99, 0},
                                {Cpu::kFirstIp, 0x5000, B(60) | 1},
                                Qwords(31 * 3)}));
  EXPECT_EQ(cpu.pmis, Qwords{52});
  EXPECT_EQ(cpu.Read(kStatus), B(54));
  cpu.Write(kStatusReset, B(54));
  EXPECT_EQ(cpu.Read(kStatus), 0U);
}

TEST(ArchPebs, AbsentGroupsTakeNoRoom) {
  const std::map<uint64_t, uint64_t> size_by_groups = {
      {0, 64},
      {kGprs, 224},
      {kGprs | kXmm, 496},
      {kAux | kGprs | kXmm | kYmmHigh | kLbr, 1632},
      {B(40), 64 + 48 + 8 * 24},
      {B(41), 64 + 48 + 16 * 24}};
  for (const auto& [groups, size] : size_by_groups) {
    const Qwords record = PebsCpu("", "pantherlake").Record(groups);
    EXPECT_EQ(record[0], kHeader | groups | size);
    EXPECT_EQ(record.size() * 8, size);
  }
  PebsCpu shallow;
  shallow.Write(0x14cf, 16);
  EXPECT_EQ(shallow.Record(kLbr).size() * 8, 64U + 48 + 16 * 24);
}

TEST(ArchPebs, SubGroupsInTheirInitialStateArePoisoned) {
  PebsCpu cpu;
  for (auto& zmm : cpu.registers.zmm) zmm[0] = zmm[1] = 0;
  EXPECT_EQ(cpu.Record(kXmm | kYmmHigh), Join({{kHeader | kXmm | kYmmHigh | 592, 0},
                                               Basic(Cpu::kFirstIp, 1),
                                               {B(2), 0},
                                               Qwords(32, kPoison),
                                               Cpu::Lanes(0, 2, 3)}));
}

TEST(ArchPebs, UndefinedValuesArePlainOrJunk) {
  for (const bool junk : {false, true}) {
    PebsCpu cpu(junk ? "undefined=junk" : "");
    cpu.registers.ssp = 0x1000;
    cpu.registers.long_mode = false;
    cpu.registers.xcr0 = 7;
    const Qwords record = cpu.Record(kGprs | B(53));
    EXPECT_EQ(record[0] & B(30), 0U);
    EXPECT_EQ(record[10] & 0xffffffff, Cpu::Gpr(0));
    EXPECT_EQ(record[10] >> 32 != 0, junk);
    EXPECT_EQ(record[26] != 0, junk);        // SSP
    EXPECT_EQ(record[28], junk ? B(5) : 0);  // XSTATE_BV
    EXPECT_EQ(record[30], kPoison);
  }
}

TEST(ArchPebs, CounterGroupHoldsTheAllowedCountersBeforeTheReload) {
  PebsCpu cpu;
  cpu.Start(2, kInstructions | kUser, 1000);
  cpu.Start(4, kInstructions | kUser);
  cpu.Write(0x190b, kAllow);
  cpu.Write(0x30a, 7);
  cpu.Write(0x1987, kAllow);
  cpu.Write(0x38d, 0x2000);
  cpu.Write(kGlobalControl, 0xff | B(35));
  EXPECT_EQ(cpu.Record(kAllow | 7ULL << 36), Join({{kHeader | 7ULL << 36 | 128, 0},
                                                   Basic(Cpu::kFirstIp, 1),
                                                   {5 | B(33), 3},
                                                   {0, 1001, 7},
                                                   {8, 0xdf000020},
                                                   {kPoison}}));
  cpu.SetBuffer(8, 16);
  EXPECT_EQ(cpu.Record(B(37)),
            Join({{kHeader | B(37) | 96, 0}, Basic(Cpu::kFirstIp + 4, 1), {B(33), 0, 7, kPoison}}));
}

TEST(ArchPebs, HeaderMayEchoAllowInRecord) {
  EXPECT_EQ(PebsCpu().Record(kAllow)[0], kHeader | 64);
  EXPECT_EQ(PebsCpu("echo-allow=on").Record(kAllow)[0], kHeader | kAllow | 64);
}

uint64_t CountAfterRecord(const char* options, uint32_t reload) {
  PebsCpu cpu(options);
  cpu.Sample(0, 0, 1);
  cpu.Write(0x1903, B(63) | reload);
  cpu.Run(1);
  return cpu.Count(0);
}

TEST(ArchPebs, ReloadIsWidenedAsTheOptionsSay) {
  EXPECT_EQ(CountAfterRecord("", 0x80000000), Minus(B(31)));
  EXPECT_EQ(CountAfterRecord("reload-extend=sign", 0x80000000), Minus(B(31)));
  EXPECT_EQ(CountAfterRecord("", 0x7fffffff), Minus(B(31) + 1));
  EXPECT_EQ(CountAfterRecord("reload-extend=sign", 0x7fffffff), 0x7fffffffU);
  EXPECT_EQ(CountAfterRecord("", 0), 0U);
  EXPECT_EQ(CountAfterRecord("reload-zero=extend", 0), Minus(B(32)));
}

// Runs 64-byte records, one for each instruction, into a one-page buffer.
struct Fill {
  Qwords pmis;
  uint64_t index;
};

Fill FillBuffer(const char* options, uint64_t threshold, unsigned records,
                uint64_t enable = kEnable) {
  PebsCpu cpu(options);
  cpu.SetBuffer(0, threshold, enable);
  cpu.Sample(0, 0, 1);
  cpu.Run(records);
  EXPECT_FALSE(cpu.physical.contains(kBuffer + 4096));
  return {cpu.pmis, cpu.Read(kIndex) & 0xffffffff};
}

TEST(ArchPebs, Threshold) {
  EXPECT_EQ(FillBuffer("", 128, 4).pmis, Qwords{2});
  EXPECT_EQ(FillBuffer("", 144, 4).pmis, Qwords{3});
  EXPECT_EQ(FillBuffer("threshold=exceeds", 128, 4).pmis, Qwords{3});
  EXPECT_EQ(FillBuffer("threshold-pmi=each", 128, 4).pmis, (Qwords{2, 3, 4}));
}

TEST(ArchPebs, IndexEnableGatesThePmiOrTheOutputToo) {
  EXPECT_EQ(FillBuffer("", 16, 2, 0).pmis, Qwords{});
  EXPECT_EQ(FillBuffer("", 16, 2, 0).index, 128U);
  EXPECT_EQ(FillBuffer("index-en=output", 16, 2, 0).index, 0U);
}

TEST(ArchPebs, AFullBufferDropsRecords) {
  EXPECT_EQ(FillBuffer("", 8192, 64).index, 4096U);
  EXPECT_EQ(FillBuffer("", 8192, 70).index, 4096 | kFull);
  EXPECT_EQ(FillBuffer("", 8192, 70).pmis, Qwords{});
  EXPECT_EQ(FillBuffer("full-pmi=on", 8192, 70).pmis, Qwords{65});
}

TEST(ArchPebs, OutputResumesOnlyWhenFullIsCleared) {
  PebsCpu cpu;
  cpu.Write(kIndex, kEnable | kFull);
  EXPECT_EQ(cpu.Record(0), Qwords{});
  cpu.Write(kIndex, kEnable);
  EXPECT_EQ(cpu.Record(0).size(), 8U);
}

TEST(ArchPebs, RecordMayLeaveTheOverflowBit) {
  PebsCpu cpu("overflow-bit=kept");
  cpu.Record(0);
  EXPECT_EQ(cpu.Read(kStatus), B(54) | 1);
}

Qwords Twins(const char* options) {
  PebsCpu cpu(options);
  cpu.Sample(1, 0, 1);
  cpu.Sample(6, kAux, 1);
  cpu.Run(1);
  return cpu.Buffer();
}

TEST(ArchPebs, CountersThatTriggerTogether) {
  const auto basic = [](uint64_t counters) { return Basic(Cpu::kFirstIp, counters); };
  EXPECT_EQ(Twins(""), Join({{kHeader | kAux | 128, 0}, basic(0x42), Qwords(8)}));
  EXPECT_EQ(Twins("shared=lowest"), Join({{kHeader | 64, 0}, basic(0x42)}));
  EXPECT_EQ(Twins("shared=separate"),
            Join({{kHeader | 64, 0}, basic(2), {kHeader | kAux | 128, 0}, basic(0x40), Qwords(8)}));
}

TEST(ArchPebs, OnlyPdistCountersRecordWithoutDelay) {
  PebsCpu cpu("pebs-delay=3");
  cpu.SetBuffer(8, 4096);
  cpu.Sample(1, 0, 10);
  cpu.Sample(2, 0, 10);
  cpu.Run(11);
  EXPECT_EQ(cpu.Read(kStatus), B(2));
  cpu.Run(4);
  EXPECT_EQ(cpu.Read(kStatus), 0U);
  EXPECT_EQ(cpu.Buffer(), Join({{kHeader | 64, 0},
                                Basic(Cpu::kFirstIp + 9 * Cpu::kLength, 2),
                                {kHeader | 64, 0},
                                Basic(Cpu::kFirstIp + 12 * Cpu::kLength, 4)}));
  EXPECT_EQ(cpu.Count(1), Minus(5));
  EXPECT_EQ(cpu.Count(2), Minus(8));
}

// Puts split records together again, by the rules that a driver follows.
struct Reassembly {
  std::vector<Qwords> records;
  bool cut = false;
  std::set<uint64_t> group_sets;  // of the fragments
  std::set<bool> null_inside_chain;
};

Reassembly Reassemble(const Qwords& buffer) {
  Reassembly result;
  size_t xer = 0;  // where the record's XER header is
  for (auto at = buffer.begin(); at != buffer.end();) {
    const uint64_t header = at[0];
    const uint64_t size = header & 0xffff;
    EXPECT_TRUE(size != 0 && size % 16 == 0);
    Qwords body(at + 2, at + static_cast<ptrdiff_t>(size / 8));
    at += static_cast<ptrdiff_t>(size / 8);
    if (header >> 16 == 0) {
      result.null_inside_chain.insert(result.cut);
      continue;
    }
    EXPECT_EQ((header & B(63)) == 0, result.cut);
    if (!result.cut) {
      result.records.push_back({16, 0});
      xer = 0;
    }
    Qwords& record = result.records.back();
    if ((header & kXer) != 0 && xer != 0) {
      record[xer] |= body[0];
      body.erase(body.begin(), body.begin() + 2);
    } else if ((header & kXer) != 0) {
      xer = 2 + (48 + 64 + 160) / 8;
    }
    record[0] = (record[0] | (header & ~kContinued & ~0xffffULL)) + body.size() * 8;
    record.insert(record.end(), body.begin(), body.end());
    result.cut = (header & kContinued) != 0;
    result.group_sets.insert(header & ~kContinued & ~0xffffULL);
  }
  return result;
}

Qwords ManyRecords(const std::string& options, unsigned cpu_index = 0, unsigned order = 8) {
  PebsCpu cpu(options, "diamondrapids", cpu_index);
  cpu.SetBuffer(order, 16);
  cpu.Sample(0, kEveryGroup | B(36), 1);
  cpu.Run(100);
  return cpu.Buffer();
}

TEST(ArchPebs, SplitRecordsHoldWhatWholeOnesDo) {
  const Reassembly whole = Reassemble(ManyRecords(""));
  const Reassembly split = Reassemble(ManyRecords("split=random"));
  EXPECT_EQ(whole.records.size(), 100U);
  EXPECT_TRUE(split.records == whole.records);
  EXPECT_FALSE(split.cut);
  EXPECT_EQ(whole.group_sets.size(), 1U);
  EXPECT_GT(split.group_sets.size(), 30U);
  EXPECT_EQ(split.null_inside_chain, (std::set{false, true}));
}

TEST(ArchPebs, RandomnessDependsOnSeedAndCpuAlone) {
  const Qwords first = ManyRecords("split=random:seed=7");
  EXPECT_TRUE(first == ManyRecords("split=random:seed=7"));
  EXPECT_FALSE(first == ManyRecords("split=random:seed=8"));
  EXPECT_FALSE(first == ManyRecords("split=random:seed=7", 1));
}

TEST(ArchPebs, AFullBufferMayCutAChain) {
  const Reassembly dropped = Reassemble(ManyRecords("split=random", 0, 1));
  const Reassembly cut = Reassemble(ManyRecords("split=random:full=cut", 0, 1));
  EXPECT_EQ(dropped.records.size(), 2U);
  EXPECT_FALSE(dropped.cut);
  EXPECT_EQ(cut.records.size(), 3U);
  EXPECT_TRUE(cut.cut);
}

TEST(ArchPebs, CorruptionComesAtItsRateInEveryKind) {
  PebsCpu cpu("corrupt=0.25");
  cpu.Sample(0, 0, 1);
  cpu.Run(2000);
  const Qwords buffer = cpu.Buffer();
  ASSERT_EQ(buffer.size(), 2000U * 8);
  std::map<std::string, int> faults;
  for (size_t at = 0; at < buffer.size(); at += 8) {
    const uint64_t size = buffer[at] & 0xffff;
    const uint64_t flags = (buffer[at] - size) ^ kHeader;
    faults[size == 0             ? "empty"
           : size < 64           ? "short"
           : size > 64           ? "long"
           : flags == kContinued ? "chain"
           : flags == B(63)      ? "orphan"
           : flags != 0          ? "groups"
           : buffer[at + 3] != 1 ? "body"
                                 : "none"]++;
  }
  EXPECT_EQ(faults.size(), 8U);
  EXPECT_NEAR(faults["none"], 1500, 80);
}

TEST(ArchPebs, TraceDecodesRecords) {
  PebsCpu cpu("trace=records");
  cpu.Record(B(53));
  EXPECT_EQ(cpu.trace,
            "arch record at 0x7650000\n"
            " fragment: header=8020000040000090 xstate_bv=20\n"
            "  basic: ip=400000 counters=1 tsc=123456789a retire=10001 0 0\n"
            "  opmask: 8000 8001 8002 8003 8004 8005 8006 8007\n"
            "PMI\n");
}

}  // namespace
