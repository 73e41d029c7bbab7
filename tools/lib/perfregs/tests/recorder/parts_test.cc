// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Parts of the recorder that this machine may not be able to exercise.
#include <gmock/gmock.h>

#include "recorder/operands.h"
#include "recorder/permission.h"
#include "recorder/records.h"
#include "recorder/traps.h"
#include "session.h"

namespace perfregs::test {

using namespace detail;
namespace {

using testing::HasSubstr;

// Each dword of the XSAVE area holds its own offset, and the layout is that of Intel's manual.
TEST(Records, HoldZmmMasksAndExtendedGprs) {
  recorder::Snapshot snapshot;
  for (uint64_t n = 0; n < snapshot.vectors.area.size(); ++n) {
    snapshot.vectors.area[n] = 8 * n | (8 * n + 4) << 32;
  }
  recorder::Records records(
      "layout.data", {},
      {.ymm_high = 576, .opmask = 1088, .zmm_high = 1152, .zmm16 = 1664, .egprs = 960});
  records.sample(snapshot, 1, 0);
  records.file().finish();

  const Seen seen = read_recording("layout.data").samples.at(0);
  EXPECT_EQ(seen.vectors.at(1), (Lanes{176, 180, 184, 188, 592, 596, 600, 604, 1184, 1188, 1192,
                                       1196, 1200, 1204, 1208, 1212}));
  EXPECT_EQ(seen.vectors.at(31).at(15), 2684U);
  EXPECT_EQ(static_cast<uint32_t>(seen.masks.at(7)), 1144U);
  EXPECT_EQ(static_cast<uint32_t>(seen.gprs.at(x86::kR16 + 15)), 1080U);
  EXPECT_EQ(seen.gprs.at(x86::kMxcsr), 24U);
}

TEST(Operands, SayHowMuchEarlierCodeTheyRelyOn) {
  std::vector<uint8_t> code(64, 0x90);
  code.insert(code.end(), {
                              0x48, 0x8b, 0x07,        // mov (%rdi), %rax
                              0x8b, 0x0e,              // mov (%rsi), %ecx
                              0x89, 0x48, 0x08,        // mov %ecx, 8(%rax)
                              0x48, 0x83, 0xc0, 0x04,  // add $4, %rax
                              0x8b, 0x00,              // mov (%rax), %eax
                              0x8b, 0x16,              // mov (%rsi), %edx
                              0xc3,                    // ret, where the thread has stopped
                          });
  const std::array<uint32_t, 3> numbers = {};
  const uint32_t* const pointer = numbers.data();
  recorder::Gprs gprs{};
  gprs.cs = 0x33;
  gprs.rip = reinterpret_cast<uint64_t>(&code.back());
  gprs.rdi = reinterpret_cast<uint64_t>(&pointer);
  gprs.rsi = reinterpret_cast<uint64_t>(pointer);

  recorder::ProcFile file(getpid(), "mem");
  recorder::Memory memory(file);
  recorder::Decoder decoder;
  std::map<int32_t, std::pair<uint64_t, unsigned>> found;
  for (const auto& operand : read_operands(decoder, memory, gprs, recorder::Reach::kBlock)) {
    found[operand.offset] = {operand.address, operand.lead};
  }
  // Only the load of RAX shows that the store has spared what was loaded into ECX.
  EXPECT_EQ(found, (decltype(found){{-16, {gprs.rdi, 0}},
                                    {-13, {gprs.rsi, 3}},
                                    {-4, {gprs.rsi + 4, 12}},
                                    {-2, {gprs.rsi, 0}}}));
}

TEST(TrapBudget, EndsAFloodSoonHoweverSlowEachTrapIs) {
  using recorder::kMicrosecond, recorder::kSecond;
  for (const uint64_t stop : {10 * kMicrosecond, 500 * kMicrosecond, 4000 * kMicrosecond}) {
    recorder::TrapBudget budget;
    uint64_t time = 0;
    for (; time < kSecond && !budget.judge(1, 0x1000, time).rest; time += 2 * stop) {
      budget.stepped(time + stop);
    }
    EXPECT_LT(time, kSecond) << stop;
    EXPECT_GT(budget.traps(), 16U);
    EXPECT_FALSE(budget.judge(1, 0x2000, time).rest);
  }
}

TEST(TracePolicy, NamesTheSettingThatIsInTheWay) {
  const auto cause = [](const recorder::TracePolicy& policy, bool invited) {
    return policy.explain(7, EPERM, invited);
  };
  EXPECT_THAT(cause({.yama_scope = 1}, false), HasSubstr("sysctl kernel.yama.ptrace_scope=0"));
  EXPECT_THAT(cause({.yama_scope = 2}, true), HasSubstr("sysctl kernel.yama.ptrace_scope=1"));
  EXPECT_THAT(cause({.yama_scope = 3, .privileged = true}, true), HasSubstr("ptrace_scope is 3"));
  EXPECT_THAT(cause({.yama_scope = 1, .seccomp_filter = true}, true), HasSubstr("seccomp"));
  EXPECT_THAT(cause({.other_tracer = 9}, false), HasSubstr("process 9 is tracing it"));
  EXPECT_THAT(cause({.other_user = true}, false), HasSubstr("another user"));
}

}  // namespace
}  // namespace perfregs::test
