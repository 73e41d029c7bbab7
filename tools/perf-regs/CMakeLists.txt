# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.20)
project(perf-regs VERSION 1.0.0 LANGUAGES CXX)

include(../lib/perfregs/cmake/settings.cmake)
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
perfregs_unite(perf-regs-commands)

find_package(CLI11 REQUIRED)
add_executable(perf-regs main.cc huge_pages.cc)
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
