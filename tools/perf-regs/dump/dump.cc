// SPDX-License-Identifier: GPL-2.0
// perf-regs dump: every sample with its registers, in file order.
#include <fmt/core.h>

#include <algorithm>

#include "command.h"
#include "dump/format.h"
#include "dump/register_list.h"
#include "input.h"
#include "output.h"
#include "symbol_options.h"

namespace perfregs::cli {
namespace {

struct DumpOptions {
  std::string input;
  std::string format = "text";
  std::string lane_type = "hex";
  std::vector<std::string> registers;
  SymbolOptions symbols;
};

RegisterChoice choose_registers(const DumpOptions& options, std::span<const Event> events) {
  RegisterChoice choice{{}, vector_writer(options.lane_type)};
  if (options.registers.empty()) return choice;
  std::set<std::string> recorded;
  for (const Event& event : events) {
    for (const RegisterId& id : choice.of(event.intr)) recorded.insert(id.name);
    for (const RegisterId& id : choice.of(event.user)) recorded.insert(id.name);
  }
  choice.names = registers_named(options.registers, recorded);
  return choice;
}

std::unique_ptr<Format> choose_format(const DumpOptions& options, std::span<const Event> events) {
  const RegisterChoice choice = choose_registers(options, events);
  if (options.format == "jsonl") return jsonl_format(events, choice);
  if (options.format == "csv") return csv_format(events, choice);
  return text_format(events, choice);
}

void write_samples(Recording& recording, const Format& format, const Symbolizer& symbolizer) {
  // On cache lines of their own, since each thread writes to its buffer's end all the time.
  struct alignas(128) Slot : DumpThread {
    using DumpThread::DumpThread;
  };
  std::vector<Slot> threads;
  const unsigned count = default_threads();
  threads.reserve(count);
  for (unsigned i = 0; i < count; ++i) threads.emplace_back(symbolizer, format.quoter());

  recording.for_each_batch(
      count,
      [&](Batch& batch) {
        DumpThread& thread = threads[batch.thread()];
        thread.out.clear();
        while (const Sample* const sample = batch.next()) format.write(*sample, thread);
      },
      [&](unsigned thread) { write_output(threads[thread].out.text()); });
}

void warn_of_binaries(std::vector<BinaryProblem> problems) {
  constexpr size_t kMostNamed = 10;
  std::erase_if(problems, [](const BinaryProblem& problem) {
    return problem.kind == BinaryProblem::Kind::kUnverified;
  });
  for (size_t n = 0; n < std::min(problems.size(), kMostNamed); ++n) {
    print_diagnostic(fmt::format("warning: {} {}", problems[n].path, problems[n].detail));
  }
  if (problems.size() > kMostNamed) {
    print_diagnostic(fmt::format("warning: {} of the {} binaries with a problem are not listed",
                                 problems.size() - kMostNamed, problems.size()));
  }
}

int run_dump(const DumpOptions& options) {
  if (options.format == "jsonl" && options.lane_type != "hex") {
    throw UsageError("--as is for text and csv; in jsonl a register is always one hex string");
  }
  check_symbol_options(options.symbols);
  Recording recording = open_input(options.input);
  const std::unique_ptr<Format> format = choose_format(options, recording.events());
  const Symbolizer symbolizer(recording, options.symbols);
  write_output(format->heading());
  write_samples(recording, *format, symbolizer);

  warn_of_binaries(symbolizer.problems());
  if (const uint64_t lost = recording.totals().lost_samples; lost != 0) {
    print_diagnostic(fmt::format("warning: {} samples were lost while recording", lost));
  }
  return finish_input(recording);
}

}  // namespace

Command dump_command() {
  const auto options = std::make_shared<DumpOptions>();
  Command command{
      "dump",
      "Print every sample with its registers",
      {as_input(input_option(options->input)),
       {"--format", "FORMAT", "The output's format", &options->format, {"text", "jsonl", "csv"}},
       {"--as", "TYPE", "Show vectors as lanes of this type", &options->lane_type,
        lane_type_names()},
       {"--regs", "NAMES", "Show only these registers, such as ax,zmm0-3,opmask",
        &options->registers}},
      [options] { return run_dump(*options); }};
  add_symbol_options(command.options, options->symbols);
  return command;
}

}  // namespace perfregs::cli
