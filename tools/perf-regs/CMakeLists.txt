# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
project(perf-regs VERSION 1.0.0 LANGUAGES CXX)

option(PERFREGS_WERROR "Treat warnings as errors" OFF)
option(PERFREGS_TESTS "Define the test programs, which the target `tests` builds" OFF)

include(GNUInstallDirs)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra $<$<BOOL:${PERFREGS_WERROR}>:-Werror>)

find_package(fmt REQUIRED)
if(PERFREGS_TESTS)
  find_package(GTest REQUIRED)
  add_custom_target(tests)
endif()

# perfregs_add_test(NAME SOURCE...): a GoogleTest program. Tests are not optimised, since they take
# far longer to compile than to run.
function(perfregs_add_test name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE perfregs fmt::fmt GTest::gmock GTest::gtest_main)
  add_dependencies(tests ${name})
endfunction()

add_subdirectory(../lib/perfregs lib)

# Everything but main(), so that tests can link it.
add_library(perf-regs-commands STATIC output.cc)
target_include_directories(perf-regs-commands PUBLIC .)
target_link_libraries(perf-regs-commands PUBLIC perfregs fmt::fmt)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/report/CMakeLists.txt)
  add_subdirectory(report)
endif()
