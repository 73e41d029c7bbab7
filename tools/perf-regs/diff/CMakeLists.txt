# SPDX-License-Identifier: GPL-2.0
target_sources(perf-regs-commands PRIVATE comparison.cc counterparts.cc diff.cc second_look.cc)
