# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
perfregs_add_test(symbols-test debug_files_test.cc functions_test.cc loopback_server.cc
  mapping_test.cc parameters_test.cc workshop.cc)
target_include_directories(symbols-test PRIVATE ../../src)
target_link_libraries(symbols-test PRIVATE perfregs-builder)
