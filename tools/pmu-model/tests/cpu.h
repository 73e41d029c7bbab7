// SPDX-License-Identifier: GPL-2.0
// A host for the tests, which keeps to the interface as an emulator would.
//
// The tests see only the public header, and spell out MSR addresses, bit positions and record
// offsets for themselves, so that a wrong constant in the model cannot agree with them.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pmu-model.h"

using Qwords = std::vector<uint64_t>;

constexpr uint64_t B(unsigned bit) { return uint64_t{1} << bit; }
// What a 48-bit counter holds when it is `events` short of overflow.
constexpr uint64_t Minus(uint64_t events) { return B(48) - events; }

// Event select.
constexpr uint64_t kUser = B(16) | B(22);
constexpr uint64_t kKernel = B(17) | B(22);
constexpr uint64_t kPmi = B(20);
constexpr uint64_t kInstructions = 0xc0;

constexpr uint32_t kStatus = 0x38e;
constexpr uint32_t kGlobalControl = 0x38f;
constexpr uint32_t kStatusReset = 0x390;

class Cpu {
 public:
  static constexpr uint64_t kFirstIp = 0x400000;
  static constexpr uint64_t kLength = 4;  // of every instruction
  static constexpr uint64_t kTsc = 0x123456789a;

  explicit Cpu(const char* profile, const std::string& options = "", unsigned index = 0);
  Cpu(const Cpu&) = delete;
  ~Cpu() { pmu_model_free(model); }

  std::array<uint32_t, 4> Cpuid(uint32_t leaf, uint32_t subleaf = 0, uint32_t from_host = 0) const;
  std::optional<uint64_t> TryRead(uint32_t msr) const;
  bool TryWrite(uint32_t msr, uint64_t value);
  // These fail the test on a fault.
  uint64_t Read(uint32_t msr) const;
  void Write(uint32_t msr, uint64_t value);
  std::optional<uint64_t> Rdpmc(uint32_t ecx) const;
  // The bits of an MSR that can be set without a fault.
  uint64_t WritableBits(uint32_t msr);

  // Programs one of Intel's general counters.
  void Start(unsigned counter, uint64_t select, uint64_t value = 0);
  uint64_t Count(unsigned counter) const { return Read(0xc1 + counter); }

  // Runs instructions that neither branch nor touch memory.
  void Run(uint64_t count);
  void Branch(pmu_model_branch kind, uint64_t target, std::optional<unsigned> new_cpl = {});
  void Access(std::optional<uint64_t> load, std::optional<uint64_t> store);
  void Interrupt(unsigned vector, uint64_t handler);

  // Gives every register a value that tells which it is: see Gpr(), Lane() and Opmask().
  void FillRegisters();
  static uint64_t Gpr(unsigned n) { return 0x6000 + n; }
  static uint64_t Lane(unsigned n, unsigned qword) { return 0x70000 + 0x100 * n + qword; }
  static uint64_t Opmask(unsigned n) { return 0x8000 + n; }
  // Qwords `first` to `last` of each of sixteen vector registers.
  static Qwords Lanes(unsigned first_register, unsigned first, unsigned last);
  // RFLAGS, `rip` and the sixteen legacy registers.
  static Qwords GprGroup(uint64_t rip);

  using Memory = std::map<uint64_t, uint64_t>;  // by qword; linear memory is only mapped where set
  static Qwords Dump(const Memory& memory, uint64_t address, uint64_t bytes);

  pmu_model* model;
  pmu_model_registers registers = {};
  uint64_t ip = kFirstIp;
  unsigned cpl = 3;
  uint64_t retired = 0;
  uint64_t retire_calls = 0;
  Qwords pmis;  // `retired` at each
  Memory linear;
  Memory physical;
  std::string trace;

 private:
  void Execute(pmu_model_instruction insn, uint32_t reported_under);
  void Retire(uint32_t count, const pmu_model_instruction* last);
};

Qwords Join(std::initializer_list<Qwords> parts);
