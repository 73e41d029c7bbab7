# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
target_sources(perfregs PRIVATE
  address_space.cc binary.cc debug_info.cc demangle.cc eh_frame.cc elf_file.cc finder.cc
  function_names.cc machine.cc read_file.cc symbol_table.cc symbolizer.cc
  perf_map.cc plt.cc
  dwarf_file.cc dwarf_units.cc line_table.cc parameters.cc x86_prologue.cc
  vdso.cc)

# The demangler that perf uses, and a fast inflater for debug files.
target_link_libraries(perfregs PRIVATE iberty deflate)
