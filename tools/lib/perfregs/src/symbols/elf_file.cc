// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "symbols/read_file.h"

namespace perfregs::detail {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT); }

}  // namespace

std::string to_hex(std::span<const uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::vector<ElfSection> sections_of(Elf* elf) {
  std::vector<ElfSection> sections;
  size_t names = 0;
  size_t size = 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(elf_rawfile(elf, &size));
  if (elf_getshdrstrndx(elf, &names) != 0) return sections;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf, handle)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(handle, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    ElfSection& section =
        sections.emplace_back(ElfSection{handle, header, name != nullptr ? name : "", {}});
    if (header.sh_type != SHT_NOBITS && header.sh_offset <= size &&
        header.sh_size <= size - header.sh_offset) {
      section.bytes = {bytes + header.sh_offset, header.sh_size};
    }
  }
  return sections;
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  const RegularFile opened(path);
  if (!opened) return nullptr;

  start_libelf();
  std::unique_ptr<ElfFile> file(
      new ElfFile(elf_begin(opened.fd(), ELF_C_READ_MMAP_PRIVATE, nullptr)));
  file->path_ = path;
  // A recording can name more binaries than a process may hold open.
  if (fstat(opened.fd(), &file->status_) != 0 || !file->read_headers() ||
      elf_cntl(file->elf_, ELF_C_FDREAD) != 0) {
    return nullptr;
  }
  long generation = 0;
  if (ioctl(opened.fd(), FS_IOC_GETVERSION, &generation) == 0) {
    file->inode_generation_ = static_cast<uint32_t>(generation);
  }
  return file;
}

std::unique_ptr<ElfFile> ElfFile::from_memory(std::vector<char> image) {
  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile(elf_memory(image.data(), image.size())));
  file->image_ = std::move(image);
  return file->read_headers() ? std::move(file) : nullptr;
}

ElfFile::~ElfFile() { elf_end(elf_); }

bool ElfFile::read_headers() {
  size_t segments = 0;
  if (gelf_getehdr(elf_, &header_) == nullptr || elf_getphdrnum(elf_, &segments) != 0) return false;

  size_t size = 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(elf_rawfile(elf_, &size));
  contents_ = {bytes, size};

  for (size_t n = 0; n < segments; ++n) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf_, static_cast<int>(n), &segment) == nullptr) return false;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 && segment.p_offset <= size &&
        segment.p_filesz <= size - segment.p_offset) {
      code_segments_.push_back(segment);
    }
  }

  sections_ = sections_of(elf_);
  for (const auto& section : sections_) {
    const GElf_Shdr& header = section.header;
    if ((header.sh_flags & SHF_EXECINSTR) == 0) continue;
    code_sections_.add({header.sh_addr, header.sh_addr + header.sh_size}, true);
  }
  code_sections_.index();

  const void* id = nullptr;
  if (const ssize_t length = dwelf_elf_gnu_build_id(elf_, &id); length > 0) {
    build_id_ = to_hex({static_cast<const uint8_t*>(id), static_cast<size_t>(length)});
  }
  return true;
}

std::optional<uint64_t> ElfFile::address_of(uint64_t offset) const {
  for (const GElf_Phdr& segment : code_segments_) {
    const uint64_t into = offset - segment.p_offset;
    if (into < segment.p_filesz) return segment.p_vaddr + into;
  }
  return std::nullopt;
}

std::span<const uint8_t> ElfFile::code_at(uint64_t address) const {
  for (const GElf_Phdr& segment : code_segments_) {
    const uint64_t into = address - segment.p_vaddr;
    if (into < segment.p_filesz) {
      return contents_.subspan(segment.p_offset + into, segment.p_filesz - into);
    }
  }
  return {};
}

uint64_t ElfFile::number(std::span<const uint8_t> bytes) const {
  uint64_t value = 0;
  for (size_t n = 0; n < bytes.size(); ++n) {
    value = value << 8 | bytes[big_endian() ? n : bytes.size() - 1 - n];
  }
  return value;
}

const ElfSection* ElfFile::find_section(std::string_view name) const {
  for (const ElfSection& section : sections_) {
    if (section.name == name && !section.bytes.empty()) return &section;
  }
  return nullptr;
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  const ElfSection* found = find_section(name);
  return found != nullptr ? found->handle : nullptr;
}

bool ElfFile::has_dwarf() const {
  return section(".debug_info") != nullptr || section(".zdebug_info") != nullptr;
}

}  // namespace perfregs::detail
