// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Opens the DWARF sections of an ELF file with libdw.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace perfregs::detail {

class ElfFile;

class DwarfFile {
 public:
  explicit DwarfFile(const ElfFile& file);
  // One in which every reference leads nowhere.
  static std::unique_ptr<DwarfFile> blank();

  // Null if the file has no DWARF that can be read.
  Dwarf* get() const { return dwarf_.get(); }
  // The contents of .debug_line.
  std::span<const uint8_t> line_programs() const;
  // What could not be read; empty if all is well.
  const std::string& trouble() const { return trouble_; }

 private:
  struct Section;

  DwarfFile() = default;
  bool open_in_place(const ElfFile& file);
  void open_copy(const Elf64_Ehdr& model, std::vector<Section> sections);
  bool has_split_units() const;

  std::unique_ptr<char[]> image_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
  std::string trouble_;
};

}  // namespace perfregs::detail
