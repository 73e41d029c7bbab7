// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Usage: symbols-judge SYMFS BINARY DEBUG-FILE
//
// Compares function, line and inline chain with llvm-symbolizer's, at random addresses in the code
// of SYMFS/BINARY. Our side has to find the debug file; llvm-symbolizer and nm are told where it
// is. Prints a count for each kind of outcome, and fails if a difference is not of a known kind.
#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <sstream>

#include "shell.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

namespace perfregs::test {

using namespace detail;

namespace {

constexpr size_t kAddresses = 10'000;
constexpr size_t kShownDifferences = 10;

using Chain = std::vector<InlineFrame>;

std::vector<uint64_t> random_addresses(const ElfFile& file) {
  std::vector<AddressRange> code;
  std::vector<double> weights;
  for (const ElfSection& section : file.sections()) {
    if ((section.header.sh_flags & SHF_EXECINSTR) == 0) continue;
    code.push_back({section.header.sh_addr, section.header.sh_addr + section.header.sh_size});
    weights.push_back(static_cast<double>(section.header.sh_size));
  }
  std::mt19937_64 random(1);
  std::discrete_distribution<size_t> choose(weights.begin(), weights.end());
  std::vector<uint64_t> addresses(kAddresses);
  for (uint64_t& address : addresses) {
    const AddressRange& range = code[choose(random)];
    address = range.start + random() % (range.end - range.start);
  }
  return addresses;
}

// For each address it prints FUNCTION and FILE:LINE:COLUMN for each frame, and then an empty line.
std::vector<Chain> ask_llvm(const std::string& file, const char* names) {
  std::istringstream output(run(fmt::format(
      "llvm-symbolizer --obj={} --inlines --no-demangle --functions={} <addresses", file, names)));
  std::vector<Chain> chains(1);
  for (std::string function, place; std::getline(output, function);) {
    if (function.empty()) {
      chains.emplace_back();
      continue;
    }
    std::getline(output, place);
    place.resize(place.rfind(':'));
    const size_t colon = place.rfind(':');
    const auto known = [](const std::string& text) { return text == "??" ? "" : text; };
    chains.back().push_back({known(function),
                             {known(place.substr(0, colon)),
                              static_cast<unsigned>(std::stoul(place.substr(colon + 1)))}});
  }
  chains.pop_back();
  if (chains.size() != kAddresses) throw std::runtime_error("llvm-symbolizer skipped addresses");
  return chains;
}

// Unlike us, LLVM also puts the directory of the compilation before a name if it is relative.
bool same_place(const SourceLine& ours, const SourceLine& theirs) {
  if (ours.line != theirs.line || ours.file.empty() != theirs.file.empty()) return false;
  std::string file = std::filesystem::path(ours.file).lexically_normal();
  const std::string their_file = std::filesystem::path(theirs.file).lexically_normal();
  if (their_file.starts_with('/')) return file == their_file;
  while (file.starts_with("../")) file.erase(0, 3);
  return their_file.ends_with(file);
}

std::string describe(const Chain& chain) {
  std::string text;
  for (const auto& [function, source] : chain)
    text += fmt::format("\n    {} {}:{}", function, source.file, source.line);
  return text;
}

class Judge {
 public:
  Judge(Binary& binary, const std::string& debug_file) : binary_(binary) {
    std::istringstream lines(
        run("nm -P --defined-only " + debug_file));  // NAME TYPE ADDRESS [SIZE]
    for (std::string line; std::getline(lines, line);) {
      std::string name;
      char type = 0;
      uint64_t start = 0;
      uint64_t size = 0;
      std::istringstream(line) >> name >> type >> std::hex >> start >> size;
      symbols_.emplace(name, AddressRange{start, start + size});
      names_.emplace(start, name);
    }
  }

  // Each of these gives the kind of outcome, or nothing for a difference that is not explained.

  // LLVM takes the name of the outermost function from the symbol table, as we do.
  std::string function(uint64_t address, const std::string& theirs) const {
    const FunctionSymbol* ours = binary_.function_at(address);
    if (ours != nullptr ? ours->raw_name == theirs && !theirs.empty() : theirs.empty())
      return "function: same";
    bool unsized = theirs.empty();
    for (auto [symbol, end] = symbols_.equal_range(theirs); symbol != end; ++symbol) {
      if (ours != nullptr && symbol->second.start == ours->start)
        return "function: another name for the same address";
      unsized |= symbol->second.start == symbol->second.end;
    }
    if (!unsized) return "";
    if (ours == nullptr) return "function: LLVM extends a symbol without a size over padding";
    if (ours->is_plt || ours->raw_name.starts_with(".plt"))
      return "function: LLVM has no name for a PLT stub";
    return ours->raw_name.empty() ? "function: only the unwind tables have it" : "";
  }

  // `linked` has linkage names, and `plain` the names of the source.
  std::string chain(uint64_t address, const Chain& linked, const Chain& plain) const {
    const Chain ours = binary_.debug_info()->frames_at(address);
    if (ours.empty())
      return plain.size() == 1 && plain[0].source.line == 0 ? "lines: none in either" : "";
    if (ours.size() != plain.size()) return "";
    for (size_t n = 0; n < ours.size(); ++n) {
      if (!same_place(ours[n].source, plain[n].source)) return "";
      const std::string& name = ours[n].function;
      if (name == demangle(linked[n].function) || name == plain[n].function) continue;
      const bool outermost = n + 1 == ours.size();
      if (outermost && is_alias(name, linked[n].function))
        return "lines: same, but for another name of the function";
      // A name that is too new for the demangler is made of the scopes in DWARF.
      const bool readable = demangle(linked[n].function) != linked[n].function && !outermost;
      if (readable || !name.ends_with("::" + plain[n].function)) return "";
    }
    return ours.size() == 1 ? "lines: same" : "lines: same, with inlined functions";
  }

 private:
  // Whether a symbol that is called `name` has the address of the symbol `raw`.
  bool is_alias(const std::string& name, const std::string& raw) const {
    const auto symbol = symbols_.find(raw);
    if (symbol == symbols_.end()) return false;
    const auto [first, last] = names_.equal_range(symbol->second.start);
    return std::any_of(first, last,
                       [&](const auto& alias) { return demangle(alias.second) == name; });
  }

  Binary& binary_;
  std::multimap<std::string, AddressRange> symbols_;
  std::multimap<uint64_t, std::string> names_;
};

int judge(const std::string& symfs, const std::string& path, const std::string& debug_file) {
  const auto file = ElfFile::open(symfs + path);
  if (!file) throw std::runtime_error(symfs + path + " is no ELF file");
  const Metadata metadata;
  const auto fail = [](const std::string& warning) { throw std::runtime_error(warning); };
  const Finder finder(metadata, {symfs, "/dev/null", "", "", fail});
  Binary binary(Binary::Kind::kFile, {path, file->build_id(), {}}, finder);

  const std::vector<uint64_t> addresses = random_addresses(*file);
  std::ofstream("addresses") << fmt::format("{:#x}\n", fmt::join(addresses, "\n"));
  const std::vector<Chain> linked = ask_llvm(debug_file, "linkage");
  const std::vector<Chain> plain = ask_llvm(debug_file, "short");

  const Judge judge(binary, debug_file);
  std::map<std::string, size_t> outcomes;
  size_t unexplained = 0;
  for (size_t n = 0; n < kAddresses; ++n) {
    const uint64_t address = addresses[n];
    for (const std::string& outcome : {judge.function(address, linked[n].back().function),
                                       judge.chain(address, linked[n], plain[n])}) {
      ++outcomes[outcome.empty() ? "UNEXPLAINED" : outcome];
      if (!outcome.empty() || ++unexplained > kShownDifferences) continue;
      const FunctionSymbol* function = binary.function_at(address);
      fmt::print("{:#x}\n  ours, in {}:{}\n  LLVM's:{}\n  with plain names:{}\n", address,
                 function != nullptr ? function->raw_name : "nothing",
                 describe(binary.debug_info()->frames_at(address)), describe(linked[n]),
                 describe(plain[n]));
    }
  }
  for (const auto& [outcome, count] : outcomes) fmt::print("{:6} {}\n", count, outcome);
  // Agreeing that nothing has a line proves nothing.
  return unexplained == 0 && outcomes["lines: none in either"] < kAddresses / 2 ? 0 : 1;
}

}  // namespace
}  // namespace perfregs::test

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: symbols-judge SYMFS BINARY DEBUG-FILE");
  return perfregs::test::judge(argv[1], argv[2], argv[3]);
} catch (const std::exception& error) {
  fmt::print(stderr, "symbols-judge: {}\n", error.what());
  return 2;
}
