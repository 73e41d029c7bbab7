// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Reads perf.data.
//
// Opening a recording makes one quick pass that collects everything but the samples. The side band
// is therefore complete before the first sample is looked at, so samples can be handled in any
// order, on any number of threads, in a fixed amount of memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "perfregs/event.h"
#include "perfregs/sample.h"
#include "perfregs/side_band.h"

namespace perfregs {

// Nothing can be read: no such file, not a recording, or no usable description of its events.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Something that is wrong with a recording of which the rest can be read.
struct Problem {
  enum class Kind {
    kDamage,   // the file is cut or corrupt
    kSkipped,  // an optional section or an unknown record was passed over; no sample is affected
  };
  Kind kind = Kind::kDamage;
  std::string file;
  uint64_t offset = 0;  // within compressed data, that of the compressed record
  std::string cause;
};

// What the recording says of itself. A string that it lacks is empty.
struct Metadata {
  Arch arch = Arch::kUnknown;
  std::string machine;  // "x86_64"
  std::string hostname;
  std::string os_release;
  std::string perf_version;
  std::string cpu;
  std::string cpuid;  // "AuthenticAMD,25,1,1"
  std::vector<std::string> command_line;
  bool pipe_mode = false;
  bool big_endian = false;
  bool compressed = false;
  size_t files = 1;         // more for the directory of perf record --threads
  uint64_t bytes = 0;       // of all files
  int64_t modified_ns = 0;  // when the file was last written, since 1970; 0 for a pipe
};

struct Totals {
  uint64_t samples = 0;                  // sample records; a walk leaves out the damaged ones
  uint64_t lost_samples = 0;             // dropped by the kernel or the hardware
  uint64_t throttles = 0;                // times that the kernel paused an event
  uint64_t aux_bytes = 0;                // of hardware trace, which is not decoded
  std::map<uint32_t, uint64_t> records;  // by PERF_RECORD_* type
};

// Consecutive samples, in file order.
class Batch {
 public:
  // The next sample, valid until the next call; nullptr at the end.
  virtual const Sample* next() = 0;
  // Which of the walk's threads has this batch: the index of its private state.
  virtual unsigned thread() const = 0;

 protected:
  ~Batch() = default;
};

struct Progress {
  enum class Phase { kReceiving, kIndexing, kWalking };
  Phase phase = Phase::kIndexing;
  uint64_t bytes = 0;
  uint64_t total_bytes = 0;  // 0 while a pipe is being received
};

class Recording {
 public:
  // Called often, by one thread at a time.
  using ProgressHandler = std::function<void(const Progress&)>;

  // Opens a file, the directory of perf record --threads, or "-" for standard input. A pipe is
  // first copied to an unnamed file in $TMPDIR. Throws Error.
  explicit Recording(const std::string& path, ProgressHandler progress = {});
  // Reads a recording in memory, which must outlive this object. Throws Error.
  explicit Recording(std::span<const std::byte> bytes);
  Recording(Recording&&) noexcept;
  Recording& operator=(Recording&&) noexcept;
  ~Recording();

  const Metadata& metadata() const;
  const Totals& totals() const;
  std::span<const Event> events() const;
  std::span<const BuildId> build_ids() const;
  // Sorted by moment, then by position.
  std::span<const SideBand> side_band() const;
  // Sorted in the same way.
  std::span<const KernelSymbol> kernel_symbols() const;

  // Calls `visit` for each whole sample, in file order, on this thread.
  void for_each_sample(const std::function<void(const Sample&)>& visit);

  // Hands every sample to `work`, a batch at a time, on `threads` threads at once. After each batch
  // `in_order` runs on the same thread, for one batch at a time and in file order. An exception
  // from either ends the walk and is thrown again here. Batches are dealt out in turn, so a thread
  // gets the same samples on every run. Throws Error if it finds that the file has shrunk.
  void for_each_batch(unsigned threads, const std::function<void(Batch&)>& work,
                      const std::function<void(unsigned thread)>& in_order = {});

  // Damage inside a sample is only found by a walk, so ask after one.
  std::vector<Problem> problems() const;
  bool damaged() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A good `threads` for Recording::for_each_batch: the CPUs that this process may use, at most 8.
unsigned default_threads();

}  // namespace perfregs
