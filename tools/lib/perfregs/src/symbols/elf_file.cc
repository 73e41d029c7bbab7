// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace perfregs {
namespace {

void start_libelf() { [[maybe_unused]] static const unsigned kVersion = elf_version(EV_CURRENT); }

}  // namespace

std::string to_hex(std::span<const uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  // The path comes from the recording: opening a FIFO would block, and opening a device may act.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const int fd = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return nullptr;

  start_libelf();
  std::unique_ptr<ElfFile> file(new ElfFile(elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr)));
  file->status_ = status;
  long generation = 0;
  if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0) {
    file->inode_generation_ = static_cast<uint32_t>(generation);
  }
  // A recording can name more binaries than a process may hold open.
  const bool usable = file->read_headers() && elf_cntl(file->elf_, ELF_C_FDREAD) == 0;
  close(fd);
  return usable ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> ElfFile::own_vdso() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const auto* start = reinterpret_cast<const char*>(header);
  std::vector<char> image(start, start + header->e_shoff + header->e_shnum * header->e_shentsize);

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
  const bool big_endian = header_.e_ident[EI_DATA] == ELFDATA2MSB;
  uint64_t value = 0;
  for (size_t n = 0; n < bytes.size(); ++n) {
    value = value << 8 | bytes[big_endian ? n : bytes.size() - 1 - n];
  }
  return value;
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  size_t names = 0;
  if (elf_getshdrstrndx(elf_, &names) != 0) return nullptr;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    const char* found = elf_strptr(elf_, names, header.sh_name);
    if (found != nullptr && found == name) return section;
  }
  return nullptr;
}

}  // namespace perfregs
