// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The recorded machine over time: what each process had mapped, and what each thread was called.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "perfregs/symbols.h"
#include "symbols/address_space.h"
#include "symbols/binary.h"
#include "symbols/finder.h"

namespace perfregs {

// Built once from the side band, and then safe to share between threads.
class Machine {
 public:
  static constexpr int32_t kKernelPid = -1;

  Machine(const Recording& recording, const SymbolOptions& options);

  // Null if nothing was mapped there. Narrows `validity` to where the answer is the same.
  const Mapping* find(int32_t pid, uint64_t address, uint64_t moment, Validity& validity) const;
  // Stands in for kernel code that the recording has no mapping of.
  Binary* kernel() const { return kernel_; }
  std::string_view comm(int32_t tid, uint64_t moment) const;
  std::vector<BinaryProblem> problems() const;

 private:
  // A process from its fork or exec to its next exec.
  struct Image {
    uint64_t moment = 0;
    AddressSpace space;
    // Until it maps over them, a child has the mappings that its parent had at `moment`.
    const Image* parent = nullptr;
  };
  struct Name {
    uint64_t moment = 0;
    std::string_view text;
  };
  // What tells one file from another: path, build id, inode and its generation.
  using FileKey = std::tuple<std::string, std::string_view, uint64_t, uint64_t>;

  void note_files(const Recording& recording);
  void apply(uint64_t moment, const Mmap& mmap);
  void apply(uint64_t moment, const Comm& comm);
  void apply(uint64_t moment, const Fork& fork);
  void apply(uint64_t, const Exit&) {}
  Image& start_image(int32_t pid, uint64_t moment);
  Binary* binary_for(const Mmap& mmap);
  std::string_view build_id_for(const Mmap& mmap, std::string_view path) const;

  Finder finder_;
  std::deque<Binary> binaries_;
  std::map<FileKey, Binary*> by_key_;
  Binary* kernel_ = nullptr;
  // From the build-id table; empty for a path that it gives several ids.
  std::unordered_map<std::string_view, std::string_view> build_ids_;
  std::unordered_map<std::string_view, const Mmap*> last_mapping_;  // by path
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

}  // namespace perfregs
