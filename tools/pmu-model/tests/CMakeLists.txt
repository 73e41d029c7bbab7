# SPDX-License-Identifier: GPL-2.0
find_package(GTest REQUIRED)

add_executable(pmu-model-test
  adaptive_pebs_test.cc
  arch_pebs_test.cc
  counter_test.cc
  cpu.cc
  lbr_test.cc
  profile_test.cc)
target_link_libraries(pmu-model-test pmu-model GTest::gtest_main)
add_test(NAME pmu-model-test COMMAND pmu-model-test)
