// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/binary_set.h"

#include <fmt/core.h>

#include <algorithm>

namespace perfregs::detail {
namespace {

constexpr std::string_view kKernelName = "[kernel.kallsyms]";

bool is_anonymous(std::string_view path) {
  return !path.starts_with('/') || path.starts_with("//") || path.starts_with("/dev/zero") ||
         path.starts_with("/anon_hugepage") || path.starts_with("/SYSV");
}

bool is_module(std::string_view path) {
  return path.starts_with('[') || path.find(".ko") != std::string_view::npos;
}

bool is_kernel_proper(std::string_view path) {
  return path.starts_with(kKernelName) || !is_module(path);
}

bool is_guest(CpuMode mode) { return mode == CpuMode::kGuestKernel || mode == CpuMode::kGuestUser; }

}  // namespace

BinarySet::BinarySet(const Recording& recording, const SymbolOptions& options)
    : finder_(recording.metadata(), options) {
  for (const BuildId& entry : recording.build_ids()) {
    if (is_guest(entry.mode)) continue;
    // If perf record found a vmlinux, it lists the kernel under that file's path.
    const bool is_kernel = entry.mode == CpuMode::kKernel && !is_module(entry.path);
    const auto [known, is_new] = build_ids_.emplace(is_kernel ? kKernelName : entry.path, entry.id);
    if (!is_new && known->second != entry.id) known->second = {};
  }
  for (const SideBand& entry : recording.side_band()) {
    const auto* mmap = std::get_if<Mmap>(&entry.record);
    if (mmap == nullptr || is_guest(mmap->mode)) continue;
    if (mmap->pid == kKernelPid && is_kernel_proper(mmap->path)) of_kernel(*mmap);
    if (mmap->inode != 0) by_path_[mmap->path].files.insert(FileId::of(*mmap, entry.moment == 0));
  }
  // Modules need a kernel, even if the recording has no mapping of it.
  of_kernel({.pid = kKernelPid, .path = kKernelName, .build_id = {}, .mode = CpuMode::kKernel});
  for (auto& [path, namesakes] : by_path_) {
    namesakes.several = std::ranges::adjacent_find(namesakes.files, &FileId::is_other_than) !=
                        namesakes.files.end();
  }
}

std::string_view BinarySet::listed_id(std::string_view path) const {
  const auto known = build_ids_.find(path);
  return known != build_ids_.end() ? known->second : std::string_view();
}

Binary* BinarySet::add(Binary::Kind kind, const Key& key, Identity identity) {
  Binary*& binary = by_key_[{kind, key}];
  if (binary == nullptr)
    binary = &binaries_.emplace_back(kind, std::move(identity), finder_, kernel_);
  return binary;
}

Binary* BinarySet::of(const Mmap& mmap, uint64_t moment) {
  if (mmap.pid == kKernelPid) return of_kernel(mmap);
  if (mmap.path == "[vdso]") return of_vdso(mmap);
  if (!is_generated(mmap)) return of_file(mmap, moment);
  const std::string path = fmt::format("/tmp/perf-{}.map", mmap.pid);
  return add(Binary::Kind::kGenerated, {path, {}, {}}, {path, "", mmap});
}

// A memfd holds a JIT compiler's code, or a whole program that was started from memory.
bool BinarySet::is_generated(const Mmap& mmap) {
  if (!mmap.path.starts_with("/memfd:")) return is_anonymous(mmap.path);
  if (!mmap.build_id.empty() || !listed_id(mmap.path).empty()) return false;
  const auto [known, is_new] = memfd_is_elf_.try_emplace({mmap.pid, mmap.inode});
  if (is_new) known->second = finder_.is_live_elf(mmap);
  return !known->second;
}

Binary* BinarySet::of_file(const Mmap& mmap, uint64_t moment) {
  Identity identity{std::string(mmap.path), "", mmap};
  identity.file_id = FileId::of(mmap, moment == 0);
  std::string_view build_id = mmap.build_id;
  if (build_id.empty()) {
    // The table has one id for a path, and does not say which of the files there it belongs to.
    const auto known = by_path_.find(mmap.path);
    if (mmap.inode != 0 && known != by_path_.end() && known->second.several) {
      identity.namesakes = &known->second.files;
    } else {
      build_id = listed_id(mmap.path);
      identity.id_is_from_table = !build_id.empty();
    }
  }
  identity.build_id = build_id;

  // Where a path has one file, the records may still differ in how much they say of it.
  const Key key{identity.path, build_id,
                identity.namesakes != nullptr ? identity.file_id : FileId()};
  Binary* binary = add(Binary::Kind::kFile, key, std::move(identity));
  binary->add_user(mmap);
  return binary;
}

// Tasks of 32 and of 64 bits have different vDSOs under one name. Only the table tells them apart.
Binary* BinarySet::of_vdso(const Mmap& mmap) {
  const bool low = mmap.start <= UINT32_MAX;
  std::string_view build_id = mmap.build_id;
  if (build_id.empty() && low) build_id = listed_id("[vdso32]");
  if (build_id.empty()) build_id = listed_id(mmap.path);
  return add(Binary::Kind::kVdso, {low ? "[vdso32]" : "[vdso]", build_id, {}},
             {std::string(mmap.path), std::string(build_id), mmap});
}

Binary* BinarySet::of_kernel(const Mmap& mmap) {
  const bool is_kernel = is_kernel_proper(mmap.path);
  // x86 maps its entry trampolines apart from the rest of the kernel.
  if (is_kernel && kernel_ != nullptr) return kernel_;

  const std::string path(is_kernel ? kKernelName : mmap.path);
  const std::string_view build_id = mmap.build_id.empty() ? listed_id(path) : mmap.build_id;
  Binary* binary = add(is_kernel ? Binary::Kind::kKernel : Binary::Kind::kModule,
                       {path, build_id, {}}, {path, std::string(build_id), mmap});
  if (is_kernel) kernel_ = binary;
  return binary;
}

// As in perf, each piece of code is a binary with the name of its function.
Binary* BinarySet::of(const KernelSymbol& symbol) {
  Mmap mapping;
  mapping.start = symbol.address;
  mapping.size = symbol.size;
  const std::string name(symbol.name);
  return add(Binary::Kind::kKernelSymbol, {name, {}, {symbol.address, symbol.size}},
             {name, "", mapping});
}

std::vector<BinaryProblem> BinarySet::problems() const {
  std::vector<BinaryProblem> problems;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Binary& binary : binaries_) {
    const auto problem = binary.problem();
    if (problem && seen.emplace(problem->path, problem->detail).second)
      problems.push_back(*problem);
  }
  return problems;
}

}  // namespace perfregs::detail
