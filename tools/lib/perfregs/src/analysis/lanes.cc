// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/lanes.h"

namespace perfregs {
namespace {

uint64_t lane_at(const Vector& vector, unsigned bits, unsigned lane) {
  const unsigned first = lane * bits;
  return vector[first / 64] >> first % 64 & low_bits(bits);
}

template <unsigned kBits>
LaneMasks classify_integers(const Vector& vector, unsigned lanes) {
  LaneMasks masks;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    masks.zero |= static_cast<uint64_t>(lane_at(vector, kBits, lane) == 0) << lane;
  }
  return masks;
}

template <unsigned kBits, unsigned kFractionBits>
LaneMasks classify_floats(const Vector& vector, unsigned lanes) {
  constexpr uint64_t kMagnitude = low_bits(kBits - 1);
  constexpr uint64_t kLeastNormal = uint64_t{1} << kFractionBits;
  constexpr uint64_t kInfinity = kMagnitude & ~(kLeastNormal - 1);

  // Most vectors are normal throughout, and two cheap tests for each qword show it: subtracting the
  // least normal borrows from the sign of a smaller lane, and adding it carries into that of an
  // infinite one.
  constexpr uint64_t kEachLane = UINT64_MAX / low_bits(kBits);
  constexpr uint64_t kSigns = kEachLane << (kBits - 1);
  uint64_t unusual = 0;
  for (unsigned n = 0; n < (lanes * kBits + 63) / 64; ++n) {
    const uint64_t magnitudes = vector[n] & ~kSigns;
    unusual |= (magnitudes - kLeastNormal * kEachLane) | (magnitudes + kLeastNormal * kEachLane);
  }
  LaneMasks masks;
  if ((unusual & kSigns & low_bits(lanes * kBits)) == 0) return masks;

  for (unsigned lane = 0; lane < lanes; ++lane) {
    const uint64_t magnitude = lane_at(vector, kBits, lane) & kMagnitude;
    masks.zero |= static_cast<uint64_t>(magnitude == 0) << lane;
    masks.denormal |= static_cast<uint64_t>(magnitude - 1 < kLeastNormal - 1) << lane;
    masks.nan |= static_cast<uint64_t>(magnitude > kInfinity) << lane;
    masks.infinite |= static_cast<uint64_t>(magnitude == kInfinity) << lane;
  }
  return masks;
}

}  // namespace

LaneMasks classify_lanes(const Vector& vector, ElementType type, unsigned lanes) {
  const bool is_float = type.kind == ElementType::Kind::kFloat;
  switch (type.bytes) {
    case 1:
      return classify_integers<8>(vector, lanes);
    case 2:
      return (is_float ? classify_floats<16, 10> : classify_integers<16>)(vector, lanes);
    case 4:
      return (is_float ? classify_floats<32, 23> : classify_integers<32>)(vector, lanes);
    default:
      return (is_float ? classify_floats<64, 52> : classify_integers<64>)(vector, lanes);
  }
}

uint64_t sign_bits(const Vector& vector, unsigned element_bytes, unsigned lanes) {
  const unsigned bits = element_bytes * 8;
  uint64_t mask = 0;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    mask |= lane_at(vector, bits, lane) >> (bits - 1) << lane;
  }
  return mask;
}

}  // namespace perfregs
