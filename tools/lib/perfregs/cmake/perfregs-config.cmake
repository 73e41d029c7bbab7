# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(zydis)
find_dependency(PkgConfig)
pkg_check_modules(PERFREGS_DEPS REQUIRED QUIET IMPORTED_TARGET libdw libelf libzstd)
include(${CMAKE_CURRENT_LIST_DIR}/perfregs-targets.cmake)
