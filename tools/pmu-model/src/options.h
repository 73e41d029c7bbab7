// SPDX-License-Identifier: GPL-2.0
// The model's options. Most choose an answer to a question that Intel's documents leave open.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace pmu {

struct Signature {
  uint32_t family;
  uint32_t model;
  uint32_t stepping;
};

// Which record or records come of counters that trigger on the same instruction.
enum class Sharing { kMerged, kSeparate, kLowest };

enum class Trace { kOff, kAll, kMsrs, kRecords };

struct Options {
  uint64_t skid = 0;
  uint64_t pebs_delay = 0;
  uint64_t seed = 1;
  double corrupt_rate = 0;
  std::optional<Signature> signature;
  Trace trace = Trace::kOff;
  Sharing sharing = Sharing::kMerged;
  bool measure_cost = false;
  bool inspect = false;
  bool source_from_address = false;
  bool pebs_format_6 = false;
  bool split_records = false;
  bool reload_extends_sign = false;
  bool reload_extends_zero = false;
  bool index_enable_gates_output = false;
  bool threshold_must_be_exceeded = false;
  bool threshold_signals_each_record = false;
  bool full_buffer_cuts_chain = false;
  bool full_buffer_signals = false;
  bool record_keeps_overflow_bit = false;
  bool header_echoes_allow = false;
  bool base_aligned_to_size = false;
  bool junk_in_undefined = false;
  bool ignore_unenumerated = false;
  bool offline_resets_pebs = false;
};

// Parses "KEY=VALUE:KEY=VALUE". Throws std::invalid_argument, with the valid choices in its text.
Options ParseOptions(std::string_view text);

// Names that users type compare without regard to case.
bool SameName(std::string_view a, std::string_view b);

}  // namespace pmu
