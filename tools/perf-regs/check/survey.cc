// SPDX-License-Identifier: GPL-2.0
#include "check/survey.h"

#include <algorithm>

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

std::string event_name(const CorePmu& pmu, const std::string& event, bool precise) {
  const std::string modifiers = precise ? "upp" : "u";
  return pmu.name == "cpu" ? event + ":" + modifiers : pmu.name + "/" + event + "/" + modifiers;
}

// The events that count microcode assists for denormals and for changes between SSE and AVX code,
// on the processors for which our perf has their names.
std::vector<std::string> assist_events(const CorePmu& pmu) {
  const auto is = [&](std::initializer_list<std::string_view> models) {
    return std::ranges::find(models, pmu.model) != models.end();
  };
  const bool hybrid =
      is({"alderlake_hybrid", "meteorlake_hybrid", "pantherlake_hybrid", "novalake_hybrid"});
  const auto named = [&](const char* event) { return event_name(pmu, event, true); };
  if (hybrid ? pmu.name == "cpu_atom" : is({"crestmont", "darkmont"})) {
    return {named("machine_clears.fp_assist")};
  }
  if (hybrid || is({"sapphire_rapids", "granite_rapids"})) {
    return {named("assists.fp"), named("assists.sse_avx_mix")};
  }
  if (is({"icelake"})) return {named("assists.fp")};
  return {};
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
      survey.sources.back().event = event_name(pmu, "instructions", precise);
      if (precise) survey.sources.back().assist_events = assist_events(pmu);
    }
  }
  return survey;
}

}  // namespace perfregs::cli
