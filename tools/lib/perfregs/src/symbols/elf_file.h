// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// An ELF file, mapped through libelf.
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/range_map.h"

namespace perfregs::detail {

struct ElfSection {
  Elf_Scn* handle = nullptr;
  GElf_Shdr header{};
  std::string_view name;
  std::span<const uint8_t> bytes;  // as the file stores them; empty if it does not
};

class ElfFile {
 public:
  // Null unless `path` is a regular ELF file that can be read.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  // Null unless the bytes are an ELF file.
  static std::unique_ptr<ElfFile> from_memory(std::vector<char> image);

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* elf() const { return elf_; }
  // As it was opened; empty for a file from memory.
  const std::string& path() const { return path_; }
  const GElf_Ehdr& header() const { return header_; }
  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }
  bool big_endian() const { return header_.e_ident[EI_DATA] == ELFDATA2MSB; }
  unsigned machine() const { return header_.e_machine; }
  // In lower-case hex; empty if it has none.
  const std::string& build_id() const { return build_id_; }
  const struct stat& status() const { return status_; }
  // 0 if the file system does not tell.
  uint64_t inode_generation() const { return inode_generation_; }
  std::span<const uint8_t> contents() const { return contents_; }
  std::span<const GElf_Phdr> code_segments() const { return code_segments_; }
  std::span<const ElfSection> sections() const { return sections_; }

  // The address that the linker gave to the code at a file offset.
  std::optional<uint64_t> address_of(uint64_t offset) const;
  // From an address to the end of its segment; empty if it is no code.
  std::span<const uint8_t> code_at(uint64_t address) const;
  // Whether an address is in a section of code. A debug file knows that too.
  bool is_code(uint64_t address) const { return code_sections_.find(address) != nullptr; }
  bool has_dwarf() const;
  // Both are null if the section is absent or has no contents.
  const ElfSection* find_section(std::string_view name) const;
  Elf_Scn* section(std::string_view name) const;
  // Up to 8 bytes, in the file's byte order.
  uint64_t number(std::span<const uint8_t> bytes) const;

 private:
  explicit ElfFile(Elf* elf) : elf_(elf) {}
  bool read_headers();

  Elf* elf_;
  std::string path_;
  GElf_Ehdr header_{};
  std::string build_id_;
  struct stat status_{};
  uint64_t inode_generation_ = 0;
  std::span<const uint8_t> contents_;
  std::vector<GElf_Phdr> code_segments_;
  std::vector<ElfSection> sections_;
  RangeMap<bool> code_sections_;
  std::vector<char> image_;  // backs a file that came from memory
};

std::vector<ElfSection> sections_of(Elf* elf);

// Lower-case hex, as build ids are written.
std::string to_hex(std::span<const uint8_t> bytes);

}  // namespace perfregs::detail
