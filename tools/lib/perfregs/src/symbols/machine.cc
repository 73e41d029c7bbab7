// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/machine.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace perfregs {
namespace {

constexpr std::string_view kKernelName = "[kernel.kallsyms]";

bool is_anonymous(std::string_view path) {
  return !path.starts_with('/') || path.starts_with("//") || path.starts_with("/dev/zero") ||
         path.starts_with("/anon_hugepage") || path.starts_with("/SYSV") ||
         path.starts_with("/memfd:");
}

bool is_module(std::string_view path) {
  return path.starts_with('[') || path.find(".ko") != std::string_view::npos;
}

bool same_file(const Mmap& a, const Mmap& b) {
  // The records that perf makes up for running tasks have no generation.
  return a.inode == b.inode && (a.inode_generation == b.inode_generation ||
                                a.inode_generation == 0 || b.inode_generation == 0);
}

}  // namespace

Machine::Machine(const Recording& recording, const SymbolOptions& options)
    : finder_(recording.metadata(), options) {
  note_files(recording);
  for (const SideBand& entry : recording.side_band()) {
    std::visit([&](const auto& record) { apply(entry.moment, record); }, entry.record);
  }
  for (Image& image : images_) image.space.index();

  if (kernel_ == nullptr) {
    binary_for({.pid = kKernelPid, .path = kKernelName, .build_id = {}, .mode = CpuMode::kKernel});
  }
}

void Machine::note_files(const Recording& recording) {
  for (const BuildId& entry : recording.build_ids()) {
    if (entry.mode == CpuMode::kGuestKernel || entry.mode == CpuMode::kGuestUser) continue;
    // If perf record found a vmlinux, it lists the kernel under that file's path.
    const bool is_kernel = entry.mode == CpuMode::kKernel && !is_module(entry.path);
    const auto [known, is_new] = build_ids_.emplace(is_kernel ? kKernelName : entry.path, entry.id);
    if (!is_new && known->second != entry.id) known->second = {};
  }
  for (const SideBand& entry : recording.side_band()) {
    if (const auto* mmap = std::get_if<Mmap>(&entry.record)) last_mapping_[mmap->path] = mmap;
  }
}

// perf fills its table when the recording ends, so the table knows only the last file at a path.
std::string_view Machine::build_id_for(const Mmap& mmap, std::string_view path) const {
  if (!mmap.build_id.empty()) return mmap.build_id;
  const auto last = last_mapping_.find(mmap.path);
  if (last != last_mapping_.end() && !same_file(mmap, *last->second)) return {};
  const auto known = build_ids_.find(path);
  return known != build_ids_.end() ? known->second : std::string_view();
}

Binary* Machine::binary_for(const Mmap& mmap) {
  using Kind = Binary::Kind;
  Kind kind = Kind::kFile;
  std::string path(mmap.path);
  if (mmap.pid == kKernelPid) {
    kind = kernel_ == nullptr && (path.starts_with(kKernelName) || !is_module(path))
               ? Kind::kKernel
               : Kind::kModule;
    if (kind == Kind::kKernel) path = kKernelName;
    // x86 maps its entry trampolines apart from the rest of the kernel.
    if (kind == Kind::kModule && (path.starts_with(kKernelName) || !is_module(path)))
      return kernel_;
  } else if (path == "[vdso]") {
    kind = Kind::kVdso;
  } else if (is_anonymous(path)) {
    kind = Kind::kGenerated;
    path = fmt::format("/tmp/perf-{}.map", mmap.pid);
  }

  const std::string_view build_id = build_id_for(mmap, path);
  const bool by_inode = kind == Kind::kFile && build_id.empty();
  Binary*& binary =
      by_key_[{path, build_id, by_inode ? mmap.inode : 0, by_inode ? mmap.inode_generation : 0}];
  if (binary == nullptr) {
    binary = &binaries_.emplace_back(kind, Identity{std::move(path), std::string(build_id), mmap},
                                     finder_, kernel_);
    if (kind == Kind::kKernel) kernel_ = binary;
  }
  return binary;
}

Machine::Image& Machine::start_image(int32_t pid, uint64_t moment) {
  Image& image = images_.emplace_back();
  image.moment = moment;
  processes_[pid].push_back(&image);
  return image;
}

void Machine::apply(uint64_t moment, const Mmap& mmap) {
  if (mmap.mode == CpuMode::kGuestKernel || mmap.mode == CpuMode::kGuestUser) return;
  const auto& images = processes_[mmap.pid];
  Image& image = images.empty() ? start_image(mmap.pid, 0) : *images.back();

  const bool by_offset = mmap.pid != kKernelPid && !is_anonymous(mmap.path);
  const uint64_t bias = by_offset ? mmap.file_offset - mmap.start : 0;
  image.space.add({.start = mmap.start,
                   .end = mmap.start + std::min(mmap.size, Validity::kMax - mmap.start),
                   .moment = moment,
                   .bias = mmap.path == "[vdso]" ? -mmap.start : bias,
                   .binary = binary_for(mmap)});
}

void Machine::apply(uint64_t moment, const Comm& comm) {
  threads_[comm.tid].push_back({moment, comm.name});
  if (comm.exec) start_image(comm.pid, moment);
}

void Machine::apply(uint64_t moment, const Fork& fork) {
  const std::string_view name = comm(fork.parent_tid, moment);
  threads_[fork.tid].push_back({moment, name});
  if (fork.pid == fork.parent_pid || fork.pid != fork.tid) return;

  const auto& parents = processes_[fork.parent_pid];
  const Image* parent = fork.synthesized || parents.empty() ? nullptr : parents.back();
  start_image(fork.pid, moment).parent = parent;
}

const Mapping* Machine::find(int32_t pid, uint64_t address, uint64_t moment,
                             Validity& validity) const {
  const auto process = processes_.find(pid);
  if (process == processes_.end()) return nullptr;
  const auto& images = process->second;
  const auto next = std::partition_point(images.begin(), images.end(),
                                         [&](const Image* i) { return i->moment <= moment; });
  if (next != images.end()) validity.last_moment = (*next)->moment - 1;
  if (next == images.begin()) return nullptr;

  const Image* image = next[-1];
  validity.first_moment = image->moment;
  const Mapping* mapping = image->space.find(address, moment, validity);
  for (; mapping == nullptr && image->parent != nullptr; image = image->parent) {
    // What the parent does after the fork limits nothing in the child.
    Validity inherited = validity;
    mapping = image->parent->space.find(address, image->moment, inherited);
    validity.first_address = inherited.first_address;
    validity.last_address = inherited.last_address;
  }
  return mapping;
}

std::string_view Machine::comm(int32_t tid, uint64_t moment) const {
  const auto thread = threads_.find(tid);
  if (thread == threads_.end()) return tid == 0 ? "swapper" : "";
  const auto& names = thread->second;
  const auto next = std::partition_point(names.begin(), names.end(),
                                         [&](const Name& name) { return name.moment <= moment; });
  return next == names.begin() ? std::string_view() : next[-1].text;
}

std::vector<BinaryProblem> Machine::problems() const {
  std::vector<BinaryProblem> problems;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Binary& binary : binaries_) {
    const auto problem = binary.problem();
    if (problem && seen.emplace(problem->path, problem->detail).second)
      problems.push_back(*problem);
  }
  return problems;
}

}  // namespace perfregs
