# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
add_library(perfregs-builder STATIC EXCLUDE_FROM_ALL builder.cc)
if(NOT PERFREGS_FUZZ)
  target_compile_options(perfregs-builder PRIVATE -O0)
endif()
target_include_directories(perfregs-builder PUBLIC .)
target_link_libraries(perfregs-builder PUBLIC perfregs PRIVATE PkgConfig::PERFREGS_DEPS)

perfregs_add_test(reader-test damage_test.cc file_test.cc recorder_data_test.cc sample_test.cc)
target_link_libraries(reader-test PRIVATE perfregs-builder)

add_subdirectory(analysis)
add_subdirectory(symbols)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(recorder)
endif()
