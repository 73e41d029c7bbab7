// SPDX-License-Identifier: GPL-2.0
#include "dump/lanes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "dump/text_buffer.h"

namespace perfregs::cli {
namespace {

char* put_as_number(char* end, std::span<const uint64_t> qwords, unsigned width) {
  end = put(end, "0x");
  for (size_t i = width; i > qwords.size(); --i) end = put(end, "0000000000000000");
  for (size_t i = qwords.size(); i > 0; --i) end = put_hex_digits(end, qwords[i - 1]);
  return end;
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  float magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                               std::max(exponent, 1) - 25);
  if (exponent == 31) {
    using Limits = std::numeric_limits<float>;
    magnitude = fraction == 0 ? Limits::infinity() : Limits::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

float from_bfloat(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

template <typename Lane>
Lane as_it_is(Lane lane) {
  return lane;
}

template <typename Lane, auto kValue = as_it_is<Lane>>
char* put_as_lanes(char* end, std::span<const uint64_t> qwords, unsigned width) {
  constexpr size_t kLanes = 8 / sizeof(Lane);
  char* const start = end;
  for (size_t i = 0; i < width; ++i) {
    for (const Lane lane :
         std::bit_cast<std::array<Lane, kLanes>>(i < qwords.size() ? qwords[i] : 0)) {
      *end++ = ' ';
      end = std::to_chars(end, end + kMaxBytesPerQword / kLanes - 2, kValue(lane)).ptr;
    }
  }
  *start = '[';
  return put(end, "]");
}

struct LaneType {
  std::string_view name;
  VectorWriter writer;
};

constexpr std::array<LaneType, 13> kLaneTypes = {{
    {"hex", put_as_number},
    {"f16", put_as_lanes<uint16_t, from_half>},
    {"bf16", put_as_lanes<uint16_t, from_bfloat>},
    {"f32", put_as_lanes<float>},
    {"f64", put_as_lanes<double>},
    {"i8", put_as_lanes<int8_t>},
    {"i16", put_as_lanes<int16_t>},
    {"i32", put_as_lanes<int32_t>},
    {"i64", put_as_lanes<int64_t>},
    {"u8", put_as_lanes<uint8_t>},
    {"u16", put_as_lanes<uint16_t>},
    {"u32", put_as_lanes<uint32_t>},
    {"u64", put_as_lanes<uint64_t>},
}};

}  // namespace

std::vector<std::string> lane_type_names() {
  std::vector<std::string> names;
  names.reserve(kLaneTypes.size());
  for (const LaneType& type : kLaneTypes) names.emplace_back(type.name);
  return names;
}

VectorWriter vector_writer(const std::string& lane_type) {
  return std::ranges::find(kLaneTypes, lane_type, &LaneType::name)->writer;
}

}  // namespace perfregs::cli
