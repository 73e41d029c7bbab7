// SPDX-License-Identifier: GPL-2.0
// Counting, overflow and the PMI.
#include "cpu.h"

namespace {

TEST(Counters, AnIdlePmuAsksForNothing) {
  for (const char* profile : {"sapphirerapids", "pantherlake", "amd", "nopmu"}) {
    Cpu cpu(profile, "cost=on:skid=9");
    cpu.Run(1000);
    cpu.Branch(PMU_MODEL_BRANCH_FAR, 0x1000, 0);
    cpu.Access(1, 2);
    EXPECT_EQ(cpu.retire_calls, 0U) << profile;
  }
}

TEST(Counters, InstructionsAreCountedInBulk) {
  Cpu cpu("diamondrapids");
  cpu.Start(0, kInstructions | kUser);
  EXPECT_EQ(pmu_model_get_demand(cpu.model, 3).wants, PMU_MODEL_WANT_COUNT);
  EXPECT_EQ(pmu_model_get_demand(cpu.model, 0).wants, 0U);
  cpu.Run(5000000000);
  EXPECT_EQ(cpu.Count(0), 5000000000U);
  EXPECT_EQ(cpu.retire_calls, 5U);
}

TEST(Counters, ObeyRingFiltersAndBothEnables) {
  Cpu cpu("sapphirerapids");
  cpu.Start(0, kInstructions | kUser);
  cpu.Start(1, kInstructions | kKernel);
  cpu.Start(2, 0x3c | kUser | kKernel);
  cpu.Start(3, kInstructions | B(16) | B(17));
  cpu.Start(4, kInstructions | kUser | kKernel);
  cpu.Write(kGlobalControl, 0xf);
  cpu.Run(10);
  cpu.Branch(PMU_MODEL_BRANCH_FAR, 0x1000, 0);
  cpu.Run(100);
  EXPECT_EQ((Qwords{cpu.Count(0), cpu.Count(1), cpu.Count(2), cpu.Count(3), cpu.Count(4)}),
            (Qwords{11, 100, 111, 0, 0}));
}

TEST(Counters, FixedOnesCountTheirOwnEvents) {
  Cpu big("diamondrapids");
  big.Write(0x38d, 0x2132);
  big.Write(kGlobalControl, 0xfULL << 32 | B(48));
  big.Run(10);
  EXPECT_EQ((Qwords{big.Read(0x309), big.Read(0x30a), big.Read(0x30b), big.Read(0x30c)}),
            (Qwords{10, 10, 0, 80}));
  EXPECT_EQ(big.Rdpmc(B(29)), 0xdf000020U);
  EXPECT_EQ(big.Read(0x392), 0xfULL << 32);

  Cpu small("clearwaterforest");
  small.Write(0x38d, 0x2220000);
  small.Write(kGlobalControl, 0x70ULL << 32);
  small.Run(10);
  EXPECT_EQ((Qwords{small.Read(0x1990), small.Read(0x1994), small.Read(0x1998)}),
            (Qwords{0, 0, 10}));
}

TEST(Counters, AliasesNameTheSameCounter) {
  Cpu cpu("pantherlake");
  cpu.Write(0x1900 + 4 * 9, 0xabcd12345678);
  cpu.Write(0x1901 + 4 * 9, 0x3c);
  cpu.Write(0x1980 + 4 * 2, 77);
  EXPECT_EQ(cpu.Read(0x4c1 + 9), 0xabcd12345678U);
  EXPECT_EQ(cpu.Rdpmc(9), 0xabcd12345678U);
  EXPECT_EQ(cpu.Read(0x186 + 9), 0x3cU);
  EXPECT_EQ(cpu.Read(0x30b), 77U);
  EXPECT_EQ(cpu.Rdpmc(B(30) | 2), 77U);
}

TEST(Counters, NarrowWritesExtendTheSign) {
  Cpu cpu("sapphirerapids");
  cpu.Write(0xc1, 0x1280000000);
  cpu.Write(0xc2, 0x127fffffff);
  EXPECT_EQ(cpu.Count(0), 0xffff80000000U);
  EXPECT_EQ(cpu.Count(1), 0x7fffffffU);
}

TEST(Counters, RdpmcOfAnAbsentCounterFaults) {
  const Cpu cpu("clearwaterforest");
  for (const uint64_t ecx : {B(3), B(5), B(30) | 3, B(30) | 7, B(30) | 64, B(29), B(31)}) {
    EXPECT_FALSE(cpu.Rdpmc(ecx)) << ecx;
  }
  EXPECT_FALSE(Cpu("amd").Rdpmc(6));
  EXPECT_FALSE(Cpu("nopmu").Rdpmc(0));
}

// Runs 2^k branches of kind k, then 2^10 loads, 2^11 stores and 2^12 instructions that do both.
// So the count that it returns is a bitmap of what the event counts.
uint64_t Census(const char* profile, uint64_t event) {
  Cpu cpu(profile);
  const bool amd = std::string(profile) == "amd";
  cpu.Write(amd ? 0xc0010200 : 0x186, event | kUser);
  for (unsigned kind = PMU_MODEL_BRANCH_NOT_TAKEN; kind <= PMU_MODEL_BRANCH_IRET; kind++) {
    for (unsigned i = 0; i < B(kind); i++) cpu.Branch(static_cast<pmu_model_branch>(kind), 0x1000);
  }
  for (unsigned i = 0; i < B(10); i++) cpu.Access(1, {});
  for (unsigned i = 0; i < B(11); i++) cpu.Access({}, 1);
  for (unsigned i = 0; i < B(12); i++) cpu.Access(1, 1);
  cpu.Run(1);
  return cpu.Rdpmc(0).value_or(0);
}

void ExpectCensus(const char* profile, const std::map<uint64_t, uint64_t>& count_by_event) {
  for (const auto& [event, count] : count_by_event) {
    EXPECT_EQ(Census(profile, event), count) << profile << std::hex << " event " << event;
  }
}

constexpr uint64_t kEverything = B(13) - 1;
constexpr uint64_t kBranches = 0x3fe;
constexpr uint64_t kCalls = B(PMU_MODEL_BRANCH_CALL) | B(PMU_MODEL_BRANCH_INDIRECT_CALL);
constexpr uint64_t kReturns = B(PMU_MODEL_BRANCH_RETURN);
constexpr uint64_t kConditionals = B(PMU_MODEL_BRANCH_NOT_TAKEN) | B(PMU_MODEL_BRANCH_CONDITIONAL);
constexpr uint64_t kFar = B(PMU_MODEL_BRANCH_FAR) | B(PMU_MODEL_BRANCH_IRET);
constexpr uint64_t kTaken = kBranches - B(PMU_MODEL_BRANCH_NOT_TAKEN);
constexpr uint64_t kLoads = B(10) | B(12);
constexpr uint64_t kStores = B(11) | B(12);

TEST(Events, OfSapphireRapids) {
  ExpectCensus("sapphirerapids", {{0xc0, kEverything},
                                  {0x3c, kEverything},
                                  {0x13c, kEverything},
                                  {0x1a4, 8 * kEverything},
                                  {0xc4, kBranches},
                                  {0x2c4, kCalls},
                                  {0x8c4, kReturns},
                                  {0x11c4, kConditionals},
                                  {0x20c4, kTaken - kFar},
                                  {0x40c4, kFar},
                                  {0x81d0, kLoads},
                                  {0x82d0, kStores},
                                  {0x83d0, kLoads | kStores},
                                  {0x1cd, kLoads},
                                  {0x2cd, kStores},
                                  {0x5d0, 0},
                                  {0xc5, 0}});
}

TEST(Events, OfLaterCores) {
  ExpectCensus("clearwaterforest", {{0xc4, kBranches},
                                    {0x30c4, kCalls},
                                    {0x08c4, kReturns},
                                    {0x07c4, kConditionals},
                                    {0xfbc4, kTaken - kFar},
                                    {0xc4 | B(40), kFar},
                                    {0x81d0, kLoads},
                                    {0x5d0, kLoads},
                                    {0x6d0, kStores},
                                    {0x1cd, 0},
                                    {0xc0 | B(40), 0}});
}

TEST(Events, LaterCoresTellTheDirectionOfABranch) {
  Cpu cpu("pantherlake");
  cpu.Start(0, 0x1c4 | kUser);
  cpu.Start(1, 0x2c4 | kUser);
  for (const int distance : {-8, 0, 8}) cpu.Branch(PMU_MODEL_BRANCH_CONDITIONAL, cpu.ip + distance);
  EXPECT_EQ((Qwords{cpu.Count(0), cpu.Count(1)}), (Qwords{2, 1}));
}

TEST(Events, OfAmd) {
  ExpectCensus("amd", {{0xc0, kEverything},
                       {0x76, kEverything},
                       {0xc2, kBranches},
                       {0xc4, kTaken},
                       {0xc8, kReturns},
                       {0x129, kLoads},
                       {0x229, kStores},
                       {0xc0 | B(32), 0}});
}

TEST(Events, CounterMaskCountsCycles) {
  ExpectCensus("diamondrapids", {{0x010000c4, kBranches},
                                 {0x018000c4, kEverything - kBranches},
                                 {0x020000c0, 0},
                                 {0x108000c0, kEverything},
                                 {0x040001a4, kEverything},
                                 {0x040001a4 | B(36), 0}});
}

TEST(Pmi, ComesWithTheInstructionThatOverflows) {
  Cpu cpu("diamondrapids");
  cpu.Start(1, kInstructions | kUser | kPmi, Minus(100));
  cpu.Start(2, kInstructions | kUser, Minus(50));
  cpu.Write(0x38d, 0xa000);
  cpu.Write(0x30c, Minus(8 * 120 + 1));
  cpu.Write(kGlobalControl, 6 | B(35));
  cpu.Run(130);
  EXPECT_EQ(cpu.pmis, (Qwords{100, 121}));
  EXPECT_EQ(cpu.Count(1), 30U);
  EXPECT_EQ(cpu.Read(kStatus), 6 | B(35));
  cpu.Write(kStatusReset, 2);
  cpu.Write(0x391, 1);
  EXPECT_EQ(cpu.Read(kStatus), 5 | B(35));
}

TEST(Pmi, SkidsAcrossRings) {
  Cpu cpu("diamondrapids", "skid=50");
  cpu.Start(0, kInstructions | kUser | kPmi, Minus(100));
  cpu.Start(1, kInstructions | kUser | kPmi, Minus(105));
  cpu.Run(110);
  cpu.Branch(PMU_MODEL_BRANCH_FAR, 0x1000, 0);
  cpu.Run(1000);
  EXPECT_EQ(cpu.pmis, Qwords{150});
  EXPECT_EQ(pmu_model_get_demand(cpu.model, 0).wants, 0U);
}

TEST(Pmi, SkidEndsAtAHaltOrAWriteToThePmu) {
  Cpu cpu("sapphirerapids", "skid=50");
  cpu.Start(0, kInstructions | kUser | kPmi, Minus(10));
  cpu.Run(12);
  pmu_model_halt(cpu.model);
  cpu.Write(0x4c1, Minus(10));
  cpu.Run(13);
  cpu.Write(kGlobalControl, 0);
  cpu.Run(100);
  pmu_model_halt(cpu.model);
  EXPECT_EQ(cpu.pmis, (Qwords{12, 25}));
}

TEST(Pmi, FreezesTheCountersUntilAcknowledged) {
  Cpu cpu("diamondrapids", "skid=5");
  cpu.Write(0x1d9, B(12));
  cpu.Start(0, kInstructions | kUser | kPmi, Minus(10));
  cpu.Start(1, kInstructions | kUser);
  cpu.Run(100);
  EXPECT_EQ(cpu.pmis, Qwords{15});
  EXPECT_EQ(cpu.Read(kStatus), B(59) | 1);
  cpu.Write(kStatusReset, B(59));
  cpu.Run(7);
  EXPECT_EQ(cpu.Count(1), 17U);
}

TEST(AutoReload, OneCounterRestartsAnother) {
  Cpu cpu("clearwaterforest");
  cpu.Start(2, kInstructions | kUser, Minus(10));
  cpu.Start(3, kInstructions | kUser | kPmi, Minus(15));
  cpu.Write(0x1902 + 4 * 2, B(2));
  cpu.Write(0x1903 + 4 * 2, B(32) - 10);
  cpu.Write(0x1902 + 4 * 3, B(2));
  cpu.Write(0x1903 + 4 * 3, B(32) - 15);
  cpu.Run(103);
  EXPECT_EQ(cpu.pmis, Qwords{});
  EXPECT_EQ(cpu.Count(2), Minus(7));
  EXPECT_EQ(cpu.Count(3), Minus(12));
}

TEST(Amd, CountersOverflowAndHaveLegacyAliases) {
  Cpu cpu("amd", "skid=3");
  cpu.Write(0xc0010207, Minus(20));
  cpu.Write(0xc0010003, kInstructions | kUser | kPmi);
  cpu.Write(0xc001020b, Minus(5));
  cpu.Write(0xc001020a, kInstructions | kUser);
  cpu.Run(30);
  EXPECT_EQ(cpu.pmis, Qwords{23});
  EXPECT_EQ(cpu.Read(0xc0010007), 10U);
  EXPECT_EQ(cpu.Read(0xc0010206), kInstructions | kUser | kPmi);
  EXPECT_EQ(cpu.Rdpmc(5), 25U);
}

TEST(Amd, TellsHostFromGuest) {
  Cpu cpu("amd");
  for (uint64_t mode = 0; mode < 4; mode++)
    cpu.Write(0xc0010200 + 2 * mode, kInstructions | kUser | mode << 40);
  cpu.Run(1);
  pmu_model_set_guest_mode(cpu.model, true);
  cpu.Run(10);
  EXPECT_EQ((std::array{cpu.Rdpmc(0), cpu.Rdpmc(1), cpu.Rdpmc(2), cpu.Rdpmc(3)}),
            (std::array<std::optional<uint64_t>, 4>{11, 10, 1, 11}));
}

TEST(Cost, CoversAHandlerWithItsFaultsButNoOtherNmi) {
  Cpu cpu("diamondrapids", "cost=on");
  cpu.Start(0, kInstructions | kUser | kPmi, Minus(10));
  for (int nmi = 0; nmi < 2; nmi++) {
    cpu.Run(10);
    const uint64_t interrupted = cpu.ip;
    cpu.Interrupt(2, 0x1000);
    cpu.Run(100);
    pmu_model_state_saved(cpu.model, 6 + nmi);
    for (const uint32_t msr : {kStatus, kStatus, kGlobalControl}) cpu.Read(msr);
    for (int i = 0; i < 2; i++) cpu.Write(kStatusReset, 0);
    cpu.Rdpmc(0);
    const uint64_t faulting = cpu.ip;
    cpu.Interrupt(14, 0x2000);
    cpu.Run(20);
    cpu.Branch(PMU_MODEL_BRANCH_IRET, faulting);
    cpu.Run(3);
    cpu.Branch(PMU_MODEL_BRANCH_IRET, interrupted, 3);
  }
  EXPECT_EQ(cpu.Cpuid(0x4f000000), (std::array<uint32_t, 4>{125, 0, 1, 0}));
  EXPECT_EQ(cpu.Cpuid(0x4f000000, 1), (std::array<uint32_t, 4>{1, 6, 0, 0}));
  EXPECT_EQ(cpu.Cpuid(0x4f000000, 2), (std::array<uint32_t, 4>{3, 2, 1, 0}));
}

TEST(Inspect, ShowsTheLastWriteOnlyWhenAsked) {
  for (const bool on : {false, true}) {
    Cpu cpu("novalake", on ? "inspect=on" : "", 1);
    cpu.Write(0x3e2, 1);
    cpu.Write(0x3e2, 0x500000004);
    EXPECT_FALSE(cpu.TryWrite(0x3e2, B(60)));
    EXPECT_EQ(cpu.Cpuid(0x4f000001, 0x3e2),
              (on ? std::array<uint32_t, 4>{4, 2, 0, 5} : std::array<uint32_t, 4>{}));
  }
}

}  // namespace
