// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <algorithm>
#include <bit>

#include "perfregs/symbols.h"
#include "symbols/machine.h"

namespace perfregs {

using namespace detail;

Symbolizer::Symbolizer(const Recording& recording, const SymbolOptions& options)
    : machine_(std::make_unique<Machine>(recording, options)) {}

Symbolizer::~Symbolizer() = default;

std::string_view Symbolizer::comm(const Sample& sample) const {
  return machine_->comm(sample.tid, sample.moment);
}

std::vector<BinaryProblem> Symbolizer::problems() const { return machine_->problems(); }

class Resolver::Cache {
 public:
  explicit Cache(const Machine& machine)
      : locator(machine), entries_(std::bit_ceil(std::min(machine.samples(), kMostEntries))) {}

  Symbol symbol_at(const Location& location) {
    if (location.binary == nullptr) return {};
    Entry& entry = entries_[location.position & (entries_.size() - 1)];
    if (entry.location != location) {
      Binary& binary = *location.binary;
      entry = {location, {.name = {}, .binary = binary.path()}};
      const uint64_t address = binary.address_of(location.position);
      if (const FunctionSymbol* function = binary.function_at(address)) {
        entry.symbol.name = binary.name_of(*function);
        entry.symbol.offset = address - function->start;
      }
    }
    return entry.symbol;
  }

  Locator locator;

 private:
  struct Entry {
    Location location;
    Symbol symbol;
  };
  static constexpr uint64_t kMostEntries = 8192;

  std::vector<Entry> entries_;
};

Resolver::Resolver(const Symbolizer& symbolizer)
    : cache_(std::make_unique<Cache>(*symbolizer.machine_)) {}

Resolver::Resolver(Resolver&&) noexcept = default;

Resolver::~Resolver() = default;

Symbol Resolver::resolve(const Sample& sample) {
  return cache_->symbol_at(cache_->locator.locate(sample));
}

Symbol Resolver::resolve(const Sample& sample, uint64_t address) {
  return cache_->symbol_at(cache_->locator.locate(sample, address));
}

}  // namespace perfregs
