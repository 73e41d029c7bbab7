// SPDX-License-Identifier: GPL-2.0
#include "machine.h"

#include <cpuid.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace {

uint32_t CpuidEax(uint32_t leaf) {
  uint32_t eax = 0;
  uint32_t unused = 0;
  __get_cpuid_count(leaf, 0, &eax, &unused, &unused, &unused);
  return eax;
}

}  // namespace

unsigned CpuCount() { return sysconf(_SC_NPROCESSORS_CONF); }

void SetOnline(unsigned cpu, bool online) {
  std::ofstream file("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/online");
  ASSERT_TRUE(file << online << std::flush);
}

bool KernelIsAtLeast(unsigned major, unsigned minor) {
  utsname system = {};
  uname(&system);
  std::pair<unsigned, unsigned> version;
  char dot = 0;
  std::istringstream(system.release) >> version.first >> dot >> version.second;
  return version >= std::pair(major, minor);
}

uint64_t ModelOption(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? std::stoull(value) : 0;
}

void RunOn(unsigned cpu) {
  cpu_set_t set = {};
  CPU_SET(cpu, &set);
  ASSERT_EQ(sched_setaffinity(0, sizeof(set), &set), 0);
  // When Linux switches an event back in, it may stretch what was left of its period by one.
  const sched_param priority = {.sched_priority = 1};
  ASSERT_EQ(sched_setscheduler(0, SCHED_FIFO, &priority), 0);
  usleep(1000);
}

bool IsAtom() { return CpuidEax(0x1a) >> 24 == 0x20; }
bool IsAmd() { return __builtin_cpu_is("amd") != 0; }
bool HasArchPebs() { return (CpuidEax(0x23) & 0x30) == 0x30; }

std::string PmuFile(const std::string& name) {
  std::string word;
  for (const char* pmu : {"cpu", IsAtom() ? "cpu_atom" : "cpu_core"}) {
    std::ifstream(std::string("/sys/bus/event_source/devices/") + pmu + "/" + name) >> word;
  }
  return word;
}

uint64_t PmiCount() {
  std::ifstream file("/proc/interrupts");
  for (std::string word; file >> word && word != "PMI:";) continue;
  uint64_t count = 0;
  for (int cpu = sched_getcpu(); cpu >= 0; cpu--) file >> count;
  return count;
}

std::vector<unsigned> LastTwoCpus() {
  if (CpuCount() == 1) return {0};
  return {CpuCount() - 2, CpuCount() - 1};
}
