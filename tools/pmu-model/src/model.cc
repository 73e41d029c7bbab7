// SPDX-License-Identifier: GPL-2.0
// The C interface, and what is the same for every profile: the PMI's skid and the MSR trace.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <exception>
#include <memory>

#include "amd_pmu.h"
#include "cpuid.h"
#include "environment.h"
#include "handler_cost.h"
#include "inspector.h"
#include "intel_pmu.h"
#include "msr.h"
#include "pmu-model.h"

using pmu::Bit;
using pmu::PmuKind;
using pmu::RingOf;
using pmu::Trace;

struct pmu_model {
  const pmu::Profile& profile;
  std::unique_ptr<const pmu::IntelCore> core;  // null without an Intel PMU
  pmu::Environment env;
  std::unique_ptr<pmu::Pmu> pmu = nullptr;
  mutable pmu::HandlerCost cost = {};  // also counts reads
  pmu::Inspector inspector = {};
  uint32_t skid_left = 0;  // instructions until the PMI; 0 if none is on its way
};

namespace {

std::unique_ptr<pmu::Pmu> MakePmu(pmu_model& model) {
  switch (model.profile.kind) {
    case PmuKind::kIntel:
      return std::make_unique<pmu::IntelPmu>(model.env, *model.core);
    case PmuKind::kAmd:
      return std::make_unique<pmu::AmdPmu>();
    default:
      return std::make_unique<pmu::Pmu>();
  }
}

void RaisePmi(pmu_model& model) {
  model.skid_left = 0;
  if (model.env.options().measure_cost) model.cost.PmiRaised();
  model.env.Log(Trace::kRecords, "PMI");
  model.env.RaisePmi();
}

void EndSkid(pmu_model& model) {
  if (model.skid_left != 0) RaisePmi(model);
}

pmu::Leaf Cpuid(const pmu_model& model, uint32_t leaf, uint32_t subleaf, pmu::Leaf from_host) {
  const pmu::Options& options = model.env.options();
  if (leaf == pmu::HandlerCost::kLeaf && options.measure_cost) return model.cost.Totals(subleaf);
  if (leaf == pmu::Inspector::kLeaf && options.inspect) return model.inspector.Report(subleaf);
  return AmendCpuid(model.profile, model.core.get(), leaf, subleaf, from_host);
}

const char* OrEmpty(const char* text) { return text != nullptr ? text : ""; }

void CopyMessage(const std::exception& problem, char* error) {
  snprintf(error, PMU_MODEL_ERROR_SIZE, "%s", problem.what());
}

}  // namespace

bool pmu_model_describe(const char* profile, const char* options, pmu_model_cpu* cpu,
                        char* error) try {
  const pmu::Profile& found = pmu::FindProfile(OrEmpty(profile));
  const pmu::Signature signature =
      pmu::ParseOptions(OrEmpty(options)).signature.value_or(found.signature);
  const bool amd = found.kind == PmuKind::kAmd;
  *cpu = {.vendor = amd ? "AuthenticAMD" : "GenuineIntel",
          .family = signature.family,
          .model = signature.model,
          .stepping = signature.stepping,
          .max_leaf = found.max_leaf,
          .features = found.features,
          .pmi_masks_lvt = !amd};
  return true;
} catch (const std::exception& problem) {
  CopyMessage(problem, error);
  return false;
}

pmu_model* pmu_model_new(const char* profile, const char* options, unsigned int cpu_index,
                         const pmu_model_host* host, void* context, char* error) try {
  const pmu::Profile& found = pmu::FindProfile(OrEmpty(profile));
  const pmu::Options parsed = pmu::ParseOptions(OrEmpty(options));
  std::unique_ptr<pmu_model> model(
      new pmu_model{found, found.MakeCore(cpu_index, parsed), {parsed, cpu_index, *host, context}});
  model->pmu = MakePmu(*model);
  return model.release();
} catch (const std::exception& problem) {
  CopyMessage(problem, error);
  return nullptr;
}

void pmu_model_free(pmu_model* model) { delete model; }

void pmu_model_reset(pmu_model* model, pmu_model_reset_kind kind) {
  model->skid_left = 0;
  model->cost = {};
  if (kind == PMU_MODEL_RESET_INIT) {
    model->pmu->ReceiveInit();
  } else {
    model->pmu = MakePmu(*model);
  }
}

void pmu_model_cpuid(const pmu_model* model, uint32_t leaf, uint32_t subleaf, uint32_t* regs) {
  const pmu::Leaf answer = Cpuid(*model, leaf, subleaf, {regs[0], regs[1], regs[2], regs[3]});
  std::ranges::copy(std::array{answer.eax, answer.ebx, answer.ecx, answer.edx}, regs);
}

bool pmu_model_owns_msr(const pmu_model* model, uint32_t msr) {
  // IA32_DEBUGCTL exists without a PMU too, but is then no business of the model's.
  return msr == pmu::msr::kDebugControl ? model->core != nullptr : pmu::msr::BelongsToPmu(msr);
}

pmu_model_msr_result pmu_model_read_msr(const pmu_model* model, uint32_t msr, uint64_t* value) {
  if (!pmu_model_owns_msr(model, msr)) return PMU_MODEL_MSR_NOT_PMU;
  model->cost.MsrRead();
  const auto result = model->pmu->ReadMsr(msr);
  if (!result) {
    model->env.Log(Trace::kMsrs, "rdmsr %#x: #GP", msr);
    return PMU_MODEL_MSR_FAULT;
  }
  model->env.Log(Trace::kMsrs, "rdmsr %#x = %#" PRIx64, msr, *result);
  *value = *result;
  return PMU_MODEL_MSR_OK;
}

pmu_model_msr_result pmu_model_write_msr(pmu_model* model, uint32_t msr, uint64_t value) {
  if (!pmu_model_owns_msr(model, msr)) return PMU_MODEL_MSR_NOT_PMU;
  model->cost.MsrWritten();
  const bool stored = model->pmu->WriteMsr(msr, value);
  model->env.Log(Trace::kMsrs, "wrmsr %#x = %#" PRIx64 "%s", msr, value, stored ? "" : ": #GP");
  if (!stored) return PMU_MODEL_MSR_FAULT;
  if (model->env.options().inspect) model->inspector.Written(msr, value);
  // WRMSR takes longer than any real skid. Were the PMI to outlast it, it could arrive after the
  // driver has dealt with its cause and forgotten it.
  EndSkid(*model);
  return PMU_MODEL_MSR_OK;
}

uint64_t pmu_model_misc_enable(const pmu_model* model, uint64_t value) {
  constexpr uint64_t kPerfmonAvailable = Bit(7);
  constexpr uint64_t kNoBts = Bit(11);
  constexpr uint64_t kNoDsPebs = Bit(12);
  value = (value & ~kPerfmonAvailable) | kNoBts | kNoDsPebs;
  if (model->core == nullptr) return value;
  return (model->core->HasArchPebs() ? value : value & ~kNoDsPebs) | kPerfmonAvailable;
}

bool pmu_model_rdpmc(const pmu_model* model, uint32_t ecx, uint64_t* value) {
  model->cost.CounterRead();
  const auto result = model->pmu->Rdpmc(ecx);
  if (result) *value = *result;
  return result.has_value();
}

bool pmu_model_lbr_save(const pmu_model* model, uint8_t* area) {
  const pmu::Lbr* lbr = model->pmu->lbr();
  return lbr != nullptr && lbr->Save(area);
}

bool pmu_model_lbr_restore(pmu_model* model, const uint8_t* area) {
  pmu::Lbr* lbr = model->pmu->lbr();
  return lbr != nullptr && lbr->Restore(area);
}

pmu_model_demand pmu_model_get_demand(const pmu_model* model, unsigned int cpl) {
  pmu_model_demand demand = model->pmu->Demand(RingOf(cpl));
  if (model->skid_left != 0) demand.budget = std::min(demand.budget, model->skid_left);
  if (model->skid_left != 0 || model->cost.InHandler()) demand.wants |= PMU_MODEL_WANT_COUNT;
  return demand;
}

void pmu_model_retire(pmu_model* model, unsigned int cpl, uint32_t count,
                      const pmu_model_instruction* last) {
  model->cost.Retire(count, last);
  const bool requested = model->pmu->Retire(RingOf(cpl), count, last);
  // A request made while a PMI is on its way is served by that one.
  if (model->skid_left > count) {
    model->skid_left -= count;
  } else if (model->skid_left != 0 || (requested && model->env.options().skid == 0)) {
    RaisePmi(*model);
  } else if (requested) {
    model->skid_left = model->env.options().skid;
  }
}

void pmu_model_interrupt(pmu_model* model, unsigned int vector, uint64_t from_ip,
                         unsigned int from_cpl, uint64_t to_ip, unsigned int to_cpl) {
  constexpr unsigned kNmi = 2;
  if (vector == kNmi) model->cost.NmiDelivered(from_ip);
  model->pmu->Interrupt(from_ip, RingOf(from_cpl), to_ip, RingOf(to_cpl));
}

void pmu_model_state_saved(pmu_model* model, uint64_t components) {
  model->cost.StateSaved(components);
}

void pmu_model_halt(pmu_model* model) { EndSkid(*model); }

void pmu_model_set_guest_mode(pmu_model* model, bool in_guest) {
  model->pmu->SetGuestMode(in_guest);
}
