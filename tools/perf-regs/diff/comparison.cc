// SPDX-License-Identifier: GPL-2.0
#include "diff/comparison.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>

#include "diff/counterparts.h"
#include "diff/second_look.h"
#include "report/short_names.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

// Whether the samples reveal where a NaN is made is a matter of chance, so both kinds match.
Finding::Kind family_of(const Finding& finding) {
  return finding.kind == Finding::Kind::kNanOrigin ? Finding::Kind::kNonFinite : finding.kind;
}

// What tells apart two findings of one kind at one place.
std::string topic_of(const Subject& subject, const Finding& finding) {
  if (finding.kind == Finding::Kind::kConstantArgument) {
    return subject.instruction(finding).arguments[finding.operand].parameter;
  }
  return std::string(file_name(finding.library));
}

std::vector<const Finding*> distinct_findings(const Subject& subject) {
  std::set<
      std::tuple<Finding::Kind, std::string, std::string, std::string_view, std::string, uint64_t>>
      seen;
  std::vector<const Finding*> findings;
  for (const Finding& finding : subject.report.findings) {
    const InstructionReport& at = subject.instruction(finding);
    const Place& place = finding.loop != kNoIndex
                             ? static_cast<const Place&>(subject.report.loops[finding.loop])
                             : at;
    const uint64_t position = place.source_file.empty() ? place.address : place.source_line;
    if (seen.emplace(family_of(finding), topic_of(subject, finding), at.binary,
                     without_clone_suffix(at.function), place.source_file, position)
            .second) {
      findings.push_back(&finding);
    }
  }
  return findings;
}

// One side of a possible match.
struct Candidate {
  Candidate(const Subject& subject, const Finding& finding)
      : subject(subject),
        finding(finding),
        at(subject.instruction(finding)),
        loops(loops_around(subject, at).size()),
        ordinal(loop_ordinal(subject, finding)) {
    for (const FunctionReport& function : subject.report.functions) {
      if (function.function == at.function && function.binary == at.binary &&
          function.source_file == at.source_file) {
        line_in_function = static_cast<double>(at.source_line) - function.source_line;
      }
    }
  }

  std::string_view mnemonic() const {
    std::string_view word = std::string_view(at.text).substr(0, at.text.find(' '));
    return word.substr(word.starts_with('v') ? 1 : 0);
  }

  const Subject& subject;
  const Finding& finding;
  const InstructionReport& at;
  size_t loops;
  size_t ordinal;
  double line_in_function = at.source_line;  // which edits above the function leave as it is
};

// How different two findings are, or nothing if they cannot describe the same problem.
std::optional<double> distance_between(const Candidate& a, const Candidate& b) {
  if (family_of(a.finding) != family_of(b.finding) ||
      topic_of(a.subject, a.finding) != topic_of(b.subject, b.finding)) {
    return std::nullopt;
  }
  // The mode belongs to a process, and not to the code that happened to be sampled.
  if (a.finding.kind == Finding::Kind::kFlushMode) return 0;
  if (!binaries_correspond(a.subject, a.at, b.subject, b.at)) return std::nullopt;

  const bool have_lines = !a.at.source_file.empty() && !b.at.source_file.empty();
  const bool same_line = have_lines && a.at.source_line == b.at.source_line &&
                         file_name(a.at.source_file) == file_name(b.at.source_file);
  const bool same_mnemonic = a.mnemonic() == b.mnemonic();
  double distance = std::abs(a.finding.share - b.finding.share) + (same_mnemonic ? 0 : 2) +
                    (a.finding.kind == b.finding.kind ? 0 : 1);

  if (is_same_source_function(a.subject, a.at, b.subject, b.at)) {
    const double shift = have_lines ? std::abs(a.line_in_function - b.line_in_function) : 0;
    const bool same_place = same_line || (have_lines && shift == 0);
    // While a function keeps its number of loops, each of them keeps its position among the others.
    const bool same_shape = a.loops == b.loops && a.ordinal != kNoIndex && b.ordinal != kNoIndex;
    if (same_shape && a.ordinal != b.ordinal) {
      if (!same_place) return std::nullopt;
      distance += 5;
    }
    return distance + shift / (shift + 10) * 4;
  }

  // The function may have been inlined, renamed or stripped of its name.
  constexpr double kOtherFunction = 20;
  const bool rebuilt = a.at.build_id.empty() || a.at.build_id != b.at.build_id;
  const bool look_alike = (is_anonymous(a.at) || is_anonymous(b.at)) && same_mnemonic;
  if (rebuilt &&
      (same_line || look_alike || is_inlined_from(a.at, b.at) || is_inlined_from(b.at, a.at))) {
    return distance + kOtherFunction + (same_line ? 0 : 4);
  }
  return std::nullopt;
}

std::vector<Candidate> candidates_of(const Subject& subject) {
  std::vector<Candidate> candidates;
  for (const Finding* finding : distinct_findings(subject))
    candidates.emplace_back(subject, *finding);
  return candidates;
}

}  // namespace

std::vector<Change> compare(const Subject& before, const Subject& after) {
  const std::vector<Candidate> olds = candidates_of(before);
  const std::vector<Candidate> news = candidates_of(after);
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t o = 0; o < olds.size(); ++o) {
    for (size_t n = 0; n < news.size(); ++n) {
      if (const auto distance = distance_between(olds[o], news[n]))
        pairs.emplace_back(*distance, o, n);
    }
  }

  // The most similar pairs are matched first.
  std::ranges::sort(pairs);
  std::vector<const Finding*> partners(olds.size());
  std::vector<bool> taken(news.size());
  for (const auto& [distance, o, n] : pairs) {
    if (partners[o] != nullptr || taken[n]) continue;
    partners[o] = &news[n].finding;
    taken[n] = true;
  }

  std::vector<Change> changes;
  for (size_t o = 0; o < olds.size(); ++o) {
    Change change{Change::Status::kStayed, &olds[o].finding, partners[o]};
    if (change.after == nullptr) {
      change.doubt = obstacle_to(before, olds[o].finding, after);
      change.status = change.doubt.empty() ? Change::Status::kFixed : Change::Status::kUnknown;
    }
    changes.push_back(change);
  }
  for (size_t n = 0; n < news.size(); ++n) {
    if (taken[n]) continue;
    changes.push_back({Change::Status::kNew, nullptr, &news[n].finding,
                       obstacle_to(after, news[n].finding, before)});
  }
  return changes;
}

}  // namespace perfregs::cli
