// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Names the code and the thread of a sample.
//
// Binaries are found as perf finds them, and read when an address first falls into them. A file
// that is not the one that was recorded is never used.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/recording.h"

namespace perfregs {

namespace detail {
class Machine;
}

struct SymbolOptions {
  // The root of the recorded machine's files. With it, a file needs no proof but its place.
  std::string symfs;
  // By default $PERF_BUILDID_DIR, else ~/.debug. SYMFS/.debug is searched as well.
  std::string build_id_cache;
  std::string vmlinux;
  std::string kallsyms;
  // Is told, by one thread at a time, what could not be read of a file that is used all the same:
  // "/usr/bin/app: its split DWARF was not read...".
  std::function<void(const std::string&)> warn = {};
};

struct BinaryProblem {
  enum class Kind {
    kMissing,     // not found
    kChanged,     // found, but not the file that was recorded
    kUnverified,  // used, although the recording has no build id to prove it right
  };
  Kind kind = Kind::kMissing;
  std::string path;
  std::string detail;  // a phrase that follows the path: "has changed since it was recorded: ..."
};

// The strings live as long as the Symbolizer.
struct Symbol {
  // Demangled, without parameters; empty if unknown. A function that has no symbol but is in the
  // unwind tables is named after its address, as in "sub_4a30".
  std::string_view name;
  uint64_t offset = 0;      // from the start of `name`
  std::string_view binary;  // its path; empty if nothing was mapped there
};

// Safe to share between threads. It must not outlive the recording.
class Symbolizer {
 public:
  explicit Symbolizer(const Recording& recording, const SymbolOptions& options = {});
  ~Symbolizer();

  // The name that the sample's thread had at the time; empty if unknown.
  std::string_view comm(const Sample& sample) const;

  // Of the binaries that were looked at so far.
  std::vector<BinaryProblem> problems() const;

 private:
  friend class Resolver;
  std::unique_ptr<detail::Machine> machine_;
};

// One thread's cached way into a Symbolizer.
class Resolver {
 public:
  explicit Resolver(const Symbolizer& symbolizer);
  Resolver(Resolver&&) noexcept;
  ~Resolver();

  // What is at the sample's IP.
  Symbol resolve(const Sample& sample);
  // What is at another address, in the sample's process or in the kernel.
  Symbol resolve(const Sample& sample, uint64_t address);

 private:
  class Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace perfregs
