// SPDX-License-Identifier: GPL-2.0
// perf-regs info: the events of a recording, their registers, and what was collected or lost.
#include <memory>

#include "command.h"
#include "info/formats.h"
#include "input.h"
#include "output.h"

namespace perfregs::cli {
namespace {

struct InfoOptions {
  std::string input;
  std::string format = "text";
};

int run_info(const InfoOptions& options) {
  Recording recording = open_input(options.input);
  const SampleCounts counts = count_samples(recording);
  write_output(options.format == "json" ? as_json(recording, counts) : as_text(recording, counts));
  return finish_input(recording);
}

}  // namespace

Command info_command() {
  const auto options = std::make_shared<InfoOptions>();
  return {"info",
          "Show a recording's events, registers, counts and losses",
          {as_input(input_option(options->input)),
           {"--format", "FORMAT", "The output's format", &options->format, {"text", "json"}}},
          [options] { return run_info(*options); }};
}

}  // namespace perfregs::cli
