// SPDX-License-Identifier: GPL-2.0
// The words for a report's parts, which all formats share. Nothing here is escaped.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/subject.h"

namespace perfregs::cli {

// "12,345"
std::string with_commas(uint64_t number);
// "12,345 samples", "1 sample"
std::string counted(uint64_t number, std::string_view noun);
// "75.0%". Only none and all are "0%" and "100%".
std::string percent(double share);
double share_of(uint64_t part, uint64_t whole);
// "1.250 s" or "4.2 ms", of nanoseconds.
std::string duration_text(uint64_t nanoseconds);
// "18.608984581": a time on the recording's clock, as --time takes it.
std::string time_text(uint64_t nanoseconds);

// What an event's weights add up to: "the time", "all executed instructions" or "the cache-misses
// events".
std::string measure_of(const EventReport& event);
bool has_registers(const Event& event);

struct TrapCause {
  unsigned bit;             // an FpException
  std::string_view name;    // as for perf regs record --trap: "invalid"
  std::string_view phrase;  // "an invalid operation"
};
// The names or the phrases of the exceptions that an instruction was trapped for.
std::vector<std::string_view> trap_causes(const InstructionReport& instruction,
                                          std::string_view TrapCause::* form);

// "scalar", "128", "256" or "512"; empty for none.
std::string_view width_name(Width width);
// "f32", "u8"; "b64" for bits that need be no number.
std::string type_name(ElementType type);
std::string_view role_name(Operand::Role role);
std::string_view visibility_name(Operand::Visibility visibility);
// "exact", or "900 exact, 100 not collected"; empty without samples.
std::string coverage_text(const Coverage& coverage);
// "0.5", "8 x 0", "[1 2 3 4]". A long vector is cut after `max_lanes`.
std::string value_text(const Operand& operand, const TopValue& value, size_t max_lanes);

// "f", or "[unknown] in libc.so.6"
std::string function_name(const Place& place);
// "f+0x1a", or "libc.so.6 0x2a1b0"
std::string instruction_place(const InstructionReport& instruction);
// "filter.cc:17", or "address 0x1458"
std::string loop_place(const LoopReport& loop);
// "main (filter.cc:29)", or "[unknown] (libc.so.6)"
std::string frame_text(const Frame& frame);
// A call path without the frames that start a process or a thread, which tell the reader nothing.
std::span<const Frame> telling_frames(const CallPath& path);
// The same as frame_text() for several, with `separator` between them.
std::string frames_text(std::span<const Frame> frames, std::string_view separator);
// Its disassembly and the function that it calls, or why there is none.
std::string instruction_text(const InstructionReport& instruction);
// "filter.cc:31"; empty if unknown.
std::string source_place(const Place& place);
std::string_view file_name(std::string_view path);
// A sentence that warns of a source file that is newer than the recording.
std::string stale_source_text(std::string_view path);

// "12,345 samples (40.0%); 256 bits; registers exact, before it ran"
std::string instruction_summary(const Subject& subject, const InstructionReport& instruction);
// "24,000 samples, none lost"
std::string recording_summary(const Subject& subject);
// "24,000 samples; GPRs exact; vectors skidded"
std::string event_summary(const EventReport& event);

}  // namespace perfregs::cli
