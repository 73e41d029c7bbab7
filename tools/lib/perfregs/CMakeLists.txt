# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# libperfregs. tools/perf-regs/CMakeLists.txt is the top of the build.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(zydis REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PERFREGS_DEPS REQUIRED IMPORTED_TARGET libdw libelf libzstd)

add_library(perfregs)
add_library(perfregs::perfregs ALIAS perfregs)
target_compile_features(perfregs PUBLIC cxx_std_20)
target_include_directories(perfregs
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(perfregs PRIVATE Threads::Threads fmt::fmt Zydis::Zydis PkgConfig::PERFREGS_DEPS)
set_target_properties(perfregs PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
# Without this, position-independent code does not inline its own functions.
target_compile_options(perfregs PRIVATE -fno-semantic-interposition)

foreach(part src/reader src/symbols src/analysis)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
