// SPDX-License-Identifier: GPL-2.0
// Takes arbitrary bytes for a function's instructions and for the registers that were sampled in
// it, and makes the report.
#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "builder.h"
#include "perfregs/analysis.h"

namespace perfregs::test {
namespace {

// The start of an input. The rest of it is the values of the registers, over and over.
struct Choices {
  uint8_t is_32_bit : 1;
  uint8_t exact : 1;
  uint8_t timer : 1;
  uint8_t width : 2;
  std::array<uint8_t, 2> sampled;  // offsets into the code
  std::array<uint8_t, 64> code;
};

// A library with one function, which takes all of `code`.
struct Library {
  explicit Library(const Choices& choices) : code(choices.code) {
    constexpr unsigned kCode = offsetof(Library, code);
    std::memcpy(header.e_ident, ELFMAG "\2\1\1", SELFMAG + 3);
    header.e_type = ET_DYN;
    header.e_machine = choices.is_32_bit != 0 ? EM_386 : EM_X86_64;
    header.e_version = EV_CURRENT;
    header.e_phoff = offsetof(Library, segment);
    header.e_phentsize = sizeof(segment);
    header.e_phnum = 1;
    header.e_shoff = offsetof(Library, sections);
    header.e_shentsize = sizeof(sections[0]);
    header.e_shnum = sections.size();
    header.e_shstrndx = 1;
    segment = {PT_LOAD, PF_R | PF_X, 0, 0, 0, sizeof(Library), sizeof(Library), 1};
    sections[1] = {0, SHT_STRTAB, 0, 0, offsetof(Library, names), sizeof(names), 0, 0, 1, 0};
    sections[2] = {1, SHT_SYMTAB,    0, 0, offsetof(Library, symbol), sizeof(symbol), 1, 0,
                   8, sizeof(symbol)};
    sections[3] = {9, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, kCode, kCode, sizeof(code), 0, 0, 1,
                   0};
    symbol = {10, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 3, kCode, sizeof(code)};
  }

  Elf64_Ehdr header{};
  Elf64_Phdr segment{};
  std::array<Elf64_Shdr, 4> sections{};
  Elf64_Sym symbol{};
  std::array<char, 16> names = {"\0.symtab\0.text"};
  decltype(Choices::code) code;
};

std::string record(const Choices& choices, std::string values, const std::string& path) {
  constexpr uint64_t kBase = 0x400000;
  constexpr unsigned kGprs = 16;
  constexpr unsigned kVectors = 4;
  constexpr unsigned kMasks = 2;
  constexpr unsigned kSamplesAtEachPlace = 16;
  const uint16_t qwords = std::array{2, 4, 8, 8}[choices.width];

  Builder builder;
  builder.event({.name = choices.timer != 0 ? "task-clock" : "instructions",
                 .type = choices.timer,
                 .sample_type = fields({Field::kIp, Field::kTid, Field::kTime, Field::kRegsIntr}),
                 .precise_ip = choices.exact * 2U,
                 .regs_intr = 0xff00ff,
                 .simd_enabled = 1,
                 .predicate_qwords = 1,
                 .vector_qwords = qwords,
                 .predicates_intr = (1 << kMasks) - 1,
                 .vectors_intr = (1 << kVectors) - 1});
  builder.mmap(7, 1, kBase, 0x1000, 0, path);

  const size_t simd_bytes = (kVectors * qwords + kMasks) * 8;
  while (values.size() < kGprs * 8 + simd_bytes) values += values;
  for (const uint8_t offset : choices.sampled) {
    Writer body;
    body.u64(kBase + offsetof(Library, code) + offset % choices.code.size()).u32(7).u32(7).u64(2);
    body.u64(choices.is_32_bit != 0 ? 5 : 6).bytes(values.substr(simd_bytes, kGprs * 8));
    body.words({kVectors, qwords, kMasks, 1}).bytes(values.substr(0, simd_bytes));
    const std::string sample =
        Builder().sample(body, kUserMode | choices.exact * kExactIp).records();
    Writer samples;
    for (unsigned n = 0; n < kSamplesAtEachPlace; ++n) samples.bytes(sample);
    builder.raw(samples);
  }
  return builder.build();
}

}  // namespace
}  // namespace perfregs::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace perfregs;
  test::Choices choices;
  if (size <= sizeof(choices)) return 0;
  std::memcpy(&choices, data, sizeof(choices));

  static const int fd = memfd_create("library", 0);
  const test::Library library(choices);
  if (pwrite(fd, &library, sizeof(library), 0) != sizeof(library)) std::abort();
  const std::string bytes = test::record(choices, std::string(data + sizeof(choices), data + size),
                                         fmt::format("/proc/self/fd/{}", fd));
  Recording recording(std::as_bytes(std::span(bytes)));
  AnalysisOptions options;
  options.symbols.symfs = "/";  // or it would look for the recorded process among the running ones
  const Report report = analyze(recording, options);
  // The code must have been found, or nothing was decoded.
  if (recording.damaged() || report.functions.size() != 1 ||
      report.functions[0].function != "text") {
    std::abort();
  }
  return 0;
}
