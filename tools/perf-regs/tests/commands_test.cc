// SPDX-License-Identifier: GPL-2.0
// The parts of the commands that are hard to reach from outside.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cerrno>

#include "check/advice.h"
#include "command.h"
#include "dump/lanes.h"
#include "dump/register_list.h"
#include "dump/text_buffer.h"
#include "fixtures.h"
#include "quoting.h"
#include "report/name_lists.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace perfregs::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Hex, AgreesWithFmtAtEveryLength) {
  for (unsigned shift = 0; shift <= 64; ++shift) {
    const uint64_t value = shift == 64 ? 0 : 0xfedcba9876543210 >> shift;
    TextBuffer buffer;
    buffer.commit(put_hex(buffer.reserve(kMaxNumberBytes), value));
    EXPECT_EQ(buffer.text(), fmt::format("{:#x}", value));
  }
}

std::string lanes(const std::string& type, uint64_t qword, unsigned width = 1) {
  TextBuffer buffer;
  buffer.commit(vector_writer(type)(buffer.reserve(width * kMaxBytesPerQword), {&qword, 1}, width));
  return std::string(buffer.text());
}

TEST(Lanes, OfEveryType) {
  const uint64_t bits = 0xffff'fffe'0001'0280;
  EXPECT_EQ(lanes("hex", bits, 2), "0x0000000000000000fffffffe00010280");
  EXPECT_EQ(lanes("i8", bits), "[-128 2 1 0 -2 -1 -1 -1]");
  EXPECT_EQ(lanes("u8", bits), "[128 2 1 0 254 255 255 255]");
  EXPECT_EQ(lanes("i16", bits), "[640 1 -2 -1]");
  EXPECT_EQ(lanes("u16", bits), "[640 1 65534 65535]");
  EXPECT_EQ(lanes("i32", bits, 2), "[66176 -2 0 0]");
  EXPECT_EQ(lanes("u32", bits), "[66176 4294967294]");
  EXPECT_EQ(lanes("i64", bits), "[-8589868416]");
  EXPECT_EQ(lanes("u64", bits), "[18446744065119683200]");
  EXPECT_EQ(lanes("f16", 0x7e00'fc00'0001'3e00), "[1.5 5.9604645e-08 -inf nan]");
  EXPECT_EQ(lanes("bf16", 0x8000'7f80'c000'3fc0), "[1.5 -2 inf -0]");
  EXPECT_EQ(lanes("f32", 0x00000001'3dcccccd), "[0.1 1e-45]");
  EXPECT_EQ(lanes("f64", 0x8010000000000000), "[-2.2250738585072014e-308]");
}

TEST(Lanes, HalfFloatsFitTheirRoom) {
  for (uint64_t bits = 0; bits < 0x10000; ++bits) {
    for (const char* type : {"f16", "bf16"}) {
      ASSERT_LT(lanes(type, bits * 0x0001000100010001).size(), 4 * 17U) << type << bits;
    }
  }
}

TEST(Quoting, KeepsTextAndDisarmsTheRest) {
  EXPECT_EQ(printable("é→😀 a\tb\x7f"), "é→😀 a\\x09b\\x7f");
  EXPECT_EQ(printable("\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x86"),
            R"(\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x86)");
  EXPECT_EQ(json_string("é\"\\\n\xff"), R"("é\"\\\u000a\ufffd")");
  EXPECT_EQ(csv_field("plain"), "plain");
  EXPECT_EQ(csv_field("f<a, \"b\">"), R"("f<a, ""b"">")");
  EXPECT_EQ(csv_field(" @SUM(A1)"), "' @SUM(A1)");
}

TEST(Options, RegistersAreNamedAsForPerfRecord) {
  const auto named = [](const std::vector<std::string>& items) {
    return registers_named(items, {"ax", "r8", "r15", "r16", "ymm0", "ymm1", "ymm10", "k1", "k3"});
  };
  EXPECT_THAT(named({"AX", "ymm1"}), ElementsAre("ax", "ymm1"));
  EXPECT_THAT(named({"YMM"}), ElementsAre("ymm0", "ymm1", "ymm10"));
  EXPECT_THAT(named({"opmask", "k1"}), ElementsAre("k1", "k3"));
  EXPECT_THAT(named({"ymm0-3", "k2-K7", "r8-15"}), ElementsAre("k3", "r15", "r8", "ymm0", "ymm1"));
  for (const char* item : {"zmm", "ymm2-9", "ymm1-0", "ymm0-k3", "ymm0-", "-", "r", ""}) {
    EXPECT_THROW(named({item}), UsageError) << item;
  }
}

TEST(Options, CommasWithinANameDoNotEndIt) {
  EXPECT_THAT(rejoin_event_terms({"mem:0x10/8:w", "cpu/event=1", "umask=2", "inv/pp", "cycles"}),
              ElementsAre("mem:0x10/8:w", "cpu/event=1,umask=2,inv/pp", "cycles"));
  EXPECT_THAT(rejoin_templates({"f<int", " long>", "g"}),
              testing::IsSupersetOf({"f<int, long>", "g"}));
}

TEST(Fixtures, SurviveTheCorruptionOfAnyByte) {
  for (auto [name, bytes] : test::fixtures()) {
    for (char& byte : bytes) {
      byte = static_cast<char>(~byte);
      ASSERT_EQ(LLVMFuzzerTestOneInput(reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()), 0);
      byte = static_cast<char>(~byte);
    }
  }
}

Advice advice_for(const std::vector<CorePmu>& pmus, const Opener& kernel,
                  const char* paranoid = "2") {
  Host host;
  host.virtual_machine = true;
  host.paranoid = paranoid;
  host.pmus = pmus;
  return advise(take_survey(host, kernel));
}

std::string notes(const Advice& advice) { return testing::PrintToString(advice.notes); }

int without_simd_abi(const Request& request) {
  if (request.simd_abi) return E2BIG;
  return request.registers == kGprs || request.precise ? 0 : EINVAL;
}

TEST(Check, AVirtualMachineWithoutCountersGetsCpuClock) {
  const Advice advice = advice_for({}, without_simd_abi);
  EXPECT_EQ(advice.command, "perf record -e cpu-clock:u --intr-regs -- COMMAND");
  EXPECT_EQ(advice.precise_command, "");
  EXPECT_THAT(notes(advice), HasSubstr("This virtual machine has no hardware counters"));
  EXPECT_THAT(notes(advice), testing::Not(HasSubstr("paranoid")));
}

TEST(Check, OffersTheRecorderWhereTheKernelLacksTheWidestVectors) {
  Host host;
  host.has_class[kXmm] = host.has_class[kYmm] = true;
  host.pmus = {{"cpu", 4}};
  const auto offer = [&](const Opener& kernel) { return advise(take_survey(host, kernel)); };
  EXPECT_EQ(offer(without_simd_abi).recorder_command, "perf regs record -- COMMAND");
  EXPECT_EQ(offer([](const Request&) { return EACCES; }).recorder_command,
            "perf regs record -- COMMAND");
  EXPECT_EQ(offer([](const Request&) { return 0; }).recorder_command, "");
  host.recorder_obstacle = "ptrace is off";
  EXPECT_EQ(offer(without_simd_abi).recorder_command, "");
  EXPECT_THAT(notes(offer(without_simd_abi)), HasSubstr("ptrace is off"));
}

TEST(Check, AnOldKernelGetsXmmFromPebs) {
  const Advice advice = advice_for({{"cpu", 4}}, without_simd_abi);
  EXPECT_EQ(advice.command, "perf record -e instructions:u --intr-regs -- COMMAND");
  EXPECT_THAT(advice.precise_command, HasSubstr("r15,xmm0,xmm1,"));
  EXPECT_THAT(notes(advice), HasSubstr("does not sample SIMD registers"));
}

TEST(Check, AHybridCpuGetsWhatBothCoresHaveWithoutSkid) {
  const Advice advice = advice_for({{"cpu_core", 4}, {"cpu_atom", 10}}, [](const Request& request) {
    const bool exact =
        request.registers <= (request.precise && request.pmu->type == 10 ? kXmm : kYmm);
    return exact || (request.allow_skid && request.registers == kYmm) ? 0 : EINVAL;
  });
  EXPECT_THAT(advice.command, HasSubstr("-e cpu_core/instructions/u,cpu_atom/instructions/u "));
  EXPECT_THAT(advice.command, HasSubstr("r15,ymm --"));
  EXPECT_THAT(advice.precise_command, HasSubstr("r15,xmm --"));
}

TEST(Check, AssistsAreOfferedWherePerfNamesThemAndPebsWorks) {
  const auto open = [](const Request&) { return 0; };
  EXPECT_THAT(advice_for({{"cpu", 4, "sapphire_rapids"}}, open).assists_command,
              HasSubstr("-e assists.fp:upp,assists.sse_avx_mix:upp --intr-regs=ax,"));
  EXPECT_THAT(
      advice_for({{"cpu_core", 4, "novalake_hybrid"}, {"cpu_atom", 10, "novalake_hybrid"}}, open)
          .assists_command,
      HasSubstr("-e cpu_core/assists.fp/upp,cpu_core/assists.sse_avx_mix/upp,"
                "cpu_atom/machine_clears.fp_assist/upp "));
  EXPECT_EQ(advice_for({{"cpu", 4, "skylake"}}, open).assists_command, "");
  const auto no_pebs = [](const Request& r) { return r.precise ? EOPNOTSUPP : 0; };
  EXPECT_EQ(advice_for({{"cpu", 4, "sapphire_rapids"}}, no_pebs).assists_command, "");
}

TEST(Check, MissingPebsIsNamed) {
  const Advice advice =
      advice_for({{"cpu", 4}}, [](const Request& r) { return r.precise ? EOPNOTSUPP : 0; });
  EXPECT_THAT(notes(advice), HasSubstr("instructions:upp needs PEBS"));
  EXPECT_EQ(advice.precise_command, "");
}

TEST(Check, TheSysctlIsBlamedOnlyWhenItIsToBlame) {
  const auto denied = [](const Request&) { return EACCES; };
  EXPECT_THAT(notes(advice_for({}, denied, "3")), HasSubstr("sysctl kernel.perf_event_paranoid=2"));
  EXPECT_THAT(notes(advice_for({}, denied, "2")), HasSubstr("seccomp"));
  EXPECT_EQ(advice_for({}, denied).command, "");
}

}  // namespace
}  // namespace perfregs::cli
