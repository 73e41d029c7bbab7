// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/finder.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "symbols/debug_search.h"
#include "symbols/live_process.h"
#include "symbols/read_file.h"
#include "symbols/vdso.h"

namespace perfregs::detail {
namespace {

using Kind = BinaryProblem::Kind;

constexpr std::string_view kDebugRoot = "/usr/lib/debug";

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

// A path, and its other spelling if it is one that the /usr merge moved.
std::vector<std::string> spellings(std::string_view path) {
  constexpr std::string_view kUsr = "/usr";
  const std::string_view tail = path.starts_with(kUsr) ? path.substr(kUsr.size()) : path;
  std::vector<std::string> paths = {std::string(path)};
  for (const char* merged : {"/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/libx32/"}) {
    if (tail.starts_with(merged))
      paths.push_back(fmt::format("{}{}", tail == path ? kUsr : "", tail));
  }
  return paths;
}

int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// Whether the file has the mapping's inode, and no other file of the recording fits it as well.
bool has_inode_of(const Identity& identity, const ElfFile& file) {
  const unsigned likeness = identity.file_id.likeness(file);
  return likeness != 0 && (identity.namesakes == nullptr ||
                           std::ranges::none_of(*identity.namesakes, [&](const FileId& other) {
                             return other.is_other_than(identity.file_id) &&
                                    other.likeness(file) >= likeness;
                           }));
}

std::unique_ptr<ElfFile> first_debug_file(const std::vector<std::string>& paths,
                                          const std::string& build_id) {
  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (file && file->build_id() == build_id && has_debug_data(*file)) return file;
  }
  return nullptr;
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
  utsname host{};
  same_host_ = uname(&host) == 0 && metadata_.hostname == host.nodename;
}

void Finder::warn(std::string_view path, std::string_view text) const {
  const std::lock_guard lock(warn_mutex_);
  if (options_.warn) options_.warn(fmt::format("{}: {}", path, text));
}

// A container has a host name of its own, so another name does not rule it out.
bool Finder::may_be_live() const { return options_.symfs.empty(); }

std::vector<std::string> Finder::roots(const Identity& identity) const {
  std::error_code error;
  if (!may_be_live()) return {std::filesystem::absolute(options_.symfs, error)};
  std::vector<std::string> roots = {""};
  for (const Mmap* user : identity.users) {
    const std::string root = root_of_process(user->pid);
    if (!std::filesystem::exists(root, error) || std::filesystem::equivalent(root, "/", error))
      continue;
    roots.push_back(root);
    break;
  }
  return roots;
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

std::vector<std::string> Finder::places_of(std::string_view path) const {
  std::vector<std::string> paths = spellings(path);
  if (options_.symfs.empty()) return paths;
  paths.push_back(fmt::format("/{}", path.substr(path.rfind('/') + 1)));
  for (std::string& place : paths) place.insert(0, options_.symfs);
  return paths;
}

FoundFile Finder::binary(const Identity& identity) const {
  FoundFile found = identity.build_id.empty() ? by_inode(identity) : by_build_id(identity);
  // The table may have the id of what had the path outside a container, or of a later build.
  const bool proven = found.file && !found.problem &&
                      (!identity.id_is_from_table || has_inode_of(identity, *found.file));
  if (auto file = proven ? nullptr : from_process(identity)) return {std::move(file), {}};
  return found;
}

FoundFile Finder::by_build_id(const Identity& identity) const {
  std::vector<std::string> paths = places_of(undeleted(identity.path));
  for (std::string& path : cached(identity.build_id, "elf")) paths.push_back(std::move(path));
  FoundFile found = find_build(identity, paths);
  if (found.file && was_replaced_while_recording(identity, *found.file)) {
    return {nullptr,
            BinaryProblem{Kind::kChanged, identity.path,
                          "is not the file that ran, but had its path when the recording ended"}};
  }
  if (found.file) return found;
  auto file = identity.id_is_from_table ? nullptr : from_process(identity);
  if (!file) file = download(Artifact::kExecutable, identity.build_id);
  if (file) return {std::move(file), {}};
  return found;
}

// perf read the id from this very file, and yet the process had mapped another.
bool Finder::was_replaced_while_recording(const Identity& identity, const ElfFile& file) const {
  const FileId& mapped = identity.file_id;
  if (!identity.id_is_from_table || mapped.inode == 0 || file.path() != identity.path ||
      mapped.likeness(file) != 0 || nanoseconds(file.status().st_ctim) > metadata_.modified_ns) {
    return false;
  }
  // Elsewhere, a copy of the same build is a new file as well.
  return (same_host_ || metadata_.hostname.empty()) &&
         (file.status().st_dev == mapped.device || !could_map(file, identity.mapping));
}

FoundFile Finder::by_inode(const Identity& identity) const {
  std::optional<BinaryProblem> first_problem;
  for (const std::string& path : places_of(identity.path)) {
    auto file = ElfFile::open(path);
    if (!file) continue;
    auto problem = judge_without_build_id(identity, *file);
    if (!problem || problem->kind != Kind::kChanged) return {std::move(file), std::move(problem)};
    if (!first_problem) first_problem = std::move(problem);
  }
  return {nullptr,
          first_problem.value_or(BinaryProblem{Kind::kMissing, identity.path, "was not found"})};
}

std::unique_ptr<ElfFile> Finder::from_process(const Identity& identity) const {
  if (!may_be_live()) return nullptr;
  const bool by_id = !identity.build_id.empty() && !identity.id_is_from_table;
  for (const Mmap* user : identity.users) {
    for (const std::string& path : live_paths(*user)) {
      auto file = ElfFile::open(path);
      if (!file) continue;
      if (by_id ? same_build(identity.build_id, file->build_id())
                : has_inode_of(identity, *file) && !is_newer(*file) &&
                      (same_host_ || file->status().st_dev == identity.file_id.device)) {
        return file;
      }
    }
  }
  return nullptr;
}

bool Finder::is_live_elf(const Mmap& mapping) const {
  Identity identity{std::string(mapping.path), "", mapping};
  identity.file_id = FileId::of(mapping, false);
  identity.users = {&mapping};
  return from_process(identity) != nullptr;
}

bool Finder::is_newer(const ElfFile& file) const {
  return metadata_.modified_ns != 0 && nanoseconds(file.status().st_mtim) > metadata_.modified_ns;
}

std::optional<BinaryProblem> Finder::judge_without_build_id(const Identity& identity,
                                                            const ElfFile& file) const {
  const auto changed = [&](std::string_view evidence) {
    return BinaryProblem{Kind::kChanged, identity.path,
                         fmt::format("has changed since it was recorded ({})", evidence)};
  };
  const bool in_place = options_.symfs.empty();
  const bool same_device = file.status().st_dev == identity.file_id.device;
  if (in_place && is_newer(file)) return changed("it is newer than the recording");
  if (has_inode_of(identity, file)) {
    if (same_device) return std::nullopt;
  } else if (identity.namesakes != nullptr) {
    return changed("several files had this path; perf record --buildid-mmap tells them apart");
  } else if (in_place && identity.file_id.inode != 0 && (same_device || same_host_)) {
    return changed("it is another file");
  }
  if (!could_map(file, identity.mapping)) return changed("its code has another size");
  return BinaryProblem{Kind::kUnverified, identity.path,
                       "fits the recording, which has no build id to prove it the same"};
}

FoundFile Finder::vdso(const Identity& identity) const {
  const bool is_64_bit = identity.mapping.start > UINT32_MAX;
  std::vector<std::string> paths = cached(identity.build_id, "vdso");
  // Some distributions install them beside the modules.
  paths.push_back(fmt::format("{}/lib/modules/{}/vdso/vdso{}.so", options_.symfs,
                              metadata_.os_release, is_64_bit ? 64 : 32));
  FoundFile found = find_build(identity, paths);
  if (found.file && found.file->is_64_bit() == is_64_bit) return found;

  // A perf that cannot read the 32-bit vDSO lists the other for it, which still tells the kernel.
  const auto is_recorded = [&](const std::unique_ptr<ElfFile>& file) {
    return file && same_build(identity.build_id, file->build_id());
  };
  const bool same_kernel =
      identity.build_id.empty() ? is_running_kernel(identity) : is_recorded(running_vdso(true));
  if (same_kernel || (same_host_ && !is_64_bit)) {
    auto own = running_vdso(is_64_bit);
    if (own && (same_kernel || is_recorded(own))) return {std::move(own), {}};
  }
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
  const std::string& id = binary.build_id();
  const std::vector<std::string> all_roots = roots(identity);
  std::vector<std::string> paths = cached(id, "debug");
  for (const std::string& root : all_roots) {
    if (id.size() > 2)
      paths.push_back(build_id_path(root + std::string(kDebugRoot), id) + ".debug");
  }
  // One with nothing but symbols is kept in case there is no better.
  std::unique_ptr<ElfFile> best;
  const auto settles = [&](std::unique_ptr<ElfFile> file) {
    if (file && (!best || file->has_dwarf())) best = std::move(file);
    return best && best->has_dwarf();
  };
  for (const std::string& path : paths) {
    if (settles(first_debug_file({path}, id))) return best;
  }

  for (const std::string& root : all_roots) {
    std::vector<std::string> homes;
    if (identity.path.starts_with('/')) homes = spellings(undeleted(identity.path));
    for (std::string& home : homes) home.insert(0, root);
    std::error_code error;
    const std::string opened = std::filesystem::absolute(binary.path(), error);
    if (!opened.empty() && std::ranges::count(homes, opened) == 0) homes.push_back(opened);
    for (const std::string& home : homes) {
      if (settles(search_by_name(binary, home, root + std::string(kDebugRoot)))) return best;
    }
  }

  // The copy that perf record kept may be from before the binary was stripped.
  if (!settles(first_debug_file(cached(id, "elf"), id)))
    settles(download(Artifact::kDebugFile, id));
  return best;
}

std::unique_ptr<ElfFile> Finder::shared_debug_file(const Identity& identity,
                                                   const ElfFile& debug_file,
                                                   const std::string& link,
                                                   const std::string& build_id) const {
  namespace fs = std::filesystem;
  std::vector<std::string> paths = cached(build_id, "debug");
  // A relative link counts from where the debug file really is, which a build-id link points to.
  std::error_code error;
  for (const fs::path& home :
       {fs::canonical(debug_file.path(), error), fs::path(debug_file.path())}) {
    if (!link.starts_with('/')) paths.push_back(home.parent_path() / link);
  }
  for (const std::string& root : roots(identity)) {
    const std::string debug_root = root + std::string(kDebugRoot);
    paths.push_back(root + (fs::path(identity.path).parent_path() / link).string());
    paths.push_back(fmt::format("{}/.dwz/{}", debug_root, fs::path(link).filename().string()));
    paths.push_back(build_id_path(debug_root, build_id) + ".debug");
  }
  for (const std::string& path : paths) {
    auto file = ElfFile::open(path);
    if (file && file->build_id() == build_id) return file;
  }
  return download(Artifact::kDebugFile, build_id);
}

std::string Finder::perf_map(const Identity& identity) const {
  std::string path = may_be_live() && same_host_ ? contained_perf_map(identity.mapping.pid) : "";
  return RegularFile(path) ? path : options_.symfs + identity.path;
}

bool Finder::is_running_kernel(const Identity& identity) const {
  if (!identity.build_id.empty()) return same_build(identity.build_id, running_kernel_build_id());
  utsname host{};
  return same_host_ && uname(&host) == 0 && metadata_.os_release == host.release;
}

std::vector<std::string> Finder::kallsyms(const Identity& identity) const {
  if (!options_.kallsyms.empty()) return {options_.kallsyms};
  // The kernel takes far longer to write its list than a copy takes to read.
  std::vector<std::string> paths = cached(identity.build_id, "kallsyms");
  if (is_running_kernel(identity)) paths.emplace_back("/proc/kallsyms");
  return paths;
}

}  // namespace perfregs::detail
