// SPDX-License-Identifier: GPL-2.0
#include "report/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <functional>

#include "dump/lanes.h"
#include "perfregs/recorder_data.h"

namespace perfregs::cli {
namespace {

// Larger values are mostly addresses or bit patterns, so they are shown in hex.
constexpr uint64_t kLargestDecimal = 0xfffff;

std::vector<std::string> lane_texts(ElementType type, unsigned lanes, const TopValue& value) {
  std::vector<std::string> texts;
  if (type.kind == ElementType::Kind::kBits) {
    const unsigned bits = type.bytes * 8;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const uint64_t shifted = value.qwords[lane * bits / 64] >> lane * bits % 64;
      const uint64_t number = shifted & UINT64_MAX >> (64 - bits);
      const uint64_t negated = -number & UINT64_MAX >> (64 - bits);
      texts.push_back(number <= kLargestDecimal    ? std::to_string(number)
                      : negated <= kLargestDecimal ? "-" + std::to_string(negated)
                                                   : fmt::format("{:#x}", number));
    }
    return texts;
  }

  std::string buffer(kMaxBytesPerQword * value.qwords.size(), ' ');
  const char* end =
      vector_writer(type_name(type))(buffer.data(), value.qwords, value.qwords.size());
  std::string_view rest(&buffer[1], end - &buffer[1]);
  while (texts.size() < lanes) {
    const size_t length = rest.find_first_of(" ]");
    texts.emplace_back(rest.substr(0, length));
    rest.remove_prefix(length + 1);
  }
  return texts;
}

}  // namespace

std::string with_commas(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string percent(double share) {
  if (share <= 0) return "0%";
  // Sums of weights can miss the whole by a rounding error.
  if (share >= 1 - 1e-9) return "100%";
  if (share < 0.0005) return "<0.1%";
  return fmt::format("{:.1f}%", std::min(share * 100, 99.9));
}

double share_of(uint64_t part, uint64_t whole) {
  return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string duration_text(uint64_t nanoseconds) {
  const double milliseconds = static_cast<double>(nanoseconds) / 1e6;
  return milliseconds < 100 ? fmt::format("{:.3g} ms", std::round(milliseconds * 1000) / 1000)
                            : fmt::format("{:.3f} s", milliseconds / 1000);
}

std::string time_text(uint64_t nanoseconds) {
  constexpr uint64_t kSecond = 1'000'000'000;
  return fmt::format("{}.{:09}", nanoseconds / kSecond, nanoseconds % kSecond);
}

std::string measure_of(const EventReport& event) {
  std::string name = event.attributes.name;
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  if (event.counts_executions)
    return has("branch") || has("br_") ? "all branches" : "all executed instructions";
  const bool is_time = (has("cycles") && !has("stall")) || has("-clock") || has("clk_unhalted");
  return is_time ? "the time" : fmt::format("the {} events", event.attributes.name);
}

bool has_registers(const Event& event) { return event.intr.requested || event.user.requested; }

std::vector<std::string_view> trap_causes(const InstructionReport& instruction,
                                          std::string_view TrapCause::* form) {
  constexpr std::array<TrapCause, 5> kCauses = {{{kFpInvalid, "invalid", "an invalid operation"},
                                                 {kFpDivide, "divide", "a division by zero"},
                                                 {kFpOverflow, "overflow", "an overflow"},
                                                 {kFpUnderflow, "underflow", "an underflow"},
                                                 {kFpDenormal, "denormal", "a denormal input"}}};
  std::vector<std::string_view> words;
  for (const TrapCause& cause : kCauses) {
    if ((instruction.circumstances.trap_causes & cause.bit) != 0) words.push_back(cause.*form);
  }
  return words;
}

std::string_view width_name(Width width) {
  constexpr std::array kNames = {"", "scalar", "128", "256", "512"};
  return kNames[static_cast<size_t>(width)];
}

std::string type_name(ElementType type) {
  return fmt::format("{}{}", "biuf"[static_cast<size_t>(type.kind)], type.bytes * 8);
}

std::string_view role_name(Operand::Role role) {
  constexpr std::array kNames = {"input", "result", "mask", "argument", "register"};
  return kNames[static_cast<size_t>(role)];
}

std::string_view visibility_name(Operand::Visibility visibility) {
  constexpr std::array kNames = {"visible", "in memory", "overwritten", "not yet written"};
  return kNames[static_cast<size_t>(visibility)];
}

std::string coverage_text(const Coverage& coverage) {
  const uint64_t total = coverage.exact + coverage.skidded + coverage.not_collected;
  std::vector<std::string> parts;
  for (const auto& [count, name] :
       {std::pair(coverage.exact, "exact"), std::pair(coverage.skidded, "skidded"),
        std::pair(coverage.not_collected, "not collected")}) {
    if (count == 0) continue;
    if (count == total) return name;
    parts.push_back(fmt::format("{} {}", with_commas(count), name));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string value_text(const Operand& operand, const TopValue& value, size_t max_lanes) {
  if (operand.name.starts_with('k')) return fmt::format("{:#x}", value.qwords[0]);
  std::vector<std::string> lanes = lane_texts(operand.type, operand.lanes, value);
  if (lanes.size() == 1) return lanes[0];
  if (std::ranges::adjacent_find(lanes, std::not_equal_to()) == lanes.end()) {
    return fmt::format("{} x {}", lanes.size(), lanes[0]);
  }
  if (lanes.size() > max_lanes) {
    lanes.resize(max_lanes);
    lanes.emplace_back("...");
  }
  return fmt::format("[{}]", fmt::join(lanes, " "));
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string stale_source_text(std::string_view path) {
  return fmt::format("{} is newer than the recording, so its lines may have moved.",
                     file_name(path));
}

std::string function_name(const Place& place) {
  if (!place.function.empty()) return place.function;
  return place.binary.empty() ? "[unknown]"
                              : fmt::format("[unknown] in {}", file_name(place.binary));
}

std::string instruction_place(const InstructionReport& instruction) {
  if (!instruction.function.empty()) {
    return fmt::format("{}+{:#x}", instruction.function, instruction.offset);
  }
  return fmt::format("{} {:#x}",
                     instruction.binary.empty() ? "[unknown]" : file_name(instruction.binary),
                     instruction.address);
}

std::string loop_place(const LoopReport& loop) {
  return loop.source_file.empty() ? fmt::format("address {:#x}", loop.first_address)
                                  : source_place(loop);
}

std::string frame_text(const Frame& frame) {
  const std::string name = frame.function.empty() ? "[unknown]" : frame.function;
  if (!frame.source_file.empty()) {
    return fmt::format("{} ({}:{})", name, file_name(frame.source_file), frame.source_line);
  }
  return frame.binary.empty() ? name : fmt::format("{} ({})", name, file_name(frame.binary));
}

std::span<const Frame> telling_frames(const CallPath& path) {
  const auto is_startup = [](std::string_view name) {
    return name == "_start" || name.starts_with("__libc_start_") || name == "start_thread" ||
           name == "clone" || name == "clone3" || name == "__clone" || name == "__clone3";
  };
  const auto first = std::ranges::find_if(path.frames, is_startup, &Frame::function);
  return {path.frames.begin(), first != path.frames.begin() ? first : path.frames.end()};
}

std::string frames_text(std::span<const Frame> frames, std::string_view separator) {
  std::string text;
  for (const Frame& frame : frames)
    text.append(text.empty() ? "" : separator).append(frame_text(frame));
  return text;
}

std::string instruction_text(const InstructionReport& instruction) {
  if (instruction.code == InstructionReport::Code::kDecoded) {
    return instruction.text + (instruction.callee.empty() ? "" : " <" + instruction.callee + ">");
  }
  return instruction.code == InstructionReport::Code::kUndecodable ? "(unknown instruction)"
                                                                   : "(not decoded)";
}

std::string source_place(const Place& place) {
  if (place.source_file.empty()) return {};
  return fmt::format("{}:{}", file_name(place.source_file), place.source_line);
}

std::string instruction_summary(const Subject& subject, const InstructionReport& instruction) {
  std::string text = instruction.samples == 0 ? "no samples of its own"
                     : subject.summary(instruction.event).is_trap
                         ? counted(instruction.samples, "trap")
                         : fmt::format("{} ({})", counted(instruction.samples, "sample"),
                                       percent(subject.share(instruction, instruction.weight)));
  if (instruction.width != Width::kNone) {
    text += fmt::format("; {}{}", width_name(instruction.width),
                        instruction.width == Width::kScalar ? "" : " bits");
  }
  const std::string coverage = coverage_text(instruction.registers);
  if (!coverage.empty()) text += "; registers " + coverage;
  if (instruction.registers.exact != 0) {
    text += instruction.after ? ", from after it ran" : ", from before it ran";
  }
  return text;
}

std::string recording_summary(const Subject& subject) {
  const uint64_t lost = subject.total(&Totals::lost_samples);
  return fmt::format("{}, {} lost", counted(subject.total(&Totals::samples), "sample"),
                     lost == 0 ? "none" : with_commas(lost));
}

std::string event_summary(const EventReport& event) {
  if (event.is_trap) return counted(event.samples, "floating-point trap");
  return fmt::format("{}; GPRs {}; vectors {}", counted(event.samples, "sample"),
                     coverage_text(event.gprs), coverage_text(event.vectors));
}

}  // namespace perfregs::cli
