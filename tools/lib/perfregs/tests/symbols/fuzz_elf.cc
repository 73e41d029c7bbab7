// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads arbitrary bytes as a binary, and asks its symbols, unwind tables and DWARF about its code.
#include <algorithm>
#include <cstdlib>

#include "symbols/debug_info.h"
#include "symbols/elf_file.h"
#include "symbols/mini_debug_info.h"
#include "symbols/symbol_table.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace perfregs::detail {
namespace {

constexpr size_t kMostSections = 4;
constexpr uint64_t kAddressesInSection = 4;

void ask_about(uint64_t address, const SymbolTable& symbols, DebugInfo& debug) {
  if (const FunctionSymbol* function = symbols.find(address)) {
    if (address - function->start >= function->size) std::abort();
    symbols.name(*function);
    debug.signature_at(function->start);
  }
  const SourceLine line = debug.line_at(address);
  const std::vector<InlineFrame> frames = debug.frames_at(address);
  const auto is_line = [&](const InlineFrame& frame) { return frame.source.line == line.line; };
  if (!line.file.empty() && std::ranges::none_of(frames, is_line)) std::abort();
}

void exercise_binary(const ElfFile& file) {
  SymbolTable symbols;
  if (!symbols.add_elf_symbols(file, ".symtab")) symbols.add_elf_symbols(file, ".dynsym");
  const auto mini = mini_debug_info(file);
  if (mini) symbols.add_elf_symbols(*mini, ".symtab");
  symbols.set_code(file);
  symbols.index();

  DebugInfo debug(file, {.symbols = &symbols});
  size_t sections = 0;
  for (const ElfSection& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    if ((header.sh_flags & SHF_EXECINSTR) == 0 || ++sections > kMostSections) continue;
    for (uint64_t n = 0; n < kAddressesInSection; ++n) {
      ask_about(header.sh_addr + header.sh_size / kAddressesInSection * n, symbols, debug);
    }
  }
}

}  // namespace
}  // namespace perfregs::detail

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (const auto file = perfregs::detail::ElfFile::from_memory({data, data + size})) {
    perfregs::detail::exercise_binary(*file);
  }
  return 0;
}

// An ELF file is held together by offsets, so a mutation must not move what follows it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  constexpr size_t kWindow = 32;
  if (size < kWindow) return LLVMFuzzerMutate(data, size, max_size);
  LLVMFuzzerMutate(data + seed % (size - kWindow + 1), kWindow, kWindow);
  return size;
}
