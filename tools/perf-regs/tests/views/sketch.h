// SPDX-License-Identifier: GPL-2.0
// A report that is made by hand, so that a test does not depend on the rules of the analysis.
#pragma once

#include <string>

#include "builder.h"
#include "report/subject.h"

namespace perfregs::cli {

class Sketch {
 public:
  // It has one event, "cycles", of 1,000 samples that weigh 1,000,000, over 2 seconds.
  explicit Sketch(std::string name = "perf.data", std::string build_id = "aa")
      : name_(std::move(name)), build_id_(std::move(build_id)) {
    event().samples = 1000;
    event().weight = 1e6;
    event().attributes.name = "cycles";
    event().attributes.intr.requested = true;
    event().gprs.exact = event().vectors.exact = 1000;
    report.first_time = 10'000'000'000;
    report.last_time = 12'000'000'000;
  }

  EventReport& event() { return report.events.at(0); }
  Subject subject() const { return {name_, recording_, report}; }

  // A function of 500 samples, in which all lanes were seen. A line of 0 is unknown.
  FunctionReport& function(const std::string& name, unsigned line) {
    return fill(report.functions.emplace_back(), name, line);
  }

  // Loops are placed at ever higher addresses.
  LoopReport& loop(const std::string& function, unsigned line) {
    LoopReport& loop = fill(report.loops.emplace_back(), function, line);
    loop.first_address = loop.address = 0x1000 + 0x100 * report.loops.size();
    return loop;
  }

  // A finding in a loop of its own, with a share of 75% on 400 samples.
  Finding& finding(Finding::Kind kind, const std::string& function, unsigned line) {
    const uint64_t address = loop(function, line).address;
    InstructionReport& at = fill(report.instructions.emplace_back(), function, line);
    at.address = address;
    at.code = InstructionReport::Code::kDecoded;
    at.text = "vmulps ymm0, ymm1, ymm2";
    Finding& found = report.findings.emplace_back();
    found.kind = kind;
    found.instruction = report.instructions.size() - 1;
    found.instructions = 1;
    found.loop = report.loops.size() - 1;
    found.share = 0.75;
    found.samples = 400;
    return found;
  }

  Report report = with_one_event();
  std::string binary = "/bin/app";

 private:
  static Report with_one_event() {
    Report report;
    report.events.emplace_back();
    return report;
  }

  template <typename Row>
  Row& fill(Row& row, const std::string& function, unsigned line) const {
    row.binary = binary;
    row.build_id = build_id_;
    row.function = function;
    row.source_file = line != 0 ? "/src/app.cc" : "";
    row.source_line = line;
    row.samples = row.values.nan.samples = row.values.zero.samples = 500;
    row.weight = row.float_work.weight = 5e5;
    return row;
  }

  std::string name_;
  std::string build_id_;
  std::string bytes_ = test::Builder().event({.name = "cycles"}).sample(1, 1, 1).build();
  Recording recording_{std::as_bytes(std::span(bytes_))};
};

}  // namespace perfregs::cli
