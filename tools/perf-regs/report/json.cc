// SPDX-License-Identifier: GPL-2.0
// The report for programs. Documentation/guide/report.md lists the keys.
#include "report/json.h"

#include <fmt/format.h>

#include <array>
#include <numeric>

#include "report/formats.h"
#include "report/kinds.h"
#include "report/prose.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

JsonObject coverage_json(const Coverage& coverage) {
  return JsonObject()
      .number("exact", coverage.exact)
      .number("skidded", coverage.skidded)
      .number("not_collected", coverage.not_collected);
}

JsonObject figure_json(const Figure& figure, const Coverage& coverage) {
  return JsonObject()
      .share("share", figure.share(), figure.lanes)
      .share("share_of_samples", figure.share_of_samples(), figure.samples)
      .number("samples", figure.samples)
      .object("registers", coverage_json(coverage));
}

void add_values(JsonObject& json, const LaneValues& values, const Coverage& coverage) {
  json.object("zero", figure_json(values.zero, coverage))
      .object("denormal", figure_json(values.denormal, coverage))
      .object("nan", figure_json(values.nan, coverage))
      .object("infinite", figure_json(values.infinite, coverage));
}

JsonObject place_json(const Subject& subject, const Place& place) {
  return JsonObject()
      .string("event", subject.event(place.event).name)
      .string("dso", place.binary)
      .string("symbol", place.function)
      .string("address", fmt::format("{:#x}", place.address))
      .string("file", place.source_file)
      .raw("line", place.source_file.empty() ? "null" : std::to_string(place.source_line));
}

// A trap measures no work, so the shares of its event are null.
uint64_t work_samples(const Subject& subject, const Place& place) {
  const EventReport& event = subject.summary(place.event);
  return event.is_trap ? 0 : event.samples;
}

void add_unseen(JsonObject& json, const FloatWork& work) {
  json.share("unseen", work.unseen_share(), work.weight > 0 ? 1 : 0);
}

void add_usage(JsonObject& json, const Subject& subject, const Place& place, const Usage& usage) {
  json.number("samples", usage.samples)
      .share("share", subject.share(place, usage.weight), work_samples(subject, place))
      .number("at_stake", usage.at_stake)
      .share("stake", subject.share(place, usage.stake), work_samples(subject, place))
      .object("mask_density", figure_json(usage.mask, usage.mask_registers));
  add_values(json, usage.values, usage.value_registers);
  add_unseen(json, usage.float_work);
}

// What a function and a loop both have.
JsonObject scope_json(const Subject& subject, const Place& place, const Usage& usage) {
  JsonObject json = place_json(subject, place);
  add_usage(json, subject, place, usage);
  const double total = std::accumulate(usage.width_weights.begin(), usage.width_weights.end(), 0.0);
  JsonObject widths;
  JsonObject shares;
  for (const Width width : {Width::kScalar, Width::k128, Width::k256, Width::k512}) {
    const auto n = static_cast<size_t>(width);
    widths.number(width_name(width), usage.widths[n]);
    shares.share(width_name(width), ratio_of(usage.width_weights[n], total), total > 0 ? 1 : 0);
  }
  return json.object("widths", widths)
      .object("width_shares", shares)
      .number("undecoded", usage.undecoded);
}

std::string loop_json(const Subject& subject, const LoopReport& loop) {
  return scope_json(subject, loop, loop)
      .string("first_address", fmt::format("{:#x}", loop.first_address))
      .string("end_address", fmt::format("{:#x}", loop.end_address))
      .text();
}

std::string frame_json(const Frame& frame) {
  return JsonObject()
      .string("symbol", frame.function)
      .string("dso", frame.binary)
      .string("address", fmt::format("{:#x}", frame.address))
      .string("file", frame.source_file)
      .raw("line", frame.source_file.empty() ? "null" : std::to_string(frame.source_line))
      .text();
}

std::string call_path_json(const CallPath& path) {
  return JsonObject().share("share", path.share, 1).array("frames", path.frames, frame_json).text();
}

void add_times(JsonObject& json, uint64_t first, uint64_t last, bool known) {
  json.raw("first_time", known ? std::to_string(first) : "null")
      .raw("last_time", known ? std::to_string(last) : "null");
}

std::string hex_of(const TopValue& value) {
  if (value.qwords.size() == 1) return fmt::format("{:#x}", value.qwords[0]);
  return fmt::format("0x{:016x}", fmt::join(value.qwords.rbegin(), value.qwords.rend(), ""));
}

std::string operand_json(const Operand& operand) {
  const ValueProfile& profile = operand.profile;
  JsonObject json;
  json.string("name", operand.name)
      .string("role", role_name(operand.role))
      .string("parameter", operand.parameter)
      .string("type", type_name(operand.type))
      .number("lanes", operand.lanes)
      .string("visibility", visibility_name(operand.visibility))
      .object("registers", coverage_json(operand.registers))
      .number("samples", profile.samples)
      .share("invariance", profile.invariance(), profile.samples)
      .boolean("complete", profile.complete)
      .array("top_values", profile.top, [&](const TopValue& value) {
        return JsonObject()
            .string("value", hex_of(value))
            .string("text", value_text(operand, value, SIZE_MAX))
            .number("samples", value.samples)
            .share("share", profile.share(value), profile.samples)
            .text();
      });
  if (operand.values.zero.samples != 0) add_values(json, operand.values, operand.registers);
  return json.text();
}

std::string event_json(const EventReport& event) {
  JsonObject json;
  json.string("name", event.attributes.name)
      .number("samples", event.samples)
      .number("undecodable", event.undecodable)
      .object("gprs", coverage_json(event.gprs))
      .object("vectors", coverage_json(event.vectors))
      .raw("weight", fmt::format("{:.0f}", event.weight))
      .boolean("trap", event.is_trap);
  add_unseen(json, event.float_work);
  return json.text();
}

std::string binary_json(const BinaryReport& problem) {
  constexpr std::array kStatus = {"missing", "changed", "unverified"};
  return JsonObject()
      .string("path", problem.path)
      .string("status", kStatus[static_cast<size_t>(problem.kind)])
      .string("detail", problem.detail)
      .number("samples", problem.samples)
      .text();
}

std::string blind_spot_json(const BlindSpot& spot) {
  return JsonObject()
      .string("reason", spot.reason)
      .share("share", spot.share, 1)
      .string("text", spot.text)
      .string("advice", spot.remedy)
      .text();
}

}  // namespace

JsonObject function_json(const Subject& subject, const FunctionReport& function) {
  return scope_json(subject, function, function);
}

JsonObject instruction_json(const Subject& subject, const InstructionReport& instruction) {
  constexpr std::array kCode = {"decoded", "undecodable", "unavailable"};
  JsonObject json = place_json(subject, instruction);
  json.number("offset", instruction.offset)
      .string("code", kCode[static_cast<size_t>(instruction.code)])
      .string("text", instruction.text)
      .string("callee", instruction.callee)
      .string("moment", instruction.after ? "after" : "before")
      .string("width", width_name(instruction.width))
      .object("registers", coverage_json(instruction.registers));
  add_usage(json, subject, instruction, instruction);

  const bool has_numbers = instruction.values.denormal.samples != 0;
  const bool has_zeros = instruction.values.zero.samples != 0;
  return json.array("inlined", instruction.inlined, frame_json)
      .array("operands", instruction.operands, operand_json)
      .array("arguments", instruction.arguments, operand_json)
      .array("lanes", instruction.heat, [&](const LaneHeat& lane) {
        const uint64_t masks = instruction.mask.samples;
        const uint64_t numbers = has_numbers ? lane.valued : 0;
        return JsonObject()
            .number("samples", lane.valued)
            .share("active", share_of(lane.active, masks), masks)
            .share("zero", share_of(lane.zero, lane.valued), has_zeros ? lane.valued : 0)
            .share("denormal", share_of(lane.denormal, numbers), numbers)
            .share("nan", share_of(lane.nan, numbers), numbers)
            .share("infinite", share_of(lane.infinite, numbers), numbers)
            .text();
      });
}

JsonObject finding_json(const Subject& subject, const Finding& finding) {
  constexpr std::array kOrigins = {"", "first_seen", "likely", "sampled", "trapped"};
  const FindingProse prose = prose_of(subject, finding);
  const InstructionReport& at = subject.instruction(finding);
  const Sightings& seen = finding.seen;
  JsonObject json = place_json(subject, at);
  json.string("kind", kind_name(finding.kind))
      .string("text", prose.headline + ". " + prose.evidence)
      .string("advice", prose.advice)
      .number("at_stake", finding.at_stake)
      .share("share", finding.share, finding.samples)
      .number("samples", finding.samples)
      .share("stake", finding.stake, work_samples(subject, at))
      .share("gain", finding.gain, work_samples(subject, at))
      .string("origin", kOrigins.at(static_cast<size_t>(finding.origin)))
      .array("trap_causes", trap_causes(at, &TrapCause::name), json_string)
      .string("library", finding.library)
      .array("inlined", at.inlined, frame_json)
      .array("callers", seen.callers, call_path_json);
  add_times(json, seen.first_time, seen.last_time, seen.last_time != 0);
  return json.array("timeline", seen.timeline, [&](double weight) {
    return fmt::format("{:.4g}", ratio_of(weight, seen.weight));
  });
}

std::string as_json(const Subject& subject) {
  const Report& report = subject.report;
  const BlindSpots blind = blind_spots_of(subject);
  JsonObject json;
  json.number("version", kJsonVersion)
      .number("samples", subject.total(&Totals::samples))
      .number("lost_samples", subject.total(&Totals::lost_samples));
  add_times(json, report.first_time, report.last_time, report.last_time != 0);
  json.share("float_share", blind.float_share, 1)
      .share("unseen", report.unseen(), 1)
      .array("unseen_reasons", blind.spots, blind_spot_json)
      .array("findings", report.findings,
             [&](const Finding& finding) {
               return finding_json(subject, finding)
                   .number("instruction", finding.instruction)
                   .raw("loop", finding.loop == kNoIndex ? "null" : std::to_string(finding.loop))
                   .text();
             })
      .array("notes", notes_on(subject), json_string)
      .array("binaries", report.binaries, binary_json)
      .array("events", report.events, event_json)
      .array(
          "functions", report.functions,
          [&](const FunctionReport& function) { return function_json(subject, function).text(); })
      .array("loops", report.loops,
             [&](const LoopReport& loop) { return loop_json(subject, loop); })
      .array("instructions", report.instructions,
             [&](const InstructionReport& at) { return instruction_json(subject, at).text(); });
  return json.text() + "\n";
}

}  // namespace perfregs::cli
