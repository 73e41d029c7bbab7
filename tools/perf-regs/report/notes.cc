// SPDX-License-Identifier: GPL-2.0
// The notes on what limits a report: damage, losses, and registers or code that are lacking.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "register_classes.h"
#include "report/prose.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

// A gap in less of an event than this is not worth a note.
constexpr double kNotable = 0.01;
// The JSON report lists the others.
constexpr size_t kMostBinariesNamed = 5;

// The vector classes that the sampled code turned out to use.
std::string vectors_wanted(unsigned qwords, bool masks) {
  const std::string vectors = kRegisterClassNames[vector_class(qwords)];
  return masks ? vectors + "," + kRegisterClassNames[kOpmask] : vectors;
}

void note_recordings(const Subject& subject, std::vector<std::string>& notes) {
  if (std::ranges::any_of(subject.recordings, &Recording::damaged)) {
    notes.emplace_back("The recording is damaged. This report covers the intact samples.");
  }
  if (const uint64_t lost = subject.total(&Totals::lost_samples)) {
    notes.push_back(fmt::format(
        "{} ({}) did not reach the recording. A longer period or a larger buffer (perf record -m) "
        "loses fewer.",
        counted(lost, "sample"), percent(share_of(lost, lost + subject.total(&Totals::samples)))));
  }
  if (const uint64_t throttles = subject.total(&Totals::throttles)) {
    notes.push_back(fmt::format("The kernel paused sampling {} because samples came too fast.",
                                counted(throttles, "time")));
  }
  if (subject.arch() == Arch::kArm || subject.arch() == Arch::kArm64) {
    notes.emplace_back(
        "Only x86 instructions are decoded. For this recording, the report shows the values of the "
        "registers without knowing what the code does with them.");
  }
}

void note_lack_of_registers(const Subject& subject, std::vector<std::string>& notes) {
  std::vector<std::string_view> names;
  for (const EventReport& summary : subject.report.events) {
    if (!has_registers(summary.attributes)) names.push_back(summary.attributes.name);
  }
  if (names.empty()) return;
  notes.push_back(fmt::format(
      "{} {} recorded without registers, so there are no lanes or values to show. Record them with "
      "`perf record --intr-regs{} -- COMMAND`; `perf regs check` says what this machine can "
      "sample.",
      fmt::join(names, ", "), names.size() == 1 ? "was" : "were",
      subject.arch() == Arch::kX86 ? "=" + registers_wanted(subject) : ""));
}

void note_event(const Subject& subject, const EventReport& summary,
                std::vector<std::string>& notes) {
  const Event& event = summary.attributes;
  const auto note = [&](uint64_t samples, std::string_view what) {
    if (share_of(samples, summary.samples) < kNotable) return;
    notes.push_back(fmt::format("Of the {}{}, {} {}", counted(summary.samples, "sample"),
                                subject.report.events.size() > 1 ? " of " + event.name : "",
                                with_commas(samples), what));
  };

  note(summary.undecodable, "fell on instructions that the decoder does not know, such as APX's.");
  if (!has_registers(event)) return;

  note(std::max(summary.lacking_vectors, summary.lacking_masks),
       fmt::format("fell on instructions whose vectors or masks were not recorded. Add {} to "
                   "--intr-regs.",
                   summary.lacking_vectors != 0
                       ? vectors_wanted(summary.vector_qwords_needed, summary.lacking_masks != 0)
                       : kRegisterClassNames[kOpmask]));

  if (summary.gprs.skidded != 0) {
    note(summary.gprs.skidded,
         "got their IP from IBS but their registers from a later interrupt, so the report does not "
         "use those registers. Record the event without :p.");
  } else {
    note(summary.vectors.skidded,
         "got their vectors at a later moment than their IP, because PEBS on that CPU does not "
         "record them. No figure uses those vectors. Record the event without :p to get them "
         "exactly.");
  }
  if (!event.intr.requested) {
    note(summary.kernel,
         "fell in the kernel, where --user-regs does not have the instruction's registers.");
  }
}

// Without a map, how to get names. With one, how to get the instructions too.
std::string_view jit_hint(const GeneratedCode& code) {
  using Runtime = GeneratedCode::Runtime;
  switch (code.runtime) {
    case Runtime::kNode:
      return code.named ? "To decode it, record `node --perf-prof` with `perf record -k 1`, and "
                          "then run `perf inject --jit`."
                        : "Run `node --perf-basic-prof` to get its functions' names.";
    case Runtime::kPython:
      return code.named
                 ? "To decode it, record `python -X perf_jit` (3.13 or later) with "
                   "`perf record -k 1`, and then run `perf inject --jit`."
                 : "Run `python -X perf` (3.12 or later), or turn on the perf support of the "
                   "JIT that the program uses, to get its functions' names.";
    case Runtime::kJava:
      return code.named ? "To decode it, record `java -agentpath:libperf-jvmti.so` with "
                          "`perf record -k 1`, and then run `perf inject --jit`."
                        : "Run `java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit` (17 or "
                          "later) to get its methods' names.";
    case Runtime::kDotnet:
      return code.named ? "To decode it, record with `DOTNET_PerfMapEnabled=1` and "
                          "`perf record -k 1`, and then run `perf inject --jit`."
                        : "Set `DOTNET_PerfMapEnabled=1` to get its methods' names.";
    case Runtime::kJitDump:
      return "The program wrote a jitdump file. If it was recorded with `perf record -k 1`, run "
             "`perf inject --jit -i perf.data -o jit.data` and report on jit.data.";
    case Runtime::kUnknown:
      break;
  }
  return code.named
             ? "If the runtime can write a jitdump file, `perf inject --jit` makes its code "
               "available."
             : "Have the runtime write /tmp/perf-PID.map to get names, or a jitdump file for "
               "`perf inject --jit` to get the code as well.";
}

void note_generated_code(const Subject& subject, std::vector<std::string>& notes) {
  // Each hint is given once, for the event that it matters most to.
  std::map<std::string_view, const GeneratedCode*> by_hint;
  const auto share = [&](const GeneratedCode& code) {
    return ratio_of(code.weight, subject.summary(code.event).weight);
  };
  for (const GeneratedCode& code : subject.report.generated) {
    if (share(code) < kNotable) continue;
    const GeneratedCode*& largest = by_hint[jit_hint(code)];
    if (largest == nullptr || share(code) > share(*largest)) largest = &code;
  }
  for (const auto& [hint, code] : by_hint) {
    notes.push_back(
        fmt::format("Code from a JIT compiler, which cannot be decoded, takes {} of {}. {}",
                    percent(share(*code)), measure_of(subject.summary(code->event)), hint));
  }
}

std::string binary_with_samples(const BinaryReport& binary) {
  if (binary.samples == 0) return binary.path;
  return fmt::format("{} ({})", binary.path, counted(binary.samples, "sample"));
}

// "a, b, c and 1,995 more"
std::string first_few(std::vector<std::string> names) {
  const size_t others = names.size() - std::min(names.size(), kMostBinariesNamed);
  names.resize(names.size() - others);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     others != 0 ? fmt::format(" and {} more", with_commas(others)) : "");
}

void note_binaries(const Subject& subject, std::vector<std::string>& notes) {
  std::vector<std::string> missing;
  std::vector<std::string> unverified;
  size_t changed = 0;
  bool lacks_kernel = false;
  bool lacks_file = false;
  for (const BinaryReport& binary : subject.report.binaries) {
    if (binary.kind == BinaryProblem::Kind::kUnverified) {
      unverified.emplace_back(file_name(binary.path));
      continue;
    }
    (binary.path.starts_with("[kernel") ? lacks_kernel : lacks_file) = true;
    if (binary.kind == BinaryProblem::Kind::kMissing) {
      missing.push_back(binary_with_samples(binary));
    } else if (++changed <= kMostBinariesNamed) {
      notes.push_back(
          fmt::format("{} {}, so it was not decoded.", binary_with_samples(binary), binary.detail));
    }
  }
  if (changed > kMostBinariesNamed) {
    notes.push_back(fmt::format("The same is true of {}, which `--format json` lists.",
                                counted(changed - kMostBinariesNamed, "more file")));
  }
  if (!missing.empty()) {
    notes.push_back(fmt::format("These files were not found, so their code was not decoded: {}.",
                                first_few(missing)));
  }
  if (lacks_file) notes.back() += " --symfs or --buildid-dir can say where the recorded files are.";
  if (lacks_kernel) notes.back() += " For the kernel, give --vmlinux or --kallsyms.";
  if (!unverified.empty()) {
    notes.push_back(fmt::format(
        "The recording has no build id to prove that these files are the recorded ones, though "
        "they fit it: {}. `perf record --buildid-mmap` records build ids.",
        first_few(unverified)));
  }
}

}  // namespace

std::string registers_wanted(const Subject& subject) {
  unsigned qwords = 0;
  bool masks = false;
  for (const EventReport& summary : subject.report.events) {
    qwords =
        std::max({qwords, summary.vector_qwords_needed, summary.attributes.intr.vector_qwords});
    masks |= summary.lacking_masks != 0 || summary.attributes.intr.predicates != 0;
  }
  return gpr_list(x86::kAx, 7) + ",r8-15," + vectors_wanted(qwords, masks);
}

std::vector<std::string> notes_on(const Subject& subject) {
  std::vector<std::string> notes;
  note_recordings(subject, notes);
  note_lack_of_registers(subject, notes);
  for (const EventReport& summary : subject.report.events) note_event(subject, summary, notes);
  note_generated_code(subject, notes);
  note_binaries(subject, notes);
  return notes;
}

}  // namespace perfregs::cli
