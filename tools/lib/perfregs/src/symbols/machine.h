// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recorded machine over time: what each process had mapped, and what each thread was called.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "perfregs/symbols.h"
#include "symbols/address_space.h"
#include "symbols/binary.h"
#include "symbols/binary_set.h"

namespace perfregs::detail {

// Built once from the side band, and then safe to share between threads.
class Machine {
 public:
  static constexpr int32_t kKernelPid = BinarySet::kKernelPid;

  Machine(const Recording& recording, const SymbolOptions& options);

  // Null if nothing was mapped there. Narrows `validity` to where the answer is the same.
  const Mapping* find(int32_t pid, uint64_t address, uint64_t moment, Validity& validity) const;
  // Stands in for kernel code that the recording has no mapping of.
  Binary* kernel() const { return binaries_.kernel(); }
  std::string_view comm(int32_t tid, uint64_t moment) const;
  std::vector<BinaryProblem> problems() const { return binaries_.problems(); }
  // How many the recording has.
  uint64_t samples() const { return samples_; }

 private:
  // A process from its fork or exec to its next exec.
  struct Image {
    uint64_t moment = 0;
    AddressSpace space;
    // Until it maps over them, a child has the mappings that its parent had at `moment`.
    Image* parent = nullptr;

    // A line is a run of images, each the child of the one before that has most descendants. What
    // its members handed down is kept in one space, with the generation in place of the moment. No
    // image has more than log2(n) lines above it, however long the chain of forks.
    Image* first_of_line = this;
    AddressSpace* heritage = nullptr;
    uint64_t generation = 0;
    size_t descendants = 0;
    Image* heir = nullptr;
  };
  struct Name {
    uint64_t moment = 0;
    std::string_view text;
  };

  void apply(uint64_t moment, const Mmap& mmap);
  void apply(uint64_t moment, const Comm& comm);
  void apply(uint64_t moment, const Fork& fork);
  void apply(uint64_t, const Exit&) {}
  void apply(const KernelSymbol& symbol);
  Image& start_image(int32_t pid, uint64_t moment);
  Image& present_image(int32_t pid);
  void gather_lines();
  static const Mapping* find_inherited(const Image* image, uint64_t address, Validity& validity);

  BinarySet binaries_;
  uint64_t samples_;
  std::deque<AddressSpace> heritages_;
  std::deque<Image> images_;
  std::unordered_map<int32_t, std::vector<Image*>> processes_;
  std::unordered_map<int32_t, std::vector<Name>> threads_;
};

// 2^64 over the golden ratio: multiplying by it spreads a key over the high bits.
constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

struct Location {
  Binary* binary = nullptr;  // null if nothing was mapped there
  uint64_t position = 0;     // then the address itself

  bool operator==(const Location&) const = default;
};

// One thread's cache of Machine::find().
class Locator {
 public:
  explicit Locator(const Machine& machine) : machine_(machine) {}

  Location locate(const Sample& sample) {
    if (sample.mode == CpuMode::kUser) return locate(sample.pid, sample.ip, sample.moment);
    if (sample.mode == CpuMode::kUnknown) return locate(sample, sample.ip);
    // Guests and hypervisors run code that the recording does not describe.
    if (sample.mode != CpuMode::kKernel) return {nullptr, sample.ip};
    const Location location = locate(Machine::kKernelPid, sample.ip, sample.moment);
    return location.binary != nullptr ? location : Location{machine_.kernel(), sample.ip};
  }

  Location locate(const Sample& sample, uint64_t address) {
    const Location location = locate(sample.pid, address, sample.moment);
    if (location.binary != nullptr) return location;
    return locate(Machine::kKernelPid, address, sample.moment);
  }

 private:
  struct Entry {
    Validity validity{.first_address = 1, .last_address = 0};
    int32_t pid = 0;
    uint64_t bias = 0;
    Binary* binary = nullptr;
  };
  static constexpr unsigned kEntryBits = 9;
  static constexpr unsigned kRegionBits = 15;

  Location locate(int32_t pid, uint64_t address, uint64_t moment) {
    const uint64_t hash =
        ((address >> kRegionBits) ^ static_cast<uint64_t>(pid) << 32) * kGoldenRatio;
    Entry& entry = entries_[hash >> (64 - kEntryBits)];
    if (entry.pid != pid || !entry.validity.covers(address, moment)) {
      entry = {.validity = {}, .pid = pid};
      if (const Mapping* mapping = machine_.find(pid, address, moment, entry.validity)) {
        entry.bias = mapping->bias;
        entry.binary = mapping->binary;
      }
    }
    return {entry.binary, address + entry.bias};
  }

  const Machine& machine_;
  std::array<Entry, 1 << kEntryBits> entries_;
};

}  // namespace perfregs::detail
