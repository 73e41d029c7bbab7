// SPDX-License-Identifier: GPL-2.0
// Writes the fixtures into the current directory. With a count, it also writes many.data: so many
// samples, whose IP and AX count up from 0. Then there is also missing.data, with a sample in each
// of 2,000 binaries that do not exist.
#include <fstream>

#include "builder.h"
#include "fixtures.h"

int main(int argc, char** argv) {
  using perfregs::Field;
  namespace test = perfregs::test;
  for (const auto& [name, bytes] : test::fixtures()) std::ofstream(name) << bytes;
  if (argc < 2) return 0;

  test::Builder builder({.pipe_mode = true});
  builder.event(
      {.sample_type = test::Attr().sample_type | test::fields({Field::kRegsIntr}), .regs_intr = 1});
  const uint64_t count = std::stoull(argv[1]);
  for (uint64_t n = 0; n < count; ++n) builder.sample(n, 7, n, {2, n});
  std::ofstream("many.data") << builder.build();

  test::Builder missing;
  missing.event({});
  for (uint32_t pid = 100; pid < 2100; ++pid) {
    missing.mmap(pid, 1, 0x400000, 0x1000, 0, "/no/such/directory/test-" + std::to_string(pid));
    missing.sample(0x400010, pid, 2);
  }
  std::ofstream("missing.data") << missing.build();
}
