// SPDX-License-Identifier: GPL-2.0
// The part of the survey that touches the real machine.
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "check/survey.h"
#include "perfregs/attr_layout.h"
#include "perfregs/recorder.h"
#include "perfregs/registers.h"

namespace perfregs::cli {
namespace {

uint64_t gpr_mask(const Request& request) {
  if (request.registers == kEgprs) return uint64_t{0xffff} << x86::kR16;
  if (request.registers == kSsp) return uint64_t{1} << x86::kSsp;
  if (request.registers == kXmm && !request.simd_abi) return ~uint64_t{0} << 32;
  return uint64_t{1} << x86::kAx;
}

AttrLayout with_simd_fields(const perf_event_attr& older_fields, const Request& request) {
  AttrLayout attr;
  std::memcpy(static_cast<void*>(&attr), &older_fields, PERF_ATTR_SIZE_VER4);
  attr.size = sizeof(attr);
  if (!request.simd_abi) return attr;
  attr.simd_enabled =
      AttrLayout::kSimdEnabled | (request.allow_skid ? AttrLayout::kSimdAllowSkid : 0);
  if (request.registers >= kXmm && request.registers <= kZmm) {
    attr.vector_qwords = 2 << (request.registers - kXmm);
    attr.vectors_intr = request.registers == kZmm ? 0xffffffff : 0xffff;
  } else if (request.registers == kOpmask) {
    attr.predicate_qwords = 1;
    attr.predicates_intr = 0xff;
  }
  return attr;
}

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::string cpuinfo(std::string_view key) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with(key) && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "";
}

// The state components that the kernel has turned on. /proc/cpuinfo has no flag for APX, and an
// emulator may hold registers whose instructions it does not offer.
uint64_t enabled_state(bool has_xsave) {
  uint32_t low = 0;
#ifdef __x86_64__
  if (has_xsave) __asm__("xgetbv" : "=a"(low) : "c"(0) : "edx");
#endif
  return has_xsave ? low : 0;
}

}  // namespace

Host this_host() {
  constexpr unsigned kZmmState = 7;
  constexpr unsigned kApxState = 19;
  Host host;
  utsname system{};
  uname(&system);
  host.kernel = system.release;
  host.cpu = cpuinfo("model name");
  host.paranoid = first_line("/proc/sys/kernel/perf_event_paranoid");

  const std::string flags = " " + cpuinfo("flags") + " ";
  const auto has = [&](const std::string& flag) {
    return flags.find(" " + flag + " ") != std::string::npos;
  };
  const uint64_t state = enabled_state(has("xsave"));
  host.virtual_machine = has("hypervisor");
  host.has_class[kGprs] = true;
  host.has_class[kXmm] = has("sse");
  host.has_class[kYmm] = has("avx");
  host.has_class[kZmm] = host.has_class[kOpmask] = (state >> kZmmState & 1) != 0;
  host.has_class[kEgprs] = (state >> kApxState & 1) != 0;
  host.has_class[kSsp] = has("user_shstk");

  for (const std::string name : {"cpu", "cpu_core", "cpu_atom", "cpu_lowpower"}) {
    uint32_t type = 0;
    const std::string directory = "/sys/bus/event_source/devices/" + name;
    if (std::ifstream(directory + "/type") >> type) {
      host.pmus.push_back({name, type, first_line(directory + "/caps/pmu_name")});
    }
  }
  host.recorder_obstacle = recorder_obstacle();
  return host;
}

int try_to_open(const Request& request) {
  perf_event_attr attr{};
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CPU_CLOCK;
  if (request.pmu != nullptr) {
    attr.type = PERF_TYPE_HARDWARE;
    attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    if (request.pmu->name != "cpu") attr.config |= uint64_t{request.pmu->type} << 32;
  }
  attr.sample_period = 1'000'003;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR;
  attr.sample_regs_intr = gpr_mask(request);
  attr.precise_ip = request.precise ? 2 : 0;
  attr.disabled = 1;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;

  AttrLayout whole = with_simd_fields(attr, request);
  const long fd = syscall(SYS_perf_event_open, &whole, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (fd < 0) return errno;
  close(static_cast<int>(fd));
  return 0;
}

}  // namespace perfregs::cli
