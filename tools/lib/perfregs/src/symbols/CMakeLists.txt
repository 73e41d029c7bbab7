# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
target_sources(perfregs PRIVATE
  # What was mapped where
  address_space.cc binary.cc binary_set.cc machine.cc symbolizer.cc
  # Finding files
  debug_search.cc finder.cc identity.cc live_process.cc read_file.cc vdso.cc
  # Functions
  demangle.cc eh_frame.cc elf_file.cc mini_debug_info.cc perf_map.cc plt.cc symbol_table.cc
  # DWARF
  debug_info.cc dwarf_file.cc dwarf_units.cc function_names.cc line_table.cc parameters.cc
  x86_prologue.cc)

# The demangler that perf uses, a fast inflater for debug files, and xz for MiniDebugInfo.
target_link_libraries(perfregs PRIVATE iberty deflate lzma)
