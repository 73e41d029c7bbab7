// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Everything in a recording but its samples, and where those are.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "perfregs/recording.h"
#include "reader/event_table.h"
#include "reader/input_file.h"
#include "reader/problem_log.h"
#include "reader/string_pool.h"

namespace perfregs::detail {

// A run of whole records that can be read without those before it.
struct Extent {
  const InputFile* file = nullptr;
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t first_position = 0;
  uint64_t end_position = 0;
  bool compressed = false;  // if so it may be of any length, and only one thread can read it
};

struct Index {
  std::deque<InputFile> files;
  Metadata metadata;
  Totals totals;
  EventTable events{false};
  std::vector<BuildId> build_ids;
  std::vector<SideBand> side_band;
  std::vector<KernelSymbol> kernel_symbols;
  StringPool strings;
  std::vector<Extent> extents;
  ProblemLog problems;
};

// These fill an empty index. They throw Error.
void index_path(Index& index, const std::string& path, const Recording::ProgressHandler& progress);
void index_memory(Index& index, Bytes bytes);

}  // namespace perfregs::detail
