# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The options and compiler settings of the library, which the perf-regs command uses too.
include_guard()

option(PERFREGS_WERROR "Treat warnings as errors" OFF)
option(PERFREGS_TESTS "Define the test programs, which the target `tests` builds" OFF)
option(PERFREGS_UNITY "Compile the files of a directory as one, which makes a first build much faster" ON)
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
  # Tracing every comparison would halve the speed, and the seeds already have the magic numbers.
  add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers}
    -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  add_link_options(${sanitizers})
endif()

# perfregs_unite(TARGET [DIRECTORY...]): compiles the files of each directory as one, as the linter reads
# them, since most of the time goes to the headers and templates that they share. If directories are
# named, the others are not compiled at all.
function(perfregs_unite target)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    cmake_path(GET source PARENT_PATH directory)
    cmake_path(GET directory FILENAME group)
    if(NOT ARGN OR group IN_LIST ARGN)
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    else()
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY HEADER_FILE_ONLY ON)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PERFREGS_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

find_package(fmt REQUIRED)
if(PERFREGS_TESTS)
  find_package(GTest REQUIRED)
  add_custom_target(tests)
  enable_testing()
endif()

# perfregs_add_test(NAME SOURCE...): a GoogleTest program, which CTest runs. Tests are not optimised,
# since they take far longer to compile than to run.
function(perfregs_add_test name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE perfregs fmt::fmt GTest::gmock GTest::gtest_main)
  perfregs_unite(${name})
  add_dependencies(tests ${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()
