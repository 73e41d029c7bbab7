// SPDX-License-Identifier: GPL-2.0
// A recording's description for programs. Documentation/guide/perf-regs.md lists the keys.
#include <algorithm>

#include "info/formats.h"
#include "info/names.h"
#include "json_object.h"

namespace perfregs::cli {
namespace {

JsonObject side_json(const RegisterSet& set, const SideCounts& counts) {
  return JsonObject()
      .array("registers", register_names(set, false), json_string)
      .number("collected", counts.collected)
      .number("with_vectors", counts.with_vectors);
}

std::string event_json(const Event& event, const EventCounts& counts) {
  JsonObject json;
  json.string("name", event.name)
      .number("samples", counts.samples)
      .number("exact_ip", counts.exact_ip)
      .number("precise", event.precise_ip)
      .number(event.frequency != 0 ? "frequency" : "period",
              std::max(event.frequency, event.period))
      .array("fields", field_names(event), json_string)
      .boolean("narrow", event.narrow)
      .boolean("allow_skid", event.allow_skid);
  if (event.intr.requested) json.object("intr", side_json(event.intr, counts.intr));
  if (event.user.requested) json.object("user", side_json(event.user, counts.user));
  return json.text();
}

std::string problem_json(const Problem& problem) {
  return JsonObject()
      .string("file", problem.file)
      .number("offset", problem.offset)
      .string("cause", problem.cause)
      .text();
}

}  // namespace

std::string as_json(const Recording& recording, const SampleCounts& all) {
  const Metadata& about = recording.metadata();
  const Totals& totals = recording.totals();
  JsonObject json;
  json.number("samples", all.samples)
      .number("lost_samples", totals.lost_samples)
      .number("throttles", totals.throttles)
      .number("aux_bytes", totals.aux_bytes)
      .boolean("damaged", recording.damaged())
      .number("bytes", about.bytes)
      .number("files", about.files)
      .boolean("pipe_mode", about.pipe_mode)
      .boolean("compressed", about.compressed)
      .boolean("big_endian", about.big_endian)
      .string("arch", arch_name(about.arch));
  const auto add_if_known = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) json.string(key, value);
  };
  add_if_known("machine", about.machine);
  add_if_known("hostname", about.hostname);
  add_if_known("os_release", about.os_release);
  add_if_known("perf_version", about.perf_version);
  add_if_known("cpu", about.cpu);
  if (!about.command_line.empty()) json.array("command_line", about.command_line, json_string);
  if (all.timed()) json.number("first_time", all.first_time).number("last_time", all.last_time);
  json.array("events", recording.events(),
             [&](const Event& event) { return event_json(event, all.events[event.index]); })
      .array("problems", recording.problems(), problem_json);
  return json.text() + "\n";
}

}  // namespace perfregs::cli
