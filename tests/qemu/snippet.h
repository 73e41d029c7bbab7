// SPDX-License-Identifier: GPL-2.0
// Runs pieces of assembly, so that a test knows every instruction, and catches their faults.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>

#include "workloads.h"

// Makes a function of some Intel-syntax instructions. Its arguments are in RDI and RSI.
#define SNIPPET(text)                           \
  ([] {                                         \
    Workload* code;                             \
    asm(".pushsection .text.snippets, \"ax\"\n" \
        ".intel_syntax noprefix\n"              \
        "99:\n" text                            \
        "\nret\n"                               \
        ".att_syntax\n"                         \
        ".popsection\n"                         \
        "lea 99b(%%rip), %0"                    \
        : "=r"(code));                          \
    return code;                                \
  }())

struct Fault {
  int64_t vector;
  int64_t error_code;
  bool operator==(const Fault&) const = default;
};

inline std::ostream& operator<<(std::ostream& out, const Fault& fault) {
  return out << "vector " << fault.vector << ", error code " << fault.error_code;
}

constexpr Fault kInvalidOpcode = {6, 0};
constexpr Fault kGeneralProtection = {13, 0};

// The exception that ends `action`, if any. A shadow stack is off afterwards.
std::optional<Fault> FaultOf(const std::function<void()>& action);

// Calls `snippet` with the calling thread's shadow stack on, and turns it off again.
void WithShadowStack(Workload* snippet, uint64_t argument, void* data);
