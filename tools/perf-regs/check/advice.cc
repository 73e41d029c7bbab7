// SPDX-License-Identifier: GPL-2.0
#include "check/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>

namespace perfregs::cli {
namespace {

// Sources that are recorded together: one event on each type of core.
struct Group {
  std::vector<std::string> events;
  std::vector<std::string> assist_events;
  std::array<bool, kRegisterClasses> all_sample{};  // from the same moment as the IP

  size_t classes() const { return std::ranges::count(all_sample, true); }
};

Group group_of(const Survey& survey, bool hardware, bool precise) {
  Group group;
  for (const Source& source : survey.sources) {
    if (source.hardware != hardware || source.precise != precise || source.error != 0) continue;
    for (size_t i = 0; i < kRegisterClasses; ++i) {
      group.all_sample[i] =
          (group.events.empty() || group.all_sample[i]) && source.support[i] >= Support::kInterrupt;
    }
    group.events.push_back(source.event);
    std::ranges::copy(source.assist_events, std::back_inserter(group.assist_events));
  }
  return group;
}

// A kernel without the SIMD ABI comes with a perf that knows no classes or ranges.
std::string each_xmm() {
  std::string list;
  for (unsigned n = 0; n < 16; ++n) list += fmt::format(",{}{}", kRegisterClassNames[kXmm], n);
  return list;
}

std::string command_for(const Group& group, bool simd_abi) {
  if (group.events.empty()) return "";
  std::string more;
  if (group.all_sample[kEgprs]) more += "," + gpr_list(x86::kR16, 16);
  for (const RegisterClass widest : {kZmm, kYmm, kXmm}) {
    if (!group.all_sample[widest]) continue;
    more += simd_abi ? fmt::format(",{}", kRegisterClassNames[widest]) : each_xmm();
    break;
  }
  if (group.all_sample[kOpmask]) more += fmt::format(",{}", kRegisterClassNames[kOpmask]);
  const std::string list =
      more.empty() ? ""
                   : fmt::format("={},{}{}", gpr_list(x86::kAx, 8), gpr_list(x86::kR8, 8), more);
  return fmt::format("perf record -e {} --intr-regs{} -- COMMAND", fmt::join(group.events, ","),
                     list);
}

std::string why_nothing_opens(const Survey& survey) {
  const int error = survey.sources.front().error;
  const std::string& paranoid = survey.host.paranoid;
  if (error == ENOSYS) return "This kernel or sandbox has no perf_event_open().";
  if (error != EACCES && error != EPERM) {
    return fmt::format("The kernel refuses even cpu-clock: {}.", std::strerror(error));
  }
  if (std::strtol(paranoid.c_str(), nullptr, 10) > 2) {
    return fmt::format(
        "kernel.perf_event_paranoid is {}, which forbids all sampling. Run as root, or lower it: "
        "sysctl kernel.perf_event_paranoid=2",
        paranoid);
  }
  return "A container's seccomp filter or a security module forbids perf_event_open(); "
         "kernel.perf_event_paranoid is not the cause.";
}

std::vector<std::string> why_some_are_missing(const Survey& survey) {
  std::vector<std::string> notes;
  const bool vm = survey.host.virtual_machine;
  if (survey.host.pmus.empty()) {
    notes.push_back(fmt::format("{} has no hardware counters. cpu-clock needs none.",
                                vm ? "This virtual machine" : "The kernel finds that this CPU"));
  }
  bool counts = false;  // whether the PMU's plain event, which precedes its precise one, opened
  for (const Source& source : survey.sources) {
    if (source.error != 0 && !source.precise) {
      notes.push_back(
          fmt::format("The kernel refuses {}: {}.", source.event, std::strerror(source.error)));
    } else if (source.error != 0 && counts) {
      notes.push_back(fmt::format("{} needs PEBS, which this CPU{} or kernel does not offer.",
                                  source.event, vm ? ", hypervisor" : ""));
    }
    counts = source.error == 0;
  }
  if (!survey.simd_abi) {
    notes.emplace_back(
        "This kernel does not sample SIMD registers here. That needs the perf-regs patches, or "
        "Linux 7.4 with Intel counters.");
  }
  std::vector<std::string> absent;
  for (size_t i = 0; i < kRegisterClasses; ++i) {
    if (!survey.host.has_class[i]) absent.emplace_back(kRegisterClassNames[i]);
  }
  if (!absent.empty()) {
    notes.push_back(
        fmt::format("The CPU lacks, or the kernel has not enabled: {}.", fmt::join(absent, ", ")));
  }
  return notes;
}

bool kernel_samples_widest_vectors(const Survey& survey) {
  const auto& has = survey.host.has_class;
  const RegisterClass widest = has[kZmm] ? kZmm : has[kYmm] ? kYmm : kXmm;
  return std::ranges::any_of(survey.sources, [&](const Source& source) {
    return source.support[widest] >= Support::kInterrupt;
  });
}

Advice kernel_advice(const Survey& survey) {
  if (survey.sources.front().error != 0) return {{why_nothing_opens(survey)}, "", "", ""};
  const Group clock = group_of(survey, false, false);
  const Group counter = group_of(survey, true, false);
  const Group precise = group_of(survey, true, true);
  Group assists = precise;
  assists.events = precise.assist_events;
  return {why_some_are_missing(survey),
          command_for(counter.classes() >= clock.classes() ? counter : clock, survey.simd_abi),
          command_for(precise, survey.simd_abi), command_for(assists, survey.simd_abi)};
}

}  // namespace

Advice advise(const Survey& survey) {
  Advice advice = kernel_advice(survey);
  if (kernel_samples_widest_vectors(survey)) return advice;
  if (survey.host.recorder_obstacle.empty()) {
    advice.recorder_command = "perf regs record -- COMMAND";
  } else {
    advice.notes.push_back("perf regs record needs no kernel patch, but does not work here: " +
                           survey.host.recorder_obstacle + ".");
  }
  return advice;
}

}  // namespace perfregs::cli
