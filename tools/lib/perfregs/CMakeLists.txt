# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
cmake_minimum_required(VERSION 3.20)
project(perfregs VERSION 1.0.0 LANGUAGES CXX)

include(cmake/settings.cmake)

find_package(Threads REQUIRED)
find_package(zydis REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PERFREGS_DEPS REQUIRED IMPORTED_TARGET libdw libelf libzstd)

add_library(perfregs STATIC)
add_library(perfregs::perfregs ALIAS perfregs)
target_compile_features(perfregs PUBLIC cxx_std_20)
target_include_directories(perfregs
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(perfregs PRIVATE Threads::Threads fmt::fmt Zydis::Zydis PkgConfig::PERFREGS_DEPS)
set_target_properties(perfregs PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Without this, position-independent code does not inline its own functions.
target_compile_options(perfregs PRIVATE -fno-semantic-interposition)

add_subdirectory(src/reader)
add_subdirectory(src/symbols)
add_subdirectory(src/analysis)
add_subdirectory(src/recorder)
perfregs_unite(perfregs)

if(PERFREGS_TESTS)
  add_subdirectory(tests)
  # So that the linters see it.
  add_executable(print-ax EXCLUDE_FROM_ALL example/print-ax.cc)
  target_link_libraries(print-ax PRIVATE perfregs)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(perfregs-config-version.cmake COMPATIBILITY SameMajorVersion)
file(RELATIVE_PATH INCLUDEDIR_FROM_LIBDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/perfregs.pc.in perfregs.pc @ONLY)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/perfregs)
install(TARGETS perfregs EXPORT perfregs-targets)
install(EXPORT perfregs-targets NAMESPACE perfregs:: DESTINATION ${package_dir})
install(FILES cmake/perfregs-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/perfregs-config-version.cmake
  DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/perfregs.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY include/perfregs TYPE INCLUDE)
install(DIRECTORY example TYPE DOC)
