// SPDX-License-Identifier: GPL-2.0
// The guest that the tests run in.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

unsigned CpuCount();
void SetOnline(unsigned cpu, bool online);
bool KernelIsAtLeast(unsigned major, unsigned minor);
// A numeric option of the PMU model, as the test script tells it in the environment; 0 by default.
uint64_t ModelOption(const char* name);

// Binds the calling thread to a CPU, ahead of all other work there.
void RunOn(unsigned cpu);

// These describe the CPU that the calling thread is bound to.
bool IsAtom();
bool IsAmd();
bool HasArchPebs();
uint64_t PmiCount();
// The first word of a file in the sysfs directory of that CPU's PMU.
std::string PmuFile(const std::string& name);

// A test that runs on each of the last two CPUs, which on a hybrid part differ in type.
class OnCpu : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override { RunOn(GetParam()); }
};
std::vector<unsigned> LastTwoCpus();
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a class
#define ON_LAST_TWO_CPUS(Suite)                                       \
  class Suite : public OnCpu {};                                      \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(LastTwoCpus()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
