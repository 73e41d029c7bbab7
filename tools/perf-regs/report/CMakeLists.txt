# SPDX-License-Identifier: GPL-2.0
target_sources(perf-regs-commands PRIVATE
  html.cc json.cc name_lists.cc prose.cc report.cc tables.cc text.cc wording.cc)
