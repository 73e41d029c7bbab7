# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
# A project of its own, which uses the installed library.
cmake_minimum_required(VERSION 3.20)
project(print-ax LANGUAGES CXX)

find_package(perfregs 1.0 REQUIRED)
add_executable(print-ax print-ax.cc)
target_link_libraries(print-ax PRIVATE perfregs::perfregs)
