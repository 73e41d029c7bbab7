// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/site.h"

#include <algorithm>

#include "analysis/producer.h"
#include "analysis/sums.h"

namespace perfregs {
namespace {

using CodeStatus = InstructionReport::Code;
using Role = Operand::Role;

// Such an event samples instructions by how often they run, and others by how long they take.
bool counts_instructions(const Event& event) {
  constexpr uint32_t kHardwareInstructions = 1;
  // On a hybrid CPU, the upper half of the config names the PMU.
  return (event.type == EventType::kHardware &&
          static_cast<uint32_t>(event.config) == kHardwareInstructions) ||
         event.name.find("inst") != std::string::npos;
}

bool has_lanes(const RegisterUse& use) {
  return use.file == RegisterFile::kVector && use.visible() &&
         (use.role == Role::kInput || use.role == Role::kResult);
}

void count_values(LaneValues& values, const LaneMasks& masks, uint64_t active, bool zeros,
                  bool numbers) {
  const unsigned lanes = std::popcount(active);
  if (zeros) count_lanes(values.zero, lanes, masks.zero & active);
  if (!numbers) return;
  count_lanes(values.denormal, lanes, masks.denormal & active);
  count_lanes(values.nan, lanes, masks.nan & active);
  count_lanes(values.infinite, lanes, masks.infinite & active);
}

// For a register whose lanes do not matter.
inline Quality add_value(Watch& watch, const SampledState& state) {
  Quality quality = Quality::kNotCollected;
  if (watch.use.file == RegisterFile::kVector) {
    Vector vector;
    quality = state.read(watch.use, vector);
    if (quality == Quality::kExact) watch.counter.add(vector.data());
  } else {
    uint64_t value = 0;
    quality = state.read(watch.use, value);
    if (quality == Quality::kExact) watch.counter.add(value);
  }
  count(watch.coverage, quality);
  return quality;
}

}  // namespace

Watch::Watch(const RegisterUse& register_use)
    : use(register_use),
      counter((use.bytes() + 7) / 8),
      values(has_lanes(use) ? std::make_unique<LaneValues>() : nullptr) {}

bool is_probe(const Event& event) {
  return event.type == EventType::kTracepoint || event.type == EventType::kBreakpoint ||
         event.name.starts_with("uprobe") || event.name.starts_with("kprobe");
}

std::optional<Code> code_at(const SiteKey& key) {
  Binary* const binary = key.region.binary;
  const ElfFile* file = binary != nullptr ? binary->file() : nullptr;
  if (file == nullptr || (file->machine() != EM_X86_64 && file->machine() != EM_386)) return {};
  const auto address =
      binary->in_kernel() ? binary->address_of(key.position) : file->address_of(key.position);
  if (!address) return {};
  const auto bytes = file->code_at(*address);
  if (bytes.empty()) return {};
  return Code{bytes, *address, file->machine() == EM_X86_64};
}

Site::Site(const SiteKey& key, const Event& event, Arch arch, bool is_64_bit)
    : key_(key), is_64_bit_(is_64_bit), arch_(arch), address_(key.position) {
  Binary* const binary = key.region.binary;
  if (binary != nullptr) {
    address_ = binary->address_of(address_);
    function_ = binary->function_at(address_);
  }

  // A kprobe reports an address inside its instruction.
  const bool probe = is_probe(event);
  const bool in_kernel = binary != nullptr && binary->in_kernel();
  Instruction instruction;
  if (const auto code = probe && in_kernel ? std::nullopt : code_at(key)) {
    auto decoded = decode(*code, key.region.after);
    code_status_ = decoded ? CodeStatus::kDecoded : CodeStatus::kUndecodable;
    if (decoded) instruction = std::move(*decoded);
    if (!key.region.after && !probe && !counts_instructions(event) && function_ != nullptr) {
      const size_t back = std::min<uint64_t>(address_ - function_->start, kLongestArithmetic);
      const auto before = binary->file()->code_at(address_ - back);
      if (before.size() > back)
        stand_for_producer(instruction, {before.first(back), 0, code->is_64_bit});
    }
  }
  traits_ = instruction.traits;
  call_target_ = instruction.call_target;
  operand_count_ = instruction.operands.size();
  watches_.reserve(operand_count_);
  for (const RegisterUse& use : instruction.operands) watches_.emplace_back(use);
  if (traits_.lanes != 0) lanes_ = std::make_unique<LaneStatistics>();

  // Without its code, a program still gets a profile of each register. The kernel's code is nearly
  // always missing, and nobody asked about it.
  const bool blind = code_status_ == CodeStatus::kUnavailable && !in_kernel && !is_entry();
  if (probe || blind || is_entry() || traits_.operation == Operation::kCall) {
    watch_arguments(event, probe || blind, instruction);
    if (blind && !probe) {
      for (Watch& watch : watches_) watch.use.role = Role::kRegister;
    }
  }
}

void Site::watch_arguments(const Event& event, bool all_registers, const Instruction& instruction) {
  const auto watch = [&](RegisterFile file, unsigned number, ElementType type, Role role) {
    const bool is_gpr = file == RegisterFile::kGpr;
    const uint64_t recorded =
        is_gpr ? event.intr.gprs | event.user.gprs : event.intr.vectors | event.user.vectors;
    if ((recorded >> number & 1) == 0) return;
    const uint64_t written = is_gpr ? instruction.written_gprs : instruction.written_vectors;
    const bool lost = key_.region.after && (written >> number & 1) != 0;
    watches_.emplace_back(RegisterUse{
        .file = file,
        .number = static_cast<uint8_t>(number),
        .role = role,
        .visibility = lost ? Operand::Visibility::kOverwritten : Operand::Visibility::kVisible,
        .type = type});
  };

  const CallingConvention abi = convention();
  uint64_t rest = all_registers ? abi.data_registers() : 0;
  for (const unsigned number : abi.integer_arguments()) {
    watch(RegisterFile::kGpr, number, {}, Role::kArgument);
    rest &= ~(uint64_t{1} << number);
  }
  for (; rest != 0; rest &= rest - 1) {
    watch(RegisterFile::kGpr, std::countr_zero(rest), {}, Role::kRegister);
  }

  // The types come from DWARF, which is too slow to read for every function that is sampled.
  if (all_registers && !is_probe(event)) return;
  for (unsigned number = 0; number < abi.float_arguments(); ++number) {
    watch(RegisterFile::kVector, number, {ElementType::Kind::kFloat, 4}, Role::kArgument);
    watch(RegisterFile::kVector, number, {ElementType::Kind::kFloat, 8}, Role::kArgument);
  }
}

void Site::add(const SampledState& state) {
  ++samples_;
  bool uses_registers = false;
  Quality worst = lanes_ ? add_vectors(state) : Quality::kExact;
  for (size_t n = 0; n < watches_.size(); ++n) {
    Watch& watch = watches_[n];
    if (!watch.use.visible()) continue;
    const bool is_operand = n < operand_count_;
    uses_registers |= is_operand;
    if (watch.values || watch.use.role == Role::kMask) continue;
    const Quality quality = add_value(watch, state);
    if (is_operand) worst = std::max(worst, quality);
  }
  count(registers_, uses_registers ? worst : std::min(state.gprs(), state.vectors()));
}

Site::ActiveLanes Site::add_mask(const SampledState& state) {
  ActiveLanes active{.bits = low_bits(traits_.lanes)};
  const auto mask = std::ranges::find_if(
      watches_, [](const Watch& w) { return w.use.role == Role::kMask && w.use.visible(); });
  if (mask == watches_.end()) return active;

  uint64_t bits = 0;
  if (mask->use.file == RegisterFile::kVector) {
    Vector vector{};
    active.quality = state.read(mask->use, vector);
    bits = sign_bits(vector, mask->use.type.bytes, traits_.lanes);
    if (active.quality == Quality::kExact) mask->counter.add(vector.data());
  } else {
    active.quality = state.read(mask->use, bits);
    if (active.quality == Quality::kExact) mask->counter.add(bits & active.bits);
  }
  count(mask->coverage, active.quality);
  count(lanes_->mask_registers, active.quality);
  if (active.quality != Quality::kExact) return active;

  active.bits &= bits;
  count_lanes(lanes_->mask, traits_.lanes, active.bits);
  add_heat(&LaneHeat::active, active.bits);
  return active;
}

Quality Site::add_vectors(const SampledState& state) {
  const ActiveLanes active = add_mask(state);
  Quality worst = active.quality;
  LaneMasks any;
  bool zeros = false;
  bool numbers = false;
  bool has_operands = false;
  for (Watch& watch : watches_) {
    if (!watch.values) continue;
    has_operands = true;
    const RegisterUse& use = watch.use;
    Vector vector;
    // Without the mask, there is no telling which lanes are left over from other work.
    const Quality quality = std::max(state.read(use, vector), active.quality);
    count(watch.coverage, quality);
    worst = std::max(worst, quality);
    if (quality != Quality::kExact) continue;

    watch.counter.add(vector.data());
    const LaneMasks masks = classify_lanes(vector, use.type, use.lanes);
    const bool lined_up = use.lanes == traits_.lanes;
    count_values(*watch.values, masks, lined_up ? active.bits : low_bits(use.lanes), true,
                 use.is_number);
    if (!lined_up) continue;
    if (use.shows_zeros) {
      zeros = true;
      any.zero |= masks.zero;
    }
    if (use.is_number) {
      numbers = true;
      any.denormal |= masks.denormal;
      any.nan |= masks.nan;
      any.infinite |= masks.infinite;
    }
  }
  if (has_operands) count(lanes_->value_registers, worst);
  if (worst != Quality::kExact || !(zeros || numbers)) return worst;

  count_values(lanes_->values, any, active.bits, zeros, numbers);
  if (active.bits == low_bits(traits_.lanes)) {
    ++lanes_->unmasked_samples;
  } else {
    add_heat(&LaneHeat::valued, active.bits);
  }
  add_heat(&LaneHeat::zero, any.zero & active.bits);
  add_heat(&LaneHeat::denormal, any.denormal & active.bits);
  add_heat(&LaneHeat::nan, any.nan & active.bits);
  add_heat(&LaneHeat::infinite, any.infinite & active.bits);
  return worst;
}

void Site::add_heat(uint64_t LaneHeat::*row, uint64_t lanes) {
  if (lanes == 0) return;
  lanes_->heat.resize(traits_.lanes);
  for (; lanes != 0; lanes &= lanes - 1) ++(lanes_->heat[std::countr_zero(lanes)].*row);
}

void Site::merge(const Site& other) {
  samples_ += other.samples_;
  registers_ += other.registers_;
  // The lists differ only if the samples disagree on whether the task has 32 or 64 bits.
  const size_t common = watches_.size() == other.watches_.size() ? watches_.size() : operand_count_;
  for (size_t n = 0; n < std::min(common, other.watches_.size()); ++n) {
    Watch& watch = watches_[n];
    const Watch& more = other.watches_[n];
    watch.coverage += more.coverage;
    watch.counter.merge(more.counter);
    if (watch.values && more.values) *watch.values += *more.values;
  }
  if (!lanes_ || !other.lanes_) return;

  const LaneStatistics& more = *other.lanes_;
  lanes_->mask += more.mask;
  lanes_->mask_registers += more.mask_registers;
  lanes_->values += more.values;
  lanes_->value_registers += more.value_registers;
  lanes_->unmasked_samples += more.unmasked_samples;
  if (!more.heat.empty()) lanes_->heat.resize(traits_.lanes);
  for (size_t lane = 0; lane < more.heat.size(); ++lane) lanes_->heat[lane] += more.heat[lane];
}

Usage Site::usage() const {
  Usage usage = register_usage();
  usage.samples = samples_;
  if (code_status_ != CodeStatus::kDecoded) {
    usage.undecoded = samples_;
  } else if (traits_.width != Width::kNone && !traits_.width_is_incidental) {
    usage.widths[static_cast<size_t>(traits_.width)] = samples_;
  }
  return usage;
}

Usage Site::register_usage() const {
  Usage usage;
  if (lanes_) {
    usage.mask = lanes_->mask;
    usage.mask_registers = lanes_->mask_registers;
    usage.values = lanes_->values;
    usage.value_registers = lanes_->value_registers;
  }
  return usage;
}

std::vector<LaneHeat> Site::heat() const {
  if (!lanes_) return {};
  std::vector<LaneHeat> heat = lanes_->heat;
  heat.resize(traits_.lanes);
  for (LaneHeat& lane : heat) lane.valued += lanes_->unmasked_samples;
  return heat;
}

size_t Site::cost() const {
  constexpr size_t kHeatCellsPerUnit = 8;
  size_t cost = 1 + (lanes_ ? 1 + traits_.lanes / kHeatCellsPerUnit : 0);
  for (const Watch& watch : watches_) {
    if (watch.use.visible()) cost += watch.use.bytes() > 8 ? 3 : 1;
  }
  return cost;
}

}  // namespace perfregs
