// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/binary.h"

#include "symbols/mini_debug_info.h"

namespace perfregs::detail {

Binary::Binary(Kind kind, Identity identity, const Finder& finder, Binary* kernel)
    : kind_(kind), identity_(std::move(identity)), finder_(finder), kernel_(kernel) {}

void Binary::add_user(const Mmap& mapping) {
  constexpr size_t kMostUsers = 8;
  auto& users = identity_.users;
  if (!users.empty() && users.back()->pid == mapping.pid) return;
  // The first are those that ran before the recording, and the last may have outlived it.
  if (users.size() == kMostUsers) users.erase(users.begin() + kMostUsers / 2);
  users.push_back(&mapping);
}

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
  if (!debug_info_) {
    const ElfFile& dwarf = debug_file_ && debug_file_->has_dwarf() ? *debug_file_ : *file_;
    const auto find_shared = [&](const std::string& link, const std::string& build_id) {
      return finder_.shared_debug_file(identity_, dwarf, link, build_id);
    };
    const auto warn = [this](const std::string& text) { finder_.warn(path(), text); };
    debug_info_ =
        std::make_unique<DebugInfo>(dwarf, DebugContext{file_.get(), &symbols_, find_shared, warn});
  }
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
        load_perf_map();
        break;
      case Kind::kKernelSymbol:
        symbols_.add({identity_.mapping.start, identity_.mapping.size, path()});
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

  if (!file_->has_dwarf()) debug_file_ = finder_.debug_file(identity_, *file_);
  if (!(debug_file_ && symbols_.add_elf_symbols(*debug_file_, ".symtab")) &&
      !symbols_.add_elf_symbols(*file_, ".symtab")) {
    symbols_.add_elf_symbols(*file_, ".dynsym");
    mini_debug_info_ = mini_debug_info(*file_);
    if (mini_debug_info_) {
      symbols_.add_elf_symbols(*mini_debug_info_, ".symtab");
    } else if (file_->section(".gnu_debugdata") != nullptr) {
      finder_.warn(path(), "the symbols in its .gnu_debugdata cannot be unpacked");
    }
  }
  symbols_.set_code(*file_);
}

void Binary::load_perf_map() {
  PerfMap map = PerfMap::read(finder_.perf_map(identity_));
  if (!map.trouble.empty()) finder_.warn(path(), map.trouble);
  symbols_.add_perf_map(std::move(map));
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

}  // namespace perfregs::detail
