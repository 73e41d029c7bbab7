// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/machine.h"

#include <algorithm>

namespace perfregs::detail {
namespace {

uint64_t end_of(uint64_t start, uint64_t size) {
  return start + std::min(size, Validity::kMax - start);
}

}  // namespace

Machine::Machine(const Recording& recording, const SymbolOptions& options)
    : binaries_(recording, options), samples_(recording.totals().samples) {
  std::span<const KernelSymbol> symbols = recording.kernel_symbols();
  for (const SideBand& entry : recording.side_band()) {
    for (; !symbols.empty() && symbols[0].moment < entry.moment; symbols = symbols.subspan(1)) {
      apply(symbols[0]);
    }
    std::visit([&](const auto& record) { apply(entry.moment, record); }, entry.record);
  }
  for (const KernelSymbol& symbol : symbols) apply(symbol);

  gather_lines();
  for (Image& image : images_) image.space.index();
  for (AddressSpace& heritage : heritages_) heritage.index();
}

void Machine::gather_lines() {
  // A parent comes before its children.
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile std::views::reverse
  for (auto image = images_.rbegin(); image != images_.rend(); ++image) {
    Image* parent = image->parent;
    if (parent == nullptr) continue;
    parent->descendants += image->descendants + 1;
    if (parent->heir == nullptr || parent->heir->descendants < image->descendants)
      parent->heir = &*image;
  }
  for (const Image& image : images_) {
    Image* heir = image.heir;
    if (heir == nullptr) continue;
    heir->first_of_line = image.first_of_line;
    heir->heritage = image.heritage != nullptr ? image.heritage : &heritages_.emplace_back();
    heir->generation = image.generation + 1;
    for (Mapping mapping : image.space.mappings()) {
      if (mapping.moment > heir->moment) break;
      mapping.moment = heir->generation;
      heir->heritage->add(mapping);
    }
  }
}

Machine::Image& Machine::start_image(int32_t pid, uint64_t moment) {
  Image& image = images_.emplace_back();
  image.moment = moment;
  processes_[pid].push_back(&image);
  return image;
}

Machine::Image& Machine::present_image(int32_t pid) {
  const auto& images = processes_[pid];
  return images.empty() ? start_image(pid, 0) : *images.back();
}

void Machine::apply(uint64_t moment, const Mmap& mmap) {
  if (mmap.mode == CpuMode::kGuestKernel || mmap.mode == CpuMode::kGuestUser) return;
  Binary* binary = binaries_.of(mmap, moment);
  const uint64_t bias = binary->is_file() ? mmap.file_offset - mmap.start : 0;
  present_image(mmap.pid).space.add({.start = mmap.start,
                                     .end = end_of(mmap.start, mmap.size),
                                     .moment = moment,
                                     .bias = binary->is_vdso() ? -mmap.start : bias,
                                     .binary = binary});
}

void Machine::apply(const KernelSymbol& symbol) {
  present_image(kKernelPid)
      .space.add({.start = symbol.address,
                  .end = end_of(symbol.address, symbol.size),
                  .moment = symbol.moment,
                  .binary = symbol.removed ? nullptr : binaries_.of(symbol)});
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
  Image* parent = fork.synthesized || parents.empty() ? nullptr : parents.back();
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
  if (mapping != nullptr) return mapping;

  // What an ancestor does after the fork limits nothing in the child.
  Validity inherited = validity;
  mapping = find_inherited(image, address, inherited);
  validity.first_address = inherited.first_address;
  validity.last_address = inherited.last_address;
  return mapping;
}

const Mapping* Machine::find_inherited(const Image* image, uint64_t address, Validity& validity) {
  for (;;) {
    if (image->heritage != nullptr) {
      if (const Mapping* mapping = image->heritage->find(address, image->generation, validity))
        return mapping;
    }
    const Image* first = image->first_of_line;
    image = first->parent;
    if (image == nullptr) return nullptr;
    if (const Mapping* mapping = image->space.find(address, first->moment, validity))
      return mapping;
  }
}

std::string_view Machine::comm(int32_t tid, uint64_t moment) const {
  const auto thread = threads_.find(tid);
  if (thread == threads_.end()) return tid == 0 ? "swapper" : "";
  const auto& names = thread->second;
  const auto next = std::partition_point(names.begin(), names.end(),
                                         [&](const Name& name) { return name.moment <= moment; });
  return next == names.begin() ? std::string_view() : next[-1].text;
}

}  // namespace perfregs::detail
