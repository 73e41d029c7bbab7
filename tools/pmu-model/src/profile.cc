// SPDX-License-Identifier: GPL-2.0
#include "profile.h"

#include <stdexcept>
#include <string>

#include "msr.h"
#include "pmu-model.h"

namespace pmu {
namespace {

// No dump of IA32_PERF_CAPABILITIES is known, so these values are put together from its fields.
// All parts: no legacy LBR format, trap-like PEBS with registers, freeze in SMM, full-width writes.
constexpr uint64_t kCommonCapabilities = 0x3f | Bit(6) | Bit(7) | Bit(12) | Bit(13);
constexpr uint64_t kBaseline = Bit(14);
constexpr uint64_t kAdaptivePebs = kCommonCapabilities | 4 << 8 | kBaseline;
constexpr uint64_t kRetireLatency = Bit(17);
constexpr uint64_t kArchPebs = kCommonCapabilities | 0xf << 8 | kRetireLatency;
constexpr uint64_t kMetrics = Bit(15);

constexpr ExtraMsr kLoadLatency = {msr::kLoadLatency, Bits(15, 0)};
constexpr ExtraMsr kFrontend = {msr::kFrontend, 0x7fff1f};
constexpr uint64_t kOffModuleBits = 0x40ffffff0000ffff;
constexpr uint64_t kSmallOffModuleBits = 0xc0ffffffffffffff;

constexpr auto kGoldenCoveMsrs = std::to_array<ExtraMsr>(
    {kLoadLatency, kFrontend, {msr::kOffcore, Bits(37, 0)}, {msr::kOffcore + 1, Bits(37, 0)}});
constexpr auto kCougarCoveMsrs = std::to_array<ExtraMsr>(
    {kLoadLatency, kFrontend, {msr::kOffcore, Bits(43, 0)}, {msr::kOffcore + 1, Bits(43, 0)}});
constexpr auto kPantherCoveMsrs = std::to_array<ExtraMsr>({
    kLoadLatency,
    kFrontend,
    {msr::kOffModule, kOffModuleBits},
    {msr::kOffModule + 1, kOffModuleBits},
    {msr::kOffModule + 2, kOffModuleBits},
    {msr::kOffModule + 3, kOffModuleBits},
});
constexpr auto kArcticWolfMsrs = std::to_array<ExtraMsr>({
    kLoadLatency,
    {msr::kOffModule, kSmallOffModuleBits},
    {msr::kOffModule + 1, kSmallOffModuleBits},
    {msr::kOffModule + 2, kSmallOffModuleBits},
    {msr::kOffModule + 3, kSmallOffModuleBits},
    {msr::kSnoop, Bits(63, 0)},
    {msr::kSnoop + 1, Bits(63, 0)},
});
constexpr auto kDarkmontMsrs = std::to_array<ExtraMsr>({
    kLoadLatency,
    {msr::kOffcore, 0x800ff3ffffffffff},
    {msr::kOffcore + 1, 0x000ff3ffffffffff},
    {msr::kSnoop, Bits(63, 0)},
    {msr::kSnoop + 1, Bits(63, 0)},
});

// The leaves of these three cores are those of real parts.
constexpr IntelCore kSapphireRapids = {
    .perfmon = {0x08300805, 0, 0xf, 0x8604},
    .core_type = 0,
    .lbr = {0x4000000b, 7, 7, 0},
    .extended = {},
    .capabilities = kAdaptivePebs | kMetrics,
    .extra_msrs = kGoldenCoveMsrs,
};

constexpr IntelCore kPantherLakeBig = {
    .perfmon = {0x0d300806, 0x280, 7, 0x8603},
    .core_type = 0x40000004,
    .lbr = {0x4000000b, 7, 0xf0007, 0},
    .extended = {{{0x3b, 3}, {0x3ff, 0xf}, {}, {0x1dff}, {0, 0x60060378}, {0x3ff, 3, 0xf, 1}}},
    .capabilities = kArchPebs | kMetrics,
    .extra_msrs = kCougarCoveMsrs,
};

constexpr IntelCore kPantherLakeSmall = {
    .perfmon = kPantherLakeBig.perfmon,
    .core_type = 0x20000004,
    .lbr = {0xc000000b, 7, 0xf0007, 0},
    .extended = {{{0x3f, 3, 8},
                  {0xff, 0x77},
                  {0xfc, 3, 0xfc, 3},
                  {0x1f7f},
                  {0, 0x60060338},
                  {0xff, 3, 0x77, 1}}},
    .capabilities = kArchPebs,
    .extra_msrs = kDarkmontMsrs,
};

// The same core as Panther Lake's small one. With no other core type beside it, leaf 0xA shows all.
constexpr IntelCore kClearwaterForest = [] {
  IntelCore core = kPantherLakeSmall;
  core.perfmon = {0x0d300806, 0x80, 0x77, 0x8603};
  return core;
}();

// Inferred: a big core with eight general counters and every vector sub-group.
constexpr IntelCore kDiamondRapids = {
    .perfmon = {0x0d300806, 0x200, 0xf, 0x8604},
    .core_type = 0,
    .lbr = kPantherLakeBig.lbr,
    .extended = {{{0x3b, 3}, {0xff, 0xf}, {}, {0x1dff}, {0, 0x60ee0378}, {0xff, 3, 0xf, 1}}},
    .capabilities = kArchPebs | kMetrics,
    .extra_msrs = kPantherCoveMsrs,
};

// Inferred: the counters that Intel's event lists name, and every vector sub-group.
constexpr IntelCore kNovaLakeBig = [] {
  IntelCore core = kDiamondRapids;
  core.perfmon = kPantherLakeBig.perfmon;
  core.core_type = 0x40000005;
  return core;
}();

constexpr IntelCore kNovaLakeSmall = [] {
  IntelCore core = kPantherLakeSmall;
  core.core_type = 0x20000005;
  core.extended[4].ebx = 0x60ee0338;
  core.extra_msrs = kArcticWolfMsrs;
  return core;
}();

constexpr uint32_t kToYmm = PMU_MODEL_FEATURE_SHSTK | PMU_MODEL_FEATURE_ARCH_LBR;
constexpr uint32_t kToZmm = kToYmm | PMU_MODEL_FEATURE_AVX512;
constexpr uint32_t kToEgprs = kToZmm | PMU_MODEL_FEATURE_APX;

// clang-format off
constexpr auto kProfiles = std::to_array<Profile>({
    {"sapphirerapids", PmuKind::kIntel, {6, 0x8f, 8}, 0x20, kToZmm,
     {&kSapphireRapids, &kSapphireRapids}},
    {"clearwaterforest", PmuKind::kIntel, {6, 0xdd, 0}, 0x23, kToYmm,
     {&kClearwaterForest, &kClearwaterForest}},
    {"pantherlake", PmuKind::kIntel, {6, 0xcc, 3}, 0x23, kToYmm,
     {&kPantherLakeBig, &kPantherLakeSmall}},
    {"wildcatlake", PmuKind::kIntel, {6, 0xd5, 1}, 0x23, kToYmm,
     {&kPantherLakeBig, &kPantherLakeSmall}},
    {"novalake", PmuKind::kIntel, {18, 0x01, 0}, 0x23, kToEgprs,
     {&kNovaLakeBig, &kNovaLakeSmall}},
    {"diamondrapids", PmuKind::kIntel, {19, 0x01, 0}, 0x23, kToEgprs,
     {&kDiamondRapids, &kDiamondRapids}},
    {"amd", PmuKind::kAmd, {0x19, 0x01, 1}, 0xd, PMU_MODEL_FEATURE_SVM, {}},
    {"nopmu", PmuKind::kNone, {6, 0x8f, 8}, 0xd, 0, {}},
});
// clang-format on

}  // namespace

std::unique_ptr<const IntelCore> Profile::MakeCore(unsigned cpu_index,
                                                   const Options& options) const {
  const IntelCore* const original = cores[cpu_index % cores.size()];
  if (original == nullptr) return nullptr;
  auto core = std::make_unique<IntelCore>(*original);
  if (options.pebs_format_6) {
    core->capabilities = (core->capabilities & ~Bits(11, 8)) | 6 << 8 | kBaseline | kRetireLatency;
    core->extended[0].eax &= ~Bits(5, 4);
    core->extended[4] = core->extended[5] = {};
  }
  return core;
}

const Profile& FindProfile(std::string_view name) {
  std::string names;
  for (const Profile& profile : kProfiles) {
    if (SameName(profile.name, name)) return profile;
    names.append(names.empty() ? "" : ", ").append(profile.name);
  }
  throw std::invalid_argument("unknown PMU profile '" + std::string(name.substr(0, 64)) +
                              "'; valid profiles: " + names);
}

}  // namespace pmu
