# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
add_library(subject MODULE EXCLUDE_FROM_ALL subject.cc)
target_compile_options(subject PRIVATE -O2 -g -fno-sanitize=all -fcf-protection=none)
target_link_options(subject PRIVATE -Wl,--build-id=0x0123456789abcdef)

# It has the start-up code of -ffast-math, which newer compilers link only into programs.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=crtfastmath.o
  OUTPUT_VARIABLE crtfastmath OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(fast-math MODULE EXCLUDE_FROM_ALL ${crtfastmath})
set_target_properties(fast-math PROPERTIES LINKER_LANGUAGE CXX)

perfregs_add_test(analysis-test analysis_test.cc blocks_test.cc collect_test.cc findings_test.cc
  parts_test.cc scene.cc)
target_include_directories(analysis-test PRIVATE ../../src)
target_compile_definitions(analysis-test PRIVATE SUBJECT_PATH="$<TARGET_FILE:subject>"
  FAST_MATH_PATH="$<TARGET_FILE:fast-math>")
target_link_libraries(analysis-test PRIVATE perfregs-builder ${CMAKE_DL_LIBS})
add_dependencies(analysis-test subject fast-math)
