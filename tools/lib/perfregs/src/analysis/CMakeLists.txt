# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
target_sources(perfregs PRIVATE
  analysis.cc calling_convention.cc census.cc collector.cc decoder.cc describe.cc findings.cc
  lanes.cc producer.cc selection.cc semantics.cc site.cc sums.cc value_counter.cc)
