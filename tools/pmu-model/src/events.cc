// SPDX-License-Identifier: GPL-2.0
#include "events.h"

#include <array>
#include <initializer_list>

#include "bits.h"

namespace pmu {
namespace {

constexpr uint16_t kNotTaken = Bit(PMU_MODEL_BRANCH_NOT_TAKEN);
constexpr uint16_t kConditionalTaken = Bit(PMU_MODEL_BRANCH_CONDITIONAL) | Bit(kTakenBackward);
constexpr uint16_t kConditional = kNotTaken | kConditionalTaken;
constexpr uint16_t kCall = Bit(PMU_MODEL_BRANCH_CALL) | Bit(PMU_MODEL_BRANCH_INDIRECT_CALL);
constexpr uint16_t kReturn = Bit(PMU_MODEL_BRANCH_RETURN);
constexpr uint16_t kIndirect =
    Bit(PMU_MODEL_BRANCH_INDIRECT_JUMP) | Bit(PMU_MODEL_BRANCH_INDIRECT_CALL);
constexpr uint16_t kFar = Bit(PMU_MODEL_BRANCH_FAR) | Bit(PMU_MODEL_BRANCH_IRET);
constexpr uint16_t kNearTaken =
    kConditionalTaken | Bit(PMU_MODEL_BRANCH_JUMP) | kCall | kReturn | kIndirect;
constexpr uint16_t kAnyBranch = kNotTaken | kNearTaken | kFar;

constexpr Event EachCycle(uint8_t amount) { return {.per_match = amount, .per_other = amount}; }
constexpr Event Branches(uint16_t kinds) { return {.branches = kinds, .per_match = 1}; }
constexpr Event Accesses(bool loads, bool stores) {
  return {.loads = loads, .stores = stores, .per_match = 1};
}

// The unit masks of BR_INST_RETIRED on Sapphire Rapids.
Event BranchesByCode(unsigned umask) {
  switch (umask) {
    case 0x00:
      return Branches(kAnyBranch);
    case 0x01:
      return Branches(kConditionalTaken);
    case 0x02:
      return Branches(kCall);
    case 0x08:
      return Branches(kReturn);
    case 0x10:
      return Branches(kNotTaken);
    case 0x11:
      return Branches(kConditional);
    case 0x20:
      return Branches(kNearTaken);
    case 0x40:
      return Branches(kFar);
    case 0x80:
      return Branches(kIndirect);
    default:
      return {};
  }
}

// On the later cores each bit adds a kind. The last is the first of the second unit mask.
Event BranchesByBits(unsigned umask) {
  constexpr auto kKinds = std::to_array<uint16_t>(
      {Bit(kTakenBackward), Bit(PMU_MODEL_BRANCH_CONDITIONAL), kNotTaken, kReturn,
       Bit(PMU_MODEL_BRANCH_INDIRECT_CALL), Bit(PMU_MODEL_BRANCH_CALL),
       Bit(PMU_MODEL_BRANCH_INDIRECT_JUMP), Bit(PMU_MODEL_BRANCH_JUMP), kFar});
  uint16_t kinds = umask == 0 ? kAnyBranch : 0;
  for (const unsigned bit : SetBits(umask & (Bit(kKinds.size()) - 1))) kinds |= kKinds[bit];
  return Branches(kinds);
}

Event IntelEventByCode(unsigned number, unsigned umask, const IntelCore& core) {
  if (number == 0xc4) return core.Version() < 6 ? BranchesByCode(umask) : BranchesByBits(umask);
  const bool atom = core.IsAtom();
  switch (umask << 8 | number) {
    case 0x003c:  // core cycles
    case 0x013c:  // reference cycles
    case 0x00c0:  // instructions
    case 0x02c2:  // retiring slots
      return EachCycle(1);
    case 0x01a4:
      return EachCycle(atom ? 0 : kSlotsPerCycle);
    case 0x02a4:
      return EachCycle(kSlotsPerCycle - 1);  // back-end bound slots
    case 0x81d0:
      return Accesses(true, false);
    case 0x82d0:
      return Accesses(false, true);
    case 0x83d0:
      return Accesses(true, true);
    // The load-latency and store-sampling events.
    case 0x01cd:
      return Accesses(!atom, false);
    case 0x02cd:
      return Accesses(false, !atom);
    case 0x05d0:
      return Accesses(atom, false);
    case 0x06d0:
      return Accesses(false, atom);
    default:
      return {};
  }
}

Event AmdEventByCode(unsigned number, unsigned umask) {
  switch (number) {
    case 0x029:
      return Accesses(Has(umask, 0), Has(umask, 1));
    case 0x076:  // cycles
    case 0x0c0:  // instructions
      return EachCycle(1);
    case 0x0c2:
      return Branches(kAnyBranch);
    case 0x0c4:
      return Branches(kNearTaken | kFar);
    case 0x0c6:
      return Branches(kFar);
    case 0x0c8:
      return Branches(kReturn);
    case 0x0d1:
      return Branches(kConditional);
    default:
      return {};
  }
}

// With a counter mask, a counter counts the cycles whose number of events passes a comparison.
Event ApplyCounterMask(Event event, uint64_t select, bool compare_equal) {
  constexpr unsigned kEdgeDetect = 18;
  constexpr unsigned kInvert = 23;
  if (Has(select, kEdgeDetect)) return {};
  const uint64_t mask = Field(select, 31, 24);
  if (mask == 0) return event;
  for (uint8_t* amount : {&event.per_match, &event.per_other}) {
    const bool passes = compare_equal ? *amount == mask : *amount >= mask;
    *amount = passes != Has(select, kInvert) ? 1 : 0;
  }
  return event;
}

}  // namespace

Event IntelEvent(uint64_t select, const IntelCore& core) {
  const unsigned umask = Field(select, 47, 40) << 8 | Field(select, 15, 8);
  return ApplyCounterMask(IntelEventByCode(Field(select, 7, 0), umask, core), select,
                          Has(select, 36));
}

Event AmdEvent(uint64_t select) {
  const unsigned number = Field(select, 35, 32) << 8 | Field(select, 7, 0);
  return ApplyCounterMask(AmdEventByCode(number, Field(select, 15, 8)), select, false);
}

Event IntelFixedEvent(unsigned number) {
  switch (number) {
    case 3:
      return EachCycle(kSlotsPerCycle);
    case 4:  // slots lost to bad speculation
    case 5:  // slots lost in the front end
      return {};
    default:  // instructions, core cycles, reference cycles, retiring slots
      return EachCycle(1);
  }
}

}  // namespace pmu
