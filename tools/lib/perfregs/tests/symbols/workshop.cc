// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "workshop.h"

#include <fmt/core.h>

#include <array>
#include <fstream>

#include "symbols/binary.h"

namespace perfregs::test {
namespace {

std::string nm_column(const std::string& symbol, const std::string& file, unsigned column) {
  return fmt::format("nm -P {} | awk '$1 == \"{}\" {{ print ${} }}'", file, symbol, column);
}

}  // namespace

Workshop::Workshop() {
  std::string pattern = home_ / "symbols-test-XXXXXX";
  directory_ = mkdtemp(pattern.data());
  fs::current_path(directory_);
  options_.build_id_cache = directory_ / "cache";
  options_.warn = [this](const std::string& text) { warnings_.push_back(text); };
  unsetenv("DEBUGINFOD_URLS");
  builder_.event(Attr()).comm(kPid, 1, "app", true);
}

Workshop::~Workshop() {
  fs::current_path(home_);
  fs::remove_all(directory_);
}

void Workshop::write(const fs::path& path, const std::string& text) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path) << text;
}

void Workshop::build(const std::string& compiler, const fs::path& file, const std::string& source) {
  write(file, source);
  run(fmt::format("{} -o app {}", compiler, file.string()));
}

uint64_t Workshop::address_of(const std::string& symbol, const std::string& file) {
  return std::stoull(run(nm_column(symbol, file, 3)), nullptr, 16);
}

uint64_t Workshop::size_of(const std::string& symbol, const std::string& file) {
  return std::stoull(run(nm_column(symbol, file, 4)), nullptr, 16);
}

Binary& Workshop::load(const fs::path& path) {
  Identity identity;
  identity.path = directory_ / path;
  const auto file = ElfFile::open(options_.symfs + identity.path);
  identity.build_id = file->build_id();
  identity.file_id = {.inode = file->status().st_ino, .device = file->status().st_dev};
  const Finder& finder = *finders_.emplace_back(std::make_unique<Finder>(metadata_, options_));
  return *binaries_.emplace_back(std::make_unique<Binary>(Binary::Kind::kFile, identity, finder));
}

std::string Workshop::name_at(Binary& binary, uint64_t address) {
  const FunctionSymbol* function = binary.function_at(address);
  return function != nullptr ? std::string(binary.name_of(*function)) : "";
}

Names Workshop::frames_at(Binary& binary, uint64_t address) {
  Names result;
  for (const auto& [function, source] : binary.debug_info()->frames_at(address)) {
    result.push_back(
        fmt::format("{} {}:{}", function, fs::path(source.file).filename().string(), source.line));
  }
  return result;
}

Names Workshop::names(bool on_disk) {
  const std::string bytes = builder_.build();
  if (on_disk) write("perf.data", bytes);
  Recording recording =
      on_disk ? Recording("perf.data") : Recording(std::as_bytes(std::span(bytes)));
  const Symbolizer symbolizer(recording, options_);
  Resolver resolver(symbolizer);
  Names result;
  recording.for_each_sample(
      [&](const Sample& s) { result.emplace_back(resolver.resolve(s).name); });
  for (const BinaryProblem& problem : symbolizer.problems()) {
    result.emplace_back(
        std::array{"missing", "changed", "unverified"}[static_cast<int>(problem.kind)]);
  }
  return result;
}

}  // namespace perfregs::test
