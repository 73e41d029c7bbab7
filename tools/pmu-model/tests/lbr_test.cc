// SPDX-License-Identifier: GPL-2.0
// Architectural LBRs.
#include "cpu.h"

namespace {

constexpr uint32_t kControl = 0x14ce;
constexpr uint32_t kDepth = 0x14cf;
constexpr uint64_t kUserBranches = 0x7f0005;

Qwords EntryOf(const Cpu& cpu, unsigned age) {
  return {cpu.Read(0x1500 + age), cpu.Read(0x1600 + age), cpu.Read(0x1200 + age)};
}

Qwords Targets(const Cpu& cpu) {
  Qwords targets;
  for (unsigned age = 0; age < 32 && cpu.Read(0x1600 + age) != 0; age++) {
    targets.push_back(cpu.Read(0x1600 + age));
  }
  return targets;
}

TEST(Lbr, KeepsTheNewestFirstUpToItsDepth) {
  Cpu cpu("sapphirerapids");
  cpu.Write(kDepth, 8);
  cpu.Write(kControl, kUserBranches);
  for (uint64_t target = 1; target <= 11; target++) {
    cpu.Run(2);
    cpu.Branch(PMU_MODEL_BRANCH_JUMP, target);
  }
  EXPECT_EQ(Targets(cpu), (Qwords{11, 10, 9, 8, 7, 6, 5, 4}));
  EXPECT_EQ(EntryOf(cpu, 0), (Qwords{10 + 2 * Cpu::kLength, 11, B(60) | 2ULL << 56 | 3}));
  EXPECT_FALSE(cpu.TryWrite(kDepth, 24));
  EXPECT_FALSE(cpu.TryWrite(kDepth, 0));
  cpu.Write(kDepth, 8);
  EXPECT_EQ(Targets(cpu), Qwords{});
}

TEST(Lbr, EachFilterPassesOneTypeOfBranch) {
  struct Case {
    unsigned filter;
    pmu_model_branch kind;
    uint64_t type;
  };
  for (const Case& test : {Case{16, PMU_MODEL_BRANCH_CONDITIONAL, 0},
                           {17, PMU_MODEL_BRANCH_JUMP, 2},
                           {18, PMU_MODEL_BRANCH_INDIRECT_JUMP, 1},
                           {19, PMU_MODEL_BRANCH_CALL, 4},
                           {20, PMU_MODEL_BRANCH_INDIRECT_CALL, 3},
                           {21, PMU_MODEL_BRANCH_RETURN, 5},
                           {22, PMU_MODEL_BRANCH_FAR, 8}}) {
    Cpu cpu("diamondrapids");
    cpu.Write(kControl, 5 | B(test.filter));
    for (uint64_t kind = PMU_MODEL_BRANCH_NOT_TAKEN; kind <= PMU_MODEL_BRANCH_FAR; kind++) {
      cpu.Branch(static_cast<pmu_model_branch>(kind), kind << 12);
    }
    EXPECT_EQ(Targets(cpu), Qwords{uint64_t{test.kind} << 12}) << test.filter;
    EXPECT_EQ(cpu.Read(0x1200) >> 56 & 0xf, test.type) << test.filter;
  }
}

TEST(Lbr, HidesAddressesOfARingThatIsFilteredOut) {
  Cpu cpu("diamondrapids");
  cpu.Write(kControl, kUserBranches);
  cpu.Branch(PMU_MODEL_BRANCH_JUMP, 0x1000);
  cpu.Interrupt(32, 0xffff2000);
  cpu.Branch(PMU_MODEL_BRANCH_CALL, 0xffff3000);
  cpu.Branch(PMU_MODEL_BRANCH_IRET, 0x4000, 3);
  EXPECT_EQ(Targets(cpu), (Qwords{0x4000, 0x1000}));
  EXPECT_EQ(cpu.Read(0x1500), ~uint64_t{0});
  EXPECT_EQ((Qwords{cpu.Read(0x1dd), cpu.Read(0x1de), cpu.Read(0x1e0)}), EntryOf(cpu, 1));

  cpu.Write(kControl, kUserBranches | 2);
  cpu.Interrupt(32, 0xffff2000);
  EXPECT_EQ(EntryOf(cpu, 0), (Qwords{0x4000, 0xffff2000, B(60) | 8ULL << 56}));
}

TEST(Lbr, CallStackModePopsOnReturn) {
  Cpu cpu("diamondrapids");
  cpu.Write(kControl, 0x38000d);
  cpu.Branch(PMU_MODEL_BRANCH_CALL, 0x1000);
  cpu.Branch(PMU_MODEL_BRANCH_INDIRECT_CALL, 0x2000);
  cpu.Branch(PMU_MODEL_BRANCH_CALL, 0x3000);
  cpu.Branch(PMU_MODEL_BRANCH_RETURN, 0x2004);
  cpu.Branch(PMU_MODEL_BRANCH_CALL, 0x2008);  // to the next instruction
  cpu.Branch(PMU_MODEL_BRANCH_JUMP, 0x2100);
  cpu.Branch(PMU_MODEL_BRANCH_CALL, 0x4000);
  EXPECT_EQ(Targets(cpu), (Qwords{0x4000, 0x2000, 0x1000}));
  for (int i = 0; i < 32; i++) cpu.Branch(PMU_MODEL_BRANCH_RETURN, 0x10);
  EXPECT_EQ(Targets(cpu), Qwords{});
}

TEST(Lbr, FreezesAtTheOverflowNotAtThePmi) {
  Cpu cpu("diamondrapids", "skid=10");
  cpu.Write(0x1d9, B(11));
  cpu.Write(kControl, kUserBranches);
  cpu.Start(0, 0xc4 | kUser | kPmi, Minus(2));
  for (uint64_t target = 1; target <= 5; target++) cpu.Branch(PMU_MODEL_BRANCH_JUMP, target);
  EXPECT_EQ(cpu.Read(kStatus), B(58) | 1);
  cpu.Write(kStatusReset, B(58));
  cpu.Branch(PMU_MODEL_BRANCH_JUMP, 6);
  EXPECT_EQ(Targets(cpu), (Qwords{6, 2, 1}));
}

TEST(Lbr, LogsCountersUpToThree) {
  Cpu cpu("pantherlake");
  cpu.Write(kControl, kUserBranches);
  cpu.Start(0, kInstructions | kUser);
  cpu.Start(1, 0x81d0 | kUser | B(35));
  cpu.Start(3, kInstructions | kUser | B(35));
  cpu.Access(1, {});
  cpu.Access(1, {});
  cpu.Run(5);
  cpu.Branch(PMU_MODEL_BRANCH_JUMP, 1);
  cpu.Branch(PMU_MODEL_BRANCH_JUMP, 2);
  EXPECT_EQ(cpu.Read(0x1201) >> 32 & 0xff, 0b11001000U);
  EXPECT_EQ(cpu.Read(0x1200) >> 32 & 0xff, 0b01000000U);
}

TEST(Lbr, MovesThroughXsaveComponent15) {
  Cpu cpu("sapphirerapids");
  Qwords area(808 / 8, 0xaa);
  auto* bytes = reinterpret_cast<uint8_t*>(area.data());
  EXPECT_FALSE(pmu_model_lbr_save(cpu.model, bytes));
  EXPECT_EQ(area, Qwords(101, 0xaa));

  cpu.Write(kControl, kUserBranches);
  cpu.Write(0x1dd, 0x77);
  cpu.Branch(PMU_MODEL_BRANCH_CONDITIONAL, 0x1000);
  cpu.Branch(PMU_MODEL_BRANCH_CONDITIONAL, 0x2000);
  EXPECT_TRUE(pmu_model_lbr_save(cpu.model, bytes));
  EXPECT_EQ(area, Join({{kUserBranches, 32, 0x77, 0, 0},
                        {0x1000, 0x2000, B(60) | 1},
                        {Cpu::kFirstIp, 0x1000, B(60) | 1},
                        Qwords(90)}));

  EXPECT_TRUE(pmu_model_lbr_restore(cpu.model, nullptr));
  EXPECT_EQ((Qwords{cpu.Read(kControl), cpu.Read(0x1dd), cpu.Read(0x1600)}), Qwords(3));
  EXPECT_TRUE(pmu_model_lbr_restore(cpu.model, bytes));
  EXPECT_EQ(Targets(cpu), (Qwords{0x2000, 0x1000}));

  cpu.Write(kDepth, 16);
  EXPECT_TRUE(pmu_model_lbr_restore(cpu.model, bytes));
  EXPECT_EQ((Qwords{cpu.Read(kControl), cpu.Read(kDepth), cpu.Read(0x1600)}),
            (Qwords{kUserBranches, 16, 0}));
  area[0] |= B(4);
  EXPECT_FALSE(pmu_model_lbr_restore(cpu.model, bytes));
}

}  // namespace
