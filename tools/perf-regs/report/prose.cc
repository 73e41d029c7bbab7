// SPDX-License-Identifier: GPL-2.0
#include "report/prose.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/wording.h"

namespace perfregs::cli {
namespace {

using Kind = Finding::Kind;

// A gap in fewer of an event's samples than this is not worth a note.
constexpr double kNotable = 0.01;
constexpr size_t kLanesInProse = 4;

std::string top_value(const Operand& operand) {
  return value_text(operand, operand.profile.top.front(), kLanesInProse);
}

FindingProse constant_argument(const InstructionReport& at, const Finding& finding) {
  const Operand& argument = at.arguments[finding.operand];
  const bool at_call = !at.callee.empty() && at.offset != 0;
  const std::string callee = at_call ? at.callee : function_name(at);
  return {"constant_argument",
          fmt::format("{} keeps getting {} = {}{}", callee, argument.parameter, top_value(argument),
                      at_call ? " from " + function_name(at) : ""),
          {},
          fmt::format("{} of the calls pass it", percent(finding.share)),
          "Specialise the function for that value, or let the compiler see it."};
}

FindingProse prose_of_kind(const InstructionReport& at, const Finding& finding) {
  const std::string function = function_name(at);
  const std::string share = percent(finding.share);
  switch (finding.kind) {
    case Kind::kDenormals:
      return {"denormals",
              function + " computes on denormals",
              {},
              share + " of the lanes are denormal",
              "One can cost over 100 cycles. Set flush-to-zero and denormals-are-zero, or keep "
              "values from decaying."};
    case Kind::kNonFinite:
      return {"non_finite",
              function + " computes on NaNs or infinities",
              {},
              fmt::format("{} of the lanes are NaN and {} infinite", percent(at.values.nan.share()),
                          percent(at.values.infinite.share())),
              "They spread to whatever they touch. To find the first, trap it with "
              "feenableexcept()."};
    case Kind::kZeroLanes:
      return {"zero_lanes",
              function + " spends its arithmetic on zeros",
              {},
              share + " of the lanes are zero",
              "A sparse format, or skipping blocks of zeros, would avoid that work."};
    case Kind::kSparseMask:
      return {"sparse_mask",
              function + " masks off most of its lanes",
              {},
              share + " of the lanes are active",
              "Pack the live elements together first, or use narrower vectors."};
    case Kind::kScalar:
      return {"scalar",
              function + " computes one lane at a time",
              {},
              share + " of its floating-point arithmetic is scalar",
              "If this is a loop, -fopt-info-vec-missed (GCC) or -Rpass-analysis=loop-vectorize "
              "(Clang) says why it is not vectorised."};
    case Kind::kConstantDivisor:
      return {
          "constant_divisor",
          fmt::format("{} keeps dividing by {}", function, top_value(at.operands[finding.operand])),
          {},
          share + " of the divisions are by it",
          "Multiplying by its reciprocal, computed once, is several times as fast."};
    case Kind::kNanOrigin:
      return {"nan_origin", function + " makes NaNs", {}, share + " of the lanes", ""};
    case Kind::kDirtyUpper:
      return {"dirty_upper", function + " lacks a vzeroupper", {}, share + " of the samples", ""};
    case Kind::kConversions:
      return {"conversions", function + " keeps converting", {}, share + " of the arithmetic", ""};
    case Kind::kNarrowVectors:
      return {"narrow_vectors", function + " uses 128 bits", {}, share + " of the arithmetic", ""};
    case Kind::kFlushMode:
      return {"flush_mode", "The flush mode varies", {}, share + " of the samples flush", ""};
    case Kind::kConstantArgument:
      break;
  }
  return constant_argument(at, finding);
}

bool has_registers(const Event& event) { return event.intr.requested || event.user.requested; }

std::string_view vector_class(unsigned qwords) {
  return qwords > 4 ? "zmm" : qwords > 2 ? "ymm" : "xmm";
}

// The vector classes that the sampled code turned out to use.
std::string vectors_wanted(const EventReport& summary) {
  return fmt::format("{}{}", vector_class(summary.vector_qwords_needed),
                     summary.lacking_masks != 0 ? ",opmask" : "");
}

void note_lack_of_registers(const Subject& subject, std::vector<std::string>& notes) {
  std::vector<std::string_view> names;
  EventReport needs;
  for (const EventReport& summary : subject.report.events) {
    const Event& event = subject.event(summary.event);
    if (has_registers(event)) continue;
    names.push_back(event.name);
    needs.lacking_masks += summary.lacking_masks;
    needs.vector_qwords_needed = std::max(needs.vector_qwords_needed, summary.vector_qwords_needed);
  }
  if (names.empty()) return;
  const bool is_x86 = subject.recording.metadata().arch == Arch::kX86;
  notes.push_back(fmt::format(
      "{} {} recorded without registers, so there are no lanes or values to show. Record them with "
      "`perf record --intr-regs{} -- COMMAND`; `perf regs check` says what this machine can "
      "sample.",
      fmt::join(names, ", "), names.size() == 1 ? "was" : "were",
      is_x86 ? "=ax,bx,cx,dx,si,di,bp,r8-15," + vectors_wanted(needs) : ""));
}

void note_event(const Subject& subject, const EventReport& summary,
                std::vector<std::string>& notes) {
  const Event& event = subject.event(summary.event);
  const auto note = [&](uint64_t samples, std::string_view what) {
    const double share = share_of(samples, summary.samples);
    if (share < kNotable) return;
    notes.push_back(fmt::format("{} of the samples{} {}", percent(share),
                                subject.report.events.size() > 1 ? " of " + event.name : "", what));
  };

  note(summary.undecodable, "are on instructions that the decoder does not know, such as APX's.");
  if (!has_registers(event)) return;

  note(std::max(summary.lacking_vectors, summary.lacking_masks),
       fmt::format("are on instructions whose vectors or masks were not recorded. Add {} to "
                   "--intr-regs.",
                   summary.lacking_vectors != 0 ? vectors_wanted(summary) : "opmask"));

  if (summary.gprs.skidded != 0) {
    note(summary.gprs.skidded,
         "have their IP from IBS but their registers from a later interrupt, so these are not "
         "used. Record the event without :p.");
  } else {
    note(summary.vectors.skidded,
         "have vectors from a moment after their IP, because PEBS on that CPU does not record "
         "them. No lane figure uses them. Record the event without :p to get them exactly.");
  }
  if (!event.intr.requested) {
    note(summary.kernel,
         "are in the kernel, where --user-regs does not have the instruction's registers.");
  }
}

void note_binaries(const Subject& subject, std::vector<std::string>& notes) {
  uint64_t total = 0;
  for (const EventReport& event : subject.report.events) total += event.samples;
  std::vector<std::string> missing;
  std::vector<std::string_view> unverified;
  bool lacks_kernel = false;
  bool lacks_file = false;
  for (const BinaryReport& binary : subject.report.binaries) {
    if (binary.kind == BinaryProblem::Kind::kUnverified) {
      unverified.push_back(file_name(binary.path));
      continue;
    }
    (binary.path.starts_with("[kernel") ? lacks_kernel : lacks_file) = true;
    std::string name = binary.path;
    if (binary.samples != 0) {
      const bool first = binary.kind == BinaryProblem::Kind::kChanged || missing.empty();
      name += fmt::format(" ({}{})", percent(share_of(binary.samples, total)),
                          first ? " of the samples" : "");
    }
    if (binary.kind == BinaryProblem::Kind::kMissing) {
      missing.push_back(name);
    } else {
      notes.push_back(fmt::format("{} {}, so it was not decoded.", name, binary.detail));
    }
  }
  if (!missing.empty()) {
    notes.push_back(fmt::format("Not found, so not decoded: {}.", fmt::join(missing, ", ")));
  }
  if (lacks_file) notes.back() += " --symfs or --buildid-dir can say where the recorded files are.";
  if (lacks_kernel) notes.back() += " For the kernel, give --vmlinux or --kallsyms.";
  if (!unverified.empty()) {
    notes.push_back(fmt::format(
        "The recording has no build id to prove that these files are the recorded ones, though "
        "they fit it: {}. `perf record --buildid-mmap` records build ids.",
        fmt::join(unverified, ", ")));
  }
}

}  // namespace

FindingProse prose_of(const Subject& subject, const Finding& finding) {
  const InstructionReport& at = subject.report.instructions[finding.instruction];
  FindingProse prose = prose_of_kind(at, finding);
  prose.evidence += fmt::format(" ({}{})", counted(finding.samples, "sample"),
                                finding.kind == Kind::kScalar ? "" : ", exact");
  if (finding.instructions > 1 && finding.kind != Kind::kScalar) {
    prose.evidence +=
        fmt::format(", and {} fare{} alike", counted(finding.instructions - 1, "more instruction"),
                    finding.instructions == 2 ? "s" : "");
  }
  prose.stake =
      fmt::format("{} of the samples{} at stake",
                  percent(share_of(finding.at_stake, subject.samples_of(at.event))),
                  subject.report.events.size() > 1 ? " of " + subject.event(at.event).name : "");
  return prose;
}

std::string_view no_findings(const Subject& subject) {
  const auto& events = subject.report.events;
  if (events.empty()) {
    return subject.recording.totals().samples == 0 ? "The recording has no samples."
                                                   : "No sample matches the filters.";
  }
  const bool saw_lanes = std::ranges::any_of(
      subject.report.functions, [](const FunctionReport& f) { return f.values.zero.samples != 0; });
  return saw_lanes ? "No findings: nothing hot was seen to waste lanes, or to compute on denormals "
                     "or NaNs."
                   : "No findings, but no lanes were seen either.";
}

std::vector<std::string> notes_on(const Subject& subject) {
  std::vector<std::string> notes;
  const Totals& totals = subject.recording.totals();
  if (subject.recording.damaged()) {
    notes.emplace_back("The recording is damaged. This report is of the samples that are whole.");
  }
  if (totals.lost_samples != 0) {
    notes.push_back(fmt::format(
        "{} ({}) did not reach the recording. A longer period or a larger buffer (perf record -m) "
        "loses fewer.",
        counted(totals.lost_samples, "sample"),
        percent(share_of(totals.lost_samples, totals.lost_samples + totals.samples))));
  }
  if (totals.throttles != 0) {
    notes.push_back(fmt::format("The kernel paused sampling {} because samples came too fast.",
                                counted(totals.throttles, "time")));
  }
  note_lack_of_registers(subject, notes);
  for (const EventReport& summary : subject.report.events) note_event(subject, summary, notes);
  const Arch arch = subject.recording.metadata().arch;
  if (arch == Arch::kArm || arch == Arch::kArm64) {
    notes.emplace_back(
        "Only x86 instructions are decoded: here, registers are profiled as they are.");
  }
  note_binaries(subject, notes);
  return notes;
}

}  // namespace perfregs::cli
