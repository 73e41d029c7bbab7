// SPDX-License-Identifier: GPL-2.0
// perf-regs check: what this CPU and kernel can sample, and the command to use.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "check/advice.h"
#include "check/survey.h"
#include "command.h"
#include "json_object.h"
#include "output.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

struct SupportWord {
  const char* word;
  const char* meaning;
};

// By Support.
constexpr std::array<SupportWord, 4> kSupportWords = {{
    {"no", nullptr},
    {"skidded", "taken at the interrupt, later than the exact IP"},
    {"yes", "taken at the interrupt with the IP: the state before that instruction"},
    {"exact", "recorded by the hardware: the state after the counted instruction"},
}};

const char* word_for(Support support) { return kSupportWords[static_cast<size_t>(support)].word; }

std::string table(const Survey& survey) {
  size_t width = 0;
  for (const Source& source : survey.sources) width = std::max(width, source.event.size());
  const auto row = [&](std::string_view event,
                       const std::array<const char*, kRegisterClasses>& cells) {
    const std::string line = fmt::format("{:<{}}  {:<8}", event, width, fmt::join(cells, ""));
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  };

  std::string text = row("event", kRegisterClassNames);
  std::array<bool, kSupportWords.size()> used{};
  for (const Source& source : survey.sources) {
    std::array<const char*, kRegisterClasses> cells{};
    std::ranges::transform(source.support, cells.begin(), word_for);
    for (const Support support : source.support) used[static_cast<size_t>(support)] = true;
    text += row(source.event, cells);
  }
  text += "\n";
  for (size_t i = used.size() - 1; i > 0; --i) {
    if (used[i]) text += fmt::format("{}: {}\n", kSupportWords[i].word, kSupportWords[i].meaning);
  }
  return text;
}

std::string as_text(const Survey& survey, const Advice& advice) {
  std::string text = fmt::format("cpu     {}\nkernel  {}\n\n{}", printable(survey.host.cpu),
                                 printable(survey.host.kernel), table(survey));
  if (!advice.notes.empty()) text += fmt::format("\n{}\n", fmt::join(advice.notes, "\n"));
  if (!advice.recorder_command.empty()) {
    text += "\nTo see all vector registers, through ptrace:\n  " + advice.recorder_command + "\n";
  }
  if (!advice.command.empty()) {
    text += advice.recorder_command.empty() ? "\nTo see the operands of instructions:\n  "
                                            : "To see what this kernel can sample:\n  ";
    text += advice.command + "\n";
  }
  if (!advice.precise_command.empty()) {
    text += "To see their results, without skid:\n  " + advice.precise_command + "\n";
  }
  if (!advice.assists_command.empty()) {
    text += "To see only the instructions slowed by a denormal or an SSE-AVX transition:\n  " +
            advice.assists_command + "\n";
  }
  return text;
}

std::string source_json(const Source& source) {
  JsonObject json;
  json.string("name", source.event);
  for (size_t i = 0; i < kRegisterClasses; ++i) {
    json.string(kRegisterClassNames[i], word_for(source.support[i]));
  }
  return json.text();
}

std::string as_json(const Survey& survey, const Advice& advice) {
  JsonObject json;
  json.raw("cpu", json_string(survey.host.cpu))
      .string("kernel", survey.host.kernel)
      .boolean("simd_abi", survey.simd_abi)
      .array("events", survey.sources, source_json)
      .array("notes", advice.notes, json_string)
      .string("command", advice.command)
      .string("precise_command", advice.precise_command)
      .string("assists_command", advice.assists_command)
      .string("recorder_command", advice.recorder_command);
  return json.text() + "\n";
}

int run_check(const std::string& format) {
  const Survey survey = take_survey(this_host(), try_to_open);
  const Advice advice = advise(survey);
  write_output(format == "json" ? as_json(survey, advice) : as_text(survey, advice));
  return kExitSuccess;
}

}  // namespace

Command check_command() {
  const auto format = std::make_shared<std::string>("text");
  return {"check",
          "Show which registers this machine can sample, and how to record them",
          {{"--format", "FORMAT", "The output's format", format.get(), {"text", "json"}}},
          [format] { return run_check(*format); }};
}

}  // namespace perfregs::cli
