// SPDX-License-Identifier: GPL-2.0
// Puts large blocks of memory on huge pages. A report runs so briefly that the page faults of its
// tables would otherwise take a sixth of its time.
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  constexpr size_t kHugePage = 2 << 20;
  void* block = nullptr;
  if (size < kHugePage / 2 || size > PTRDIFF_MAX) {
    block = std::malloc(std::max<size_t>(size, 1));
  } else {
    size = (size + kHugePage - 1) / kHugePage * kHugePage;
    block = std::aligned_alloc(kHugePage, size);
    if (block != nullptr) madvise(block, size, MADV_HUGEPAGE);
  }
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
