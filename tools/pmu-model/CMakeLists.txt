# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
project(pmu-model CXX)

option(PMU_MODEL_TESTS "Build the unit tests and the guest program that checks stock kernels" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)

add_library(pmu-model STATIC
  src/adaptive_pebs.cc
  src/amd_pmu.cc
  src/arch_pebs.cc
  src/arch_record.cc
  src/counters.cc
  src/cpuid.cc
  src/environment.cc
  src/events.cc
  src/intel_msrs.cc
  src/intel_pmu.cc
  src/lbr.cc
  src/model.cc
  src/msr.cc
  src/options.cc
  src/profile.cc
  src/record.cc)
target_include_directories(pmu-model PUBLIC include)
target_compile_options(pmu-model PRIVATE -O2)
set_target_properties(pmu-model PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(PMU_MODEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(guest)
  add_subdirectory(sweep)
endif()
