// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/processes.h"

#include <array>

namespace perfregs::detail {
namespace {

using Runtime = GeneratedCode::Runtime;

// A change of mode is put down to a library that was loaded just then only after so many samples.
// Earlier ones may be of the loader, and the program may have changed the mode itself.
constexpr uint64_t kSettledSamples = 10;

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_library(std::string_view path) { return base_name(path).find(".so") != path.npos; }

}  // namespace

const std::vector<const SideBand*>& Processes::records_of(size_t input, int32_t pid) {
  const auto [at, is_new] = records_.try_emplace(input);
  if (is_new) {
    for (const SideBand& record : inputs_.list()[input].recording.side_band()) {
      if (const auto* mmap = std::get_if<Mmap>(&record.record)) {
        at->second[mmap->pid].push_back(&record);
      } else if (const auto* comm = std::get_if<Comm>(&record.record)) {
        at->second[comm->pid].push_back(&record);
      }
    }
  }
  return at->second[pid];
}

Runtime Processes::runtime_of(size_t input, int32_t pid) {
  // Where several fit, the last is the one that compiles.
  constexpr std::array<std::pair<std::string_view, Runtime>, 9> kNames = {{
      {"python", Runtime::kPython},
      {"libpython", Runtime::kPython},
      {"node", Runtime::kNode},
      {"libnode", Runtime::kNode},
      {"java", Runtime::kJava},
      {"libjvm", Runtime::kJava},
      {"dotnet", Runtime::kDotnet},
      {"libcoreclr", Runtime::kDotnet},
      {"jit-", Runtime::kJitDump},
  }};
  size_t best = 0;
  for (const SideBand* record : records_of(input, pid)) {
    const auto* mmap = std::get_if<Mmap>(&record->record);
    const std::string_view name =
        mmap != nullptr ? base_name(mmap->path) : std::get<Comm>(record->record).name;
    for (size_t n = best; n < kNames.size(); ++n) {
      const bool whole = kNames[n].second != Runtime::kJitDump || name.ends_with(".dump");
      if (name.starts_with(kNames[n].first) && whole) best = n + 1;
    }
  }
  return best != 0 ? kNames[best - 1].second : Runtime::kUnknown;
}

bool Processes::sets_flush_mode(size_t input, const SideBand& record) {
  const Mmap& mmap = std::get<Mmap>(record.record);
  Validity validity;
  const Mapping* const mapping =
      inputs_.list()[input].machine.find(mmap.pid, mmap.start, record.moment, validity);
  if (mapping == nullptr) return false;
  const auto [at, is_new] = setters_.try_emplace(inputs_.common(mapping->binary));
  const InstructionSet* const isa = instruction_set_of(at->first);
  if (!is_new || isa == nullptr) return at->second;
  const ElfFile& file = *at->first->file();
  for (const GElf_Phdr& segment : file.code_segments()) {
    at->second |= isa->sets_flush_mode(file.code_at(segment.p_vaddr));
  }
  return at->second;
}

std::string Processes::library_behind(size_t input, int32_t pid, const Spell& spell,
                                      const Spell* before) {
  const bool settled = before != nullptr && before->counts.samples >= kSettledSamples &&
                       before->last_moment < spell.first_moment;
  std::string_view certain;
  std::string_view likely;
  for (const SideBand* record : records_of(input, pid)) {
    const auto* mmap = std::get_if<Mmap>(&record->record);
    if (mmap == nullptr || record->moment > spell.first_moment) continue;
    if (sets_flush_mode(input, *record)) {
      // A program that is linked that way has asked for it.
      if (!is_library(mmap->path)) return {};
      certain = mmap->path;
    }
    // The loader maps the library that was asked for before those that it needs.
    if (settled && likely.empty() && is_library(mmap->path) &&
        record->moment > before->last_moment) {
      likely = mmap->path;
    }
  }
  return std::string(certain.empty() ? likely : certain);
}

}  // namespace perfregs::detail
