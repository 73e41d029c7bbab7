// SPDX-License-Identifier: GPL-2.0
#include "options.h"

#include <strings.h>

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>

#include "pmu-model.h"

namespace pmu {
namespace {

// Returns the text before the first separator, and leaves what follows it.
std::string_view TakeUntil(std::string_view& text, std::string_view separators) {
  const std::string_view head = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

std::optional<uint64_t> ParseNumber(std::string_view text, uint64_t max) {
  const bool hex = SameName(text.substr(0, 2), "0x");
  if (hex) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
  if (error != std::errc() || end != text.end() || value > max) return std::nullopt;
  return value;
}

struct Key {
  std::string_view name;
  std::string_view valid;
  bool (*set)(Options& options, std::string_view valid, std::string_view value);
};

// The choices in `valid` are separated by '|', and listed in the order of the member's values.
template <auto kMember>
bool SetChoice(Options& options, std::string_view valid, std::string_view value) {
  for (int index = 0; !valid.empty(); index++) {
    if (SameName(TakeUntil(valid, "|"), value)) {
      options.*kMember = static_cast<std::remove_reference_t<decltype(options.*kMember)>>(index);
      return true;
    }
  }
  return false;
}

template <auto kMember, uint64_t kMax>
bool SetNumber(Options& options, std::string_view, std::string_view value) {
  const auto number = ParseNumber(value, kMax);
  if (number) options.*kMember = *number;
  return number.has_value();
}

bool SetCorruptRate(Options& options, std::string_view, std::string_view value) {
  double& rate = options.corrupt_rate;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), rate);
  return error == std::errc() && end == value.end() && rate >= 0 && rate <= 1;
}

bool SetSignature(Options& options, std::string_view, std::string_view value) {
  constexpr std::string_view kSeparators = "-/,";
  const auto family = ParseNumber(TakeUntil(value, kSeparators), 0xf + 0xff);
  const auto model = ParseNumber(TakeUntil(value, kSeparators), 0xff);
  const auto stepping = value.empty() ? 0 : ParseNumber(value, 0xf);
  if (!family || !model || !stepping) return false;
  options.signature = {static_cast<uint32_t>(*family), static_cast<uint32_t>(*model),
                       static_cast<uint32_t>(*stepping)};
  return true;
}

constexpr uint64_t kMaxDistance = 1000000;
static_assert(kMaxDistance <= PMU_MODEL_MAX_BUDGET);

constexpr auto kKeys = std::to_array<Key>({
    {"skid", "0 to 1000000", SetNumber<&Options::skid, kMaxDistance>},
    {"pebs-delay", "0 to 1000000", SetNumber<&Options::pebs_delay, kMaxDistance>},
    {"split", "none|random", SetChoice<&Options::split_records>},
    {"corrupt", "a rate from 0 to 1", SetCorruptRate},
    {"seed", "a 64-bit number", SetNumber<&Options::seed, UINT64_MAX>},
    {"fms", "FAMILY-MODEL[-STEPPING], such as 6-0xdd-1", SetSignature},
    {"trace", "off|on|msrs|records", SetChoice<&Options::trace>},
    {"cost", "off|on", SetChoice<&Options::measure_cost>},
    {"inspect", "off|on", SetChoice<&Options::inspect>},
    {"source", "l1|address", SetChoice<&Options::source_from_address>},
    {"pebs-format", "native|6", SetChoice<&Options::pebs_format_6>},
    {"reload-extend", "ones|sign", SetChoice<&Options::reload_extends_sign>},
    {"reload-zero", "zero|extend", SetChoice<&Options::reload_extends_zero>},
    {"index-en", "pmi|output", SetChoice<&Options::index_enable_gates_output>},
    {"threshold", "reaches|exceeds", SetChoice<&Options::threshold_must_be_exceeded>},
    {"threshold-pmi", "once|each", SetChoice<&Options::threshold_signals_each_record>},
    {"full", "drop|cut", SetChoice<&Options::full_buffer_cuts_chain>},
    {"full-pmi", "off|on", SetChoice<&Options::full_buffer_signals>},
    {"overflow-bit", "cleared|kept", SetChoice<&Options::record_keeps_overflow_bit>},
    {"shared", "merged|separate|lowest", SetChoice<&Options::sharing>},
    {"echo-allow", "off|on", SetChoice<&Options::header_echoes_allow>},
    {"base-align", "page|size", SetChoice<&Options::base_aligned_to_size>},
    {"undefined", "plain|junk", SetChoice<&Options::junk_in_undefined>},
    {"unenumerated", "fault|ignore", SetChoice<&Options::ignore_unenumerated>},
    {"offline", "keep|reset", SetChoice<&Options::offline_resets_pebs>},
});

// Short enough to leave room in the message for the valid choices.
std::string Quoted(std::string_view text) { return "'" + std::string(text.substr(0, 64)) + "'"; }

const Key& FindKey(std::string_view name) {
  std::string names;
  for (const Key& key : kKeys) {
    if (SameName(key.name, name)) return key;
    names.append(names.empty() ? "" : ", ").append(key.name);
  }
  throw std::invalid_argument("unknown PMU model key " + Quoted(name) + "; valid keys: " + names);
}

}  // namespace

bool SameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

Options ParseOptions(std::string_view text) {
  Options options;
  while (!text.empty()) {
    std::string_view value = TakeUntil(text, ":");
    if (value.empty()) continue;
    const Key& key = FindKey(TakeUntil(value, "="));
    if (!key.set(options, key.valid, value)) {
      throw std::invalid_argument("bad value " + Quoted(value) + " for PMU model key " +
                                  Quoted(key.name) + "; valid values: " + std::string(key.valid));
    }
  }
  return options;
}

}  // namespace pmu
