// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Makes up recordings of the subject library.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "builder.h"
#include "perfregs/analysis.h"

namespace perfregs::test {

constexpr uint32_t kPid = 100;
constexpr uint64_t kBase = 0x7f0000000000;

// The subject library as the loader has it.
struct Subject {
  std::string path;
  std::string build_id;  // raw
  uint64_t code_offset = 0;
  uint64_t code_size = 0;

  static const Subject& get();
  // From the library's start, which for its code is the file offset too.
  static uint64_t offset_of(const char* function);
};

// Registers, all zero but those given.
struct State {
  std::map<unsigned, uint64_t> gprs = {};
  std::map<unsigned, std::vector<uint64_t>> vectors = {};
  std::map<unsigned, uint64_t> masks = {};
  // These count only for an event that has the field.
  uint64_t period = 1000;
  std::vector<uint64_t> callchain = {};
  std::vector<std::byte> raw = {};
  std::vector<uint64_t> branch_sources = {};
  uint32_t tid = 0;  // that of the process if 0
};

std::vector<uint64_t> floats(const std::vector<float>& lanes);
std::vector<uint64_t> doubles(const std::vector<double>& lanes);

// `instructions`, with every GPR, the first `vectors` registers at that width, and for ZMM the
// masks.
Attr event_with(unsigned vector_qwords, unsigned vectors = 16);

class Scene {
 public:
  // Process kPid, "app", has the subject at kBase.
  explicit Scene(const Attr& event = event_with(4));

  Builder& builder() { return builder_; }
  void map(uint32_t pid, uint64_t time, uint64_t base, const std::string& path);

  // `count` samples at offset 1 of a function.
  void sample(const char* function, const State& state, size_t count = 1,
              uint16_t misc = kUserMode);
  void sample_at(uint64_t ip, const State& state, size_t count = 1, uint16_t misc = kUserMode,
                 uint32_t pid = kPid, uint64_t time = 1000);

  Recording open();
  Report analyze(const AnalysisOptions& options = {});

 private:
  Attr event_;
  Builder builder_;
  std::string bytes_;
};

}  // namespace perfregs::test
