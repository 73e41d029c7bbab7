# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
perfregs_add_test(symbols-test debug_files_test.cc functions_test.cc loopback_server.cc
  mapping_test.cc parameters_test.cc workshop.cc)
target_include_directories(symbols-test PRIVATE ../../src)
target_link_libraries(symbols-test PRIVATE perfregs-builder)

add_executable(symbols-judge EXCLUDE_FROM_ALL judge.cc)
target_compile_options(symbols-judge PRIVATE -O0)
target_include_directories(symbols-judge PRIVATE ../../src)
target_link_libraries(symbols-judge PRIVATE perfregs fmt::fmt)
add_dependencies(tests symbols-judge)

# The tests compile this too, so that it keeps up with the library.
add_library(fuzz-elf OBJECT EXCLUDE_FROM_ALL fuzz_elf.cc)
target_include_directories(fuzz-elf PRIVATE ../../src)
target_link_libraries(fuzz-elf PUBLIC perfregs)
add_dependencies(tests fuzz-elf)
if(PERFREGS_FUZZ)
  add_executable(elf-fuzzer)
  target_link_libraries(elf-fuzzer PRIVATE fuzz-elf -fsanitize=fuzzer)
endif()
