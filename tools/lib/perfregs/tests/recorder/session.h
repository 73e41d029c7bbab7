// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Records a program, and keeps what the tests want to know of each sample.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "perfregs/recorder.h"
#include "perfregs/recorder_data.h"

namespace perfregs::test {

using Lanes = std::vector<uint32_t>;

struct Operand {
  uint64_t instruction;
  bool ahead;
  uint64_t address;
  std::string bytes;
  unsigned lead;

  Lanes lanes() const;
};

struct Seen {
  int32_t pid;
  int32_t tid;
  uint64_t ip;
  uint64_t period;
  unsigned abi;
  SampleCause cause;
  unsigned step;
  unsigned exceptions;
  std::string thread;
  std::string symbol;
  uint64_t offset;
  std::string binary;  // without its directory
  std::vector<std::string> callers;
  std::map<unsigned, uint64_t> gprs;
  std::vector<Lanes> vectors;
  std::vector<uint64_t> masks;
  std::vector<Operand> operands;
};

struct Session {
  // In milliseconds, by a property of the samples.
  std::map<std::string, double> time_by(std::string Seen::* key) const;
  std::vector<Seen> in(const std::string& symbol) const;

  int status = -1;     // as from waitpid()
  std::string output;  // and errors
  std::vector<Seen> samples;
  std::vector<Seen> traps;
};

using Words = std::vector<std::string>;

// Runs a command in a child, with its output in a file. With `options` it is recorded.
pid_t start(const Words& command, const RecordOptions* options = nullptr);
Session run_plainly(const Words& command);
Session record(const Words& command, RecordOptions options = {});
// Fails the test if the file is damaged.
Session read_recording(const std::string& path);

RecordOptions at(unsigned frequency, unsigned steps = 0, unsigned traps = 0);

}  // namespace perfregs::test
