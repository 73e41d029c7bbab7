// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/attr.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace perfregs::detail {
namespace {

// Offsets in perf_event_attr.
enum AttrOffset : size_t {
  kType = 0,
  kSize = 4,
  kConfig = 8,
  kPeriod = 16,
  kSampleType = 24,
  kReadFormat = 32,
  kFlags = 40,
  kBranchSampleType = 72,
  kRegsUser = 80,
  kRegsIntr = 96,
  kSimdEnabled = 144,
  kPredicateQwords = 146,
  kVectorQwords = 148,
  kPredicatesIntr = 152,
  kPredicatesUser = 156,
  kVectorsIntr = 160,
  kVectorsUser = 168,
  kAttrBytes = 176,
};

// Positions of its bit fields.
enum AttrFlag : unsigned {
  kExcludeUser = 4,
  kExcludeKernel = 5,
  kFreq = 10,
  kPreciseIp = 15,
  kSampleIdAll = 18,
};

// sample_simd_regs_enabled carries these only if the rest of it is exactly 1.
constexpr unsigned kSimdNarrow = 0x8000;
constexpr unsigned kSimdAllowSkid = 0x4000;

class PaddedAttr {
 public:
  PaddedAttr(Bytes attr, bool big_endian) : big_endian_(big_endian) {
    std::copy_n(attr.begin(), std::min(attr.size(), bytes_.size()), bytes_.begin());
  }

  template <typename T = uint64_t>
  T get(AttrOffset offset) const {
    return load<T>(&bytes_[offset], big_endian_);
  }

  unsigned flag(AttrFlag first, unsigned width = 1) const {
    return bit_field(get(kFlags), first, width, big_endian_);
  }

 private:
  std::array<std::byte, kAttrBytes> bytes_{};
  bool big_endian_;
};

RegisterSet requested_registers(const PaddedAttr& attr, AttrOffset gprs, AttrOffset vectors,
                                AttrOffset predicates) {
  RegisterSet set;
  set.requested = true;
  set.gprs = attr.get(gprs);
  set.simd_abi = attr.get<uint16_t>(kSimdEnabled) != 0;
  if (!set.simd_abi) return set;
  set.vectors = attr.get(vectors);
  set.predicates = attr.get<uint32_t>(predicates);
  set.vector_qwords = attr.get<uint16_t>(kVectorQwords);
  set.predicate_qwords = attr.get<uint16_t>(kPredicateQwords);
  if (set.vector_qwords > kMaxVectorQwords) {
    throw Malformed(fmt::format("vectors of {} qwords are past the limit of {}", set.vector_qwords,
                                kMaxVectorQwords));
  }
  return set;
}

std::string base_name(const Event& event) {
  static constexpr std::array kHardware = {"cycles",
                                           "instructions",
                                           "cache-references",
                                           "cache-misses",
                                           "branches",
                                           "branch-misses",
                                           "bus-cycles",
                                           "stalled-cycles-frontend",
                                           "stalled-cycles-backend",
                                           "ref-cycles"};
  static constexpr std::array kSoftware = {
      "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
      "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
      "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
  // On a hybrid CPU the high half of a hardware event names its PMU.
  const auto hardware_event = static_cast<uint32_t>(event.config);
  if (event.type == EventType::kHardware && hardware_event < kHardware.size()) {
    return kHardware[hardware_event];
  }
  if (event.type == EventType::kSoftware && event.config < kSoftware.size()) {
    return kSoftware[event.config];
  }
  if (event.type == EventType::kRaw) return fmt::format("r{:x}", event.config);
  if (event.type == EventType::kTracepoint) return fmt::format("tracepoint-{}", event.config);
  if (event.type == EventType::kBreakpoint) return "breakpoint";
  return fmt::format("pmu{}/config={:#x}/", static_cast<uint32_t>(event.type), event.config);
}

// For a recording that lacks the names, or has lost them.
std::string default_name(const Event& event) {
  std::string modifiers;
  if (event.exclude_kernel != event.exclude_user) modifiers = event.exclude_kernel ? "u" : "k";
  modifiers.append(event.precise_ip, 'p');
  return modifiers.empty() ? base_name(event) : base_name(event) + ":" + modifiers;
}

template <size_t N>
void number_slots(uint64_t mask, std::array<uint8_t, N>& slots) {
  for (uint8_t slot = 0; mask != 0; mask &= mask - 1) slots[std::countr_zero(mask)] = slot++;
}

// Before the SIMD ABI, XMMn was bits 32 + 2n and 33 + 2n of the GPR mask. Its slot then counts
// qwords from the first GPR.
void adopt_old_xmm_bits(RegisterSet& set) {
  for (unsigned n = 0; n < 16; ++n) {
    const unsigned low = 32 + 2 * n;
    if ((set.gprs >> low & 3) != 3) continue;
    set.gprs &= ~(uint64_t{3} << low);
    set.vectors |= uint64_t{1} << n;
    set.vector_slot[n] = set.gpr_slot[low];
    set.vector_qwords = 2;
  }
}

}  // namespace

size_t attr_size(Bytes bytes, bool big_endian) {
  Cursor cursor(bytes, big_endian);
  cursor.take(kSize);
  const uint32_t claimed = cursor.u32();
  // The first version of the attr had no size field.
  const size_t size = claimed == 0 ? kSmallestAttrBytes : claimed;
  if (size < kSmallestAttrBytes || size > bytes.size()) {
    throw Malformed(
        fmt::format("an attr cannot be {} bytes long, with room for {}", size, bytes.size()));
  }
  return size;
}

Event parse_attr(Bytes bytes, bool big_endian) {
  const PaddedAttr attr(bytes, big_endian);
  Event event;
  event.type = static_cast<EventType>(attr.get<uint32_t>(kType));
  event.attr_size = bytes.size();
  event.config = attr.get(kConfig);
  (attr.flag(kFreq) != 0 ? event.frequency : event.period) = attr.get(kPeriod);
  event.sample_type = attr.get(kSampleType);
  event.read_format = attr.get(kReadFormat);
  event.branch_sample_type = attr.get(kBranchSampleType);
  event.precise_ip = attr.flag(kPreciseIp, 2);
  event.exclude_user = attr.flag(kExcludeUser) != 0;
  event.exclude_kernel = attr.flag(kExcludeKernel) != 0;
  event.sample_id_all = attr.flag(kSampleIdAll) != 0;
  if (event.has(Field::kRegsIntr)) {
    event.intr = requested_registers(attr, kRegsIntr, kVectorsIntr, kPredicatesIntr);
  }
  if (event.has(Field::kRegsUser)) {
    event.user = requested_registers(attr, kRegsUser, kVectorsUser, kPredicatesUser);
  }
  const unsigned enabled = attr.get<uint16_t>(kSimdEnabled);
  if ((enabled & ~(kSimdNarrow | kSimdAllowSkid)) == 1) {
    event.narrow = (enabled & kSimdNarrow) != 0;
    event.allow_skid = (enabled & kSimdAllowSkid) != 0;
  }
  event.name = default_name(event);
  return event;
}

void resolve_registers(RegisterSet& set, Arch arch) {
  set.arch = arch;
  number_slots(set.gprs, set.gpr_slot);
  number_slots(set.vectors, set.vector_slot);
  number_slots(set.predicates, set.predicate_slot);
  if (arch == Arch::kX86 && !set.simd_abi) adopt_old_xmm_bits(set);
}

}  // namespace perfregs::detail
