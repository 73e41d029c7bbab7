// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Source lines, inlined functions and parameters, from DWARF.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace perfregs::detail {

class ElfFile;
class SymbolTable;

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

  // One that is passed by reference, as in Fortran, is a pointer with the name "&NAME".
  std::string name;
  Kind kind = Kind::kOther;
  unsigned size = 0;  // in bytes
  // The register that is proven to hold it at the address asked for.
  std::optional<unsigned> dwarf_register;
};

struct Signature {
  std::vector<Parameter> parameters;
  // The result may be returned through a hidden first argument.
  bool returns_aggregate = false;
};

// What a DebugInfo may use beside the file with the DWARF.
struct DebugContext {
  // The file with the instructions, if that is another.
  const ElfFile* code = nullptr;
  // Names the functions that DWARF has only lines for.
  const SymbolTable* symbols = nullptr;
  // Finds the file into which dwz moved what several binaries share.
  std::function<std::unique_ptr<ElfFile>(const std::string& link, const std::string& build_id)>
      find_shared = {};
  // Is told what could not be read.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// For one thread at a time. The files must outlive it.
class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file, const DebugContext& context = {});
  ~DebugInfo();

  // For an inlined intrinsic, a system header or Rust's library, the line that used it.
  SourceLine line_at(uint64_t address);
  // The chain of inlined functions, innermost first, ending with the real one. Empty without DWARF.
  std::vector<InlineFrame> frames_at(uint64_t address);
  // Of the function around an address.
  std::optional<Signature> signature_at(uint64_t address);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfregs::detail
