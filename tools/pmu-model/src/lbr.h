// SPDX-License-Identifier: GPL-2.0
// Architectural last branch records.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "counters.h"
#include "pmu-model.h"

namespace pmu {

class Lbr {
 public:
  struct Entry {
    uint64_t from = 0;
    uint64_t to = 0;
    uint64_t info = 0;
    bool operator==(const Entry&) const = default;
  };

  static constexpr unsigned kMaxDepth = 32;
  static constexpr unsigned kLoggingCounters = 4;

  // Bit n of `depths` allows a depth of 8 * (n + 1).
  explicit Lbr(uint8_t depths) : depths_(depths) {}

  static bool Owns(uint32_t address);
  std::optional<uint64_t> ReadMsr(uint32_t address) const;
  bool WriteMsr(uint32_t address, uint64_t value);

  // XSAVES and XRSTORS; see pmu_model_lbr_save() and pmu_model_lbr_restore().
  bool Save(uint8_t* area) const;
  bool Restore(const uint8_t* area);

  void SetFrozen(bool frozen) { frozen_ = frozen; }
  bool Records(Ring ring) const;

  // What the next entry will say happened since the one before it.
  void AddCycles(uint32_t cycles) { cycles_ += cycles; }
  void AddEvents(unsigned counter, uint64_t events) { events_[counter] += events; }

  void Branch(const pmu_model_instruction& insn, Ring ring);
  void Interrupt(uint64_t from_ip, Ring from, uint64_t to_ip, Ring to);

  uint64_t control() const { return control_; }
  unsigned depth() const { return depth_; }
  const Entry& last_event() const { return last_event_; }
  // Age 0 is the newest. Entries beyond the depth are zero.
  Entry EntryAt(unsigned age) const { return age < depth_ ? entries_[Slot(age)] : Entry{}; }

 private:
  unsigned Slot(unsigned age) const { return (newest_ + age) & (depth_ - 1); }
  void Push(uint64_t from_ip, Ring from, uint64_t to_ip, unsigned type);
  void Pop();

  uint8_t depths_;
  uint64_t control_ = 0;
  unsigned depth_ = kMaxDepth;  // always a power of two
  bool frozen_ = false;
  std::array<Entry, kMaxDepth> entries_{};
  unsigned newest_ = 0;
  Entry last_event_;
  uint64_t cycles_ = 0;
  std::array<uint64_t, kLoggingCounters> events_{};
};

}  // namespace pmu
