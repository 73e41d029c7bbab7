// SPDX-License-Identifier: GPL-2.0
#include "lbr.h"

#include <algorithm>
#include <cstring>

#include "msr.h"

namespace pmu {
namespace {

// IA32_LBR_CTL.
constexpr unsigned kEnable = 0;
constexpr unsigned kRecordKernel = 1;
constexpr unsigned kRecordUser = 2;
constexpr unsigned kCallStack = 3;
constexpr uint64_t kFilters = Bits(22, 16);
constexpr uint64_t kValidControl = Bits(3, 0) | kFilters;

struct BranchClass {
  unsigned filter;  // bit of IA32_LBR_CTL
  unsigned type;    // code in an entry
};

constexpr BranchClass kOtherBranch = {22, 8};

std::optional<BranchClass> Classify(uint8_t branch) {
  switch (branch) {
    case PMU_MODEL_BRANCH_CONDITIONAL:
      return BranchClass{16, 0};
    case PMU_MODEL_BRANCH_JUMP:
      return BranchClass{17, 2};
    case PMU_MODEL_BRANCH_INDIRECT_JUMP:
      return BranchClass{18, 1};
    case PMU_MODEL_BRANCH_CALL:
      return BranchClass{19, 4};
    case PMU_MODEL_BRANCH_INDIRECT_CALL:
      return BranchClass{20, 3};
    case PMU_MODEL_BRANCH_RETURN:
      return BranchClass{21, 5};
    case PMU_MODEL_BRANCH_FAR:
    case PMU_MODEL_BRANCH_IRET:
      return kOtherBranch;
    default:
      return std::nullopt;
  }
}

struct EntryMsr {
  uint64_t Lbr::Entry::* field;
  std::optional<unsigned> age;  // none for the last-event record
};

std::optional<EntryMsr> DecodeEntryMsr(uint32_t address) {
  if (address == msr::kLastEventFrom) return EntryMsr{&Lbr::Entry::from, {}};
  if (address == msr::kLastEventTo) return EntryMsr{&Lbr::Entry::to, {}};
  if (address == msr::kLastEventInfo) return EntryMsr{&Lbr::Entry::info, {}};
  const unsigned age = address % Lbr::kMaxDepth;
  if (address - age == msr::kLbrFrom) return EntryMsr{&Lbr::Entry::from, age};
  if (address - age == msr::kLbrTo) return EntryMsr{&Lbr::Entry::to, age};
  if (address - age == msr::kLbrInfo) return EntryMsr{&Lbr::Entry::info, age};
  return std::nullopt;
}

struct XsaveComponent {
  uint64_t control = 0;
  uint64_t depth = 0;
  Lbr::Entry last_event;
  std::array<Lbr::Entry, Lbr::kMaxDepth> entries{};
  bool operator==(const XsaveComponent&) const = default;
};
static_assert(sizeof(XsaveComponent) == PMU_MODEL_LBR_XSAVE_SIZE);

}  // namespace

bool Lbr::Owns(uint32_t address) {
  return address == msr::kLbrControl || address == msr::kLbrDepth || DecodeEntryMsr(address);
}

std::optional<uint64_t> Lbr::ReadMsr(uint32_t address) const {
  if (const auto reg = DecodeEntryMsr(address)) {
    return (reg->age ? EntryAt(*reg->age) : last_event_).*reg->field;
  }
  return address == msr::kLbrControl ? control_ : depth_;
}

bool Lbr::WriteMsr(uint32_t address, uint64_t value) {
  if (const auto reg = DecodeEntryMsr(address)) {
    if (!reg->age) {
      last_event_.*reg->field = value;
    } else if (*reg->age < depth_) {
      entries_[Slot(*reg->age)].*reg->field = value;
    }
    return true;
  }
  if (address == msr::kLbrControl) return StoreIfValid(control_, value, kValidControl);
  if (value == 0 || value > kMaxDepth || value % 8 != 0 || !Has(depths_, value / 8 - 1))
    return false;
  depth_ = value;
  entries_ = {};
  return true;
}

bool Lbr::Save(uint8_t* area) const {
  XsaveComponent state = {.control = control_, .last_event = last_event_};
  for (unsigned age = 0; age < depth_; age++) state.entries[age] = EntryAt(age);
  if (state == XsaveComponent{}) return false;
  state.depth = depth_;
  memcpy(area, &state, sizeof(state));
  return true;
}

bool Lbr::Restore(const uint8_t* area) {
  XsaveComponent state;
  if (area != nullptr) memcpy(&state, area, sizeof(state));
  if (!StoreIfValid(control_, state.control, kValidControl)) return false;
  last_event_ = state.last_event;
  // The depth is never restored. It only tells whether the saved entries still fit.
  if (state.depth != depth_) state.entries = {};
  entries_ = state.entries;
  newest_ = 0;
  return true;
}

bool Lbr::Records(Ring ring) const {
  return Has(control_, kEnable) && !frozen_ && (control_ & kFilters) != 0 &&
         Has(control_, ring == kKernel ? kRecordKernel : kRecordUser);
}

void Lbr::Branch(const pmu_model_instruction& insn, Ring ring) {
  // A branch between rings is judged by the ring in which it ends.
  if (!Records(RingOf(insn.next_cpl))) return;
  const auto kind = Classify(insn.branch);
  if (!kind || !Has(control_, kind->filter)) return;
  if (Has(control_, kCallStack)) {
    if (insn.branch == PMU_MODEL_BRANCH_RETURN) return Pop();
    // A call to the next instruction only fetches its address, and never returns.
    if (insn.branch == PMU_MODEL_BRANCH_CALL && insn.next_ip == insn.ip + insn.length) return;
  }
  Push(insn.ip, ring, insn.next_ip, kind->type);
}

void Lbr::Interrupt(uint64_t from_ip, Ring from, uint64_t to_ip, Ring to) {
  if (Records(from)) last_event_ = EntryAt(0);
  if (Records(to) && Has(control_, kOtherBranch.filter)) {
    Push(from_ip, from, to_ip, kOtherBranch.type);
  }
}

void Lbr::Push(uint64_t from_ip, Ring from, uint64_t to_ip, unsigned type) {
  constexpr uint64_t kCyclesValid = Bit(60);
  uint64_t info = std::min<uint64_t>(cycles_, 0xffff) | uint64_t{type} << 56 | kCyclesValid;
  for (unsigned counter = 0; counter < kLoggingCounters; counter++) {
    info |= std::min<uint64_t>(events_[counter], 3) << (32 + 2 * counter);
  }
  cycles_ = 0;
  events_ = {};
  newest_ = Slot(depth_ - 1);
  // An address in a ring that is filtered out is not given away.
  entries_[newest_] = {Records(from) ? from_ip : ~uint64_t{0}, to_ip, info};
}

void Lbr::Pop() {
  entries_[Slot(0)] = {};
  newest_ = Slot(1);
}

}  // namespace pmu
