// SPDX-License-Identifier: GPL-2.0
// The words for a report's parts, which text, JSON and HTML share. Nothing here is escaped.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/formats.h"

namespace perfregs::cli {

// "12,345"
std::string with_commas(uint64_t number);
// "12,345 samples", "1 sample"
std::string counted(uint64_t number, std::string_view noun);
// "75.0%". Only none and all are "0%" and "100%".
std::string percent(double share);
double share_of(uint64_t part, uint64_t whole);

// "scalar", "128", "256" or "512"; empty for none.
std::string_view width_name(Width width);
// "f32", "u8"; "b64" for bits that need be no number.
std::string type_name(ElementType type);
std::string_view role_name(Operand::Role role);
std::string_view visibility_name(Operand::Visibility visibility);
// "exact", or "90.0% exact, 10.0% not collected"; empty without samples.
std::string coverage_text(const Coverage& coverage);
// "0.5", "8 x 0", "[1 2 3 4]". A long vector is cut after `max_lanes`.
std::string value_text(const Operand& operand, const TopValue& value, size_t max_lanes);

// "f", or "[unknown] in libc.so.6"
std::string function_name(const Place& place);
// "f+0x1a", or "libc.so.6 0x2a1b0"
std::string instruction_place(const InstructionReport& instruction);
// Its disassembly, or why there is none.
std::string instruction_text(const InstructionReport& instruction);
// "filter.cc:31"; empty if unknown.
std::string source_place(const Place& place);
std::string_view file_name(std::string_view path);

// "12,345 samples (40.0%), 9,000 at stake; 256 bits; registers exact, before it ran"
std::string instruction_summary(const Subject& subject, const InstructionReport& instruction);
// "24,000 samples, none lost"
std::string recording_summary(const Subject& subject);
// "24,000 samples; GPRs exact; vectors skidded"
std::string event_summary(const EventReport& event);

}  // namespace perfregs::cli
