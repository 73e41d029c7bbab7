# SPDX-License-Identifier: GPL-2.0
target_sources(perf-regs-commands PRIVATE annotate.cc listing_text.cc)
