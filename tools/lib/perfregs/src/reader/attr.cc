// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "reader/attr.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "perfregs/attr_layout.h"

namespace perfregs::detail {
namespace {

// The positions of the bit fields in AttrLayout::flags.
enum AttrFlag : unsigned {
  kExcludeUser = 4,
  kExcludeKernel = 5,
  kFreq = 10,
  kPreciseIp = 15,
  kSampleIdAll = 18,
};

// An attr of any size and byte order, cut or padded with zeros to the size that we know.
class PaddedAttr {
 public:
  PaddedAttr(Bytes attr, bool big_endian) : big_endian_(big_endian) {
    std::array<std::byte, sizeof(AttrLayout)> bytes{};
    std::copy_n(attr.begin(), std::min(attr.size(), bytes.size()), bytes.begin());
    fields_ = std::bit_cast<AttrLayout>(bytes);
  }

  template <typename T>
  T get(T AttrLayout::* field) const {
    return load<T>(reinterpret_cast<const std::byte*>(&(fields_.*field)), big_endian_);
  }

  unsigned flag(AttrFlag first, unsigned width = 1) const {
    return bit_field(get(&AttrLayout::flags), first, width, big_endian_);
  }

 private:
  AttrLayout fields_;
  bool big_endian_;
};

RegisterSet requested_registers(const PaddedAttr& attr, bool intr) {
  RegisterSet set;
  set.requested = true;
  set.gprs = attr.get(intr ? &AttrLayout::regs_intr : &AttrLayout::regs_user);
  set.simd_abi = attr.get(&AttrLayout::simd_enabled) != 0;
  if (!set.simd_abi) return set;
  set.vectors = attr.get(intr ? &AttrLayout::vectors_intr : &AttrLayout::vectors_user);
  set.predicates = attr.get(intr ? &AttrLayout::predicates_intr : &AttrLayout::predicates_user);
  set.vector_qwords = attr.get(&AttrLayout::vector_qwords);
  set.predicate_qwords = attr.get(&AttrLayout::predicate_qwords);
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
  cursor.take(offsetof(AttrLayout, size));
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
  event.type = static_cast<EventType>(attr.get(&AttrLayout::type));
  event.attr_size = bytes.size();
  event.config = attr.get(&AttrLayout::config);
  (attr.flag(kFreq) != 0 ? event.frequency : event.period) = attr.get(&AttrLayout::period);
  event.sample_type = attr.get(&AttrLayout::sample_type);
  event.read_format = attr.get(&AttrLayout::read_format);
  event.branch_sample_type = attr.get(&AttrLayout::branch_sample_type);
  event.precise_ip = attr.flag(kPreciseIp, 2);
  event.exclude_user = attr.flag(kExcludeUser) != 0;
  event.exclude_kernel = attr.flag(kExcludeKernel) != 0;
  event.sample_id_all = attr.flag(kSampleIdAll) != 0;
  if (event.has(Field::kRegsIntr)) event.intr = requested_registers(attr, /*intr=*/true);
  if (event.has(Field::kRegsUser)) event.user = requested_registers(attr, /*intr=*/false);
  const unsigned enabled = attr.get(&AttrLayout::simd_enabled);
  if ((enabled & ~(AttrLayout::kSimdNarrow | AttrLayout::kSimdAllowSkid)) ==
      AttrLayout::kSimdEnabled) {
    event.narrow = (enabled & AttrLayout::kSimdNarrow) != 0;
    event.allow_skid = (enabled & AttrLayout::kSimdAllowSkid) != 0;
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
