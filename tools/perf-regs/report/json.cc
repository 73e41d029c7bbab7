// SPDX-License-Identifier: GPL-2.0
// The report for programs. Documentation/guide/report.md lists the keys.
#include <fmt/format.h>

#include <array>

#include "json_object.h"
#include "report/formats.h"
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
      .share("share_of_samples", share_of(figure.matching_samples, figure.samples), figure.samples)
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

void add_usage(JsonObject& json, const Usage& usage, uint64_t event_samples) {
  json.number("samples", usage.samples)
      .share("share", share_of(usage.samples, event_samples), event_samples)
      .number("at_stake", usage.at_stake)
      .object("mask_density", figure_json(usage.mask, usage.mask_registers));
  add_values(json, usage.values, usage.value_registers);
}

std::string function_json(const Subject& subject, const FunctionReport& function) {
  JsonObject json = place_json(subject, function);
  add_usage(json, function, subject.samples_of(function.event));
  JsonObject widths;
  for (const Width width : {Width::kScalar, Width::k128, Width::k256, Width::k512}) {
    widths.number(width_name(width), function.widths[static_cast<size_t>(width)]);
  }
  return json.object("widths", widths).number("undecoded", function.undecoded).text();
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
            .share("share", share_of(value.samples, profile.samples), profile.samples)
            .text();
      });
  if (operand.values.zero.samples != 0) add_values(json, operand.values, operand.registers);
  return json.text();
}

std::string instruction_json(const Subject& subject, const InstructionReport& instruction) {
  constexpr std::array kCode = {"decoded", "undecodable", "unavailable"};
  JsonObject json = place_json(subject, instruction);
  json.number("offset", instruction.offset)
      .string("code", kCode[static_cast<size_t>(instruction.code)])
      .string("text", instruction.text)
      .string("callee", instruction.callee)
      .string("moment", instruction.after ? "after" : "before")
      .string("width", width_name(instruction.width))
      .object("registers", coverage_json(instruction.registers));
  add_usage(json, instruction, subject.samples_of(instruction.event));

  const bool has_numbers = instruction.values.denormal.samples != 0;
  const bool has_zeros = instruction.values.zero.samples != 0;
  return json.array("operands", instruction.operands, operand_json)
      .array("arguments", instruction.arguments, operand_json)
      .array("lanes", instruction.heat,
             [&](const LaneHeat& lane) {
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
             })
      .text();
}

std::string finding_json(const Subject& subject, const Finding& finding) {
  const FindingProse prose = prose_of(subject, finding);
  const InstructionReport& at = subject.report.instructions[finding.instruction];
  return place_json(subject, at)
      .string("kind", prose.kind)
      .string("text", fmt::format("{}: {}.", prose.headline, prose.evidence))
      .string("advice", prose.advice)
      .number("at_stake", finding.at_stake)
      .share("share", finding.share, finding.samples)
      .number("samples", finding.samples)
      .number("instruction", finding.instruction)
      .text();
}

std::string event_json(const Subject& subject, const EventReport& event) {
  return JsonObject()
      .string("name", subject.event(event.event).name)
      .number("samples", event.samples)
      .number("undecodable", event.undecodable)
      .object("gprs", coverage_json(event.gprs))
      .object("vectors", coverage_json(event.vectors))
      .text();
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

}  // namespace

std::string as_json(const Subject& subject) {
  const Report& report = subject.report;
  const auto with_subject = [&](auto convert) {
    return [&subject, convert](const auto& item) { return convert(subject, item); };
  };
  return JsonObject()
             .number("samples", subject.recording.totals().samples)
             .number("lost_samples", subject.recording.totals().lost_samples)
             .array("findings", report.findings, with_subject(finding_json))
             .array("notes", notes_on(subject), json_string)
             .array("binaries", report.binaries, binary_json)
             .array("events", report.events, with_subject(event_json))
             .array("functions", report.functions, with_subject(function_json))
             .array("instructions", report.instructions, with_subject(instruction_json))
             .text() +
         "\n";
}

}  // namespace perfregs::cli
