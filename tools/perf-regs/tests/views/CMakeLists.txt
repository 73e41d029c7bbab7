# SPDX-License-Identifier: GPL-2.0
# Two builds of one library. The first has the build id that Scene gives its subject.
foreach(build IN ITEMS first second)
  add_library(loops-${build} MODULE EXCLUDE_FROM_ALL loops.cc)
  target_compile_options(loops-${build} PRIVATE -O2 -g -fno-sanitize=all -fcf-protection=none)
  # A cached object can name the source of another checkout.
  set_target_properties(loops-${build} PROPERTIES CXX_COMPILER_LAUNCHER "")
endforeach()
target_compile_definitions(loops-second PRIVATE SECOND_BUILD)
target_link_options(loops-first PRIVATE -Wl,--build-id=0x0123456789abcdef)
target_link_options(loops-second PRIVATE -Wl,--build-id=0x2222222222222222)

set(analysis_tests ${PROJECT_SOURCE_DIR}/../lib/perfregs/tests/analysis)
perfregs_add_test(views-test command_line_test.cc comparison_test.cc parts_test.cc prose_test.cc
  ${analysis_tests}/scene.cc)
target_include_directories(views-test PRIVATE .. ${analysis_tests})
target_compile_definitions(views-test PRIVATE
  SUBJECT_PATH="$<TARGET_FILE:loops-first>"
  SECOND_BUILD_PATH="$<TARGET_FILE:loops-second>"
  LOOPS_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}"
  COMMAND_PATH="$<TARGET_FILE:perf-regs>")
target_link_libraries(views-test PRIVATE perf-regs-commands perfregs-builder ${CMAKE_DL_LIBS})
add_dependencies(views-test loops-first loops-second perf-regs)
