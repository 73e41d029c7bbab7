// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Source lines and parameters, from DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/function_names.h"

namespace perfregs {

class ElfFile;

struct SourceLine {
  std::string file;  // empty if unknown
  unsigned line = 0;
};

struct InlineFrame {
  std::string function;  // qualified and demangled, without parameters; empty if unknown
  SourceLine source;     // the line in that function
};

struct Parameter {
  enum class Kind { kSigned, kUnsigned, kPointer, kFloat, kOther };

  std::string name;
  Kind kind = Kind::kOther;
  unsigned size = 0;  // in bytes
  // Where the compiler says that it is at the address asked for.
  std::optional<unsigned> dwarf_register;
};

struct Signature {
  std::vector<Parameter> parameters;
  // The result may be returned through a hidden first argument.
  bool returns_aggregate = false;
};

// For one thread at a time. The file must outlive it.
class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file);
  DebugInfo(const DebugInfo&) = delete;
  DebugInfo& operator=(const DebugInfo&) = delete;
  ~DebugInfo();

  // For an inlined intrinsic or system header, the line that used it.
  SourceLine line_at(uint64_t address);
  // The chain of inlined functions, innermost first, ending with the real one. Empty without DWARF.
  std::vector<InlineFrame> frames_at(uint64_t address);
  // Of the function around an address.
  std::optional<Signature> signature_at(uint64_t address);

 private:
  std::optional<Dwarf_Die> unit_at(uint64_t address);
  std::optional<Dwarf_Die> function_at(Dwarf_Die& unit, uint64_t address);

  void inflate_sections(const ElfFile& file);

  std::vector<std::unique_ptr<char[]>> inflated_;
  Dwarf* dwarf_ = nullptr;
  FunctionNames names_;
  std::map<Dwarf_Off, std::vector<Dwarf_Die>> functions_;  // by unit
};

}  // namespace perfregs
