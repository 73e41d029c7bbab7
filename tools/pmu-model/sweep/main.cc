// SPDX-License-Identifier: GPL-2.0
// Usage: pmu-sweep [CONFIG...]
// Prints what the kernel makes of many attrs, and of these raw events, on each core PMU. It needs
// the model's options inspect=on and source=address.
#include <cpuid.h>
#include <sched.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>
#include <vector>

#include "group.h"
#include "sweep.h"

namespace {

namespace fs = std::filesystem;

std::string FirstLine(const fs::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

void RunOn(unsigned cpu) {
  cpu_set_t set = {};
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof(set), &set) != 0) throw std::runtime_error("cannot change CPUs");
}

bool OnAtom() {
  std::array<uint32_t, 4> r = {};
  __get_cpuid_count(0x1a, 0, r.data(), &r[1], &r[2], &r[3]);
  return r[0] >> 24 == 0x20;
}

void SweepSysfs(const Pmu& pmu, const fs::path& directory) {
  for (const std::string kind : {"caps", "events", "format"}) {
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(directory / kind), {})) {
      pmu.Say("sysfs " + kind + "/" + file.filename().string(), FirstLine(file));
    }
  }
}

void Sweep(const fs::path& directory, std::span<const uint64_t> configs) {
  const std::string cpus = FirstLine(directory / "cpus");
  RunOn(cpus.empty() ? 0 : std::stoul(cpus));
  const Pmu pmu = {directory.filename(),
                   static_cast<uint32_t>(std::stoul(FirstLine(directory / "type"))), OnAtom()};

  // The first event to open and the last to close are slow: buffers are set up, and code patched.
  Group keeper;
  if (!keeper.Add(pmu.Raw(0xc0))) throw std::runtime_error("no event opens: " + keeper.Refusal());

  SweepSysfs(pmu, directory);
  SweepGenericEvents(pmu);
  SweepRawEvents(pmu, configs);
  SweepSampleTypes(pmu);
  SweepGroups(pmu);
  SweepMemorySamples(pmu);
  SweepBranchSamples(pmu);
}

}  // namespace

std::string Hex(uint64_t value) {
  std::array<char, 20> text = {};
  snprintf(text.data(), text.size(), "0x%" PRIx64, value);
  return text.data();
}

void Pmu::Say(const std::string& question, const std::string& answer) const {
  printf("%s %s\t%s\n", name.c_str(), question.c_str(), answer.c_str());
}

perf_event_attr Pmu::Raw(uint64_t config, unsigned precise) const {
  perf_event_attr attr = {};
  attr.type = type;
  attr.config = config;
  attr.exclude_kernel = 1;
  attr.precise_ip = precise;
  if (precise != 0) attr.sample_period = 0x40000000;
  return attr;
}

perf_event_attr Pmu::Generic(perf_type_id kind, uint64_t config, unsigned precise) const {
  perf_event_attr attr = Raw(name == "cpu" ? config : config | uint64_t{type} << 32, precise);
  attr.type = kind;
  return attr;
}

int main(int argc, char** argv) try {
  std::vector<uint64_t> configs;
  for (const char* word : std::span(argv + 1, argc - 1)) {
    configs.push_back(std::stoull(word, nullptr, 0));
  }
  for (const char* name : {"cpu", "cpu_core", "cpu_atom"}) {
    const fs::path directory = fs::path("/sys/bus/event_source/devices") / name;
    if (fs::exists(directory)) Sweep(directory, configs);
  }
  return 0;
} catch (const std::exception& problem) {
  fprintf(stderr, "pmu-sweep: %s\n", problem.what());
  return 1;
}
