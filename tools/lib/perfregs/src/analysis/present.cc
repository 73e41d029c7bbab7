// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// present() and listing(): what a reader is shown, with its source lines.
#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "analysis/describe.h"
#include "analysis/sums.h"
#include "perfregs/analysis.h"

namespace perfregs {

using namespace detail;

namespace {

// Rows with less than this share of the hottest one's weight are cold.
constexpr double kColdRow = 0.01;
// Debug information is slow to read, and the callers further out are rarely the user's.
constexpr size_t kCallersWithLines = 4;

// Looks up source lines, unless they are not wanted.
class LineFinder {
 public:
  LineFinder(const Profile& profile, const AnalysisOptions& options)
      : sources_(options.source_lines ? profile.sources.get() : nullptr) {}

  void fill(Place& place) const {
    if (DebugInfo* debug = debug_info(place)) put(debug->line_at(place.address), place);
  }

  void fill(FunctionReport& function) const {
    if (!function.function.empty()) fill(static_cast<Place&>(function));
  }

  void fill(InstructionReport& instruction) const {
    fill(static_cast<Place&>(instruction));
    DebugInfo* const debug = debug_info(instruction);
    if (debug == nullptr) return;
    std::vector<InlineFrame> frames = debug->frames_at(instruction.address);
    if (frames.size() < 2) return;
    for (InlineFrame& frame : frames) {
      instruction.inlined.push_back({std::move(frame.function), instruction.binary,
                                     instruction.address, std::move(frame.source.file),
                                     frame.source.line, instruction.build_id});
    }
  }

  void fill(CallPath& path) const {
    for (Frame& frame :
         std::span(path.frames).first(std::min(path.frames.size(), kCallersWithLines))) {
      DebugInfo* const debug = debug_info(frame);
      if (debug != nullptr) put(debug->line_at(frame.address), frame);
    }
  }

 private:
  template <typename Where>
  static void put(const SourceLine& line, Where& where) {
    where.source_file = line.file;
    where.source_line = line.line;
  }

  template <typename Where>
  DebugInfo* debug_info(const Where& where) const {
    Binary* const binary =
        sources_ != nullptr ? sources_->inputs.named(where.binary, where.build_id) : nullptr;
    return binary != nullptr ? binary->debug_info() : nullptr;
  }

  Sources* sources_;
};

// What the findings say of one row of a list.
struct Stake {
  double gain = 0;
  double weight = 0;
  uint64_t samples = 0;
  bool must_stay = false;

  // Several findings of one loop affect the same samples.
  void include(const Stake& other) {
    gain = std::max(gain, other.gain);
    weight = std::max(weight, other.weight);
    samples = std::max(samples, other.samples);
    must_stay |= other.must_stay;
  }
};
using Stakes = std::map<size_t, Stake>;

// Copies the best rows of each event. Returns where those that must stay went.
template <typename Row>
std::map<size_t, size_t> pick_rows(const std::vector<Row>& rows, const Stakes& stakes,
                                   const AnalysisOptions& options, const LineFinder& lines,
                                   std::vector<Row>& picked) {
  const auto stake_of = [&](size_t n) { return stakes.contains(n) ? stakes.at(n) : Stake(); };
  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t n) { return std::tuple(stake_of(n).gain, rows[n].weight); });
  std::map<size_t, double> hottest;
  for (const Row& row : rows) hottest[row.event] = std::max(hottest[row.event], row.weight);

  std::vector<size_t> chosen;
  std::map<size_t, size_t> taken;
  for (const size_t n : order) {
    const Stake stake = stake_of(n);
    const bool cold = stake.weight == 0 &&
                      (rows[n].samples == 0 ||
                       (options.hot_only && rows[n].weight < kColdRow * hottest[rows[n].event]));
    const bool fits = options.limit == 0 || taken[rows[n].event] < options.limit;
    if (!stake.must_stay && (cold || !fits)) continue;
    ++taken[rows[n].event];
    chosen.push_back(n);
  }
  // A finding can name an instruction that no sample hit. Scripts expect a sampled one first.
  std::ranges::stable_sort(chosen, {}, [&](size_t n) { return rows[n].samples == 0; });

  std::map<size_t, size_t> places;
  for (const size_t n : chosen) {
    const Stake stake = stake_of(n);
    if (stake.must_stay) places[n] = picked.size();
    Row& row = picked.emplace_back(rows[n]);
    row.at_stake = stake.samples;
    row.stake = stake.weight;
    lines.fill(row);
  }
  return places;
}

}  // namespace

double Report::unseen() const {
  // Each event has its own unit of weight, so they are put on the scale of their samples.
  double work = 0;
  double unseen = 0;
  for (const EventReport& event : events) {
    const double samples =
        static_cast<double>(event.samples) * ratio_of(event.float_work.weight, event.weight);
    work += samples;
    unseen += samples * event.float_work.unseen_share();
  }
  return std::min(1.0, ratio_of(unseen, work));
}

Report present(const Profile& profile, std::vector<Finding> findings,
               const AnalysisOptions& options) {
  std::vector<size_t> scope_of(profile.instructions.size(), kNoIndex);
  for (size_t n = 0; n < profile.scopes.size(); ++n) {
    for (const size_t instruction : profile.scopes[n].instructions) scope_of.at(instruction) = n;
  }
  Stakes of_instructions;
  Stakes of_loops;
  Stakes of_scopes;
  for (const Finding& finding : findings) {
    const double total = profile.event(profile.instructions.at(finding.instruction).event).weight;
    const Stake stake{finding.gain, finding.stake * total, finding.at_stake, true};
    of_instructions[finding.instruction].include(stake);
    if (finding.loop != kNoIndex) of_loops[finding.loop].include(stake);
    of_scopes[scope_of[finding.instruction]].include(stake);
  }
  of_scopes.erase(kNoIndex);
  Stakes of_functions;
  for (const auto& [scope, stake] : of_scopes) {
    const size_t number = profile.scopes[scope].function;
    const FunctionReport& function = profile.functions.at(number);
    Stake& sum = of_functions[number];
    sum = {sum.gain + stake.gain, std::min(sum.weight + stake.weight, function.weight),
           std::min(sum.samples + stake.samples, function.samples)};
  }

  Report report;
  report.events = profile.events;
  report.binaries = profile.binaries;
  report.generated = profile.generated;
  report.first_time = profile.first_time;
  report.last_time = profile.last_time;
  report.amd = profile.amd;
  const LineFinder lines(profile, options);
  pick_rows(profile.functions, of_functions, options, lines, report.functions);
  const auto loops = pick_rows(profile.loops, of_loops, options, lines, report.loops);
  const auto instructions =
      pick_rows(profile.instructions, of_instructions, options, lines, report.instructions);
  for (Finding& finding : findings) {
    finding.instruction = instructions.at(finding.instruction);
    if (finding.loop != kNoIndex) finding.loop = loops.at(finding.loop);
    for (CallPath& path : finding.seen.callers) lines.fill(path);
  }
  report.findings = std::move(findings);
  return report;
}

Report analyze(Recording& recording, const AnalysisOptions& options) {
  const Profile profile = collect(recording, options);
  return present(profile, rank(find(profile)), options);
}

std::vector<InstructionReport> listing(const Profile& profile, const FunctionReport& function,
                                       const AnalysisOptions& options) {
  if (!profile.sources) return {};
  Sources& sources = *profile.sources;
  const std::vector<Routine>& routines = sources.routines.list;
  const auto routine = std::ranges::find_if(routines, [&](const Routine& one) {
    return one.event == function.event && one.load.samples == function.samples &&
           (one.symbol != nullptr ? one.symbol->start : 0) == function.address &&
           (one.binary != nullptr ? one.binary->path() : "") == function.binary;
  });
  if (routine == routines.end()) return {};

  std::vector<uint64_t> addresses;
  std::unique_ptr<Body> body;
  if (std::ranges::count(routine->sites, InstructionReport::Code::kDecoded, &Site::code) != 0) {
    body = whole_body(*routine);
    for (const Step& step : body->graph().steps()) addresses.push_back(step.address);
  }
  for (const Site& site : routine->sites) addresses.push_back(site.address);
  std::ranges::sort(addresses);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());

  const LineFinder lines(profile, options);
  std::vector<InstructionReport> instructions;
  instructions.reserve(addresses.size());
  for (const uint64_t address : addresses) {
    lines.fill(instructions.emplace_back(
        describe_instruction(sources, routine - routines.begin(), address, body.get())));
  }
  return instructions;
}

}  // namespace perfregs
