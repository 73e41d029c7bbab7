// SPDX-License-Identifier: GPL-2.0
// A recording's description for a terminal.
#include <fmt/format.h>

#include "info/formats.h"
#include "info/names.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  return fmt::format("{}", fmt::join(items, separator));
}

// Nothing for an empty value.
std::string line(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("{:<12}{}\n", label, printable(value));
}

std::string side_text(std::string_view label, const RegisterSet& set, const SideCounts& counts) {
  if (!set.requested) return "";
  std::string collected =
      fmt::format("collected in {} sample{}", counts.collected, counts.collected == 1 ? "" : "s");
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

}  // namespace

std::string as_text(const Recording& recording, const SampleCounts& all) {
  const Metadata& about = recording.metadata();
  const Totals& totals = recording.totals();
  std::string text = line("recording", layout_text(about));
  text += line("command", joined(about.command_line, " ")) + line("perf", about.perf_version);
  text += line("host", about.hostname) + line("kernel", about.os_release) + line("cpu", about.cpu);
  text += line("arch", about.machine.empty() ? arch_name(about.arch) : about.machine);
  text += line("samples", std::to_string(all.samples));
  if (all.timed()) {
    text +=
        line("duration",
             fmt::format("{:.3f} s", static_cast<double>(all.last_time - all.first_time) / 1e9));
  }
  text += line("lost", fmt::format("{} samples", totals.lost_samples));
  if (totals.throttles != 0) text += line("throttled", fmt::format("{} times", totals.throttles));
  if (totals.aux_bytes != 0)
    text += line("aux", fmt::format("{} bytes, not decoded", totals.aux_bytes));

  bool registers = false;
  for (const Event& event : recording.events()) {
    text += event_text(event, all.events[event.index]);
    registers |= event.intr.requested || event.user.requested;
  }
  if (!registers) {
    text +=
        "\nNo event has registers. Record them with `perf record --intr-regs`;\n"
        "`perf regs check` gives the command for this machine.\n";
  }
  return text;
}

}  // namespace perfregs::cli
