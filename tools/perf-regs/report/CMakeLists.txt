# SPDX-License-Identifier: GPL-2.0
target_sources(perf-regs-commands PRIVATE
  blind_spots.cc csv.cc finding_prose.cc html.cc json.cc kinds.cc name_lists.cc
  notes.cc page.cc page_file.cc page_finding.cc report.cc short_names.cc source_files.cc study.cc tables.cc terminal.cc
  text.cc time_ranges.cc wording.cc)
