// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The fields and registers of samples.
#include "reading.h"

namespace perfregs::test {
namespace {

using testing::HasSubstr;

Words copy(std::span<const uint64_t> words) { return {words.begin(), words.end()}; }

std::string text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Registers come after the default fields, and a last field shows whether they were stepped over.
Attr with_registers(Attr attr) {
  attr.sample_type |= fields({Field::kRegsIntr, Field::kPhysAddr});
  return attr;
}

constexpr uint64_t kLast = 0x1a57;

class Samples : public AnyLayout {
 protected:
  // The recording must hold one sample, and have nothing wrong with it.
  void inspect(const std::function<void(const Sample&)>& check) {
    Opened opened(builder);
    int seen = 0;
    opened->for_each_sample([&](const Sample& sample) {
      ++seen;
      check(sample);
    });
    EXPECT_EQ(seen, 1);
    EXPECT_EQ(problems(*opened), "");
  }

  void inspect_intr(const Attr& attr, Words side,
                    const std::function<void(const Registers&)>& check) {
    side.push_back(kLast);
    builder.event(with_registers(attr)).sample(1, 2, 3, side);
    inspect([&](const Sample& sample) {
      EXPECT_EQ(sample.phys_addr, kLast);
      check(sample.intr);
    });
  }
};

INSTANTIATE_TEST_SUITE_P(, Samples, AnyLayout::all(), AnyLayout::name);

TEST_P(Samples, EveryField) {
  builder.event({.sample_type = 0xffffff,
                 .read_format = 0x1f,
                 .branch_sample_type = 1 << 17 | 1 << 19,
                 .regs_user = 0b101,
                 .regs_intr = 0b10});
  Writer body = builder.writer();
  body.words({10, 11}).u32(12).u32(13).words({14, 15, 10, 16}).u32(17).u32(0).u64(18);
  body.words({2, 19, 20, 21, 22, 23, 24, 25, 26}).words({2, 27, 28}).u32(12).bytes("twelve bytes");
  body.words({1, 99, 29, 30}).bit_fields({{1, 1}, {1, 0}, {2, 0}, {16, 0x1234}}).u64(31);
  body.words({2, 32, 33}).u64(16).bytes("stack...unused..").u64(8).words({34, 35, 36});
  body.words({1, 37}).words({38, 39, 40, 41}).u64(8).bytes("auxdata!");
  builder.sample(body, 1 | kExactIp);

  inspect([](const Sample& s) {
    EXPECT_EQ((Words{s.id, s.ip, uint64_t(s.pid), uint64_t(s.tid), s.time, s.addr, s.stream_id,
                     s.cpu, s.period}),
              (Words{10, 11, 12, 13, 14, 15, 16, 17, 18}));
    EXPECT_EQ(copy(s.read), (Words{2, 19, 20, 21, 22, 23, 24, 25, 26}));
    EXPECT_EQ(copy(s.callchain), (Words{27, 28}));
    EXPECT_EQ(text(s.raw), "twelve bytes");
    ASSERT_EQ(s.branches.size(), 1U);
    const Branch& branch = s.branches[0];
    EXPECT_EQ((Words{branch.from, branch.to, branch.cycles()}), (Words{29, 30, 0x1234}));
    EXPECT_TRUE(branch.mispredicted() && !branch.predicted());
    EXPECT_EQ(copy(s.branch_counters), Words{31});
    EXPECT_EQ(s.user.gpr(x86::kAx), 32U);
    EXPECT_EQ(s.user.gpr(x86::kCx), 33U);
    EXPECT_FALSE(s.user.gpr(x86::kBx));
    EXPECT_EQ(text(s.user_stack), "stack...");
    EXPECT_EQ(s.intr.gpr(x86::kBx), 37U);
    EXPECT_EQ(s.intr.abi(), 1U);
    EXPECT_EQ((Words{s.weight, s.data_src, s.transaction, s.phys_addr, s.cgroup, s.data_page_size,
                     s.code_page_size}),
              (Words{34, 35, 36, 38, 39, 40, 41}));
    EXPECT_EQ(text(s.aux), "auxdata!");
    EXPECT_TRUE(s.exact_ip && s.mode == CpuMode::kKernel);
  });
}

TEST_P(Samples, EmptyAndAlternativeForms) {
  builder.event({.sample_type = fields({Field::kRead, Field::kCallchain, Field::kBranchStack,
                                        Field::kStackUser, Field::kWeightStruct}),
                 .read_format = 0b101});
  builder.sample(builder.writer().words({5, 6, 7, 0, 0, 0, 0x0001000200000003}));
  inspect([](const Sample& s) {
    EXPECT_EQ(copy(s.read), (Words{5, 6, 7}));
    EXPECT_TRUE(s.callchain.empty() && s.branches.empty() && s.user_stack.empty());
    EXPECT_EQ(s.weight, 0x0001000200000003U);
    EXPECT_EQ(s.period, 1009U);
    EXPECT_FALSE(s.intr.collected() || s.intr.set().requested);
  });
}

TEST_P(Samples, SimdBlockOnBothSides) {
  builder.event(with_registers({.sample_type = fields({Field::kRegsUser}),
                                .regs_intr = 1 | 1 << 24 | uint64_t{1} << 40,
                                .simd_enabled = 1,
                                .predicate_qwords = 1,
                                .vector_qwords = 4,
                                .predicates_intr = 0b1010,
                                .predicates_user = 1,
                                .vectors_intr = 1 << 2 | 1U << 31,
                                .vectors_user = 2}));
  Writer body = builder.writer();
  body.words({5, 1, 4, 1, 1}).words({51, 52, 53, 54}).u64(55);
  body.words({6, 60, 61, 62, 2, 4, 2, 1}).words(sequence(8)).words({63, 64}).u64(kLast);
  builder.sample(body);
  inspect([](const Sample& s) {
    EXPECT_EQ(copy(s.user.vector(1)), (Words{51, 52, 53, 54}));
    EXPECT_EQ(s.user.predicate(0), 55U);
    EXPECT_EQ(s.intr.gpr(x86::kR16), 61U);
    EXPECT_EQ(s.intr.gpr(x86::kSsp), 62U);
    EXPECT_EQ(copy(s.intr.vector(2)), (Words{1, 2, 3, 4}));
    EXPECT_EQ(copy(s.intr.vector(31)), (Words{5, 6, 7, 8}));
    EXPECT_EQ(s.intr.predicate(1), 63U);
    EXPECT_EQ(s.intr.predicate(3), 64U);
    EXPECT_TRUE(s.intr.vector(0).empty() && s.intr.vector(64).empty() && !s.intr.predicate(0));
    EXPECT_EQ(s.phys_addr, kLast);
  });
}

const Attr kZmm = {.simd_enabled = 0x8001,
                   .predicate_qwords = 1,
                   .vector_qwords = 8,
                   .predicates_intr = 2,
                   .vectors_intr = 3};

TEST_P(Samples, NarrowedVectors) {
  inspect_intr(kZmm, {6, 2, 2, 1, 1, 1, 2, 3, 4, 9}, [](const Registers& r) {
    EXPECT_EQ(copy(r.vector(1)), (Words{3, 4}));
    EXPECT_EQ(r.set().vector_name(1), "zmm1");
    EXPECT_EQ(r.predicate(1), 9U);
  });
}

TEST_P(Samples, CountZeroIsNotCollected) {
  inspect_intr(kZmm, {6, 0, 8, 0, 1}, [](const Registers& r) {
    EXPECT_TRUE(r.collected() && r.vector(0).empty() && !r.predicate(1));
  });
}

TEST_P(Samples, WidthZeroIsNotCollected) {
  inspect_intr(kZmm, {6, 2, 0, 1, 0},
               [](const Registers& r) { EXPECT_TRUE(r.vector(0).empty() && !r.predicate(1)); });
}

TEST_P(Samples, NothingFollowsAbiZero) {
  inspect_intr(kZmm, {0}, [](const Registers& r) {
    EXPECT_TRUE(r.set().requested && !r.collected() && r.vector(0).empty());
  });
}

TEST_P(Samples, OldXmmBits) {
  // AX, XMM0, the high half of XMM1, and XMM15. Without the switch, the SIMD fields mean nothing.
  const Attr attr = {.regs_intr = 0xc000000b00000001, .vector_qwords = 8, .vectors_intr = 0xff};
  inspect_intr(attr, {2, 1, 2, 3, 4, 5, 6}, [](const Registers& r) {
    EXPECT_EQ(r.set().vectors, 0x8001U);
    EXPECT_EQ(r.gpr(x86::kAx), 1U);
    EXPECT_EQ(copy(r.vector(0)), (Words{2, 3}));
    EXPECT_EQ(r.gpr(35), 4U);
    EXPECT_EQ(r.set().gpr_name(35), "xmm1_hi");
    EXPECT_EQ(copy(r.vector(15)), (Words{5, 6}));
    EXPECT_EQ(r.set().vector_name(15), "xmm15");
  });
}

TEST_P(Samples, HighBitsAreNoXmmOnArm64) {
  builder.arch("aarch64");
  inspect_intr({.regs_intr = uint64_t{3} << 32}, {2, 8, 9}, [](const Registers& r) {
    EXPECT_EQ(r.set().vectors, 0U);
    EXPECT_EQ(r.gpr(32), 8U);
  });
}

// perf adds an event without samples or registers for its side band.
TEST_P(Samples, EachEventHasItsOwnFields) {
  const uint64_t common = fields({Field::kIdentifier, Field::kIp});
  builder.event({.name = "dummy", .ids = {1}, .sample_type = common});
  builder.event({.name = "a",
                 .ids = {5, 9},
                 .sample_type = common | fields({Field::kRegsIntr}),
                 .regs_intr = 1});
  builder.event({.name = "b", .ids = {7}, .sample_type = common | fields({Field::kAddr})});
  for (const Words& words : {Words{9, 1, 2, 40}, Words{7, 2, 50}, Words{5, 3, 2, 60}}) {
    builder.sample(builder.writer().words(words));
  }
  Opened opened(builder);
  std::string seen;
  opened->for_each_sample([&](const Sample& s) {
    seen += s.event->name + std::to_string(s.intr.gpr(0).value_or(0)) + "/" +
            std::to_string(s.addr) + " ";
  });
  EXPECT_EQ(seen, "a40/0 b0/50 a60/0 ");
  const auto events = opened->events();
  EXPECT_EQ((Words{events[0].samples, events[1].samples, events[2].samples}), (Words{0, 2, 1}));
}

TEST_P(Samples, EventsToldApartByPlainId) {
  const uint64_t type = Attr().sample_type | fields({Field::kId});
  builder.event({.ids = {1}, .sample_type = type}).event({.ids = {2}, .sample_type = type});
  builder.sample(1, 1, 1, {2});
  inspect([](const Sample& s) { EXPECT_EQ(s.event->index, 1U); });
}

TEST(SimdFlags, OnlyThreeValuesCarryThem) {
  const auto flags = [](uint16_t enabled) {
    Opened opened(Builder().event(with_registers({.simd_enabled = enabled})));
    const Event& event = opened->events()[0];
    return Words{event.intr.simd_abi, event.narrow, event.allow_skid};
  };
  EXPECT_EQ(flags(0), (Words{0, 0, 0}));
  EXPECT_EQ(flags(0x8001), (Words{1, 1, 0}));
  EXPECT_EQ(flags(0x4001), (Words{1, 0, 1}));
  EXPECT_EQ(flags(0xc001), (Words{1, 1, 1}));
  EXPECT_EQ(flags(0xc000), (Words{1, 0, 0}));
  EXPECT_EQ(flags(0xffff), (Words{1, 0, 0}));
}

std::string gpr_names(const Builder& builder, const std::vector<unsigned>& numbers) {
  Opened opened(builder);
  std::string names;
  for (const unsigned n : numbers) names += opened->events()[0].intr.gpr_name(n) + " ";
  return names;
}

TEST(Names, FollowTheRecordedArchitecture) {
  const auto on = [](const char* machine, uint16_t simd = 0) {
    return Builder().arch(machine).event(with_registers({.simd_enabled = simd}));
  };
  EXPECT_EQ(gpr_names(on("i686"), {0, 3, 8, 9, 15}), "ax dx ip flags gs ");
  EXPECT_EQ(gpr_names(on("x86_64", 1), {16, 23, 24, 39, 40, 41}), "r8 r15 r16 r31 ssp reg41 ");
  EXPECT_EQ(gpr_names(on("armv7l"), {0, 10, 11, 12, 13, 14, 15}), "r0 r10 fp ip sp lr pc ");
  EXPECT_EQ(gpr_names(on("aarch64"), {0, 29, 30, 31, 32, 46}), "x0 x29 lr sp pc vg ");
  EXPECT_EQ(gpr_names(on("riscv64"), {0, 8}), "reg0 reg8 ");
}

TEST(Names, WithoutAnArchitectureComeFromTheContents) {
  const auto unnamed = [](uint64_t mask) {
    return Builder().without_feature(6).event(with_registers({.regs_intr = mask}));
  };
  EXPECT_EQ(gpr_names(unnamed(0xff0fff), {0}), "ax ");
  EXPECT_EQ(gpr_names(unnamed(1).mmap(1, 1, 0, 1, 0, "/lib/ld-linux-aarch64.so.1"), {0}), "x0 ");
  EXPECT_EQ(gpr_names(unnamed(1).mmap(1, 1, 0x401000, 1, 0x1000, "/static"), {0}), "ax ");
  EXPECT_EQ(gpr_names(unnamed(1), {0}), "reg0 ");
}

struct BadSample {
  const char* name;
  Attr attr;
  Words rest;
  const char* cause;
};

class BadSamples : public testing::TestWithParam<BadSample> {};

TEST_P(BadSamples, AreSkippedWithOffsetAndField) {
  const uint64_t common = fields({Field::kIdentifier, Field::kIp});
  Attr bad = GetParam().attr;
  bad.ids = {2};
  bad.sample_type = (bad.sample_type & ~Attr().sample_type) | common;
  Builder builder;
  builder.event({.ids = {1}, .sample_type = common}).event(bad).sample(Writer().words({1, 10}));
  builder.sample(Writer().words({2, 20}).words(GetParam().rest)).sample(Writer().words({1, 30}));
  Opened opened(builder);
  EXPECT_EQ(ips(*opened), (Words{10, 30}));
  EXPECT_TRUE(opened->damaged());
  EXPECT_THAT(problems(*opened),
              HasSubstr("offset 528: skipped a sample: its " + std::string(GetParam().cause)));
}

Attr only(Field field) { return {.sample_type = fields({field}), .read_format = 8}; }

const BadSample kBadSamples[] = {
    {"Short", only(Field::kAddr), {}, "ADDR field goes past"},
    {"Group", only(Field::kRead), {~0ULL, 1}, "READ field goes past"},
    {"Callchain", only(Field::kCallchain), {1ULL << 61}, "CALLCHAIN field goes past"},
    {"Raw", only(Field::kRaw), {0xffffffff}, "RAW field goes past"},
    {"BranchCountWraps",
     only(Field::kBranchStack),
     {0x5555555555555556, 1, 2},
     "BRANCH_STACK field"},
    {"Stack", only(Field::kStackUser), {~0ULL - 3, 1}, "STACK_USER field goes past"},
    {"StackUsed", only(Field::kStackUser), {8, 0, 9}, "STACK_USER field goes past"},
    {"Aux", only(Field::kAux), {9, 0}, "AUX field goes past"},
    {"UnknownAbiBit", only(Field::kRegsUser), {10}, "REGS_USER field has an unknown abi, 0xa"},
    {"SimdAbiAlone",
     with_registers(kZmm),
     {4, 0, 0, 0, 0, 0},
     "REGS_INTR field has an unknown abi"},
    {"VectorCount", with_registers(kZmm), {6, 3, 0, 0, 0, 0}, "REGS_INTR field has 3 vectors"},
    {"VectorWidth",
     with_registers(kZmm),
     {6, 2, 1ULL << 63, 0, 0, 0},
     "REGS_INTR field has 2 vectors"},
    {"PredicateCount",
     with_registers(kZmm),
     {6, 0, 0, 2, 1, 0, 0, 0},
     "REGS_INTR field has 0 vectors"},
    {"VectorData", with_registers(kZmm), {6, 2, 8, 0, 0, 1, 2}, "REGS_INTR field goes past"},
};

INSTANTIATE_TEST_SUITE_P(, BadSamples, testing::ValuesIn(kBadSamples),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace perfregs::test
