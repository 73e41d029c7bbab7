// SPDX-License-Identifier: GPL-2.0
#include "intel_pmu.h"

#include "arch_pebs.h"
#include "msr.h"

namespace pmu {
namespace {

std::unique_ptr<Pebs> MakePebs(Environment& env, const IntelCore& core,
                               const AdaptivePebs::Controls& controls) {
  if (core.HasArchPebs()) return std::make_unique<ArchPebs>(env, core);
  return std::make_unique<AdaptivePebs>(env, core, controls);
}

// Settles what no document defines: SSP without a shadow stack, and the registers and halves of
// registers that 32-bit code cannot name.
void FillUndefined(Environment& env, pmu_model_registers& registers) {
  const bool junk = env.options().junk_in_undefined;
  if (!registers.shadow_stack) registers.ssp = junk ? env.Random() : 0;
  if (registers.long_mode || !junk) return;
  for (unsigned n = 0; n < 32; n++) {
    registers.gpr[n] ^= env.Random() & (n < 8 ? Bits(63, 32) : Bits(63, 0));
    if (n < 8) continue;
    for (uint64_t& qword : registers.zmm[n]) qword = env.Random();
  }
}

}  // namespace

IntelPmu::IntelPmu(Environment& env, const IntelCore& core)
    : env_(env),
      core_(core),
      lbr_(Field(core.lbr.eax, 7, 0)),
      pebs_(MakePebs(env, core, pebs_controls_)),
      extra_values_(core.extra_msrs.size()),
      global_control_(core.AllCounters() & kGeneralCounters) {
  ApplyGlobalState();
}

void IntelPmu::ReceiveInit() {
  if (!env_.options().offline_resets_pebs) return;
  pebs_ = MakePebs(env_, core_, pebs_controls_);
  WriteFixedControl(0);
}

void IntelPmu::ApplyGlobalState() {
  counters_.SetGate((status_ & kCountersFrozen) != 0 ? 0 : global_control_);
  lbr_.SetFrozen((status_ & kLbrFrozen) != 0);
}

pmu_model_demand IntelPmu::Demand(Ring ring) const {
  pmu_model_demand demand = counters_.Demand(ring);
  if (lbr_.Records(ring)) demand.wants |= PMU_MODEL_WANT_COUNT | PMU_MODEL_WANT_BRANCHES;
  return demand;
}

bool IntelPmu::Retire(Ring ring, uint32_t count, const pmu_model_instruction* last) {
  const Counters::Outcome outcome = CountAndLog(ring, count, last);
  if (last == nullptr) return false;
  if (last->branch != PMU_MODEL_BRANCH_NONE) lbr_.Branch(*last, ring);
  if ((outcome.overflowed | outcome.alarmed) == 0 || !HandleOverflows(outcome, *last)) return false;

  if ((debug_control_ & kFreezeLbrOnPmi) != 0) status_ |= kLbrFrozen;
  if ((debug_control_ & kFreezeCountersOnPmi) != 0) status_ |= kCountersFrozen;
  ApplyGlobalState();
  return true;
}

void IntelPmu::Interrupt(uint64_t from_ip, Ring from, uint64_t to_ip, Ring to) {
  lbr_.Interrupt(from_ip, from, to_ip, to);
}

Counters::Outcome IntelPmu::CountAndLog(Ring ring, uint32_t count,
                                        const pmu_model_instruction* last) {
  if (!lbr_.Records(ring)) return counters_.Count(ring, count, last);
  std::array<uint64_t, Lbr::kLoggingCounters> before{};
  for (const unsigned counter : SetBits(logged_in_lbr_)) before[counter] = counters_.Value(counter);
  const Counters::Outcome outcome = counters_.Count(ring, count, last);
  for (const unsigned counter : SetBits(logged_in_lbr_)) {
    lbr_.AddEvents(counter, (counters_.Value(counter) - before[counter]) & kCounterBits);
  }
  lbr_.AddCycles(count);
  return outcome;
}

// Returns whether the PMI is due.
bool IntelPmu::HandleOverflows(Counters::Outcome outcome, const pmu_model_instruction& insn) {
  const uint64_t precise = pebs_->EnabledCounters();
  status_ |= outcome.overflowed;

  // Without PDIST an overflow only arms PEBS, and a later event causes the record.
  uint64_t armed = 0;
  for (const unsigned counter : SetBits(outcome.overflowed & precise & ~core_.PdistCounters())) {
    if (counters_.Value(counter) >= env_.options().pebs_delay) continue;
    counters_.SetAlarm(counter, env_.options().pebs_delay);
    armed |= Bit(counter);
  }

  const uint64_t triggered = (outcome.overflowed & ~armed) | outcome.alarmed;
  const bool drain = (triggered & precise) != 0 && WriteRecords(triggered & precise, insn);
  for (const unsigned counter : SetBits(core_.ReloadableCounters())) {
    if ((reload_triggers_[counter] & triggered) != 0) {
      counters_.SetValue(counter, pebs_->ReloadValue(counter));
    }
  }
  return drain || (triggered & interrupting_) != 0;
}

// Returns whether the buffer wants draining.
bool IntelPmu::WriteRecords(uint64_t counters, const pmu_model_instruction& insn) {
  Sample sample = {
      insn, counters_, lbr_, env_.ReadTsc(), Metrics(), ReadMsr(msr::kLoadLatency).value_or(0), {}};
  env_.ReadRegisters(sample.registers);
  FillUndefined(env_, sample.registers);

  uint64_t drain = 0;
  for (uint64_t left = counters; left != 0;) {
    const uint64_t owners = env_.options().sharing == Sharing::kSeparate ? left & -left : left;
    drain |= pebs_->WriteRecord(sample, owners);
    for (const unsigned counter : SetBits(owners)) {
      counters_.SetValue(counter, pebs_->ReloadValue(counter));
    }
    left &= ~owners;
  }
  if (!env_.options().record_keeps_overflow_bit) status_ &= ~counters;
  status_ |= drain;
  return drain != 0;
}

}  // namespace pmu
