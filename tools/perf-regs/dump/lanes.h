// SPDX-License-Identifier: GPL-2.0
// The ways to show a vector register.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace perfregs::cli {

// Writes a register of `width` qwords, of which `qwords` are the low ones and the rest are zero.
using VectorWriter = char* (*)(char* end, std::span<const uint64_t> qwords, unsigned width);

// No writer needs more room than this for each qword.
constexpr size_t kMaxBytesPerQword = 80;

// "hex" is one number. The others, such as "f32", are lanes in brackets, lane 0 first.
std::vector<std::string> lane_type_names();
VectorWriter vector_writer(const std::string& lane_type);

}  // namespace perfregs::cli
