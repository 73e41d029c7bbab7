# SPDX-License-Identifier: GPL-2.0
# Runs in a guest, and prints what its kernel makes of many attrs, to be compared with another's.
add_executable(pmu-sweep
  group.cc
  main.cc
  programming.cc
  samples.cc)
target_compile_options(pmu-sweep PRIVATE -O1)
target_link_options(pmu-sweep PRIVATE -static)
