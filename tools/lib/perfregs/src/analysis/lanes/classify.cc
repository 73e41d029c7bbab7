// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Highway compiles this file once for each kind of vector instructions.
#include <algorithm>

#include "analysis/lanes.h"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/lanes/classify.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace perfregs::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The lanes are compared as signed integers. kFractionBits is 0 if they are no floats.
template <typename Lane, unsigned kFractionBits>
HWY_INLINE LaneMasks classify_as(const Vector& vector, unsigned lanes) {
  constexpr auto kMagnitude = static_cast<Lane>(low_bits(sizeof(Lane) * 8 - 1));
  constexpr auto kLeastNormal = static_cast<Lane>(uint64_t{1} << kFractionBits);
  constexpr auto kInfinity = static_cast<Lane>(kMagnitude & ~(kLeastNormal - 1));
  const hn::CappedTag<Lane, sizeof(Vector) / sizeof(Lane)> tag;
  alignas(sizeof(Vector)) std::array<Lane, sizeof(Vector) / sizeof(Lane)> typed;
  hwy::CopyBytes<sizeof(Vector)>(vector.data(), typed.data());

  LaneMasks masks;
  for (size_t first = 0; first < lanes; first += hn::Lanes(tag)) {
    const auto bits = [&](auto mask) HWY_ATTR {
      uint64_t word = 0;
      hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&word));
      return word << first & low_bits(lanes);
    };
    const auto value = hn::Load(tag, &typed[first]);
    masks.negative |= bits(hn::Lt(value, hn::Zero(tag)));
    if constexpr (kFractionBits == 0) {
      masks.zero |= bits(hn::Eq(value, hn::Zero(tag)));
    } else {
      const auto magnitude = hn::And(value, hn::Set(tag, kMagnitude));
      masks.zero |= bits(hn::Eq(magnitude, hn::Zero(tag)));
      masks.denormal |= bits(hn::Lt(magnitude, hn::Set(tag, kLeastNormal)));
      masks.nan |= bits(hn::Gt(magnitude, hn::Set(tag, kInfinity)));
      masks.infinite |= bits(hn::Eq(magnitude, hn::Set(tag, kInfinity)));
    }
  }
  masks.denormal &= ~masks.zero;
  return masks;
}

LaneMasks classify(const Vector& vector, ElementType type, unsigned lanes) {
  const bool is_float = type.kind == ElementType::Kind::kFloat;
  switch (type.bytes) {
    case 1:
      return classify_as<int8_t, 0>(vector, lanes);
    case 2:
      return is_float ? classify_as<int16_t, 10>(vector, lanes)
                      : classify_as<int16_t, 0>(vector, lanes);
    case 4:
      return is_float ? classify_as<int32_t, 23>(vector, lanes)
                      : classify_as<int32_t, 0>(vector, lanes);
    default:
      return is_float ? classify_as<int64_t, 52>(vector, lanes)
                      : classify_as<int64_t, 0>(vector, lanes);
  }
}

}  // namespace perfregs::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace perfregs::detail {

// The compiler's CPU check stands in for Highway's own, since that one is in a shared library which
// takes 6 ms to load. That is half the time of a report.
std::vector<LaneClassifier> lane_classifiers() {
  std::vector<LaneClassifier> found;
#if HWY_ARCH_X86_64
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    found.push_back(HWY_CHOOSE_AVX3(classify));
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    found.push_back(HWY_CHOOSE_AVX2(classify));
  }
  std::erase(found, nullptr);
#endif
  found.push_back(&HWY_STATIC_DISPATCH(classify));
  return found;
}

}  // namespace perfregs::detail
#endif
