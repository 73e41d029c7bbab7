# SPDX-License-Identifier: GPL-2.0
add_library(perf-regs-fixtures STATIC EXCLUDE_FROM_ALL fixtures.cc)
target_compile_options(perf-regs-fixtures PRIVATE -O0)
target_link_libraries(perf-regs-fixtures PUBLIC perfregs-builder)

add_executable(write-fixtures EXCLUDE_FROM_ALL write_fixtures.cc)
target_compile_options(write-fixtures PRIVATE -O0)
target_link_libraries(write-fixtures PRIVATE perf-regs-fixtures)
add_dependencies(tests write-fixtures)

add_executable(write-perf-fixtures EXCLUDE_FROM_ALL write_perf_fixtures.cc)
target_compile_options(write-perf-fixtures PRIVATE -O0)
target_link_libraries(write-perf-fixtures PRIVATE perfregs-builder)
add_dependencies(tests write-perf-fixtures)

perfregs_add_test(commands-test commands_test.cc dump_and_info_test.cc fuzz.cc)
target_compile_definitions(commands-test PRIVATE COMMAND_PATH="$<TARGET_FILE:perf-regs>")
target_link_libraries(commands-test PRIVATE perf-regs-commands perf-regs-fixtures)
add_dependencies(commands-test perf-regs)

perfregs_add_test(binaries-test binaries/binaries_test.cc)
target_include_directories(binaries-test PRIVATE .)
target_compile_definitions(binaries-test PRIVATE COMMAND_PATH="$<TARGET_FILE:perf-regs>")
target_link_libraries(binaries-test PRIVATE perfregs-builder)
add_dependencies(binaries-test perf-regs)

# The tests compile these too, so that they keep up with the library.
foreach(name code instruction)
  add_library(fuzz-${name} OBJECT EXCLUDE_FROM_ALL fuzz/${name}.cc)
  target_include_directories(fuzz-${name} PRIVATE ${perfregs_SOURCE_DIR}/src)
  target_link_libraries(fuzz-${name} PUBLIC perfregs-builder fmt::fmt)
  add_dependencies(tests fuzz-${name})
endforeach()

if(PERFREGS_FUZZ)
  # Instrumented code is slow to compile, so leave out what no fuzzer reaches.
  perfregs_unite(perfregs reader symbols analysis lanes rules x86)
  perfregs_unite(perf-regs-commands perf-regs dump info report)
  add_executable(instruction-fuzzer)
  target_link_libraries(instruction-fuzzer PRIVATE fuzz-instruction -fsanitize=fuzzer)
  add_executable(code-fuzzer)
  target_link_libraries(code-fuzzer PRIVATE fuzz-code -fsanitize=fuzzer)
  add_executable(reader-fuzzer fuzz.cc)
  target_link_libraries(reader-fuzzer PRIVATE perf-regs-commands -fsanitize=fuzzer)
endif()

add_subdirectory(views)
