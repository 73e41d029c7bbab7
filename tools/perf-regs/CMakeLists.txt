# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
project(perf-regs VERSION 1.0.0 LANGUAGES CXX)

option(PERFREGS_WERROR "Treat warnings as errors" OFF)
option(PERFREGS_TESTS "Define the test programs, which the target `tests` builds" OFF)
option(PERFREGS_FUZZ "Instrument everything for libFuzzer, with clang" OFF)

include(GNUInstallDirs)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra $<$<BOOL:${PERFREGS_WERROR}>:-Werror>)
if(PERFREGS_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitizers})
  add_link_options(${sanitizers})
endif()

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
add_library(perf-regs-commands STATIC
  check/advice.cc
  check/check.cc
  check/host.cc
  check/survey.cc
  dump/csv_format.cc
  dump/dump.cc
  dump/jsonl_format.cc
  dump/lanes.cc
  dump/register_list.cc
  dump/register_writer.cc
  dump/text_format.cc
  info/counts.cc
  info/info.cc
  info/json.cc
  info/names.cc
  info/text.cc
  input.cc
  output.cc
  quoting.cc
  record/record.cc
  symbol_options.cc)
target_include_directories(perf-regs-commands PUBLIC .)
target_link_libraries(perf-regs-commands PUBLIC perfregs fmt::fmt)
add_subdirectory(annotate)
add_subdirectory(diff)
add_subdirectory(report)

find_package(CLI11 REQUIRED)
add_executable(perf-regs main.cc)
target_compile_definitions(perf-regs PRIVATE PERF_REGS_VERSION="${PROJECT_VERSION}")
# The option parser runs once, and is slow to optimise.
target_compile_options(perf-regs PRIVATE -Og)
target_link_libraries(perf-regs PRIVATE perf-regs-commands CLI11::CLI11)

install(TARGETS perf-regs)
install(FILES perf-regs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME perf-regs
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(PERFREGS_TESTS)
  add_subdirectory(tests)
endif()
