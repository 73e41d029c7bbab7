// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/vector_state.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>

namespace perfregs::detail::recorder {
namespace {

VectorLayout layout_from_cpuid() {
  enum Component { kYmmHigh = 2, kOpmask = 5, kZmmHigh = 6, kZmm16 = 7, kApx = 19 };
  constexpr unsigned kXsaveLeaf = 0xd;
  VectorLayout layout;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  if ((ecx & bit_OSXSAVE) == 0) return layout;

  uint32_t enabled = 0;
  __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
  const auto place = [&](Component component) -> size_t {
    if ((enabled >> component & 1) == 0) return 0;
    __cpuid_count(kXsaveLeaf, component, eax, ebx, ecx, edx);
    if (ebx + eax > sizeof(VectorState::area)) return 0;
    layout.bytes = std::max<size_t>(layout.bytes, ebx + eax);
    return ebx;
  };
  layout.ymm_high = place(kYmmHigh);
  layout.opmask = place(kOpmask);
  layout.zmm_high = place(kZmmHigh);
  layout.zmm16 = place(kZmm16);
  layout.egprs = place(kApx);
  return layout;
}

}  // namespace

const VectorLayout& VectorLayout::host() {
  static const VectorLayout kHost = layout_from_cpuid();
  return kHost;
}

bool VectorState::read(int tid) {
  iovec wanted = {area.data(), VectorLayout::host().bytes};
  if (wanted.iov_len == 0) return ptrace(PTRACE_GETFPREGS, tid, nullptr, area.data()) == 0;
  return ptrace(PTRACE_GETREGSET, tid, uintptr_t{NT_X86_XSTATE}, &wanted) == 0;
}

std::array<std::span<const uint64_t>, 3> VectorState::vector(const VectorLayout& layout,
                                                             unsigned n) const {
  constexpr size_t kXmmOffset = 160;
  if (n >= 16) return {qwords(layout.zmm16 + (n - 16) * 64, 8)};
  return {qwords(kXmmOffset + n * 16, 2),
          qwords(layout.ymm_high + n * 16, layout.ymm_high != 0 ? 2 : 0),
          qwords(layout.zmm_high + n * 32, layout.zmm_high != 0 ? 4 : 0)};
}

}  // namespace perfregs::detail::recorder
