// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/binary.h"

namespace perfregs {

Binary::Binary(Kind kind, Identity identity, const Finder& finder, Binary* kernel)
    : kind_(kind), identity_(std::move(identity)), finder_(finder), kernel_(kernel) {}

std::string_view Binary::name() const {
  return std::string_view(path()).substr(path().rfind('/') + 1);
}

const std::string& Binary::build_id() {
  return file() != nullptr ? file_->build_id() : identity_.build_id;
}

uint64_t Binary::address_of(uint64_t position) {
  load();
  if (kind_ == Kind::kKernel) return position + relocation_;
  return file_ ? file_->address_of(position).value_or(position) : position;
}

const FunctionSymbol* Binary::function_at(uint64_t address) {
  if (kind_ == Kind::kModule) {
    // A list from another boot has its modules elsewhere.
    return kernel_->address_of(address) == address ? kernel_->function_at(address) : nullptr;
  }
  load();
  return symbols_.find(address);
}

std::string_view Binary::name_of(const FunctionSymbol& function) { return symbols_.name(function); }

const ElfFile* Binary::file() {
  load();
  return file_.get();
}

DebugInfo* Binary::debug_info() {
  if (file() == nullptr) return nullptr;
  if (!debug_info_) debug_info_ = std::make_unique<DebugInfo>(debug_file_ ? *debug_file_ : *file_);
  return debug_info_.get();
}

void Binary::load() {
  if (loaded_.load(std::memory_order_acquire)) return;
  std::call_once(load_once_, [this] {
    switch (kind_) {
      case Kind::kFile:
        load_file(finder_.binary(identity_));
        break;
      case Kind::kVdso:
        load_file(finder_.vdso(identity_));
        break;
      case Kind::kKernel:
        load_kernel();
        break;
      case Kind::kGenerated:
        symbols_.add_perf_map(PerfMap::read(finder_.perf_map(identity_)));
        break;
      case Kind::kModule:
        break;
    }
    symbols_.index();
    loaded_.store(true, std::memory_order_release);
  });
}

void Binary::load_file(FoundFile found) {
  file_ = std::move(found.file);
  problem_ = std::move(found.problem);
  if (!file_) return;

  if (file_->section(".debug_info") == nullptr) debug_file_ = finder_.debug_file(identity_, *file_);
  if (!symbols_.add_elf_symbols(debug_file_ ? *debug_file_ : *file_, ".symtab")) {
    symbols_.add_elf_symbols(*file_, ".dynsym");
  }
  symbols_.set_code(*file_);
}

void Binary::load_kernel() {
  load_file(finder_.vmlinux(identity_));
  if (!file_) {
    for (const std::string& path : finder_.kallsyms(identity_)) {
      if (!symbols_.add_kallsyms(path)) continue;
      // Few machines have a vmlinux. Only one that was asked for is missed.
      if (!finder_.vmlinux_given()) problem_.reset();
      break;
    }
  }

  // The mapping is named "[kernel.kallsyms]_text", and its offset is where that symbol was.
  const Mmap& mapping = identity_.mapping;
  const auto address = symbols_.address_of(mapping.path.substr(mapping.path.find(']') + 1));
  if (address && mapping.file_offset != 0) relocation_ = *address - mapping.file_offset;
}

}  // namespace perfregs
