// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/identity.h"

#include <sys/sysmacros.h>

#include "symbols/elf_file.h"

namespace perfregs::detail {

FileId FileId::of(const Mmap& mapping, bool synthesized) {
  return {mapping.inode, mapping.inode_generation,
          makedev(mapping.device_major, mapping.device_minor), synthesized};
}

// On overlayfs, the kernel's records and /proc name different devices for one file.
bool FileId::is_other_than(const FileId& other) const {
  return inode != other.inode ||
         (generation != other.generation && generation != 0 && other.generation != 0) ||
         (device != other.device && synthesized == other.synthesized);
}

// On overlayfs and btrfs, stat() names another device than the mapping does, and overlayfs may use
// the high bits of the inode number. A linker's new file often gets the number of the old one.
unsigned FileId::likeness(const ElfFile& file) const {
  const bool same_device = file.status().st_dev == device;
  const uint64_t difference = file.status().st_ino ^ inode;
  if (inode == 0 || (same_device ? difference : static_cast<uint32_t>(difference)) != 0) return 0;
  const bool has_generations = generation != 0 && file.inode_generation() != 0;
  if (has_generations && generation != file.inode_generation()) return 0;
  return 1 + (same_device ? 1 : 0) + (has_generations ? 1 : 0);
}

bool same_build(std::string_view recorded, std::string_view actual) {
  constexpr size_t kRecordedDigits = 40;
  actual = actual.substr(0, kRecordedDigits);
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string_view::npos;
}

bool could_map(const ElfFile& file, const Mmap& mapping) {
  for (const GElf_Phdr& segment : file.code_segments()) {
    for (const uint64_t page : {4U << 10, 16U << 10, 64U << 10}) {
      const uint64_t start = segment.p_offset / page * page;
      const uint64_t end = (segment.p_offset + segment.p_filesz + page - 1) / page * page;
      // The first segment's mapping reserves room for the others.
      if (mapping.file_offset == start &&
          (start == 0 ? mapping.size >= end : mapping.size == end - start)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace perfregs::detail
