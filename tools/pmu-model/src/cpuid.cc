// SPDX-License-Identifier: GPL-2.0
#include "cpuid.h"

namespace pmu {
namespace {

void SetFlag(uint32_t& reg, unsigned bit, bool on) { reg = on ? reg | Bit(bit) : reg & ~Bit(bit); }

}  // namespace

Leaf AmendCpuid(const Profile& profile, const IntelCore* core, uint32_t leaf, uint32_t subleaf,
                Leaf from_host) {
  const bool intel = core != nullptr;
  Leaf regs = from_host;
  switch (leaf) {
    case 1:
      SetFlag(regs.ecx, 2, intel);   // 64-bit debug store
      SetFlag(regs.ecx, 15, intel);  // IA32_PERF_CAPABILITIES
      SetFlag(regs.edx, 21, intel);  // debug store
      return regs;
    case 7:
      if (subleaf == 0) {
        SetFlag(regs.edx, 15, profile.IsHybrid());
        SetFlag(regs.edx, 19, intel);  // arch LBR
        if (intel && regs.eax == 0) regs.eax = 1;
      } else if (subleaf == 1) {
        SetFlag(regs.eax, 8, intel && core->HasExtendedLeaf());
      }
      return regs;
    case 0xa:
      return intel ? core->perfmon : Leaf{};
    case 0x1a:
      return intel ? Leaf{core->core_type} : Leaf{};
    case 0x1c:
      return intel ? core->lbr : Leaf{};
    case 0x23:
      return intel && subleaf < core->extended.size() ? core->extended[subleaf] : Leaf{};
    case 0x80000001:
      SetFlag(regs.ecx, 23, profile.kind == PmuKind::kAmd);  // six core counters
      return regs;
    default:
      return regs;
  }
}

}  // namespace pmu
