// SPDX-License-Identifier: GPL-2.0
// The output formats of perf-regs dump.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "dump/register_writer.h"
#include "dump/text_buffer.h"
#include "perfregs/symbols.h"

namespace perfregs::cli {

// What each thread has to itself.
class DumpThread {
 public:
  using Quoter = std::string (*)(std::string_view);

  DumpThread(const Symbolizer& symbolizer, Quoter quoter)
      : symbolizer(symbolizer), resolver(symbolizer), quoter_(quoter) {}

  // A name in the format's quoting. Its address identifies it, so it must be one that lasts.
  std::string_view quoted(std::string_view name) {
    Recent& recent =
        recent_[reinterpret_cast<uintptr_t>(name.data()) * kGoldenRatio >> (64 - kRecentBits)];
    if (!ByAddress()(recent.name, name)) recent = {name, look_up(name)};
    return recent.quoted;
  }

  std::string_view quoted_name(const Symbol& symbol) {
    return quoted(symbol.name.empty() ? "[unknown]" : symbol.name);
  }

  const Symbolizer& symbolizer;
  Resolver resolver;
  TextBuffer out;

 private:
  struct ByAddress {
    size_t operator()(std::string_view name) const noexcept {
      return reinterpret_cast<uintptr_t>(name.data());
    }
    bool operator()(std::string_view a, std::string_view b) const {
      return a.data() == b.data() && a.size() == b.size();
    }
  };

  struct Recent {
    std::string_view name;
    std::string_view quoted;
  };
  static constexpr unsigned kRecentBits = 12;
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  std::string_view look_up(std::string_view name) {
    constexpr size_t kLongest = 4096;
    const auto [entry, added] = quoted_.try_emplace(name);
    if (added) entry->second = quoter_(name.substr(0, kLongest));
    return entry->second;
  }

  Quoter quoter_;
  std::vector<Recent> recent_ = std::vector<Recent>(1 << kRecentBits);  // in front of quoted_
  std::unordered_map<std::string_view, std::string, ByAddress, ByAddress> quoted_;
};

class Format {
 public:
  // Room for the numbers and punctuation of a sample or a branch, apart from names and registers.
  static constexpr size_t kFixedBytes = 512;

  virtual ~Format() = default;
  virtual DumpThread::Quoter quoter() const = 0;
  virtual std::string heading() const { return ""; }
  virtual void write(const Sample& sample, DumpThread& thread) const = 0;
};

// The fields about a memory access, which every format shows under these names.
struct MemoryField {
  std::string_view name;
  Field field;
  uint64_t Sample::* value;
};
constexpr std::array<MemoryField, 3> kMemoryFields = {{
    {"addr", Field::kAddr, &Sample::addr},
    {"phys_addr", Field::kPhysAddr, &Sample::phys_addr},
    {"data_src", Field::kDataSrc, &Sample::data_src},
}};

// The period is known if it was sampled, or if it is the same for all of the event's samples.
inline bool has_period(const Sample& sample) {
  return sample.event->has(Field::kPeriod) || sample.event->period != 0;
}

std::unique_ptr<Format> text_format(std::span<const Event> events, const RegisterChoice& choice);
std::unique_ptr<Format> jsonl_format(std::span<const Event> events, const RegisterChoice& choice);
std::unique_ptr<Format> csv_format(std::span<const Event> events, const RegisterChoice& choice);

}  // namespace perfregs::cli
