# SPDX-License-Identifier: GPL-2.0
target_sources(perf-regs-commands PRIVATE
  html.cc json.cc prose.cc report.cc tables.cc text.cc wording.cc)
