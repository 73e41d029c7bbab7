# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
perfregs_add_test(symbols-test functions_test.cc mapping_test.cc workshop.cc)
target_include_directories(symbols-test PRIVATE ../../src)
target_link_libraries(symbols-test PRIVATE perfregs-builder)
