# SPDX-License-Identifier: GPL-2.0
# Runs in a guest, and checks through perf_event_open() what its kernel makes of the model.
find_package(GTest REQUIRED)

add_executable(pmu-guest-test
  branches_and_memory_test.cc
  counting_test.cc
  event.cc
  machine.cc
  registers_test.cc
  workloads.cc)
target_link_libraries(pmu-guest-test GTest::gtest_main)
target_link_options(pmu-guest-test PRIVATE -static)
