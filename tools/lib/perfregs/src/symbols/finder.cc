// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/finder.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <libdeflate.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "symbols/read_file.h"
#include "symbols/vdso.h"

namespace perfregs {
namespace {

using Kind = BinaryProblem::Kind;

constexpr std::string_view kDebugRoot = "/usr/lib/debug";

// perf keeps at most 20 bytes of an id, and used to pad shorter ones with zeros.
bool same_build(std::string_view recorded, std::string_view actual) {
  constexpr size_t kRecordedDigits = 40;
  actual = actual.substr(0, kRecordedDigits);
  return !actual.empty() && recorded.starts_with(actual) &&
         recorded.find_first_not_of('0', actual.size()) == std::string_view::npos;
}

std::string build_id_path(std::string_view root, std::string_view id) {
  return fmt::format("{}/.build-id/{}/{}", root, id.substr(0, 2), id.substr(2));
}

// The first of `paths` with the recorded build id.
FoundFile find_build(const Identity& identity, const std::vector<std::string>& paths) {
  BinaryProblem problem{Kind::kMissing, identity.path,
                        fmt::format("was not found (build id {})", identity.build_id)};
  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (!file) continue;
    if (same_build(identity.build_id, file->build_id())) return {std::move(file), {}};
    if (problem.kind == Kind::kChanged) continue;
    problem.kind = Kind::kChanged;
    problem.detail = fmt::format("has changed since it was recorded (build id {}, but {} has {})",
                                 identity.build_id, path == identity.path ? "it" : path,
                                 file->build_id().empty() ? "none" : file->build_id());
  }
  return {nullptr, problem};
}

// Whether the mapping is one that the loader would make for this file, whatever the page size.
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

std::string running_kernel_build_id() {
  const std::string notes = read_file("/sys/kernel/notes");
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= notes.size();) {
    Elf64_Nhdr note;
    std::memcpy(&note, &notes[at], sizeof(note));
    const size_t name = at + sizeof(note);
    const size_t value = name + padded(note.n_namesz);
    at = value + padded(note.n_descsz);
    if (at <= notes.size() && note.n_type == NT_GNU_BUILD_ID &&
        std::strcmp(&notes[name], "GNU") == 0) {
      return to_hex({reinterpret_cast<const uint8_t*>(&notes[value]), note.n_descsz});
    }
  }
  return {};
}

}  // namespace

Finder::Finder(const Metadata& metadata, SymbolOptions options)
    : metadata_(metadata), options_(std::move(options)) {
  if (!options_.build_id_cache.empty()) {
    caches_.push_back(options_.build_id_cache);
  } else if (const char* configured = std::getenv("PERF_BUILDID_DIR")) {
    caches_.emplace_back(configured);
  } else if (const char* home = std::getenv("HOME")) {
    caches_.push_back(std::string(home) + "/.debug");
  }
  if (!options_.symfs.empty()) caches_.push_back(options_.symfs + "/.debug");
}

std::vector<std::string> Finder::cached(std::string_view build_id, std::string_view name) const {
  std::vector<std::string> paths;
  if (build_id.size() <= 2) return paths;
  for (const std::string& cache : caches_) {
    paths.push_back(fmt::format("{}/{}", build_id_path(cache, build_id), name));
    // Before perf 4.8, the entry was the file itself.
    if (name != "debug") paths.push_back(build_id_path(cache, build_id));
  }
  return paths;
}

FoundFile Finder::binary(const Identity& identity) const {
  std::vector<std::string> paths = {options_.symfs + identity.path};
  if (!options_.symfs.empty()) {
    paths.push_back(options_.symfs + "/" + identity.path.substr(identity.path.rfind('/') + 1));
  }
  if (!identity.build_id.empty()) {
    for (std::string& path : cached(identity.build_id, "elf")) paths.push_back(std::move(path));
    return find_build(identity, paths);
  }

  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (!file) continue;
    auto problem = judge_without_build_id(identity, *file);
    if (problem && problem->kind == Kind::kChanged) file.reset();
    return {std::move(file), std::move(problem)};
  }
  return {nullptr, BinaryProblem{Kind::kMissing, identity.path, "was not found"}};
}

std::optional<BinaryProblem> Finder::judge_without_build_id(const Identity& identity,
                                                            const ElfFile& file) const {
  const auto changed = [&](std::string_view evidence) {
    return BinaryProblem{Kind::kChanged, identity.path,
                         fmt::format("has changed since it was recorded ({})", evidence)};
  };
  const Mmap& mapping = identity.mapping;
  const struct stat& status = file.status();

  if (options_.symfs.empty()) {
    const int64_t modified_ns = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
    if (metadata_.modified_ns != 0 && modified_ns > metadata_.modified_ns) {
      return changed("it is newer than the recording");
    }
    // Inodes compare only within a file system. A linker's new file often gets the old number.
    if (mapping.inode != 0 &&
        status.st_dev == makedev(mapping.device_major, mapping.device_minor)) {
      const bool reused = mapping.inode_generation != 0 && file.inode_generation() != 0 &&
                          mapping.inode_generation != file.inode_generation();
      if (status.st_ino != mapping.inode || reused) return changed("it is another file");
      return std::nullopt;
    }
  }
  if (!could_map(file, mapping)) return changed("its code has another size");
  return BinaryProblem{Kind::kUnverified, identity.path,
                       "fits the recording, which has no build id to prove it the same"};
}

FoundFile Finder::vdso(const Identity& identity) const {
  FoundFile found = find_build(identity, cached(identity.build_id, "vdso"));
  if (found.file) return found;

  auto own = running_vdso(true);
  // A 32-bit task has another vDSO.
  const bool fits = own && (identity.build_id.empty()
                                ? identity.mapping.start > UINT32_MAX && is_running_kernel(identity)
                                : same_build(identity.build_id, own->build_id()));
  if (fits) return {std::move(own), {}};
  return {nullptr, BinaryProblem{Kind::kMissing, identity.path, "was not found"}};
}

FoundFile Finder::vmlinux(const Identity& identity) const {
  if (identity.build_id.empty()) {
    auto file = ElfFile::open(options_.vmlinux);
    if (file) return {std::move(file), {}};
    return {nullptr, BinaryProblem{Kind::kMissing, identity.path, "was not found"}};
  }
  if (!options_.vmlinux.empty()) return find_build(identity, {options_.vmlinux});

  std::vector<std::string> paths = cached(identity.build_id, "elf");
  const std::string& root = options_.symfs;
  const std::string& release = metadata_.os_release;
  paths.insert(paths.end(),
               {"vmlinux", root + "/boot/vmlinux", root + "/boot/vmlinux-" + release,
                fmt::format("{}{}/boot/vmlinux-{}", root, kDebugRoot, release),
                fmt::format("{}/lib/modules/{}/build/vmlinux", root, release),
                fmt::format("{}{}/lib/modules/{}/vmlinux", root, kDebugRoot, release)});
  return find_build(identity, paths);
}

std::unique_ptr<ElfFile> Finder::debug_file(const Identity& identity, const ElfFile& binary) const {
  const std::string root = options_.symfs + std::string(kDebugRoot);
  std::vector<std::string> paths = cached(binary.build_id(), "debug");
  if (binary.build_id().size() > 2) {
    paths.push_back(build_id_path(root, binary.build_id()) + ".debug");
  }
  GElf_Word checksum = 0;
  const char* link = dwelf_elf_gnu_debuglink(binary.elf(), &checksum);
  if (link != nullptr) {
    const std::string directory = identity.path.substr(0, identity.path.rfind('/') + 1);
    paths.insert(paths.end(),
                 {options_.symfs + directory + link, options_.symfs + directory + ".debug/" + link,
                  root + directory + link});
  }
  paths.insert(paths.end(), {root + identity.path + ".debug", root + identity.path});
  // The copy that perf record kept may be from before the binary was stripped.
  for (std::string& path : cached(binary.build_id(), "elf")) paths.push_back(std::move(path));

  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (!file || file->section(".symtab") == nullptr) continue;
    const auto bytes = file->contents();
    if (binary.build_id().empty()
            ? link != nullptr && libdeflate_crc32(0, bytes.data(), bytes.size()) == checksum
            : file->build_id() == binary.build_id()) {
      return file;
    }
  }
  return nullptr;
}

bool Finder::is_running_kernel(const Identity& identity) const {
  if (!identity.build_id.empty()) return same_build(identity.build_id, running_kernel_build_id());
  utsname host{};
  return uname(&host) == 0 && metadata_.os_release == host.release &&
         metadata_.hostname == host.nodename;
}

std::vector<std::string> Finder::kallsyms(const Identity& identity) const {
  if (!options_.kallsyms.empty()) return {options_.kallsyms};
  // The kernel takes far longer to write its list than a copy takes to read.
  std::vector<std::string> paths = cached(identity.build_id, "kallsyms");
  if (is_running_kernel(identity)) paths.emplace_back("/proc/kallsyms");
  return paths;
}

}  // namespace perfregs
