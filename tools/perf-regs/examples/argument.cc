// SPDX-License-Identifier: GPL-2.0
// Looks keys up in hash tables, of which one gets nearly all the traffic. So bucket_of is called
// with buckets = 1021 in 95% of its calls, and with a key that hardly ever repeats.
#include <cstdint>

#include "example.h"

constexpr size_t kLookups = 4000;

KERNEL uint32_t bucket_of(uint32_t key, uint32_t buckets) { return key % buckets; }

int main(int argc, char** argv) {
  std::vector<uint32_t> sizes(kLookups * 95 / 100, 1021);
  while (sizes.size() < kLookups) sizes.push_back(2000 + generator()() % 1000);
  std::shuffle(sizes.begin(), sizes.end(), generator());

  uint32_t key = 1;
  uint64_t sum = 0;
  for (long round = Arguments(argc, argv, 1000).rounds; round > 0; --round) {
    for (const uint32_t buckets : sizes) {
      key += 2654435761U;
      sum += bucket_of(key, buckets);
    }
  }
  std::printf("the sum is %llu\n", static_cast<unsigned long long>(sum));
}
