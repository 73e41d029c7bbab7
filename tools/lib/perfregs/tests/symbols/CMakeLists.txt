# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
perfregs_add_test(symbols-test debug_files_test.cc functions_test.cc loopback_server.cc
  mapping_test.cc parameters_test.cc workshop.cc)
target_include_directories(symbols-test PRIVATE ../../src)
target_link_libraries(symbols-test PRIVATE perfregs-builder)

add_executable(symbols-judge EXCLUDE_FROM_ALL judge.cc)
target_compile_options(symbols-judge PRIVATE -O0)
target_include_directories(symbols-judge PRIVATE ../../src)
target_link_libraries(symbols-judge PRIVATE perfregs fmt::fmt)
