// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/vdso.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

#include <cstring>

#include "symbols/read_file.h"

namespace perfregs::detail {
namespace {

std::unique_ptr<ElfFile> own_vdso() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const auto* start = reinterpret_cast<const char*>(header);
  return ElfFile::from_memory(
      {start, start + header->e_shoff + header->e_shnum * header->e_shentsize});
}

// The kernel maps the 32-bit vDSO into any process that asks and has no other. A child therefore
// gives up its own, and copies the new one to shared memory.
std::unique_ptr<ElfFile> compat_vdso() {
#ifdef __x86_64__
  constexpr size_t kRoom = 1 << 20;
  std::vector<AddressRange> own;  // the code, and the data that goes with it
  const std::string maps = read_file("/proc/self/maps");
  for (std::string_view text = maps; !text.empty();) {
    std::string_view line = take_line(text);
    if (!line.ends_with(" [vdso]") && line.find(" [vvar") == std::string_view::npos) continue;
    own.push_back({take_hex(line).value_or(0), take_hex(line).value_or(0)});
  }

  // The first half takes the copy. The child frees the second, and has the vDSO put there.
  void* memory =
      mmap(nullptr, 2 * kRoom, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  char* const copy = static_cast<char*>(memory);
  const pid_t child = fork();
  if (child == 0) {
    for (const auto [start, end] : own) munmap(reinterpret_cast<void*>(start), end - start);
    char* const place = copy + kRoom;
    munmap(place, kRoom);
    const long size = syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, place);
    // Pages of data come first. Those that cannot be read make write() fail, not fault.
    int probe[2];
    if (size <= 0 || pipe(probe) != 0) _exit(1);
    for (char* page = place; page + size <= place + kRoom; page += getpagesize()) {
      if (write(probe[1], page, 1) != 1 || std::memcmp(page, ELFMAG, SELFMAG) != 0) continue;
      std::memcpy(copy, page, size);
      break;
    }
    _exit(0);
  }
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  auto file = ElfFile::from_memory({copy, copy + kRoom});
  munmap(memory, 2 * kRoom);
  return file;
#else
  return nullptr;
#endif
}

}  // namespace

std::unique_ptr<ElfFile> running_vdso(bool is_64_bit) {
  return is_64_bit == (sizeof(void*) == 8) ? own_vdso() : compat_vdso();
}

}  // namespace perfregs::detail
