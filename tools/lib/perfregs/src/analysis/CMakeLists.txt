# SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
target_sources(perfregs PRIVATE
  account.cc arguments.cc body.cc callers.cc census.cc collect.cc describe.cc
  evidence.cc flow_graph.cc inputs.cc instruction_set.cc observer.cc plan.cc present.cc processes.cc
  routines.cc selection.cc sight.cc sums.cc unseen.cc value_counter.cc value_flow.cc verdict.cc
  lanes/classify.cc
  rules/case.cc rules/constants.cc rules/find.cc rules/flush.cc rules/origins.cc rules/shapes.cc
  rules/values.cc
  x86/convention.cc x86/decoder.cc x86/models.cc x86/semantics.cc)

# Only Highway's headers are used; lanes/classify.cc says why.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
target_include_directories(perfregs SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
