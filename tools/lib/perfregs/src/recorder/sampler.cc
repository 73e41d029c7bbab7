// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/sampler.h"

#include <algorithm>

namespace perfregs::detail::recorder {

bool Sampler::scan_mappings(Thread& thread, uint64_t time) {
  Process& process = *thread.process;
  const bool changed =
      process.mappings.scan(thread.id(), time, thread.meter.stat().virtual_bytes, files_, records_);
  if (changed) process.unwinder.mappings_changed();
  return changed;
}

bool Sampler::capture(Thread& thread, const Gprs& gprs, Memory& memory, Reach reach,
                      Snapshot& snapshot) {
  constexpr uint32_t kModeBits = 0xe040;  // flush to zero, rounding, and denormals are zero
  if (!snapshot.vectors.read(thread.tracee.tid())) return false;
  const TaskStat& stat = thread.meter.stat();
  snapshot.task = thread.id();
  snapshot.time = now();
  snapshot.cpu = stat.cpu;
  snapshot.gprs = gprs;
  snapshot.operands = read_operands(decoder_, memory, gprs, reach);
  snapshot.callers.clear();

  if (!stat.name.empty() && stat.name != thread.name) {
    thread.name = stat.name;
    records_.name(thread.id(), snapshot.time - 1, thread.name, false);
  }
  // A new mode may be the work of a new library, which the report will want to name.
  const uint32_t mode = snapshot.vectors.mxcsr() & kModeBits;
  Mappings& mappings = thread.process->mappings;
  if (std::exchange(thread.mxcsr_mode, mode) != mode ||
      !mappings.explain(thread.tracee.tid(), gprs.rip, memory) ||
      mappings.scan_is_due(snapshot.time, stat.virtual_bytes)) {
    scan_mappings(thread, snapshot.time);
  }
  mappings.note_sample(gprs.rip);
  return true;
}

void Sampler::unwind(Thread& thread, Memory& memory, Snapshot& snapshot) {
  Process& process = *thread.process;
  const auto is_mapped = [&](uint64_t address) { return process.mappings.contain(address); };
  std::vector<uint64_t>& callers = snapshot.callers;
  callers = process.unwinder.callers(thread.tracee.tid(), snapshot.gprs, memory);
  // A caller that is nowhere is in a new library, or else the unwinder has lost its way.
  if (!std::ranges::all_of(callers, is_mapped) && scan_mappings(thread, snapshot.time)) {
    callers = process.unwinder.callers(thread.tracee.tid(), snapshot.gprs, memory);
  }
  callers.erase(std::ranges::find_if_not(callers, is_mapped), callers.end());
}

}  // namespace perfregs::detail::recorder
