// SPDX-License-Identifier: GPL-2.0
#include "cpu.h"

#include <cstring>
#include <stdexcept>

namespace {

Cpu& CpuOf(void* context) { return *static_cast<Cpu*>(context); }

void Store(Cpu::Memory& memory, uint64_t address, const void* data, size_t size) {
  for (size_t at = 0; at < size; at += 8) {
    memcpy(&memory[address + at], static_cast<const char*>(data) + at, 8);
  }
}

constexpr pmu_model_host kHost = {
    .read_registers =
        [](void* context, pmu_model_registers* registers) {
          *registers = CpuOf(context).registers;
          registers->rip = CpuOf(context).ip;
        },
    .read_tsc = [](void*) { return Cpu::kTsc; },
    .read_linear =
        [](void* context, uint64_t address, void* data, size_t size) {
          const Cpu::Memory& memory = CpuOf(context).linear;
          if (!memory.contains(address)) return false;
          memcpy(data, Cpu::Dump(memory, address, size).data(), size);
          return true;
        },
    .write_linear =
        [](void* context, uint64_t address, const void* data, size_t size) {
          Store(CpuOf(context).linear, address, data, size);
          return true;
        },
    .write_physical =
        [](void* context, uint64_t address, const void* data, size_t size) {
          Store(CpuOf(context).physical, address, data, size);
          return true;
        },
    .raise_pmi = [](void* context) { CpuOf(context).pmis.push_back(CpuOf(context).retired); },
    .trace = [](void* context, const char* line) { CpuOf(context).trace.append(line) += '\n'; },
};

}  // namespace

Cpu::Cpu(const char* profile, const std::string& options, unsigned index) {
  std::array<char, PMU_MODEL_ERROR_SIZE> error;
  model = pmu_model_new(profile, options.c_str(), index, &kHost, this, error.data());
  if (model == nullptr) throw std::invalid_argument(error.data());
  registers.long_mode = true;
  registers.xcr0 = 0xe7 | B(19);
}

std::array<uint32_t, 4> Cpu::Cpuid(uint32_t leaf, uint32_t subleaf, uint32_t from_host) const {
  std::array<uint32_t, 4> regs = {from_host, from_host, from_host, from_host};
  pmu_model_cpuid(model, leaf, subleaf, regs.data());
  return regs;
}

std::optional<uint64_t> Cpu::TryRead(uint32_t msr) const {
  uint64_t value = 0;
  const pmu_model_msr_result result = pmu_model_read_msr(model, msr, &value);
  EXPECT_NE(result, PMU_MODEL_MSR_NOT_PMU) << std::hex << msr;
  return result == PMU_MODEL_MSR_OK ? std::optional(value) : std::nullopt;
}

bool Cpu::TryWrite(uint32_t msr, uint64_t value) {
  const pmu_model_msr_result result = pmu_model_write_msr(model, msr, value);
  EXPECT_NE(result, PMU_MODEL_MSR_NOT_PMU) << std::hex << msr;
  return result == PMU_MODEL_MSR_OK;
}

uint64_t Cpu::Read(uint32_t msr) const {
  const auto value = TryRead(msr);
  EXPECT_TRUE(value) << std::hex << "rdmsr " << msr;
  return value.value_or(0);
}

void Cpu::Write(uint32_t msr, uint64_t value) {
  EXPECT_TRUE(TryWrite(msr, value)) << std::hex << "wrmsr " << msr << " = " << value;
}

std::optional<uint64_t> Cpu::Rdpmc(uint32_t ecx) const {
  uint64_t value = 0;
  return pmu_model_rdpmc(model, ecx, &value) ? std::optional(value) : std::nullopt;
}

uint64_t Cpu::WritableBits(uint32_t msr) {
  uint64_t bits = 0;
  for (unsigned bit = 0; bit < 64; bit++) bits |= TryWrite(msr, B(bit)) ? B(bit) : 0;
  return bits;
}

void Cpu::Start(unsigned counter, uint64_t select, uint64_t value) {
  Write(0x4c1 + counter, value);
  Write(0x186 + counter, select);
}

void Cpu::Retire(uint32_t count, const pmu_model_instruction* last) {
  retire_calls++;
  pmu_model_retire(model, cpl, count, last);
}

void Cpu::Run(uint64_t count) {
  while (count != 0) {
    const pmu_model_demand demand = pmu_model_get_demand(model, cpl);
    ASSERT_GE(demand.budget, 1U);
    const uint32_t step = std::min<uint64_t>(count, demand.budget);
    count -= step;
    retired += step;
    ip += step * kLength;
    pmu_model_instruction last = {};
    last.ip = ip - kLength;
    last.next_ip = ip;
    last.next_cpl = cpl;
    if (demand.wants != 0) Retire(step, step == demand.budget ? &last : nullptr);
  }
}

void Cpu::Execute(pmu_model_instruction insn, uint32_t reported_under) {
  const pmu_model_demand demand = pmu_model_get_demand(model, cpl);
  const uint32_t wanted_after = pmu_model_get_demand(model, insn.next_cpl).wants;
  const bool crosses = insn.next_cpl != cpl || insn.branch == PMU_MODEL_BRANCH_IRET;
  insn.ip = ip;
  insn.length = kLength;
  ip = insn.next_ip;
  retired++;
  if ((demand.wants & reported_under) != 0 || demand.budget == 1 ||
      (crosses && (demand.wants | wanted_after) != 0)) {
    Retire(1, &insn);
  } else if (demand.wants != 0) {
    Retire(1, nullptr);
  }
  cpl = insn.next_cpl;
}

void Cpu::Branch(pmu_model_branch kind, uint64_t target, std::optional<unsigned> new_cpl) {
  pmu_model_instruction insn = {};
  insn.branch = kind;
  insn.next_ip = target;
  insn.next_cpl = new_cpl.value_or(cpl);
  Execute(insn, PMU_MODEL_WANT_BRANCHES);
}

void Cpu::Access(std::optional<uint64_t> load, std::optional<uint64_t> store) {
  pmu_model_instruction insn = {};
  insn.next_ip = ip + kLength;
  insn.next_cpl = cpl;
  insn.loads = load.has_value();
  insn.load_address = load.value_or(0);
  insn.stores = store.has_value();
  insn.store_address = store.value_or(0);
  Execute(insn, PMU_MODEL_WANT_MEMORY);
}

void Cpu::Interrupt(unsigned vector, uint64_t handler) {
  pmu_model_interrupt(model, vector, ip, cpl, handler, 0);
  ip = handler;
  cpl = 0;
}

void Cpu::FillRegisters() {
  registers.rflags = 0x246;
  for (unsigned n = 0; n < 32; n++) {
    registers.gpr[n] = Gpr(n);
    for (unsigned qword = 0; qword < 8; qword++) registers.zmm[n][qword] = Lane(n, qword);
  }
  for (unsigned n = 0; n < 8; n++) registers.opmask[n] = Opmask(n);
}

Qwords Cpu::Lanes(unsigned first_register, unsigned first, unsigned last) {
  Qwords qwords;
  for (unsigned n = first_register; n < first_register + 16; n++) {
    for (unsigned qword = first; qword <= last; qword++) qwords.push_back(Lane(n, qword));
  }
  return qwords;
}

Qwords Cpu::GprGroup(uint64_t rip) {
  Qwords qwords = {0x246, rip};
  for (unsigned n = 0; n < 16; n++) qwords.push_back(Gpr(n));
  return qwords;
}

Qwords Cpu::Dump(const Memory& memory, uint64_t address, uint64_t bytes) {
  Qwords qwords;
  for (uint64_t at = address; at < address + bytes; at += 8) qwords.push_back(memory.at(at));
  return qwords;
}

Qwords Join(std::initializer_list<Qwords> parts) {
  Qwords all;
  for (const Qwords& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}
