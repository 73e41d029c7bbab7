// SPDX-License-Identifier: GPL-2.0
// Finds out which registers this machine can sample, by asking the kernel for each kind.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "register_classes.h"

namespace perfregs::cli {

struct CorePmu {
  std::string name;  // "cpu"; on a hybrid CPU, "cpu_core" and "cpu_atom"
  uint32_t type = 0;
  std::string model = {};  // the driver's name for it, such as "sapphire_rapids"
};

struct Host {
  std::string cpu;
  std::string kernel;
  bool virtual_machine = false;
  std::string paranoid;                            // kernel.perf_event_paranoid
  std::array<bool, kRegisterClasses> has_class{};  // whether the CPU has such registers
  std::vector<CorePmu> pmus;
  std::string recorder_obstacle;  // empty if perf regs record works
};

// A user-mode event of this process that samples one class of registers.
struct Request {
  const CorePmu* pmu = nullptr;  // counts instructions; without one, the event is cpu-clock
  bool precise = false;
  RegisterClass registers = kGprs;
  bool simd_abi = false;
  bool allow_skid = false;
};

// Returns 0 if the kernel opens the event, and otherwise errno.
using Opener = std::function<int(const Request&)>;

Host this_host();
int try_to_open(const Request& request);

enum class Support {
  kNo,
  kSkidded,    // from a later moment than the IP
  kInterrupt,  // at the interrupt, like the IP
  kExact,      // by the hardware, at the instruction that was counted
};

struct Source {
  std::string event;                       // for perf record -e
  std::vector<std::string> assist_events;  // those of a precise source's PMU
  bool hardware = false;
  bool precise = false;
  int error = 0;  // why not even GPRs can be sampled
  std::array<Support, kRegisterClasses> support{};
};

struct Survey {
  Host host;
  bool simd_abi = false;
  std::vector<Source> sources;  // cpu-clock first
};

Survey take_survey(const Host& host, const Opener& open);

}  // namespace perfregs::cli
