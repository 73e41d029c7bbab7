// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "scene.h"

#include <dlfcn.h>
#include <link.h>

#include <bit>
#include <cstring>
#include <stdexcept>

namespace perfregs::test {
namespace {

void* library() {
  static void* const handle = dlopen(SUBJECT_PATH, RTLD_LAZY);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return handle;
}

uint64_t load_address() {
  link_map* map = nullptr;
  dlinfo(library(), RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map->l_addr;
}

template <typename Lane>
std::vector<uint64_t> packed(const std::vector<Lane>& lanes) {
  std::vector<uint64_t> qwords((lanes.size() * sizeof(Lane) + 7) / 8);
  std::memcpy(qwords.data(), lanes.data(), lanes.size() * sizeof(Lane));
  return qwords;
}

template <typename Value>
Value value_or_zero(const std::map<unsigned, Value>& registers, unsigned number) {
  return registers.contains(number) ? registers.at(number) : Value();
}

}  // namespace

const Subject& Subject::get() {
  static const Subject subject = [] {
    constexpr uint64_t kPage = 4096;
    Subject found{SUBJECT_PATH, "\x01\x23\x45\x67\x89\xab\xcd\xef"};  // as it is linked
    const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(load_address());
    const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(load_address() + header->e_phoff);
    for (const ElfW(Phdr) & segment : std::span(segments, header->e_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      found.code_offset = segment.p_offset;
      found.code_size = (segment.p_filesz + kPage - 1) / kPage * kPage;
    }
    return found;
  }();
  return subject;
}

uint64_t Subject::offset_of(const char* function) {
  const void* address = dlsym(library(), function);
  if (address == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<uint64_t>(address) - load_address();
}

std::vector<uint64_t> floats(const std::vector<float>& lanes) { return packed(lanes); }
std::vector<uint64_t> doubles(const std::vector<double>& lanes) { return packed(lanes); }

Attr event_with(unsigned vector_qwords, unsigned vectors) {
  Attr attr;
  attr.name = "instructions";
  attr.sample_type |= fields({Field::kRegsIntr});
  attr.regs_intr = 0xff00ff;
  if (vector_qwords == 0) return attr;
  attr.simd_enabled = 1;
  attr.vector_qwords = vector_qwords;
  attr.vectors_intr = (uint64_t{1} << vectors) - 1;
  if (vector_qwords == 8) {
    attr.predicate_qwords = 1;
    attr.predicates_intr = 0xff;
  }
  return attr;
}

Scene::Scene(const Attr& event) : event_(event) {
  const Subject& subject = Subject::get();
  builder_.event(event).build_id(subject.path, subject.build_id).comm(kPid, 1, "app", true);
  map(kPid, 2, kBase, subject.path);
}

void Scene::map(uint32_t pid, uint64_t time, uint64_t base, const std::string& path) {
  const Subject& subject = Subject::get();
  builder_.mmap(pid, time, base + subject.code_offset, subject.code_size, subject.code_offset,
                path);
}

void Scene::sample(const char* function, const State& state, size_t count, uint16_t misc) {
  sample_at(kBase + Subject::offset_of(function) + 1, state, count, misc);
}

void Scene::sample_at(uint64_t ip, const State& state, size_t count, uint16_t misc, uint32_t pid,
                      uint64_t time) {
  const auto has = [&](Field field) { return (event_.sample_type & fields({field})) != 0; };
  Writer body = builder_.writer();
  body.u64(ip).u32(pid).u32(state.tid != 0 ? state.tid : pid).u64(time);
  if (has(Field::kPeriod)) body.u64(state.period);
  if (has(Field::kCallchain)) body.u64(state.callchain.size()).words(state.callchain);
  if (has(Field::kRaw)) {
    body.u32(state.raw.size())
        .bytes({reinterpret_cast<const char*>(state.raw.data()), state.raw.size()});
  }
  if (has(Field::kBranchStack)) {
    body.u64(state.branch_sources.size());
    for (const uint64_t from : state.branch_sources) body.words({from, 0, 0});
  }

  std::vector<uint64_t> words;
  const uint64_t gprs = event_.regs_intr | event_.regs_user;
  if (gprs != 0) words.push_back(event_.simd_enabled != 0 ? 6 : 2);
  for (unsigned n = 0; n < 64; ++n) {
    if ((gprs >> n & 1) != 0) words.push_back(value_or_zero(state.gprs, n));
  }
  if (event_.simd_enabled != 0) {
    const unsigned vectors = std::popcount(event_.vectors_intr);
    const unsigned masks = std::popcount(event_.predicates_intr);
    words.insert(words.end(), {vectors, event_.vector_qwords, masks, event_.predicate_qwords});
    for (unsigned n = 0; n < vectors; ++n) {
      std::vector<uint64_t> vector = value_or_zero(state.vectors, n);
      vector.resize(event_.vector_qwords);
      words.insert(words.end(), vector.begin(), vector.end());
    }
    for (unsigned n = 0; n < masks; ++n) words.push_back(value_or_zero(state.masks, n));
  }
  body.words(words);
  while (count-- != 0) builder_.sample(body, misc);
}

Recording Scene::open() {
  bytes_ = builder_.build();
  return Recording(std::as_bytes(std::span(bytes_)));
}

Report Scene::analyze(const AnalysisOptions& options) {
  Recording recording = open();
  return perfregs::analyze(recording, options);
}

}  // namespace perfregs::test
