// SPDX-License-Identifier: GPL-2.0
// Options, enumeration, and which MSRs and bits each profile has.
#include "cpu.h"

namespace {

using Regs = std::array<uint32_t, 4>;

std::string ErrorOf(const char* profile, const char* options) {
  pmu_model_cpu cpu;
  std::array<char, PMU_MODEL_ERROR_SIZE> error = {};
  return pmu_model_describe(profile, options, &cpu, error.data()) ? "" : error.data();
}

pmu_model_cpu Describe(const char* profile, const char* options = nullptr) {
  pmu_model_cpu cpu = {};
  std::array<char, PMU_MODEL_ERROR_SIZE> error = {};
  EXPECT_TRUE(pmu_model_describe(profile, options, &cpu, error.data())) << error.data();
  return cpu;
}

Qwords SignatureOf(const pmu_model_cpu& cpu) { return {cpu.family, cpu.model, cpu.stepping}; }

TEST(Options, ErrorsListWhatIsValid) {
  EXPECT_EQ(ErrorOf("skylake", ""),
            "unknown PMU profile 'skylake'; valid profiles: sapphirerapids, clearwaterforest, "
            "pantherlake, wildcatlake, novalake, diamondrapids, amd, nopmu");
  EXPECT_EQ(ErrorOf("amd", "skid=1:split=often"),
            "bad value 'often' for PMU model key 'split'; valid values: none|random");
  const std::string error = ErrorOf("amd", (std::string(5000, 'x') + "=1").c_str());
  EXPECT_TRUE(error.starts_with("unknown PMU model key 'xxx")) << error;
  EXPECT_TRUE(error.ends_with("unenumerated, offline")) << error;
  EXPECT_THROW(Cpu("amd", "skew=1"), std::invalid_argument);
}

TEST(Options, BadValuesAreRefused) {
  for (const char* options :
       {"skid", "skid=", "skid=-1", "skid=1x", "skid=1000001", "seed=18446744073709551616",
        "corrupt=1.5", "corrupt=-0.1", "corrupt=nan", "corrupt=", "fms=6", "fms=6-256",
        "fms=6-1-16", "fms=6-1-1-1", "trace=", "split=none|random"}) {
    EXPECT_TRUE(ErrorOf("diamondrapids", options).starts_with("bad value")) << options;
  }
}

TEST(Options, CaseAndEmptyItemsDoNotMatter) {
  EXPECT_EQ(SignatureOf(Describe("PantherLake", ":Split=RANDOM::FMS=18-0X3:")), (Qwords{18, 3, 0}));
}

TEST(Options, SignatureChangesNothingElse) {
  EXPECT_EQ(SignatureOf(Describe("diamondrapids", "fms=6/0xfe/2")), (Qwords{6, 0xfe, 2}));
  EXPECT_EQ(Cpu("diamondrapids", "fms=6-0xfe").Cpuid(0x23, 4), Cpu("diamondrapids").Cpuid(0x23, 4));
}

TEST(Profiles, DescribeTheirCpu) {
  constexpr uint32_t kIntel = PMU_MODEL_FEATURE_SHSTK | PMU_MODEL_FEATURE_ARCH_LBR;
  EXPECT_EQ(SignatureOf(Describe("sapphirerapids")), (Qwords{6, 0x8f, 8}));
  EXPECT_EQ(SignatureOf(Describe("wildcatlake")), (Qwords{6, 0xd5, 1}));
  EXPECT_EQ(SignatureOf(Describe("novalake")), (Qwords{18, 1, 0}));
  EXPECT_EQ(SignatureOf(Describe("pantherlake")), (Qwords{6, 0xcc, 3}));
  EXPECT_EQ(SignatureOf(Describe("clearwaterforest")), (Qwords{6, 0xdd, 0}));
  EXPECT_EQ(SignatureOf(Describe("diamondrapids")), (Qwords{19, 1, 0}));
  EXPECT_EQ(Describe("sapphirerapids").features, kIntel | PMU_MODEL_FEATURE_AVX512);
  EXPECT_EQ(Describe("clearwaterforest").features, kIntel);
  EXPECT_EQ(Describe("diamondrapids").features,
            kIntel | PMU_MODEL_FEATURE_AVX512 | PMU_MODEL_FEATURE_APX);
  EXPECT_EQ(Describe("nopmu").features, 0U);
  EXPECT_GE(Describe("pantherlake").max_leaf, 0x23U);
  EXPECT_STREQ(Describe("amd").vendor, "AuthenticAMD");
  EXPECT_STREQ(Describe("nopmu").vendor, "GenuineIntel");
  EXPECT_TRUE(Describe("pantherlake").pmi_masks_lvt);
  EXPECT_FALSE(Describe("amd").pmi_masks_lvt);
}

std::vector<Regs> Leaf23(const Cpu& cpu) {
  std::vector<Regs> subleaves(7);
  for (uint32_t subleaf = 0; subleaf < subleaves.size(); subleaf++)
    subleaves[subleaf] = cpu.Cpuid(0x23, subleaf, ~0U);
  return subleaves;
}

TEST(Cpuid, PantherLakeHasTheLeavesOfBothCoreTypes) {
  const Cpu big("pantherlake", "", 2);
  const Cpu small("pantherlake", "", 3);
  EXPECT_EQ(big.Cpuid(0x1a)[0], 0x40000004U);
  EXPECT_EQ(small.Cpuid(0x1a)[0], 0x20000004U);
  EXPECT_EQ(big.Cpuid(0xa), (Regs{0x0d300806, 0x280, 7, 0x8603}));
  EXPECT_EQ(small.Cpuid(0xa), big.Cpuid(0xa));
  EXPECT_EQ(big.Cpuid(0x1c), (Regs{0x4000000b, 7, 0xf0007, 0}));
  EXPECT_EQ(small.Cpuid(0x1c), (Regs{0xc000000b, 7, 0xf0007, 0}));
  EXPECT_EQ(Leaf23(big),
            (std::vector<Regs>{
                {0x3b, 3}, {0x3ff, 0xf}, {}, {0x1dff}, {0, 0x60060378}, {0x3ff, 3, 0xf, 1}, {}}));
  EXPECT_EQ(Leaf23(small), (std::vector<Regs>{{0x3f, 3, 8},
                                              {0xff, 0x77},
                                              {0xfc, 3, 0xfc, 3},
                                              {0x1f7f},
                                              {0, 0x60060338},
                                              {0xff, 3, 0x77, 1},
                                              {}}));
  EXPECT_EQ(big.Cpuid(7, 0)[3], B(15) | B(19));
  EXPECT_EQ(big.Cpuid(7, 1)[0], B(8));
}

TEST(Cpuid, SapphireRapidsHasNoLeaf23) {
  const Cpu cpu("sapphirerapids");
  EXPECT_EQ(cpu.Cpuid(0xa), (Regs{0x08300805, 0, 0xf, 0x8604}));
  EXPECT_EQ(cpu.Cpuid(0x1c), (Regs{0x4000000b, 7, 7, 0}));
  EXPECT_EQ(cpu.Cpuid(1), (Regs{0, 0, B(2) | B(15), B(21)}));
  EXPECT_EQ(cpu.Cpuid(7, 0)[3], B(19));
  EXPECT_EQ(cpu.Cpuid(7, 1)[0], 0U);
  EXPECT_EQ(Leaf23(cpu), std::vector<Regs>(7));
}

TEST(Cpuid, OnlyThePmusBitsAreTouched) {
  const Cpu cpu("nopmu");
  EXPECT_EQ(cpu.Cpuid(1, 0, ~0U), (Regs{~0U, ~0U, ~0x8004U, ~0x200000U}));
  EXPECT_EQ(cpu.Cpuid(0xa, 0, ~0U), Regs{});
  EXPECT_EQ(cpu.Cpuid(0xd, 0, 5), (Regs{5, 5, 5, 5}));
  EXPECT_EQ(cpu.Cpuid(0x4f000000, 0, 5), (Regs{5, 5, 5, 5}));
  EXPECT_EQ(Cpu("amd").Cpuid(0x80000001)[2], B(23));
}

TEST(Msrs, TellWhichPebsThereIs) {
  const Cpu adaptive("sapphirerapids");
  const Cpu arch("clearwaterforest");
  EXPECT_EQ(adaptive.Read(0x345) & 0x6f00, 0x6400U);
  EXPECT_EQ(arch.Read(0x345) & 0x6f00, 0x2f00U);
  EXPECT_EQ(pmu_model_misc_enable(adaptive.model, 0x1001), 0x0881U);
  EXPECT_EQ(pmu_model_misc_enable(arch.model, 1), 0x1881U);
  EXPECT_EQ(pmu_model_misc_enable(Cpu("nopmu").model, 0x81), 0x1801U);
}

void ExpectAbsent(Cpu&& cpu, std::initializer_list<uint32_t> msrs) {
  for (const uint32_t msr : msrs) {
    EXPECT_FALSE(cpu.TryRead(msr) || cpu.TryWrite(msr, 0)) << std::hex << msr;
  }
}

TEST(Msrs, ThoseAProfileLacksFault) {
  ExpectAbsent(Cpu("sapphirerapids"), {0x3f4, 0x3f5, 0x1900, 0x1903, 0xc9, 0x18e, 0x30d, 0x3e0,
                                       0x1c8, 0x680, 0x1520, 0xc0010200});
  ExpectAbsent(Cpu("clearwaterforest"),
               {0x3f1, 0x3f2, 0x329, 0x30c, 0x198c, 0x198f, 0x1902, 0x1920, 0x1981});
  ExpectAbsent(Cpu("diamondrapids"), {0x3f1, 0x3f2, 0x1a6, 0x190a, 0x1923, 0x1990, 0x19fc});
  ExpectAbsent(Cpu("amd"), {0xc1, 0x38f, 0x600, 0x14ce, 0xc0000301});
  ExpectAbsent(Cpu("nopmu"), {0xc1, 0x186, 0x345, 0x38f, 0x3f1, 0xc0010000});
}

TEST(Msrs, OthersAreLeftToTheHost) {
  const Cpu cpu("amd");
  for (const uint32_t msr : {0x10U, 0x1a0U, 0x1d9U, 0x6a0U, 0x6a7U, 0xda0U, 0xc0000080U}) {
    uint64_t value = 0;
    EXPECT_EQ(pmu_model_read_msr(cpu.model, msr, &value), PMU_MODEL_MSR_NOT_PMU) << msr;
    EXPECT_EQ(pmu_model_write_msr(cpu.model, msr, 0), PMU_MODEL_MSR_NOT_PMU) << msr;
  }
}

void ExpectWritable(Cpu&& cpu, const std::map<uint32_t, uint64_t>& bits_by_msr) {
  for (const auto& [msr, bits] : bits_by_msr)
    EXPECT_EQ(cpu.WritableBits(msr), bits) << std::hex << msr;
}

TEST(Msrs, ReservedBitsFault) {
  ExpectWritable(Cpu("sapphirerapids"), {{0x186, 0x4ffdfffff},
                                         {0x1d9, 0x5802},
                                         {0x309, B(48) - 1},
                                         {0x345, 0},
                                         {0x38d, 0x11110000bbbb},
                                         {0x38e, 0},
                                         {0x38f, 0x1000f000000ff},
                                         {0x390, 0xcc01000f000000ff},
                                         {0x3f1, 0xf000000ff},
                                         {0x3f2, 0xff00000f},
                                         {0x3f6, 0xffff},
                                         {0x4c1, B(48) - 1},
                                         {0x600, B(56) - 1},
                                         {0x14ce, 0x7f000f},
                                         {0x14cf, 8 | 16 | 32}});
  ExpectWritable(Cpu("clearwaterforest"), {{0x38d, 0xbbb0bbb},
                                           {0x38f, 0x77000000ff},
                                           {0x390, 0xcc400077000000ff},
                                           {0x3f4, 0x000ffffffffff00f},
                                           {0x3f5, 0x07fffff187fffff0},
                                           {0x1901, 0xff18ffdfffff},
                                           {0x1911, 0xff10ffdfffff},
                                           {0x190a, 0x3000000fc},
                                           {0x1903, 0xe0060338ffffffff}});
  ExpectWritable(Cpu("diamondrapids"), {{0x1983, 0xe0ee0378ffffffff}});
  ExpectWritable(Cpu("amd"), {{0xc0010200, 0x30fffd7ffff}});
}

TEST(Msrs, AFaultChangesNothing) {
  Cpu cpu("diamondrapids");
  cpu.Write(0x186, 0x3c);
  EXPECT_FALSE(cpu.TryWrite(0x186, kInstructions | kUser | B(21)));
  EXPECT_EQ(cpu.Read(0x186), 0x3cU);
  EXPECT_EQ(pmu_model_get_demand(cpu.model, 3).wants, 0U);
}

TEST(Msrs, UnenumeratedGroupsMayBeIgnoredButNotReservedBits) {
  Cpu cpu("clearwaterforest", "unenumerated=ignore");
  cpu.Write(0x1903, B(63) | B(54) | B(49));
  EXPECT_EQ(cpu.Read(0x1903), B(63) | B(49));
  EXPECT_EQ(~cpu.WritableBits(0x1903), 0x0001fc8700000000U);
}

TEST(Msrs, BaseMayNeedAligningToItsSize) {
  EXPECT_TRUE(Cpu("diamondrapids").TryWrite(0x3f4, 0x11004));
  EXPECT_FALSE(Cpu("diamondrapids", "base-align=size").TryWrite(0x3f4, 0x11004));
  EXPECT_TRUE(Cpu("diamondrapids", "base-align=size").TryWrite(0x3f4, 0x10004));
}

Qwords AfterReset(const char* options, pmu_model_reset_kind kind) {
  Cpu cpu("diamondrapids", options);
  for (const uint32_t msr : {0x3f4, 0x3f5, 0x1903, 0x186, 0x38f})
    cpu.Write(msr, msr == 0x3f4 ? 0x1000 : 0x10);
  pmu_model_reset(cpu.model, kind);
  return {cpu.Read(0x3f4), cpu.Read(0x3f5), cpu.Read(0x1903), cpu.Read(0x186), cpu.Read(0x38f)};
}

TEST(Reset, InitKeepsWhatPowerOnClears) {
  EXPECT_EQ(AfterReset("", PMU_MODEL_RESET_POWER_ON), (Qwords{0, 0, 0, 0, 0xff}));
  EXPECT_EQ(AfterReset("", PMU_MODEL_RESET_INIT), (Qwords{0x1000, 0x10, 0x10, 0x10, 0x10}));
  EXPECT_EQ(AfterReset("offline=reset", PMU_MODEL_RESET_INIT), (Qwords{0, 0, 0, 0x10, 0x10}));
}

TEST(Trace, ShowsMsrAccessesOnlyWhenAsked) {
  for (const std::string options : {"trace=on", "trace=msrs", "trace=records", ""}) {
    Cpu cpu("diamondrapids", options);
    cpu.Write(0x186, 0xc0);
    cpu.Read(0x186);
    cpu.TryWrite(0x3f1, 1);
    cpu.TryRead(0x3f2);
    EXPECT_EQ(cpu.trace, options == "trace=on" || options == "trace=msrs"
                             ? "wrmsr 0x186 = 0xc0\nrdmsr 0x186 = 0xc0\n"
                               "wrmsr 0x3f1 = 0x1: #GP\nrdmsr 0x3f2: #GP\n"
                             : "");
  }
}

}  // namespace
