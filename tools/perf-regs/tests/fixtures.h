// SPDX-License-Identifier: GPL-2.0
// Small recordings for the tests of the command, and as the fuzzer's seeds.
#pragma once

#include <map>
#include <string>

namespace perfregs::test {

// By file name.
std::map<std::string, std::string> fixtures();

}  // namespace perfregs::test
