// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/sample_parser.h"

#include <fmt/core.h>

#include <array>
#include <type_traits>
#include <utility>

namespace perfregs::detail {
namespace {

[[noreturn]] void overrun(const char* field) {
  throw Malformed(fmt::format("its {} field goes past the end of the record", field));
}

uint64_t little_endian_branch_flags(uint64_t flags) {
  constexpr std::array<unsigned, 9> kWidths = {1, 1, 1, 1, 16, 4, 2, 4, 3};
  uint64_t converted = 0;
  unsigned first = 0;
  for (const unsigned width : kWidths) {
    converted |= bit_field(flags, first, width, true) << first;
    first += width;
  }
  return converted;
}

// The qwords of a sample. Those of a big-endian one are swapped in place as they are taken.
template <bool kBigEndian>
class Words {
 public:
  using Word = std::conditional_t<kBigEndian, uint64_t, const uint64_t>;

  explicit Words(std::span<Word> words) : next_(words.data()), left_(words.size()) {}

  std::span<Word> array(uint64_t count, const char* field) {
    const std::span<Word> words = take(count, field);
    if constexpr (kBigEndian) {
      for (uint64_t& word : words) word = __builtin_bswap64(word);
    }
    return words;
  }

  uint64_t one(const char* field) { return array(1, field)[0]; }

  // Two u32, in the order of their addresses.
  std::pair<uint32_t, uint32_t> pair(const char* field) {
    const uint64_t word = kBigEndian ? std::rotl(one(field), 32) : one(field);
    return {static_cast<uint32_t>(word), word >> 32};
  }

  // A count of things that take `words_each`, checked so that multiplying cannot overflow.
  uint64_t count(size_t words_each, const char* field) {
    const uint64_t count = one(field);
    if (count > left_ || count * words_each > left_) overrun(field);
    return count;
  }

  Bytes bytes(uint64_t count, const char* field) {
    if (count > left_ * sizeof(uint64_t)) overrun(field);
    return std::as_bytes(take((count + 7) / 8, field)).first(count);
  }

  Bytes raw() {
    if (left_ == 0) overrun("RAW");
    const uint64_t size = load<uint32_t>(reinterpret_cast<const std::byte*>(next_), kBigEndian);
    return bytes(sizeof(uint32_t) + size, "RAW").subspan(sizeof(uint32_t));
  }

  std::span<const Branch> branches(uint64_t count) {
    const std::span<Word> words = array(count * 3, "BRANCH_STACK");
    if constexpr (kBigEndian) {
      for (size_t i = 2; i < words.size(); i += 3) words[i] = little_endian_branch_flags(words[i]);
    }
    return {reinterpret_cast<const Branch*>(words.data()), count};
  }

  const uint64_t* position() const { return next_; }

 private:
  std::span<Word> take(uint64_t count, const char* field) {
    if (count > left_) overrun(field);
    left_ -= count;
    return {std::exchange(next_, next_ + count), count};
  }

  Word* next_;
  size_t left_;
};

template <typename Words>
std::span<const uint64_t> parse_read(Words& words, uint64_t format) {
  if ((format & ~kKnownReadFormat) != 0) {
    throw Malformed(fmt::format("its READ field has an unknown format, {:#x}", format));
  }
  const uint64_t* const start = words.position();
  const size_t times = std::popcount(format & (kReadTimeEnabled | kReadTimeRunning));
  const size_t per_counter = 1 + std::popcount(format & (kReadId | kReadLost));
  const uint64_t counters = (format & kReadGroup) != 0 ? words.count(per_counter, "READ") : 1;
  words.array(times + counters * per_counter, "READ");
  return {start, words.position()};
}

template <typename Words>
void parse_branch_stack(Words& words, Sample& sample) {
  const uint64_t type = sample.event->branch_sample_type;
  const uint64_t count = words.count(3, "BRANCH_STACK");
  if ((type & kBranchHwIndex) != 0) words.one("BRANCH_STACK");
  sample.branches = words.branches(count);
  if ((type & kBranchCounters) != 0) sample.branch_counters = words.array(count, "BRANCH_STACK");
}

template <typename Words>
Bytes parse_user_stack(Words& words) {
  const Bytes room = words.bytes(words.one("STACK_USER"), "STACK_USER");
  if (room.empty()) return room;
  const uint64_t used = words.one("STACK_USER");
  if (used > room.size()) overrun("STACK_USER");
  return room.first(used);
}

}  // namespace

SampleParser::SampleParser(const EventTable& events, bool big_endian)
    : events_(events), big_endian_(big_endian), timed_(events.timed()) {}

const Sample& SampleParser::parse(const Record& record) {
  const size_t index = events_.of_sample(record.body, memo_);
  if (index == EventTable::kNone) throw Malformed("its id is not that of any event");
  const Event& event = events_.events()[index];
  if (&event != sample_.event) switch_to(event);

  const size_t count = record.body.size() / sizeof(uint64_t);
  const void* start = record.body.data();
  if (big_endian_ || reinterpret_cast<uintptr_t>(start) % alignof(uint64_t) != 0) {
    copy_.resize(kMaxRecordBytes / sizeof(uint64_t));
    start = std::memcpy(copy_.data(), start, count * sizeof(uint64_t));
  }
  if (big_endian_) {
    parse_fields(Words<true>({copy_.data(), count}));
  } else {
    parse_fields(Words<false>({static_cast<const uint64_t*>(start), count}));
  }
  sample_.moment = timed_ ? sample_.time : record.position;
  sample_.mode = cpu_mode(record.misc);
  sample_.exact_ip = (record.misc & kMiscExactIp) != 0;
  return sample_;
}

// Samples of one event set the same fields, so the rest need clearing only here.
void SampleParser::switch_to(const Event& event) {
  const auto counts = [](const RegisterSet& set) {
    const size_t gprs = std::popcount(set.gprs);
    const size_t vectors = std::popcount(set.vectors);
    const size_t predicates = std::popcount(set.predicates);
    return set.simd_abi ? Counts{gprs, vectors, predicates} : Counts{gprs + 2 * vectors, 0, 0};
  };
  sample_ = Sample();
  sample_.event = &event;
  sample_.period = event.period;
  sample_.intr.set_ = &event.intr;
  sample_.user.set_ = &event.user;
  intr_counts_ = counts(event.intr);
  user_counts_ = counts(event.user);
}

template <typename Words>
void SampleParser::parse_fields(Words words) {
  Sample& s = sample_;
  const auto has = [type = s.event->sample_type](Field field) {
    return (type & static_cast<uint64_t>(field)) != 0;
  };
  if (has(Field::kIdentifier)) s.id = words.one("IDENTIFIER");
  if (has(Field::kIp)) s.ip = words.one("IP");
  if (has(Field::kTid)) {
    const auto [pid, tid] = words.pair("TID");
    s.pid = static_cast<int32_t>(pid);
    s.tid = static_cast<int32_t>(tid);
  }
  if (has(Field::kTime)) s.time = words.one("TIME");
  if (has(Field::kAddr)) s.addr = words.one("ADDR");
  if (has(Field::kId)) s.id = words.one("ID");
  if (has(Field::kStreamId)) s.stream_id = words.one("STREAM_ID");
  if (has(Field::kCpu)) s.cpu = words.pair("CPU").first;
  if (has(Field::kPeriod)) s.period = words.one("PERIOD");
  if (has(Field::kRead)) s.read = parse_read(words, s.event->read_format);
  if (has(Field::kCallchain)) s.callchain = words.array(words.one("CALLCHAIN"), "CALLCHAIN");
  if (has(Field::kRaw)) s.raw = words.raw();
  if (has(Field::kBranchStack)) parse_branch_stack(words, s);
  if (has(Field::kRegsUser)) parse_registers(words, user_counts_, "REGS_USER", s.user);
  if (has(Field::kStackUser)) s.user_stack = parse_user_stack(words);
  if (has(Field::kWeight) || has(Field::kWeightStruct)) s.weight = words.one("WEIGHT");
  if (has(Field::kDataSrc)) s.data_src = words.one("DATA_SRC");
  if (has(Field::kTransaction)) s.transaction = words.one("TRANSACTION");
  if (has(Field::kRegsIntr)) parse_registers(words, intr_counts_, "REGS_INTR", s.intr);
  if (has(Field::kPhysAddr)) s.phys_addr = words.one("PHYS_ADDR");
  if (has(Field::kCgroup)) s.cgroup = words.one("CGROUP");
  if (has(Field::kDataPageSize)) s.data_page_size = words.one("DATA_PAGE_SIZE");
  if (has(Field::kCodePageSize)) s.code_page_size = words.one("CODE_PAGE_SIZE");
  if (has(Field::kAux)) s.aux = words.bytes(words.one("AUX"), "AUX");
}

template <typename Words>
void SampleParser::parse_registers(Words& words, const Counts& counts, const char* field,
                                   Registers& registers) {
  const uint64_t abi = words.one(field);
  const uint64_t word_size = abi & ~kRegsAbiSimd;
  if (abi != 0 && word_size != kRegsAbi32 && word_size != kRegsAbi64) {
    throw Malformed(fmt::format("its {} field has an unknown abi, {:#x}", field, abi));
  }
  registers.abi_ = abi;
  if (abi == 0) return;

  const RegisterSet& set = *registers.set_;
  registers.gprs_ = words.array(counts.gpr_words, field).data();
  registers.vector_count_ = 0;
  registers.predicate_count_ = 0;
  if ((abi & kRegsAbiSimd) == 0) {
    if (set.simd_abi) return;
    // Old XMM registers, if there are any, lie among the GPRs.
    registers.vectors_ = registers.gprs_;
    registers.vector_count_ = counts.gpr_words;
    registers.vector_stride_ = 1;
    registers.vector_qwords_ = set.vector_qwords;
    return;
  }

  const auto header = words.array(4, field);
  const uint64_t vectors = header[0];
  const uint64_t vector_qwords = header[1];
  const uint64_t predicates = header[2];
  const uint64_t predicate_qwords = header[3];
  if (vectors > counts.vectors || vector_qwords > set.vector_qwords ||
      predicates > counts.predicates || predicate_qwords > set.predicate_qwords) {
    throw Malformed(
        fmt::format("its {} field has {} vectors of {} qwords and {} predicates of {}, more than "
                    "the event asks for",
                    field, vectors, vector_qwords, predicates, predicate_qwords));
  }
  registers.vectors_ = words.array(vectors * vector_qwords, field).data();
  registers.vector_count_ = vectors;
  registers.vector_stride_ = vector_qwords;
  registers.vector_qwords_ = vector_qwords;
  registers.predicates_ = words.array(predicates * predicate_qwords, field).data();
  registers.predicate_count_ = predicate_qwords == 0 ? 0 : predicates;
  registers.predicate_qwords_ = predicate_qwords;
}

}  // namespace perfregs::detail
