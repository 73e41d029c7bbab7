// SPDX-License-Identifier: GPL-2.0
#include "record.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace pmu {

MemoryAccess AccessOf(const Options& options, const Sample& sample, uint64_t counters) {
  constexpr uint64_t kL1Hit = 1;
  constexpr uint64_t kL1Latency = 5;
  // Every load is just slow enough to pass the load-latency threshold.
  const uint64_t load_latency =
      std::clamp<uint64_t>(sample.load_latency_threshold + 1, kL1Latency, 0xfffe);
  const auto hit = [&](uint64_t address, uint64_t cache_latency) {
    const uint64_t source = options.source_from_address ? Field(address, 15, 0) : kL1Hit;
    return MemoryAccess{address, source, cache_latency << 32 | (cache_latency + 1)};
  };
  const pmu_model_instruction& insn = sample.insn;
  for (const unsigned counter : SetBits(counters)) {
    const Event& event = sample.counters.EventOf(counter);
    if (event.loads && insn.loads) return hit(insn.load_address, load_latency);
    if (event.stores && insn.stores) return hit(insn.store_address, kL1Latency);
  }
  return {};
}

Group GprGroup(const pmu_model_registers& registers) {
  Group group = {"gpr",
                 "flags ip ax cx dx bx sp bp si di r8 r9 r10 r11 r12 r13 r14 r15 ssp ",
                 {registers.rflags, registers.rip}};
  Append(group.qwords, std::span(registers.gpr).first(16));
  return group;
}

Qwords VectorSlices(const pmu_model_registers& registers, unsigned base, unsigned first,
                    unsigned count) {
  Qwords qwords;
  qwords.reserve(16 * count);
  for (const auto& zmm : std::span(registers.zmm).subspan(base, 16)) {
    Append(qwords, std::span(zmm).subspan(first, count));
  }
  return qwords;
}

Qwords LbrEntries(const Lbr& lbr, unsigned count) {
  Qwords qwords;
  for (unsigned age = 0; age < count; age++) {
    const Lbr::Entry entry = lbr.EntryAt(age);
    Append(qwords, std::array{entry.from, entry.to, entry.info});
  }
  return qwords;
}

Group CounterValues(const Sample& sample, uint64_t counters, bool metrics) {
  Group group = {"counters", "bitmap metrics ", {counters, metrics ? 3U : 0U}};
  for (const unsigned counter : SetBits(counters)) {
    group.qwords.push_back(sample.counters.Value(counter));
  }
  if (metrics) {
    Append(group.qwords, std::array{sample.counters.Value(kSlotsCounter), sample.metrics});
  }
  return group;
}

void TraceGroup(const Environment& env, const Group& group) {
  if (!env.Traces(Trace::kRecords)) return;
  std::string text;
  std::string_view fields = group.fields;
  for (const uint64_t qword : group.qwords) {
    text += ' ';
    if (const size_t end = fields.find(' '); end != std::string_view::npos) {
      text.append(fields.substr(0, end)).append("=");
      fields.remove_prefix(end + 1);
    }
    std::array<char, 16> digits;
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), qword, 16).ptr);
  }
  env.Log(Trace::kRecords, "  %s:%s", group.name, text.c_str());
}

}  // namespace pmu
