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

namespace perfregs {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return address >= start && address < end; }
};

class ElfFile {
 public:
  // Null unless `path` is a regular ELF file that can be read.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  // The vDSO of this process, if it has one.
  static std::unique_ptr<ElfFile> own_vdso();

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  Elf* elf() const { return elf_; }
  const GElf_Ehdr& header() const { return header_; }
  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }
  unsigned machine() const { return header_.e_machine; }
  // In lower-case hex; empty if it has none.
  const std::string& build_id() const { return build_id_; }
  const struct stat& status() const { return status_; }
  // 0 if the file system does not tell.
  uint64_t inode_generation() const { return inode_generation_; }
  std::span<const uint8_t> contents() const { return contents_; }
  std::span<const GElf_Phdr> code_segments() const { return code_segments_; }

  // The address that the linker gave to the code at a file offset.
  std::optional<uint64_t> address_of(uint64_t offset) const;
  // From an address to the end of its segment; empty if it is no code.
  std::span<const uint8_t> code_at(uint64_t address) const;
  // Null if the section is absent or has no contents.
  Elf_Scn* section(std::string_view name) const;
  // Up to 8 bytes, in the file's byte order.
  uint64_t number(std::span<const uint8_t> bytes) const;

 private:
  explicit ElfFile(Elf* elf) : elf_(elf) {}
  bool read_headers();

  Elf* elf_;
  GElf_Ehdr header_{};
  std::string build_id_;
  struct stat status_ {};
  uint64_t inode_generation_ = 0;
  std::span<const uint8_t> contents_;
  std::vector<GElf_Phdr> code_segments_;
  std::vector<char> image_;  // backs a file that came from memory
};

// Lower-case hex, as build ids are written.
std::string to_hex(std::span<const uint8_t> bytes);

}  // namespace perfregs
