// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// collect(): runs the two passes, and puts what is hot or remarkable into a Profile.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "analysis/account.h"
#include "analysis/describe.h"
#include "analysis/processes.h"
#include "analysis/sums.h"
#include "perfregs/analysis.h"

namespace perfregs {

using namespace detail;

namespace {

class Assembler {
 public:
  explicit Assembler(std::shared_ptr<Sources> sources)
      : sources_(*sources), plan_(sources_.plan), processes_(sources_.inputs) {
    profile_.sources = std::move(sources);
  }

  Profile run() && {
    start_events();
    note_anchors();
    for (uint32_t n = 0; n < sources_.routines.list.size(); ++n) add_routine(n);
    std::erase_if(profile_.events, [](const EventReport& event) { return event.samples == 0; });
    add_binaries();
    add_generated_code();
    add_spells();
    return std::move(profile_);
  }

 private:
  void start_events() {
    const Census& census = sources_.census;
    if (census.times.first <= census.times.last) {
      profile_.first_time = census.times.first;
      profile_.last_time = census.times.last;
    }
    Width widest = Width::kNone;
    for (const Input& input : sources_.inputs.list()) {
      profile_.amd |= input.amd;
      widest = std::max(widest, widest_vectors(input.recording.metadata()));
    }
    profile_.events = census.events;
    for (const Event& event : sources_.inputs.events()) {
      EventReport& report = profile_.events[event.index];
      report.event = event.index;
      report.attributes = event;
      report.counts_executions = counts_executions(event);
      report.is_trap = is_trap(event);
      report.has_flush_mode = records_flush_mode(event);
      report.has_call_stacks = has_call_stacks(event);
      // The kernel refuses registers that the CPU lacks.
      const unsigned qwords = std::max(event.intr.vector_qwords, event.user.vector_qwords);
      report.widest = std::max(widest, qwords > 4   ? Width::k512
                                       : qwords > 2 ? Width::k256
                                                    : Width::kNone);
    }
  }

  // The instructions that must be in the profile however cold they are, and their routines.
  void note_anchors() {
    for (const auto& [key, spell] : sources_.observations.spells) {
      if (spell.node != kNone) anchors_.insert(spell.node);
    }
    for (uint32_t n = 0; n < plan_.nodes.size(); ++n) {
      const auto& sightings = sources_.observations.sightings[plan_.nodes[n].area];
      if (sightings && (*sightings)[static_cast<size_t>(Sign::kNan)].samples != 0) {
        anchors_.insert(n);
      }
    }
    for (const uint32_t node : anchors_) anchored_.insert(plan_.nodes[node].routine);
  }

  void add_routine(uint32_t number) {
    const Routine& routine = sources_.routines.list[number];
    EventReport& event = profile_.events[routine.event];
    if (routine.binary != nullptr && routine.binary->in_kernel()) {
      event.kernel += routine.load.samples;
    }
    const bool kept = routine.detailed || anchored_.contains(number) ||
                      (routine.body && routine.load.weight >= kHot * event.weight);
    const auto is_plain = [](const Site& site) {
      return site.code == InstructionReport::Code::kDecoded;
    };
    if (!kept && !routine.body && std::ranges::all_of(routine.sites, is_plain)) return;
    const Accounts accounts = settle(sources_, number, &event);
    if (!kept) return;

    const uint64_t start = routine.symbol != nullptr ? routine.symbol->start : 0;
    profile_.functions.push_back({describe_place(routine, start), accounts.total});
    if (event.is_trap) return add_traps(number);
    std::map<uint32_t, size_t> scopes;  // by loop
    for (const auto& [loop, account] : accounts.by_loop) {
      scopes[loop] = profile_.scopes.size();
      add_scope(number, loop, account);
    }
    for (const auto& [loop, scope] : scopes) {
      uint32_t outer = loop;
      do {
        outer = outer != kNone ? routine.body->graph().loops()[outer].parent : kNone;
      } while (outer != kNone && !scopes.contains(outer));
      if (outer != kNone) profile_.scopes[scope].parent = scopes[outer];
    }
    add_instructions(number, scopes);
  }

  void add_scope(uint32_t number, uint32_t loop, const Account& account) {
    const Routine& routine = sources_.routines.list[number];
    Scope& scope = new_scope(number, loop);
    scope.samples = account.usage.samples;
    scope.weight = account.usage.weight;
    scope.calling_weight = account.calling_weight;
    scope.instruction_weight = account.instruction_weight;
    if (loop == kNone) return;
    const FlowGraph& graph = routine.body->graph();
    const Loop& shape = graph.loops()[loop];
    const uint64_t header = graph.steps()[graph.blocks()[shape.header].first].address;
    scope.loop = profile_.loops.size();
    profile_.loops.push_back(
        {describe_place(routine, header), account.usage, shape.range.start, shape.range.end});
  }

  Scope& new_scope(uint32_t routine, uint64_t key) {
    Scope& scope = profile_.scopes.emplace_back();
    scope.function = profile_.functions.size() - 1;
    const auto area = plan_.area_numbers.find({routine, key});
    if (area == plan_.area_numbers.end()) return scope;
    const Observations& observations = sources_.observations;
    if (!observations.sightings[area->second]) return scope;
    scope.sightings = *observations.sightings[area->second];
    auto paths = observations.calls.heaviest(area->second, scope.sightings, sources_.inputs);
    for (size_t n = 0; n < kSigns; ++n) scope.sightings[n].callers = std::move(paths[n]);
    return scope;
  }

  // Each instruction that trapped is a scope of its own, and has its own time and callers.
  void add_traps(uint32_t number) {
    for (const Site& site : sources_.routines.list[number].sites) {
      Scope& scope = new_scope(number, site.address);
      scope.samples = site.samples;
      scope.weight = site.weight;
      add_instruction(number, site.address, scope);
    }
  }

  void add_instructions(uint32_t number, const std::map<uint32_t, size_t>& scopes) {
    const Routine& routine = sources_.routines.list[number];
    const bool all = sources_.inputs.options().limit == 0;
    const double hot = kHot * profile_.events[routine.event].weight;
    std::map<uint64_t, size_t> wanted;  // the scope for each address
    const auto scope_at = [&](uint32_t block) {
      return scopes.find(block != kNone ? routine.body->graph().blocks()[block].loop : kNone);
    };
    for (auto at = plan_.node_numbers.lower_bound({number, 0});
         at != plan_.node_numbers.end() && at->first.first == number; ++at) {
      const Node& node = plan_.nodes[at->second];
      const auto scope = scope_at(node.block);
      if (scope != scopes.end() && (all || node.detailed || anchors_.contains(at->second) ||
                                    profile_.scopes[scope->second].weight >= hot)) {
        wanted[node.address] = scope->second;
      }
    }
    for (const Site& site : all ? routine.sites : std::span<Site>()) {
      const uint32_t step = routine.step_of(site);
      wanted[site.address] =
          scope_at(step != kNone ? routine.body->graph().block_of(step) : kNone)->second;
    }
    for (const auto& [address, scope] : wanted) {
      add_instruction(number, address, profile_.scopes[scope]);
    }
  }

  void add_instruction(uint32_t routine, uint64_t address, Scope& scope) {
    scope.instructions.push_back(profile_.instructions.size());
    if (const Node* node = plan_.node_at(routine, address)) {
      placed_[node] = profile_.instructions.size();
    }
    profile_.instructions.push_back(describe_instruction(
        sources_, routine, address, sources_.routines.list[routine].body.get()));
  }

  void add_binaries() {
    std::map<const Binary*, uint64_t> by_binary;
    for (const Routine& routine : sources_.routines.list) {
      by_binary[routine.binary] += routine.load.samples;
    }
    std::map<std::pair<std::string, std::string>, uint64_t> by_problem;
    for (const auto& [binary, samples] : by_binary) {
      const auto problem = binary != nullptr ? binary->problem() : std::nullopt;
      if (problem) by_problem[{problem->path, problem->detail}] += samples;
    }

    std::set<std::pair<std::string, std::string>> named;
    for (const Input& input : sources_.inputs.list()) {
      for (const BinaryProblem& problem : input.machine.problems()) {
        const uint64_t samples = by_problem[{problem.path, problem.detail}];
        // A filter cannot find a function in a file that is unusable, so that file is still named.
        // The kernel's is nearly always missing, and is named only if nothing was found elsewhere.
        const bool may_hide_samples = problem.kind != BinaryProblem::Kind::kUnverified &&
                                      (problem.path.starts_with('/') || profile_.events.empty());
        if ((samples != 0 || may_hide_samples) &&
            named.emplace(problem.path, problem.detail).second) {
          profile_.binaries.push_back({problem, samples});
        }
      }
    }
    std::ranges::stable_sort(profile_.binaries, std::greater(), &BinaryReport::samples);
  }

  void add_generated_code() {
    std::map<std::tuple<size_t, GeneratedCode::Runtime, bool>, Load> sums;
    for (const Routine& routine : sources_.routines.list) {
      if (routine.binary == nullptr || !routine.binary->generated()) continue;
      const auto runtime = processes_.runtime_of(routine.origin->input, routine.origin->pid);
      Load& sum = sums[{routine.event, runtime, routine.symbol != nullptr}];
      sum.samples += routine.load.samples;
      sum.weight += routine.load.weight;
    }
    for (const auto& [key, sum] : sums) {
      const auto [event, runtime, named] = key;
      profile_.generated.push_back({event, runtime, named, sum.samples, sum.weight});
    }
  }

  void add_spells() {
    std::map<size_t, size_t> hottest;  // each event's instruction
    for (size_t n = 0; n < profile_.instructions.size(); ++n) {
      const InstructionReport& instruction = profile_.instructions[n];
      size_t& best = hottest.try_emplace(instruction.event, n).first->second;
      if (instruction.weight > profile_.instructions[best].weight) best = n;
    }
    const auto& spells = sources_.observations.spells;
    for (const auto& [key, spell] : spells) {
      const auto [event, input, pid, tid, results, inputs] = key;
      if (!hottest.contains(event) || is_trap(sources_.inputs.events()[event])) continue;
      FlushSpell& added = profile_.flush_spells.emplace_back(spell.counts);
      std::tie(added.event, added.recording, added.pid, added.tid, added.flush_to_zero,
               added.denormals_are_zero) = key;
      const auto anchor = placed_.find(spell.node != kNone ? &plan_.nodes[spell.node] : nullptr);
      added.instruction = anchor != placed_.end() ? anchor->second : hottest[event];
      if (!results && !inputs) continue;
      const auto before = spells.find({event, input, pid, tid, false, false});
      added.library = processes_.library_behind(input, pid, spell,
                                                before != spells.end() ? &before->second : nullptr);
    }
  }

  Sources& sources_;
  const Plan& plan_;
  Processes processes_;
  std::set<uint32_t> anchors_;
  std::set<uint32_t> anchored_;
  std::map<const Node*, size_t> placed_;  // in the profile's instructions
  Profile profile_;
};

}  // namespace

const EventReport& Profile::event(size_t index) const {
  const auto found = std::ranges::find(events, index, &EventReport::event);
  if (found == events.end()) throw std::out_of_range("the profile has no samples of that event");
  return *found;
}

Profile collect(std::span<Recording> recordings, const AnalysisOptions& options) {
  return Assembler(std::make_shared<Sources>(recordings, options)).run();
}

Profile collect(Recording& recording, const AnalysisOptions& options) {
  return collect({&recording, 1}, options);
}

}  // namespace perfregs
