// SPDX-License-Identifier: GPL-2.0
#include "check/survey.h"

namespace perfregs::cli {
namespace {

Source probe(const CorePmu* pmu, bool precise, const Opener& open, bool& simd_abi) {
  Source source;
  source.hardware = pmu != nullptr;
  source.precise = precise;
  source.error = open({pmu, precise});
  if (source.error != 0) return source;

  const Support direct = precise ? Support::kExact : Support::kInterrupt;
  source.support[kGprs] = direct;
  for (size_t index = kXmm; index < kRegisterClasses; ++index) {
    const auto registers = static_cast<RegisterClass>(index);
    if (open({pmu, precise, registers, true}) == 0) {
      source.support[index] = direct;
    } else if (precise && open({pmu, precise, registers, true, true}) == 0) {
      source.support[index] = Support::kSkidded;
    }
    simd_abi |= source.support[index] != Support::kNo;
  }
  // Kernels without the SIMD ABI can still take XMM registers from PEBS.
  if (!simd_abi && precise && open({pmu, precise, kXmm}) == 0) source.support[kXmm] = direct;
  return source;
}

std::string event_name(const CorePmu& pmu, bool precise) {
  const std::string modifiers = precise ? "upp" : "u";
  return pmu.name == "cpu" ? "instructions:" + modifiers : pmu.name + "/instructions/" + modifiers;
}

}  // namespace

Survey take_survey(const Host& host, const Opener& open) {
  Survey survey;
  survey.host = host;
  survey.sources.push_back(probe(nullptr, false, open, survey.simd_abi));
  survey.sources.back().event = "cpu-clock:u";
  for (const CorePmu& pmu : host.pmus) {
    for (const bool precise : {false, true}) {
      survey.sources.push_back(probe(&pmu, precise, open, survey.simd_abi));
      survey.sources.back().event = event_name(pmu, precise);
    }
  }
  return survey;
}

}  // namespace perfregs::cli
