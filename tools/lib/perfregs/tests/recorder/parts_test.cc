// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Parts of the recorder that this machine may not be able to exercise.
#include <gmock/gmock.h>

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
