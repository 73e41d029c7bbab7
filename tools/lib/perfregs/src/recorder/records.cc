// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/records.h"

#include <linux/perf_event.h>

#include <array>
#include <charconv>
#include <cstring>

#include "perfregs/attr_layout.h"
#include "reader/format.h"

namespace perfregs::detail::recorder {
namespace {

constexpr uint64_t kClockEventId = 1;
constexpr uint64_t kTrapEventId = 2;

constexpr uint64_t mask_of(unsigned bits) { return (uint64_t{1} << bits) - 1; }

Buffer with_registers(const perf_event_attr& older_fields, const VectorLayout& layout) {
  AttrLayout attr;
  std::memcpy(static_cast<void*>(&attr), &older_fields, PERF_ATTR_SIZE_VER5);
  attr.size = sizeof(attr);
  attr.regs_user = mask_of(x86::kDs) | mask_of(8 + layout.extended_gprs()) << x86::kR8 |
                   uint64_t{1} << x86::kMxcsr;
  attr.simd_enabled = AttrLayout::kSimdEnabled;
  attr.predicate_qwords = layout.masks() != 0 ? 1 : 0;
  attr.vector_qwords = layout.vector_qwords();
  attr.predicates_user = mask_of(layout.masks());
  attr.vectors_user = mask_of(layout.vectors());
  return Buffer().put(attr);
}

std::vector<EventDescription> events_for(const RecordOptions& options, const VectorLayout& layout) {
  perf_event_attr trap{};
  trap.type = PERF_TYPE_SOFTWARE;
  trap.config = PERF_COUNT_SW_EMULATION_FAULTS;
  trap.sample_period = 1;
  trap.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                     PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER;
  trap.inherit = trap.exclude_kernel = trap.exclude_hv = trap.sample_id_all = trap.use_clockid = 1;
  trap.clockid = CLOCK_MONOTONIC;

  perf_event_attr clock = trap;
  clock.config = PERF_COUNT_SW_TASK_CLOCK;
  clock.sample_freq = options.frequency;
  clock.freq = clock.mmap = clock.mmap2 = clock.build_id = clock.comm = clock.comm_exec = 1;
  clock.task = 1;
  if (!wants_callers(options)) clock.sample_type &= ~uint64_t{PERF_SAMPLE_CALLCHAIN};

  std::vector<EventDescription> events;
  events.push_back({"task-clock:u", kClockEventId, with_registers(clock, layout)});
  if (options.traps != 0) events.push_back({"fp-trap", kTrapEventId, with_registers(trap, layout)});
  return events;
}

}  // namespace

Records::Records(std::string path, const RecordOptions& options, const VectorLayout& layout)
    : layout_(layout),
      call_graph_(wants_callers(options)),
      file_(std::move(path), events_for(options, layout), options.command_line) {}

void Records::sample(const Snapshot& snapshot, uint64_t period, unsigned step) {
  const SampleCause cause = step == 0 ? SampleCause::kTimer : SampleCause::kStep;
  add_sample(snapshot, period, RecorderDataWriter(cause, step), false);
  ++samples_;
}

void Records::trap(const Snapshot& snapshot, unsigned exceptions) {
  add_sample(snapshot, 1, RecorderDataWriter(SampleCause::kTrap, 0, exceptions), true);
}

void Records::add_sample(const Snapshot& snapshot, uint64_t period, RecorderDataWriter data,
                         bool trap) {
  sample_.clear();
  sample_.u64(trap ? kTrapEventId : kClockEventId).u64(snapshot.gprs.rip).put(snapshot.task);
  sample_.u64(snapshot.time).u64(snapshot.cpu).u64(period);
  if (call_graph_) {
    sample_.u64(2 + snapshot.callers.size()).u64(PERF_CONTEXT_USER).u64(snapshot.gprs.rip);
    sample_.append(std::span(snapshot.callers));
  }
  for (const OperandValue& operand : snapshot.operands) data.add(operand.view());
  sample_.u32(data.bytes().size()).append(data.bytes());
  add_registers(snapshot);
  file_.add(kRecordSample, PERF_RECORD_MISC_USER, sample_);
}

void Records::add_registers(const Snapshot& snapshot) {
  const Gprs& r = snapshot.gprs;
  const VectorState& state = snapshot.vectors;
  sample_.u64((r.is_64_bit() ? kRegsAbi64 : kRegsAbi32) | kRegsAbiSimd);
  sample_.put(std::array{r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.eflags,
                         r.cs,  r.ss,  r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15});
  sample_.append(state.qwords(layout_.egprs, layout_.extended_gprs())).u64(state.mxcsr());
  sample_.u64(layout_.vectors()).u64(layout_.vector_qwords());
  sample_.u64(layout_.masks()).u64(layout_.masks() != 0 ? 1 : 0);
  for (unsigned n = 0; n < layout_.vectors(); ++n) {
    for (const std::span<const uint64_t> piece : state.vector(layout_, n)) sample_.append(piece);
  }
  sample_.append(state.qwords(layout_.opmask, layout_.masks()));
}

void Records::add_side_band(uint32_t type, uint16_t misc, TaskId task, uint64_t time,
                            Buffer& body) {
  file_.add(type, misc | PERF_RECORD_MISC_USER, body.put(task).u64(time).u64(0).u64(kClockEventId));
}

void Records::mapping(TaskId task, uint64_t time, const Mapping& mapping,
                      std::string_view build_id) {
  std::array<uint8_t, 20> id{};
  const bool has_id = !build_id.empty() && build_id.size() <= 2 * id.size();
  Buffer body;
  body.put(task).u64(mapping.start).u64(mapping.end - mapping.start).u64(mapping.offset);
  if (has_id) {
    for (size_t n = 0; n < build_id.size() / 2; ++n) {
      std::from_chars(&build_id[2 * n], &build_id[2 * n] + 2, id[n], 16);
    }
    body.u32(build_id.size() / 2).put(id);
  } else {
    body.u32(mapping.device_major).u32(mapping.device_minor).u64(mapping.inode).u64(0);
  }
  body.u32(mapping.protection).u32(mapping.flags).name(mapping.path);
  add_side_band(kRecordMmap2, has_id ? kMiscMmapBuildId : 0, task, time, body);
}

void Records::name(TaskId task, uint64_t time, std::string_view name, bool exec) {
  add_side_band(kRecordComm, exec ? kMiscCommExec : 0, task, time, Buffer().put(task).name(name));
}

void Records::add_task(uint32_t type, TaskId task, TaskId parent) {
  const uint64_t time = now();
  add_side_band(type, 0, task, time,
                Buffer().put(task.pid).put(parent.pid).put(task.tid).put(parent.tid).u64(time));
}

void Records::fork(TaskId task, TaskId parent) { add_task(kRecordFork, task, parent); }

void Records::exit(TaskId task, TaskId parent) { add_task(kRecordExit, task, parent); }

}  // namespace perfregs::detail::recorder
