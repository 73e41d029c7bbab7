// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the tests of the analysis share.
#pragma once

#include <dlfcn.h>

#include <cmath>
#include <vector>

#include "analysis/x86/x86.h"
#include "perfregs/recorder_data.h"
#include "scene.h"

namespace perfregs::test {

using namespace detail;
namespace x86 = perfregs::x86;

using Kind = Finding::Kind;
using Kinds = std::vector<Kind>;

constexpr uint16_t kAfter = kUserMode | kExactIp;
constexpr float kTiny = 1e-42F;

inline std::vector<uint64_t> all(float value, size_t lanes = 8) {
  return floats(std::vector(lanes, value));
}

// Ordinary numbers in every vector register but those given.
inline State with(std::map<unsigned, std::vector<uint64_t>> vectors = {}, size_t lanes = 8) {
  for (unsigned n = 0; n < 16; ++n) vectors.try_emplace(n, all(1.5F, lanes));
  return {.vectors = std::move(vectors)};
}

// The address of a function's nth instruction, not counting the NOP that it starts with.
inline uint64_t at(const char* function, unsigned n = 0) {
  static void* const library = dlopen(SUBJECT_PATH, RTLD_LAZY);
  const auto* const code = static_cast<const uint8_t*>(dlsym(library, function));
  uint64_t offset = 1;
  while (n-- != 0) offset += detail::x86::instruction_set(true).step({{code + offset, 15}})->length;
  return kBase + Subject::offset_of(function) + offset;
}

// An event that measures time, with some more fields.
inline Attr timer(std::initializer_list<Field> more = {}, unsigned vector_qwords = 4) {
  Attr event = event_with(vector_qwords);
  event.name = "task-clock";
  event.type = 1;
  event.sample_type |= fields(more);
  return event;
}

inline std::vector<std::byte> raw_of(const RecorderDataWriter& writer) {
  return {writer.bytes().begin(), writer.bytes().end()};
}

inline Kinds kinds(const Report& report) {
  Kinds found;
  found.reserve(report.findings.size());
  for (const Finding& finding : report.findings) found.push_back(finding.kind);
  return found;
}

// The instruction that a finding names.
inline const InstructionReport& named(const Report& report, size_t finding = 0) {
  return report.instructions.at(report.findings.at(finding).instruction);
}

inline double unseen(const FloatWork& work, Unseen reason) {
  return work.unseen[static_cast<size_t>(reason)] / work.weight;
}

}  // namespace perfregs::test
