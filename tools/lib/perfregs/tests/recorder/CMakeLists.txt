# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# The programs to record. They are built without frame pointers, into subjects/.
set(subjects ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/subjects)
add_custom_target(record-subjects)

function(add_subject name source)
  if(name MATCHES "\\.so$")
    add_library(subject-${name} MODULE EXCLUDE_FROM_ALL subjects/${source})
  else()
    add_executable(subject-${name} EXCLUDE_FROM_ALL subjects/${source})
  endif()
  set_target_properties(subject-${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${subjects} LIBRARY_OUTPUT_DIRECTORY ${subjects})
  target_compile_options(subject-${name} PRIVATE -O1 -g -fomit-frame-pointer ${ARGN})
  target_link_options(subject-${name} PRIVATE ${ARGN})
  add_dependencies(record-subjects subject-${name})
endfunction()

add_subject(work work.cc -fopenmp)
add_subject(calls calls.cc -static)
add_subject(floats floats.cc -frounding-math -fno-math-errno)
add_subject(deny deny.cc)
add_subject(i386 i386.cc -m32 -msse2 -static -nostdlib -fno-pic -fno-stack-protector)
add_subject(first.so plugin.cc -DPLUGIN=1)
add_subject(second.so plugin.cc -DPLUGIN=2)
add_subject(fast.so plugin.cc -DPLUGIN=3)
# This sets flush-to-zero when it is loaded. GCC before 13 adds it to any library with -ffast-math.
target_link_libraries(subject-fast.so PRIVATE -l:crtfastmath.o)

perfregs_add_test(recorder-test parts_test.cc recorder_test.cc session.cc)
target_include_directories(recorder-test PRIVATE ../../src)
target_compile_definitions(recorder-test PRIVATE SUBJECTS="${subjects}/")
add_dependencies(recorder-test record-subjects)
