// SPDX-License-Identifier: GPL-2.0
#include "group.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <system_error>

namespace {

constexpr size_t kPageSize = 4096;
constexpr size_t kRingSize = 32 * kPageSize;

void Check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

}  // namespace

Group::~Group() {
  if (page_ != nullptr) munmap(page_, kPageSize + kRingSize);
  // Were the leader to go first, the others would start to run.
  for (; !fds_.empty(); fds_.pop_back()) close(fds_.back());
}

bool Group::Add(perf_event_attr attr) {
  attr.size = sizeof(attr);
  attr.disabled = fds_.empty() ? 1 : 0;
  const long fd = syscall(SYS_perf_event_open, &attr, 0, -1, fds_.empty() ? -1 : fds_[0], 0);
  if (fd < 0) {
    error_ = errno;
    return false;
  }
  fds_.push_back(static_cast<int>(fd));
  return true;
}

std::string Group::Refusal() const { return strerrorname_np(error_); }

void Group::Enable() const { Check(ioctl(fds_[0], PERF_EVENT_IOC_ENABLE, 0) == 0, "enable"); }
void Group::Disable() const { Check(ioctl(fds_[0], PERF_EVENT_IOC_DISABLE, 0) == 0, "disable"); }

uint64_t Group::Count(size_t member) const {
  uint64_t count = 0;
  Check(read(fds_[member], &count, sizeof(count)) == sizeof(count), "read");
  return count;
}

void Group::Map() {
  void* mapping =
      mmap(nullptr, kPageSize + kRingSize, PROT_READ | PROT_WRITE, MAP_SHARED, fds_.back(), 0);
  Check(mapping != MAP_FAILED, "mmap");
  page_ = static_cast<perf_event_mmap_page*>(mapping);
}

std::vector<std::vector<uint64_t>> Group::TakeSamples() {
  const auto* ring = reinterpret_cast<const uint64_t*>(page_) + kPageSize / 8;
  const auto word_at = [&](uint64_t offset) { return ring[offset % kRingSize / 8]; };
  const uint64_t head = __atomic_load_n(&page_->data_head, __ATOMIC_ACQUIRE);
  std::vector<std::vector<uint64_t>> samples;
  for (uint64_t offset = page_->data_tail; offset < head;) {
    const auto header = std::bit_cast<perf_event_header>(word_at(offset));
    if (header.type == PERF_RECORD_SAMPLE) {
      std::vector<uint64_t>& body = samples.emplace_back();
      for (unsigned at = 8; at < header.size; at += 8) body.push_back(word_at(offset + at));
    }
    offset += header.size;
  }
  __atomic_store_n(&page_->data_tail, head, __ATOMIC_RELEASE);
  return samples;
}
