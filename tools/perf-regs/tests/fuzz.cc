// SPDX-License-Identifier: GPL-2.0
// Reads arbitrary bytes as a recording, and prints its samples and its report.
#include <array>
#include <cstdlib>
#include <numeric>

#include "dump/format.h"
#include "report/formats.h"

namespace perfregs::cli {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

// A span that strays outside its record makes AddressSanitizer stop here.
template <typename T>
void touch(std::span<const T> items) {
  if (items.empty()) return;
  [[maybe_unused]] const volatile T first = items.front();
  [[maybe_unused]] const volatile T last = items.back();
}

// The input names files, none of which should be opened.
const SymbolOptions kNoFiles = {"/dev/null", "/dev/null", "", ""};

void exercise_report(Recording& recording) {
  const Report report = analyze(recording, {.symbols = kNoFiles, .filters = {}});
  const std::string name = "input";
  const Subject subject{name, recording, report};
  for (const std::string& text : {as_text(subject, 0), as_json(subject), as_html(subject)}) {
    require(text.ends_with('\n') && text.find('\033') == std::string::npos);
  }
}

void exercise_dump(Recording& recording, unsigned checksum) {
  const Symbolizer symbolizer(recording, kNoFiles);
  const std::vector<std::string> lane_types = lane_type_names();
  const RegisterChoice choice{
      {}, vector_writer(lane_types[recording.metadata().bytes % lane_types.size()])};
  const auto make_format = std::array{text_format, jsonl_format, csv_format}[checksum % 3];
  const std::unique_ptr<Format> format = make_format(recording.events(), choice);
  DumpThread thread(symbolizer, format->quoter());
  uint64_t seen = 0;
  recording.for_each_sample([&](const Sample& sample) {
    // A few compressed bytes can hold millions.
    if (++seen > 16) return;
    thread.out = TextBuffer();
    format->write(sample, thread);
    require(thread.out.text().ends_with('\n') &&
            thread.out.text().find('\033') == std::string::npos);
  });
}

void exercise_reader(Recording& recording) {
  uint64_t whole = 0;
  recording.for_each_sample([&](const Sample& sample) {
    ++whole;
    for (const auto words : {sample.read, sample.callchain, sample.branch_counters}) touch(words);
    for (const auto bytes : {sample.raw, sample.user_stack, sample.aux}) touch(bytes);
  });
  require(whole == recording.totals().samples || recording.damaged());
  require(!recording.damaged() || !recording.problems().empty());
}

// A dump costs more than reading, and a report far more, so only one input in so many gets them.
unsigned inputs_per_dump = 1;
constexpr unsigned kDumpsPerReport = 16;

}  // namespace
}  // namespace perfregs::cli

// libFuzzer calls this, and the tests do not.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  perfregs::cli::inputs_per_dump = 8;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfregs::cli;
  try {
    perfregs::Recording recording(std::as_bytes(std::span(data, size)));
    exercise_reader(recording);
    // The choices depend on the input alone, so that a failure can be repeated.
    const unsigned checksum = std::accumulate(data, data + size, 0U);
    if (checksum % inputs_per_dump == 0) exercise_dump(recording, checksum);
    if (checksum % (inputs_per_dump * kDumpsPerReport) == 0) exercise_report(recording);
  } catch (const perfregs::Error& error) {
    require(*error.what() != '\0');
  }
  return 0;
}
