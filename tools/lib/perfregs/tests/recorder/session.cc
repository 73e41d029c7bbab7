// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "session.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstring>
#include <fstream>

#include "perfregs/recording.h"
#include "perfregs/symbols.h"

namespace perfregs::test {
namespace {

constexpr const char* kOutputFile = "output";

Lanes lanes_of(const void* bytes, size_t size) {
  Lanes lanes(size / sizeof(uint32_t));
  std::memcpy(lanes.data(), bytes, lanes.size() * sizeof(uint32_t));
  return lanes;
}

void copy_registers(const Registers& registers, Seen& seen) {
  seen.abi = registers.abi();
  for (unsigned n = 0; n < 64; ++n) {
    if (const auto value = registers.gpr(n)) seen.gprs[n] = *value;
    if (const auto value = registers.predicate(n)) seen.masks.push_back(*value);
    if (const auto value = registers.vector(n); !value.empty()) {
      seen.vectors.push_back(lanes_of(value.data(), value.size_bytes()));
    }
  }
}

void finish(pid_t child, Session& session) {
  waitpid(child, &session.status, 0);
  std::getline(std::ifstream(kOutputFile), session.output, '\0');
}

}  // namespace

Lanes Operand::lanes() const { return lanes_of(bytes.data(), bytes.size()); }

std::map<std::string, double> Session::time_by(std::string Seen::* key) const {
  std::map<std::string, double> times;
  for (const Seen& seen : samples) times[seen.*key] += static_cast<double>(seen.period) / 1e6;
  return times;
}

std::vector<Seen> Session::in(const std::string& symbol) const {
  std::vector<Seen> found;
  for (const Seen& seen : samples) {
    if (seen.symbol == symbol) found.push_back(seen);
  }
  return found;
}

RecordOptions at(unsigned frequency, unsigned steps, unsigned traps) {
  RecordOptions options;
  options.frequency = frequency;
  options.steps = steps;
  options.traps = traps;
  options.warn = [](std::string_view text) { std::cerr << text << "\n"; };
  return options;
}

pid_t start(const Words& command, const RecordOptions* options) {
  const pid_t child = fork();
  if (child != 0) return child;
  dup2(open(kOutputFile, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  try {
    if (options != nullptr) record_command(command, *options);
    std::vector<char*> words(command.size() + 1);
    for (size_t n = 0; n < command.size(); ++n) words[n] = const_cast<char*>(command[n].c_str());
    execvp(words[0], words.data());
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
  }
  _exit(127);
}

Session run_plainly(const Words& command) {
  Session session;
  finish(start(command), session);
  return session;
}

Session record(const Words& command, RecordOptions options) {
  options.output = "session.data";
  unlink(options.output.c_str());
  Session ended;
  finish(start(command, &options), ended);
  EXPECT_EQ(ended.status, 0) << ended.output;
  Session session = read_recording(options.output);
  session.status = ended.status;
  session.output = ended.output;
  return session;
}

Session read_recording(const std::string& path) {
  Session session;
  Recording recording(path);
  const Symbolizer symbolizer(recording);
  Resolver resolver(symbolizer);
  recording.for_each_sample([&](const Sample& sample) {
    const auto data = RecorderData::of(sample);
    if (!data) FAIL() << "a sample lacks the recorder's data";
    const Symbol symbol = resolver.resolve(sample);
    Seen& seen = (sample.event->index == 0 ? session.samples : session.traps).emplace_back();
    seen.pid = sample.pid;
    seen.tid = sample.tid;
    seen.ip = sample.ip;
    seen.period = sample.period;
    seen.cause = data->cause();
    seen.step = data->step();
    seen.exceptions = data->exceptions();
    seen.thread = symbolizer.comm(sample);
    seen.symbol = symbol.name;
    seen.offset = symbol.offset;
    seen.binary = symbol.binary.substr(symbol.binary.rfind('/') + 1);
    // The chain starts with its context and the IP.
    for (size_t n = 2; n < sample.callchain.size(); ++n) {
      seen.callers.emplace_back(resolver.resolve(sample, sample.callchain[n] - 1).name);
    }
    copy_registers(sample.user, seen);
    for (const MemoryOperand operand : *data) {
      const auto* const bytes = reinterpret_cast<const char*>(operand.bytes.data());
      seen.operands.push_back({sample.ip + operand.offset, operand.ahead, operand.address,
                               std::string(bytes, operand.bytes.size()), operand.lead});
    }
  });
  EXPECT_TRUE(recording.problems().empty());
  return session;
}

}  // namespace perfregs::test
