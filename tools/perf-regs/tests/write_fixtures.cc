// SPDX-License-Identifier: GPL-2.0
// Writes the fixtures into the current directory. With a count, it also writes many.data: so many
// samples, whose IP and AX count up from 0.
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
}
