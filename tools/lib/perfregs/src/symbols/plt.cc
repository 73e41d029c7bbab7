// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A stub jumps through a slot of the GOT, and that slot's relocation names the function.
#include "symbols/plt.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace perfregs::detail {
namespace {

using namespace std::string_view_literals;

bool holds_stubs(const ElfFile& file, const ElfSection& section) {
  return (file.machine() == EM_X86_64 || file.machine() == EM_386) &&
         (section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt");
}

struct Slot {
  std::string_view target;
  uint64_t resolver = 0;
};

class GotSlots {
 public:
  explicit GotSlots(const ElfFile& file) : file_(file) {
    for (const ElfSection& section : file.sections()) {
      const uint32_t type = section.header.sh_type;
      if (type == SHT_RELA || type == SHT_REL) add(section);
    }
  }

  Slot at(uint64_t address) const {
    const auto found = slots_.find(address);
    return found != slots_.end() ? found->second : Slot();
  }

  // By the number that a stub pushes for the dynamic linker.
  Slot numbered(uint64_t number) const {
    if (file_.machine() == EM_386) number /= sizeof(Elf32_Rel);
    return number < lazy_.size() ? at(lazy_[number]) : Slot();
  }

 private:
  void add(const ElfSection& section) {
    const bool is_386 = file_.machine() == EM_386;
    Elf_Scn* symbols = elf_getscn(file_.elf(), section.header.sh_link);
    GElf_Shdr symbols_header{};
    gelf_getshdr(symbols, &symbols_header);
    Elf_Data* symbol_data = elf_getdata(symbols, nullptr);
    Elf_Data* data = elf_getdata(section.handle, nullptr);

    for (int n = 0;; ++n) {
      GElf_Rela relocation{};
      if (GElf_Rel plain; section.header.sh_type == SHT_REL) {
        if (gelf_getrel(data, n, &plain) == nullptr) return;
        relocation = {plain.r_offset, plain.r_info, 0};
      } else if (gelf_getrela(data, n, &relocation) == nullptr) {
        return;
      }
      if (section.name.ends_with(".plt")) lazy_.push_back(relocation.r_offset);

      // Both architectures give these two the same numbers.
      const unsigned type = GELF_R_TYPE(relocation.r_info);
      GElf_Sym symbol;
      if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
          gelf_getsym(symbol_data, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) !=
              nullptr) {
        const char* name = elf_strptr(file_.elf(), symbols_header.sh_link, symbol.st_name);
        if (name != nullptr) slots_[relocation.r_offset].target = name;
      } else if (type == (is_386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE)) {
        slots_[relocation.r_offset].resolver =
            is_386 ? word_at(relocation.r_offset) : relocation.r_addend;
      }
    }
  }

  uint64_t word_at(uint64_t address) const {
    for (const char* name : {".got.plt", ".got"}) {
      const ElfSection* got = file_.find_section(name);
      if (got == nullptr || got->bytes.size() < 4) continue;
      const uint64_t into = address - got->header.sh_addr;
      if (into <= got->bytes.size() - 4) return file_.number(got->bytes.subspan(into, 4));
    }
    return 0;
  }

  const ElfFile& file_;
  std::unordered_map<uint64_t, Slot> slots_;
  std::vector<uint64_t> lazy_;
};

// Reads the instructions of one stub.
class StubReader {
 public:
  StubReader(const ElfFile& file, std::span<const uint8_t> code) : file_(file), code_(code) {}

  size_t offset() const { return at_; }

  bool skip(std::string_view bytes) {
    const auto rest = code_.subspan(at_);
    if (!std::string_view(reinterpret_cast<const char*>(rest.data()), rest.size())
             .starts_with(bytes)) {
      return false;
    }
    at_ += bytes.size();
    return true;
  }

  // The 32-bit operand of an instruction with this opcode, if that comes next.
  std::optional<int32_t> operand_of(std::string_view opcode) {
    if (code_.size() - at_ < opcode.size() + 4 || !skip(opcode)) return std::nullopt;
    at_ += 4;
    return static_cast<int32_t>(file_.number(code_.subspan(at_ - 4, 4)));
  }

 private:
  const ElfFile& file_;
  std::span<const uint8_t> code_;
  size_t at_ = 0;
};

// The slot of the stub at the start of `code`, and the stub's size.
std::pair<Slot, size_t> read_stub(const ElfFile& file, const GotSlots& slots, uint64_t address,
                                  std::span<const uint8_t> code) {
  constexpr size_t kUsualSize = 16;
  constexpr size_t kShortSize = 8;
  StubReader reader(file, code);
  reader.skip("\xf3\x0f\x1e\xfa");  // endbr64
  reader.skip("\xf3\x0f\x1e\xfb");  // endbr32
  reader.operand_of("\x41\xbb");    // mov $NUMBER, %r11d
  // With .plt.sec, the entries of .plt only ask the dynamic linker.
  if (const auto number = reader.operand_of("\x68")) {  // push $NUMBER
    return {slots.numbered(*number), kUsualSize};
  }
  reader.skip("\xf2");  // bnd

  Slot slot;
  if (const auto operand = reader.operand_of("\xff\x25")) {  // jmp *SLOT, or *SLOT(%rip)
    slot = slots.at(file.machine() == EM_386 ? static_cast<uint32_t>(*operand)
                                             : address + reader.offset() + *operand);
  } else if (const auto offset = reader.operand_of("\xff\xa3")) {  // jmp *SLOT(%ebx)
    const ElfSection* got = file.find_section(".got.plt");
    if (got == nullptr) got = file.find_section(".got");
    if (got != nullptr) slot = slots.at(got->header.sh_addr + *offset);
  }
  const bool padded = reader.skip("\x66\x90"sv) || reader.skip("\x90"sv);
  return {slot, padded && reader.offset() == kShortSize ? kShortSize : kUsualSize};
}

}  // namespace

bool is_in_plt(const ElfFile& file, uint64_t address) {
  return std::ranges::any_of(file.sections(), [&](const ElfSection& section) {
    return address - section.header.sh_addr < section.bytes.size() && holds_stubs(file, section);
  });
}

std::vector<PltStub> plt_stubs(const ElfFile& file) {
  const GotSlots slots(file);
  std::vector<PltStub> stubs;
  for (const ElfSection& section : file.sections()) {
    if (!holds_stubs(file, section)) continue;
    for (size_t at = 0; at < section.bytes.size();) {
      const uint64_t start = section.header.sh_addr + at;
      auto [slot, size] = read_stub(file, slots, start, section.bytes.subspan(at));
      size = std::min(size, section.bytes.size() - at);
      stubs.push_back({{start, start + size}, section.name, slot.target, slot.resolver});
      at += size;
    }
  }
  return stubs;
}

}  // namespace perfregs::detail
