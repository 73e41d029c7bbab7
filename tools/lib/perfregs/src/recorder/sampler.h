// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Turns a stopped thread into a snapshot, and records the side band that a reader needs for it.
#pragma once

#include "recorder/tasks.h"

namespace perfregs::detail::recorder {

class Sampler {
 public:
  Sampler(Records& records, MappedFiles& files) : records_(records), files_(files) {}

  // All but the callers. False if the thread has just been killed.
  bool capture(Thread& thread, const Gprs& gprs, Memory& memory, Reach reach, Snapshot& snapshot);
  void unwind(Thread& thread, Memory& memory, Snapshot& snapshot);

  std::optional<Instruction> instruction_at(const Gprs& gprs, Memory& memory) {
    return decoder_.decode(memory, gprs.rip, gprs.is_64_bit());
  }

 private:
  bool scan_mappings(Thread& thread, uint64_t time);

  Records& records_;
  MappedFiles& files_;
  Decoder decoder_;
};

}  // namespace perfregs::detail::recorder
