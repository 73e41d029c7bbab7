// SPDX-License-Identifier: GPL-2.0
#include "diff/counterparts.h"

#include <algorithm>
#include <tuple>

#include "report/short_names.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

bool has_binary(const Subject& subject, std::string_view name) {
  return std::ranges::any_of(subject.report.functions, [&](const Place& function) {
    return file_name(function.binary) == name;
  });
}

}  // namespace

bool is_anonymous(const Place& place) {
  return place.function.empty() || place.function.starts_with("sub_");
}

bool binaries_correspond(const Subject& here, const Place& a, const Subject& there,
                         const Place& b) {
  const std::string_view ours = file_name(a.binary);
  const std::string_view theirs = file_name(b.binary);
  return ours == theirs || !has_binary(there, ours) || !has_binary(here, theirs);
}

bool is_inlined_from(const InstructionReport& instruction, const Place& function) {
  return std::ranges::any_of(instruction.inlined, [&](const Frame& frame) {
    return without_clone_suffix(frame.function) == without_clone_suffix(function.function);
  });
}

bool is_same_source_function(const Subject& here, const Place& a, const Subject& there,
                             const Place& b) {
  if (is_anonymous(a) || is_anonymous(b)) {
    return a.function == b.function && a.build_id == b.build_id &&
           file_name(a.binary) == file_name(b.binary);
  }
  return without_clone_suffix(a.function) == without_clone_suffix(b.function) &&
         binaries_correspond(here, a, there, b);
}

std::vector<const LoopReport*> loops_around(const Subject& subject, const Place& place) {
  std::vector<const LoopReport*> loops;
  for (const LoopReport& loop : subject.report.loops) {
    if (loop.event == place.event && loop.function == place.function &&
        loop.binary == place.binary) {
      loops.push_back(&loop);
    }
  }
  // A vectorised loop comes with a second one for the remainder. The heavier one stands for both.
  const auto position = [](const LoopReport* loop) {
    return loop->source_file.empty() ? loop->first_address : loop->source_line;
  };
  std::ranges::sort(loops, {}, [&](const LoopReport* loop) {
    return std::tuple(position(loop), -loop->weight, loop->first_address);
  });
  const auto together = [&](const auto* a, const auto* b) { return position(a) == position(b); };
  loops.erase(std::unique(loops.begin(), loops.end(), together), loops.end());
  return loops;
}

size_t loop_ordinal(const Subject& subject, const Finding& finding) {
  if (finding.loop == kNoIndex) return kNoIndex;
  const LoopReport& own = subject.report.loops[finding.loop];
  const std::vector<const LoopReport*> loops = loops_around(subject, own);
  const auto found = std::ranges::find_if(loops, [&](const LoopReport* loop) {
    return loop == &own || (!own.source_file.empty() && loop->source_line == own.source_line);
  });
  return found != loops.end() ? found - loops.begin() : kNoIndex;
}

}  // namespace perfregs::cli
