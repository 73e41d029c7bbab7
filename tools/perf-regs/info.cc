// SPDX-License-Identifier: GPL-2.0
// perf-regs info: the events of a recording, their registers, and what was collected or lost.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

#include "bits.h"
#include "command.h"
#include "input.h"
#include "output.h"

namespace perfregs::cli {
namespace {

struct SideCounts {
  uint64_t collected = 0;
  uint64_t with_vectors = 0;

  void add(const Registers& registers) {
    collected += registers.collected() ? 1 : 0;
    with_vectors += registers.vector(std::countr_zero(registers.set().vectors)).empty() ? 0 : 1;
  }
};

struct EventCounts {
  uint64_t samples = 0;
  uint64_t exact_ip = 0;
  SideCounts intr;
  SideCounts user;
};

// Of the samples that are whole.
struct Census {
  std::vector<EventCounts> events;
  uint64_t samples = 0;
  uint64_t first_time = ~uint64_t{0};
  uint64_t last_time = 0;

  bool timed() const { return first_time <= last_time; }
};

Census take_census(Recording& recording) {
  Census census;
  census.events.resize(recording.events().size());
  recording.for_each_sample([&](const Sample& sample) {
    EventCounts& counts = census.events[sample.event->index];
    ++census.samples;
    ++counts.samples;
    counts.exact_ip += sample.exact_ip ? 1 : 0;
    counts.intr.add(sample.intr);
    counts.user.add(sample.user);
    if (!sample.event->has(Field::kTime)) return;
    census.first_time = std::min(census.first_time, sample.time);
    census.last_time = std::max(census.last_time, sample.time);
  });
  return census;
}

std::vector<std::string> field_names(const Event& event) {
  static constexpr std::array kNames = {"ip",
                                        "tid",
                                        "time",
                                        "addr",
                                        "read",
                                        "callchain",
                                        "id",
                                        "cpu",
                                        "period",
                                        "stream_id",
                                        "raw",
                                        "branch_stack",
                                        "regs_user",
                                        "stack_user",
                                        "weight",
                                        "data_src",
                                        "identifier",
                                        "transaction",
                                        "regs_intr",
                                        "phys_addr",
                                        "aux",
                                        "cgroup",
                                        "data_page_size",
                                        "code_page_size",
                                        "weight_struct"};
  std::vector<std::string> names;
  for (const unsigned bit : set_bits(event.sample_type)) {
    names.push_back(bit < kNames.size() ? kNames[bit] : fmt::format("bit{}", bit));
  }
  return names;
}

using Namer = std::string (RegisterSet::*)(unsigned) const;

// With `ranges`, a run of registers is one item: "zmm0-31".
void add_names(std::vector<std::string>& names, const RegisterSet& set, uint64_t mask, Namer namer,
               bool ranges) {
  const std::vector<unsigned> bits = set_bits(mask);
  for (size_t i = 0; i < bits.size(); ++i) {
    names.push_back((set.*namer)(bits[i]));
    const size_t first = i;
    while (ranges && i + 1 < bits.size() && bits[i + 1] == bits[i] + 1) ++i;
    if (i != first) names.back() += fmt::format("-{}", bits[i]);
  }
}

std::vector<std::string> register_names(const RegisterSet& set, bool ranges) {
  std::vector<std::string> names;
  add_names(names, set, set.gprs, &RegisterSet::gpr_name, false);
  add_names(names, set, set.vectors, &RegisterSet::vector_name, ranges);
  add_names(names, set, set.predicates, &RegisterSet::predicate_name, ranges);
  return names;
}

std::string_view arch_name(Arch arch) {
  static constexpr std::array kNames = {"unknown", "x86", "arm", "arm64"};
  return kNames[static_cast<size_t>(arch)];
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

// Nothing for an empty value.
std::string line(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("{:<12}{}\n", label, printable(value));
}

std::string side_text(std::string_view label, const RegisterSet& set, const SideCounts& counts) {
  if (!set.requested) return "";
  std::string collected = fmt::format("collected in {} samples", counts.collected);
  if (set.vectors != 0) collected += fmt::format(", with vectors in {}", counts.with_vectors);
  return line(label, joined(register_names(set, true), " ")) + line("", collected);
}

std::string event_text(const Event& event, const EventCounts& counts) {
  std::string text = "\n" + line("event", event.name);
  if (counts.samples == 0) return text + line("  samples", "0");
  text +=
      line("  samples", fmt::format("{}, {} with an exact IP", counts.samples, counts.exact_ip));
  text += line("  rate", event.frequency != 0 ? fmt::format("{} Hz", event.frequency)
                                              : fmt::format("period {}", event.period));
  text += line("  fields", joined(field_names(event), " "));
  text +=
      side_text("  intr", event.intr, counts.intr) + side_text("  user", event.user, counts.user);
  if (event.allow_skid) text += line("  skid", "vectors may be from a later moment than the IP");
  return text;
}

std::string layout_text(const Metadata& about) {
  std::string text =
      fmt::format("{} bytes, {} mode", about.bytes, about.pipe_mode ? "pipe" : "file");
  if (about.files > 1) text += fmt::format(", {} files", about.files);
  if (about.compressed) text += ", zstd";
  return about.big_endian ? text + ", big-endian" : text;
}

std::string as_text(const Recording& recording, const Census& census) {
  const Metadata& about = recording.metadata();
  const Totals& totals = recording.totals();
  std::string text = line("recording", layout_text(about));
  text += line("command", joined(about.command_line, " ")) + line("perf", about.perf_version);
  text += line("host", about.hostname) + line("kernel", about.os_release) + line("cpu", about.cpu);
  text += line("arch", about.machine.empty() ? arch_name(about.arch) : about.machine);
  text += line("samples", std::to_string(census.samples));
  if (census.timed()) {
    text += line(
        "duration",
        fmt::format("{:.3f} s", static_cast<double>(census.last_time - census.first_time) / 1e9));
  }
  text += line("lost", fmt::format("{} samples", totals.lost_samples));
  if (totals.throttles != 0) text += line("throttled", fmt::format("{} times", totals.throttles));
  if (totals.aux_bytes != 0)
    text += line("aux", fmt::format("{} bytes, not decoded", totals.aux_bytes));

  bool registers = false;
  for (const Event& event : recording.events()) {
    text += event_text(event, census.events[event.index]);
    registers |= event.intr.requested || event.user.requested;
  }
  if (!registers) {
    text +=
        "\nNo event has registers. Record them with `perf record --intr-regs`;\n"
        "`perf regs check` gives the command for this machine.\n";
  }
  return text;
}

std::string json_array(std::vector<std::string> strings) {
  for (std::string& item : strings) item = json_string(item);
  return "[" + joined(strings, ",") + "]";
}

std::string side_json(std::string_view key, const RegisterSet& set, const SideCounts& counts) {
  if (!set.requested) return "";
  return fmt::format(R"(,"{}":{{"registers":{},"collected":{},"with_vectors":{}}})", key,
                     json_array(register_names(set, false)), counts.collected, counts.with_vectors);
}

std::string event_json(const Event& event, const EventCounts& counts) {
  return fmt::format(R"({{"name":{},"samples":{},"exact_ip":{},"precise":{},"{}":{},"fields":{},)"
                     R"("narrow":{},"allow_skid":{}{}{}}})",
                     json_string(event.name), counts.samples, counts.exact_ip, event.precise_ip,
                     event.frequency != 0 ? "frequency" : "period",
                     std::max(event.frequency, event.period), json_array(field_names(event)),
                     event.narrow, event.allow_skid, side_json("intr", event.intr, counts.intr),
                     side_json("user", event.user, counts.user));
}

std::string as_json(const Recording& recording, const Census& census) {
  const Metadata& about = recording.metadata();
  const Totals& totals = recording.totals();
  std::string json = fmt::format(
      R"({{"samples":{},"lost_samples":{},"throttles":{},"aux_bytes":{},"damaged":{},)"
      R"("bytes":{},"files":{},"pipe_mode":{},"compressed":{},"big_endian":{},"arch":"{}")",
      census.samples, totals.lost_samples, totals.throttles, totals.aux_bytes, recording.damaged(),
      about.bytes, about.files, about.pipe_mode, about.compressed, about.big_endian,
      arch_name(about.arch));
  const auto add_string = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) json += fmt::format(R"(,"{}":{})", key, json_string(value));
  };
  add_string("machine", about.machine);
  add_string("hostname", about.hostname);
  add_string("os_release", about.os_release);
  add_string("perf_version", about.perf_version);
  add_string("cpu", about.cpu);
  if (!about.command_line.empty()) json += R"(,"command_line":)" + json_array(about.command_line);
  if (census.timed()) {
    json += fmt::format(R"(,"first_time":{},"last_time":{})", census.first_time, census.last_time);
  }

  std::vector<std::string> events;
  for (const Event& event : recording.events()) {
    events.push_back(event_json(event, census.events[event.index]));
  }
  std::vector<std::string> problems;
  for (const Problem& problem : recording.problems()) {
    problems.push_back(fmt::format(R"({{"file":{},"offset":{},"cause":{}}})",
                                   json_string(problem.file), problem.offset,
                                   json_string(problem.cause)));
  }
  return json +
         fmt::format(R"(,"events":[{}],"problems":[{}]}})", joined(events, ","),
                     joined(problems, ",")) +
         "\n";
}

struct InfoOptions {
  std::string input;
  std::string format = "text";
};

int run_info(const InfoOptions& options) {
  Recording recording = open_input(options.input);
  const Census census = take_census(recording);
  write_output(options.format == "json" ? as_json(recording, census) : as_text(recording, census));
  return finish_input(recording);
}

}  // namespace

Command info_command() {
  const auto options = std::make_shared<InfoOptions>();
  return {"info",
          "Show a recording's events, registers, counts and losses",
          {input_option(options->input),
           {"--format", "FORMAT", "The output's format", &options->format, {"text", "json"}}},
          [options] { return run_info(*options); }};
}

}  // namespace perfregs::cli
