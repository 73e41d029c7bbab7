// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// All that the analysis needs to know of an instruction set. Each one has a folder of its own.
#pragma once

#include <optional>
#include <string>

#include "analysis/calling_convention.h"
#include "analysis/instruction.h"
#include "perfregs/recording.h"

namespace perfregs::detail {

class ElfFile;

enum class Glance { kUndecodable, kPlain, kMayUseVectors };

// How the CPU treats denormals.
struct FlushMode {
  bool results = false;  // flush-to-zero
  bool inputs = false;   // denormals-are-zero
};

class InstructionSet {
 public:
  // Null if the file's code cannot be decoded.
  static const InstructionSet* of(const ElfFile& file);

  // These three are ever slower, and tell ever more.
  virtual Glance glance(const Code& code) const = 0;
  virtual std::optional<Step> step(const Code& code) const = 0;
  virtual std::optional<Instruction> decode(const Code& code) const = 0;

  virtual std::string disassemble(const Code& code) const = 0;
  virtual std::string register_name(const RegisterUse& operand) const = 0;

  // Whether an instruction with InstructionTraits::legacy_sse would be slowed down by this state.
  virtual bool uppers_in_use(const Registers& registers) const = 0;
  // Whether the code holds the start-up routine that -ffast-math links in.
  virtual bool sets_flush_mode(std::span<const uint8_t> code) const = 0;

 protected:
  ~InstructionSet() = default;
};

// These need no code, and go by the recorded machine's architecture.
Width widest_vectors(const Metadata& machine);  // kNone if that is not known
CallingConvention calling_convention(Arch arch, bool is_64_bit);
bool records_flush_mode(const Event& event);
std::optional<FlushMode> flush_mode_of(const Sample& sample);

}  // namespace perfregs::detail
