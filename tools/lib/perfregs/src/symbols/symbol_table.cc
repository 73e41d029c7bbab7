// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/symbol_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "symbols/demangle.h"
#include "symbols/eh_frame.h"
#include "symbols/elf_file.h"
#include "symbols/plt.h"
#include "symbols/read_file.h"

namespace perfregs::detail {
namespace {

using Binding = FunctionSymbol::Binding;

// A symbol without a size reaches to the next one, but not across a gap this wide.
constexpr uint64_t kLongestUnsizedSymbol = 256 << 10;

// The entries of a section that is an array.
struct Table {
  explicit Table(Elf_Scn* section) {
    if (section == nullptr || gelf_getshdr(section, &header) == nullptr) return;
    data = elf_getdata(section, nullptr);
    if (data != nullptr && header.sh_entsize != 0) {
      size = static_cast<int>(std::min<uint64_t>(data->d_size / header.sh_entsize, INT32_MAX));
    }
  }

  GElf_Shdr header{};
  Elf_Data* data = nullptr;
  int size = 0;
};

// Of several names for one address, the lowest rank is the one that perf shows.
auto rank(const FunctionSymbol& symbol) {
  return std::tuple(symbol.size == 0, symbol.binding, symbol.raw_name.find_first_not_of('_'),
                    -static_cast<int64_t>(symbol.raw_name.size()));
}

// Sorts by address, and keeps the best name for each.
void sort_symbols(std::vector<FunctionSymbol>& symbols) {
  const auto by_start = [](const auto& a, const auto& b) { return a.start < b.start; };
  // kallsyms is in order up to its modules.
  const auto unsorted = std::is_sorted_until(symbols.begin(), symbols.end(), by_start);
  std::stable_sort(unsorted, symbols.end(), by_start);
  std::inplace_merge(symbols.begin(), unsorted, symbols.end(), by_start);

  size_t kept = 0;
  for (const FunctionSymbol& symbol : symbols) {
    if (kept == 0 || symbols[kept - 1].start != symbol.start) {
      symbols[kept++] = symbol;
    } else if (rank(symbol) < rank(symbols[kept - 1])) {
      symbols[kept - 1] = symbol;
    }
  }
  symbols.resize(kept);
}

// The innermost of sorted symbols around an address.
const FunctionSymbol* find_in(std::span<const FunctionSymbol> symbols, uint64_t address) {
  const auto above = std::ranges::upper_bound(symbols, address, {}, &FunctionSymbol::start);
  if (above == symbols.begin()) return nullptr;
  const FunctionSymbol* symbol = &above[-1];
  for (; address - symbol->start >= symbol->size; symbol -= symbol->enclosed_by) {
    if (symbol->enclosed_by == 0) return nullptr;
  }
  return symbol;
}

}  // namespace

bool SymbolTable::add_elf_symbols(const ElfFile& file, std::string_view section_name) {
  const Table table(file.section(section_name));
  symbols_.reserve(symbols_.size() + table.size);
  for (int n = 0; n < table.size; ++n) {
    GElf_Sym symbol;
    if (gelf_getsym(table.data, n, &symbol) == nullptr || symbol.st_shndx == SHN_UNDEF) continue;
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    const bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    // Hand-written assembly often has bare labels.
    if (!is_function && type != STT_NOTYPE) continue;
    GElf_Shdr home{};
    if ((!is_function || symbol.st_size == 0) &&
        (symbol.st_shndx >= SHN_LORESERVE ||
         gelf_getshdr(elf_getscn(file.elf(), symbol.st_shndx), &home) == nullptr ||
         (home.sh_flags & SHF_EXECINSTR) == 0 || symbol.st_value - home.sh_addr >= home.sh_size)) {
      continue;
    }
    const char* name = elf_strptr(file.elf(), table.header.sh_link, symbol.st_name);
    // Arm marks code and data with "$x" and "$d", and Thumb functions with bit 0.
    if (name == nullptr || name[0] == '\0' || name[0] == '$') continue;
    if (file.machine() == EM_ARM) symbol.st_value &= ~uint64_t{1};

    const unsigned bind = GELF_ST_BIND(symbol.st_info);
    const Binding strong = bind == STB_LOCAL ? Binding::kLocal : Binding::kGlobal;
    const Binding binding = bind == STB_WEAK ? Binding::kWeak : strong;
    if (type == STT_GNU_IFUNC) indirect_.push_back({symbol.st_value, 1, name, binding});
    if (symbol.st_size != 0) {
      symbols_.push_back({symbol.st_value, symbol.st_size, name, binding});
    } else {
      const uint64_t rest = home.sh_addr + home.sh_size - symbol.st_value;
      labels_.push_back({symbol.st_value, std::min(rest, kLongestUnsizedSymbol), name, binding});
    }
  }
  return table.size != 0;
}

bool SymbolTable::add_kallsyms(const std::string& path) {
  constexpr size_t kShortLine = 32;
  kallsyms_ = read_file(path);
  std::string_view text = kallsyms_;
  symbols_.reserve(text.size() / kShortLine);
  while (!text.empty()) {
    std::string_view line = take_line(text);  // ADDRESS TYPE NAME<tab>[MODULE]
    const uint64_t address = take_hex(line).value_or(0);
    if (address == 0 || line.size() < 3) continue;
    const char type = line[0];
    if (type != 'T' && type != 't' && type != 'W' && type != 'w') continue;
    const std::string_view name = line.substr(2, line.find('\t') - 2);
    const Binding strong = type == 't' ? Binding::kLocal : Binding::kGlobal;
    symbols_.push_back({address, 0, name, type == 'W' ? Binding::kWeak : strong});
  }
  return !symbols_.empty();
}

void SymbolTable::add_perf_map(PerfMap map) {
  perf_map_ = std::move(map);
  symbols_.reserve(perf_map_.functions.size());
  for (const auto& [start, function] : perf_map_.functions) {
    symbols_.push_back({start, function.size, function.name});
  }
}

std::optional<uint64_t> SymbolTable::address_of(std::string_view raw_name) const {
  for (const auto* table : {&labels_, &symbols_}) {
    const auto found = std::ranges::find(*table, raw_name, &FunctionSymbol::raw_name);
    if (found != table->end()) return found->start;
  }
  return std::nullopt;
}

void SymbolTable::index() {
  sort_symbols(symbols_);
  sort_symbols(labels_);
  sort_symbols(indirect_);

  std::vector<size_t> open;  // the symbols around the present one, outermost first
  for (size_t n = 0; n < symbols_.size(); ++n) {
    FunctionSymbol& symbol = symbols_[n];
    if (symbol.size == 0) {
      const uint64_t gap =
          n + 1 < symbols_.size() ? symbols_[n + 1].start - symbol.start : UINT64_MAX;
      symbol.size = std::min(gap, kLongestUnsizedSymbol);
    }
    while (!open.empty() &&
           symbol.start - symbols_[open.back()].start >= symbols_[open.back()].size) {
      open.pop_back();
    }
    if (!open.empty()) symbol.enclosed_by = n - open.back();
    open.push_back(n);
  }
}

void SymbolTable::name_stubs() const {
  for (const PltStub& stub : plt_stubs(*code_)) {
    std::string_view name = stub.target;
    if (const FunctionSymbol* own = find_in(indirect_, stub.resolver)) name = own->raw_name;
    // The first entry calls the dynamic linker, and goes by the name of its section.
    stubs_.push_back({stub.code.start, stub.code.end - stub.code.start,
                      name.empty() && stub.resolver == 0 ? stub.section : name, Binding::kGlobal,
                      !name.empty() || stub.resolver != 0});
  }
  sort_symbols(stubs_);
}

void SymbolTable::infer_functions() const {
  const std::vector<AddressRange> ranges = unwind_ranges(*code_);
  inferred_.reserve(ranges.size() + labels_.size());

  // Takes functions in order of address. Each ends the one before, and ends at the next symbol.
  auto next_symbol = symbols_.begin();
  uint64_t named_until = 0;
  const auto add = [&](FunctionSymbol function) {
    for (; next_symbol != symbols_.end() && next_symbol->start <= function.start; ++next_symbol) {
      named_until = std::max(named_until, next_symbol->start + next_symbol->size);
    }
    if (function.start < named_until) return;
    if (next_symbol != symbols_.end()) {
      function.size = std::min(function.size, next_symbol->start - function.start);
    }
    if (!inferred_.empty()) {
      FunctionSymbol& last = inferred_.back();
      last.size = std::min(last.size, function.start - last.start);
    }
    inferred_.push_back(function);
  };

  auto label = labels_.begin();
  for (const AddressRange& range : ranges) {
    for (; label != labels_.end() && label->start < range.start; ++label) add(*label);
    FunctionSymbol function{range.start, range.end - range.start, {}};
    // A label further inside a function does not end it. One that comes second is the exception:
    // the entry of a signal trampoline starts a byte early.
    for (; label != labels_.end() && label->start < range.end; ++label) {
      if (!function.raw_name.empty() || label->start - range.start > 1) continue;
      function = *label;
      function.size = range.end - label->start;
    }
    add(function);
  }
  std::for_each(label, labels_.end(), add);
}

const FunctionSymbol* SymbolTable::find(uint64_t address) const {
  const FunctionSymbol* symbol = find_in(symbols_, address);
  if (symbol != nullptr || code_ == nullptr) return symbol;
  if (is_in_plt(*code_, address)) {
    std::call_once(stubs_once_, [this] { name_stubs(); });
    return find_in(stubs_, address);
  }
  std::call_once(inferred_once_, [this] { infer_functions(); });
  return find_in(inferred_, address);
}

std::string_view SymbolTable::name(const FunctionSymbol& symbol) const {
  const std::string_view raw = symbol.raw_name;
  if (!raw.empty() && raw[0] != '_' && !symbol.is_plt) return raw;

  const std::lock_guard lock(names_mutex_);
  const auto [entry, is_new] = names_.try_emplace(&symbol);
  std::string& name = entry->second;
  if (is_new) {
    name = raw.empty() ? fmt::format("sub_{:x}", symbol.start) : demangle(std::string(raw));
    if (symbol.is_plt) name += "@plt";
  }
  return name;
}

}  // namespace perfregs::detail
