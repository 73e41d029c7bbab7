// SPDX-License-Identifier: GPL-2.0
// What the report could not judge, why, and how to record so that it can.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "report/prose.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

// With less floating-point work than this, no fix to it could matter.
constexpr double kLeastFloatWork = 0.01;
// A smaller part of that work is not worth a line.
constexpr double kLeastBlindSpot = 0.005;

// perf regs record is the only writer of software events with raw data and user registers.
bool is_from_recorder(const EventReport& summary) {
  const Event& event = summary.attributes;
  return event.type == EventType::kSoftware && event.has(Field::kRaw) && event.user.requested;
}

// What is wrong, as a phrase that follows the share, and what to do about it.
std::pair<std::string_view, std::string> explain_unseen(const Subject& subject, Unseen reason) {
  const bool by_recorder = std::ranges::all_of(subject.report.events, is_from_recorder);
  const std::string more_steps =
      by_recorder ? "`perf regs record --steps N -- COMMAND` sees more, with N as large as the "
                    "number of instructions in the loop."
                  : "`perf regs record --steps 8 -- COMMAND` follows the instructions after each "
                    "sample, and sees their inputs.";
  switch (reason) {
    case Unseen::kInMemory:
      return {"reads an input from memory, where the samples did not show it",
              by_recorder ? more_steps : "`perf regs record -- COMMAND` records memory operands."};
    case Unseen::kOverwritten:
      return {
          "has an input that was already overwritten, or not yet loaded, where the samples fell",
          more_steps};
    case Unseen::kNotRecorded:
      return {"uses registers that were not recorded",
              fmt::format("Record them with `perf record --intr-regs={} -- COMMAND`, or on any "
                          "kernel with `perf regs record -- COMMAND`.",
                          registers_wanted(subject))};
    case Unseen::kSkidded:
      return {"has registers from a later moment than the sampled instruction",
              "Record the event without :p, or use `perf regs record -- COMMAND`."};
    case Unseen::kFewSamples:
      return {"is in code that has too few samples",
              fmt::format("Record a longer run, or sample more often with `perf {}record -F HZ`.",
                          by_recorder ? "regs " : "")};
    case Unseen::kOtherUnit:
      return {"runs on the x87 unit, as long double does",
              "No command can sample its registers; code that uses float or double on x86-64 "
              "avoids it."};
    case Unseen::kNoCode:
      break;
  }
  return {
      "is in code that is missing or could not be decoded, and may not be floating-point at all",
      subject.arch() == Arch::kArm || subject.arch() == Arch::kArm64
          ? "Only x86 code can be decoded."
          : "The notes name that code. If binaries are missing, point to them with "
            "`perf regs report --symfs DIR`."};
}

}  // namespace

std::string_view reason_name(Unseen reason) {
  constexpr std::array<std::string_view, kUnseenReasons> kNames = {
      "in_memory", "overwritten", "not_recorded", "skidded", "few_samples", "x87", "no_code"};
  return kNames.at(static_cast<size_t>(reason));
}

BlindSpots blind_spots_of(const Subject& subject) {
  // The weights of different events have different units, so each event counts by its samples.
  double all_work = 0;
  double float_work = 0;
  std::array<double, kUnseenReasons> parts{};
  std::vector<std::string> measures;
  for (const EventReport& event : subject.report.events) {
    if (event.is_trap) continue;
    const double scale = ratio_of(static_cast<double>(event.samples), event.weight);
    all_work += event.weight * scale;
    float_work += event.float_work.weight * scale;
    for (size_t n = 0; n < kUnseenReasons; ++n) parts[n] += event.float_work.unseen[n] * scale;
    measures.push_back(measure_of(event));
  }

  BlindSpots blind;
  blind.float_share = ratio_of(float_work, all_work);
  const std::string extent = fmt::format("{} of {}", percent(blind.float_share),
                                         measures.size() == 1 ? measures[0] : "the recorded work");
  const double unseen = subject.report.unseen();
  if (subject.report.events.empty()) return blind;
  if (measures.empty()) {
    blind.summary = "These samples are all floating-point traps, so they measure no work.";
  } else if (float_work == 0) {
    blind.summary = "No floating-point work was sampled.";
  } else if (blind.float_share < kLeastFloatWork) {
    blind.summary =
        fmt::format("Floating-point work makes up at most {}, too little to matter.", extent);
  } else if (unseen == 0) {
    blind.summary =
        fmt::format("Floating-point work makes up {}, and all of it was judged.", extent);
  } else {
    const bool uncertain =
        parts[static_cast<size_t>(Unseen::kNoCode)] > float_work * kLeastBlindSpot;
    blind.summary =
        fmt::format("Floating-point work makes up {}{}, and {} of it could not be judged.",
                    uncertain ? "at most " : "", extent, percent(unseen));
  }
  if (blind.float_share < kLeastFloatWork) return blind;

  const double all_parts = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (size_t n = 0; n < kUnseenReasons; ++n) {
    const double share = unseen * ratio_of(parts[n], all_parts);
    if (share < kLeastBlindSpot) continue;
    const auto reason = static_cast<Unseen>(n);
    const auto [fault, remedy] = explain_unseen(subject, reason);
    blind.spots.push_back(
        {reason_name(reason), share, fmt::format("{} {}.", percent(share), fault), remedy});
  }
  std::ranges::stable_sort(blind.spots, std::greater(), &BlindSpot::share);
  return blind;
}

bool is_mostly_blind(const Subject& subject) {
  return subject.report.events.empty() ||
         (subject.report.unseen() > 0.5 && !blind_spots_of(subject).spots.empty());
}

std::string no_findings(const Subject& subject) {
  if (subject.report.events.empty()) {
    return subject.total(&Totals::samples) == 0 ? "The recording has no samples."
                                                : "No sample matches the filters.";
  }
  const BlindSpots blind = blind_spots_of(subject);
  const double judged = 1 - subject.report.unseen();
  if (blind.float_share < kLeastFloatWork) return "No findings.";
  if (blind.spots.empty()) {
    return "No findings: no hot code was seen to waste lanes, or to compute on denormals or NaNs.";
  }
  if (judged < kLeastBlindSpot) {
    return "This recording cannot tell whether the floating-point code is healthy.";
  }
  return fmt::format(
      "Nothing was found in the {} of the floating-point work that could be judged. That says "
      "nothing about the rest.",
      percent(judged));
}

}  // namespace perfregs::cli
