// SPDX-License-Identifier: GPL-2.0
// Reads arbitrary bytes as a recording, and prints its samples in every format.
#include <cstdlib>

#include "dump/format.h"
#include "output.h"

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

void exercise(Recording& recording) {
  // The input names files, none of which should be opened.
  const Symbolizer symbolizer(recording, {"/dev/null", "/dev/null", "", ""});
  const std::vector<std::string> lane_types = lane_type_names();
  const RegisterChoice choice{
      {}, vector_writer(lane_types[recording.metadata().bytes % lane_types.size()])};
  for (const auto make_format : {text_format, jsonl_format, csv_format}) {
    const std::unique_ptr<Format> format = make_format(recording.events(), choice);
    DumpThread thread(symbolizer, format->quoter());
    uint64_t whole = 0;
    recording.for_each_sample([&](const Sample& sample) {
      // A few compressed bytes can hold millions.
      if (++whole > 64) return;
      for (const auto words : {sample.read, sample.callchain, sample.branch_counters}) touch(words);
      for (const auto bytes : {sample.raw, sample.user_stack, sample.aux}) touch(bytes);
      thread.out = TextBuffer();
      format->write(sample, thread);
      require(thread.out.text().ends_with('\n') &&
              thread.out.text().find('\033') == std::string::npos);
    });
    require(whole == recording.totals().samples || recording.damaged());
  }
  require(!recording.damaged() || !recording.problems().empty());
}

}  // namespace
}  // namespace perfregs::cli

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    perfregs::Recording recording(std::as_bytes(std::span(data, size)));
    perfregs::cli::exercise(recording);
  } catch (const perfregs::Error& error) {
    perfregs::cli::require(*error.what() != '\0');
  }
  return 0;
}
