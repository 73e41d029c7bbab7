// SPDX-License-Identifier: GPL-2.0
#include "event.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <system_error>

#include "machine.h"

namespace {

constexpr size_t kPageSize = 4096;
constexpr size_t kRingPages = 128;  // No test fills them, so the ring never wraps.

void Check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

perf_event_attr Counted(uint64_t config) {
  perf_event_attr attr = {};
  const std::string type = PmuFile("type");
  attr.type = type.empty() ? PERF_TYPE_RAW : static_cast<perf_type_id>(std::stoul(type));
  attr.config = config;
  attr.exclude_kernel = 1;
  return attr;
}

perf_event_attr Sampled(uint64_t config, uint64_t period, unsigned precise) {
  constexpr uint64_t kAxToFlags = 0x3ff;
  constexpr uint64_t kR8ToR15 = 0xff << PERF_REG_X86_R8;
  perf_event_attr attr = Counted(config);
  attr.sample_period = period;
  attr.precise_ip = precise;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR;
  attr.sample_regs_intr = kAxToFlags | kR8ToR15;
  return attr;
}

Event::Event(perf_event_attr attr, const Event* leader)
    : attr_(attr), mapped_size_((attr.sample_period != 0 ? kRingPages + 1 : 1) * kPageSize) {
  attr.size = sizeof(attr);
  attr.disabled = leader == nullptr ? 1 : 0;
  fd_ = static_cast<int>(
      syscall(SYS_perf_event_open, &attr, 0, -1, leader != nullptr ? leader->fd_ : -1, 0));
  Check(fd_ >= 0, "perf_event_open");
  void* mapping = mmap(nullptr, mapped_size_, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0);
  Check(mapping != MAP_FAILED, "mmap");
  page_ = static_cast<perf_event_mmap_page*>(mapping);
}

Event::~Event() {
  munmap(page_, mapped_size_);
  close(fd_);
}

void Event::Enable() const { Check(ioctl(fd_, PERF_EVENT_IOC_ENABLE, 0) == 0, "ioctl"); }

uint64_t Event::Count() const {
  uint64_t count = 0;
  Check(read(fd_, &count, sizeof(count)) == sizeof(count), "read");
  return count;
}

uint64_t Event::Rdpmc() const { return __builtin_ia32_rdpmc(static_cast<int>(page_->index) - 1); }

std::vector<Sample> Event::Samples() const {
  std::vector<Sample> samples;
  const char* ring = reinterpret_cast<const char*>(page_) + kPageSize;
  const uint64_t head = __atomic_load_n(&page_->data_head, __ATOMIC_ACQUIRE);
  for (uint64_t offset = 0; offset < head;) {
    const auto& header = *reinterpret_cast<const perf_event_header*>(ring + offset);
    if (header.type == PERF_RECORD_SAMPLE) samples.push_back(Parse(header));
    offset += header.size;
  }
  return samples;
}

Sample Event::Parse(const perf_event_header& header) const {
  const auto* next = reinterpret_cast<const uint64_t*>(&header + 1);
  const auto field = [&](uint64_t type) { return (attr_.sample_type & type) != 0 ? *next++ : 0; };
  Sample sample;
  sample.exact_ip = (header.misc & PERF_RECORD_MISC_EXACT_IP) != 0;
  sample.ip = field(PERF_SAMPLE_IP);
  sample.address = field(PERF_SAMPLE_ADDR);
  sample.group_counts.resize(field(PERF_SAMPLE_READ));
  for (uint64_t& count : sample.group_counts) count = *next++;
  sample.branches.resize(field(PERF_SAMPLE_BRANCH_STACK));
  for (Jump& branch : sample.branches) {
    branch = {next[0], next[1]};
    next += 3;
  }
  sample.weight = field(PERF_SAMPLE_WEIGHT);
  sample.source.val = field(PERF_SAMPLE_DATA_SRC);
  if (field(PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE) {
    for (unsigned n = 0; n < sample.registers.size(); n++) {
      if ((attr_.sample_regs_intr >> n & 1) != 0) sample.registers[n] = *next++;
    }
  }
  return sample;
}
