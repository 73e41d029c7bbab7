// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/interrupted_call.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <climits>

namespace perfregs::detail::recorder {
namespace {

using Register = unsigned long long user_regs_struct::*;
using Regs = user_regs_struct;

constexpr int kOtherCall = -1;

// The calls that matter here, by their numbers on x86-64 and on i386.
constexpr std::array<std::pair<int, int>, 18> kI386Numbers = {{
    {SYS_read, 3},
    {SYS_write, 4},
    {SYS_close, 6},
    {SYS_readv, 145},
    {SYS_writev, 146},
    {SYS_rt_sigtimedwait, 177},
    {SYS_sendfile, 187},
    {SYS_sendfile, 239},
    {SYS_io_getevents, 247},
    {SYS_epoll_wait, 256},
    {SYS_epoll_pwait, 319},
    {SYS_getrandom, 355},
    {SYS_sendto, 369},
    {SYS_sendmsg, 370},
    {SYS_recvfrom, 371},
    {SYS_recvmsg, 372},
    {SYS_copy_file_range, 377},
    {SYS_epoll_pwait2, 441},
}};

class Call {
 public:
  explicit Call(const Gprs& gprs) : gprs_(gprs) {}

  // As on x86-64.
  int number() const {
    const auto raw = static_cast<int>(gprs_.orig_rax);
    if (gprs_.is_64_bit()) return raw;
    const auto* const found = std::ranges::find(kI386Numbers, raw, &std::pair<int, int>::second);
    return found != kI386Numbers.end() ? found->first : kOtherCall;
  }

  int own_number(int number) const {
    if (gprs_.is_64_bit()) return number;
    return std::ranges::find(kI386Numbers, number, &std::pair<int, int>::first)->second;
  }

  Register place(unsigned n) const {
    static constexpr std::array kWide = {&Regs::rdi, &Regs::rsi, &Regs::rdx,
                                         &Regs::r10, &Regs::r8,  &Regs::r9};
    static constexpr std::array kNarrow = {&Regs::rbx, &Regs::rcx, &Regs::rdx,
                                           &Regs::rsi, &Regs::rdi, &Regs::rbp};
    return gprs_.is_64_bit() ? kWide[n] : kNarrow[n];
  }

  uint64_t argument(unsigned n) const {
    return gprs_.*place(n) & (gprs_.is_64_bit() ? UINT64_MAX : UINT32_MAX);
  }

  size_t word() const { return gprs_.is_64_bit() ? 8 : 4; }

 private:
  const Gprs& gprs_;
};

std::optional<Timeout> timespec_timeout(Memory& memory, uint64_t address, size_t word,
                                        int64_t result) {
  constexpr uint64_t kAsGoodAsNever = UINT32_MAX;
  const auto seconds = memory.number(address, word);
  const auto nanoseconds = memory.number(address + word, 4);
  if (address == 0 || !seconds || !nanoseconds || *seconds > kAsGoodAsNever) return std::nullopt;
  return Timeout{*seconds * kSecond + *nanoseconds, result};
}

std::vector<Remainder::Piece> iovecs(Memory& memory, uint64_t address, uint64_t count,
                                     size_t word) {
  std::vector<Remainder::Piece> pieces;
  for (uint64_t n = 0; n < std::min<uint64_t>(count, IOV_MAX); ++n, address += 2 * word) {
    pieces.push_back({memory.number(address, word).value_or(0),
                      memory.number(address + word, word).value_or(0)});
  }
  return pieces;
}

bool is_stream_socket(const std::string& path) {
  std::array<char, 32> protocol{};
  getxattr(path.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
  const std::string_view name = protocol.data();
  return name.find("TCP") != std::string_view::npos || name == "UNIX-STREAM";
}

// Whether this call, on this file, transfers all that it is asked to unless it is interrupted. One
// that does not block ends at our next attempt, with EAGAIN.
bool goes_on_to_the_end(pid_t tid, const Call& call, int plain_number, uint64_t flags) {
  constexpr unsigned kMemoryDevices = 1;  // /dev/zero, /dev/urandom and the like
  if (plain_number == SYS_getrandom || plain_number == SYS_copy_file_range) return true;
  const std::string path = proc_path(tid, "fd/" + std::to_string(call.argument(0) & INT_MAX));
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return false;
  if (plain_number == SYS_read) {
    return S_ISCHR(file.st_mode) && major(file.st_rdev) == kMemoryDevices;
  }
  if (plain_number == SYS_recvfrom) {
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL && is_stream_socket(path);
  }
  if (plain_number == SYS_sendfile) return !S_ISFIFO(file.st_mode);
  return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode);
}

}  // namespace

Gprs Remainder::next_call() const {
  Gprs gprs = call;
  if (address_register != nullptr) gprs.*address_register = pieces.front().address;
  gprs.*bytes_register = pieces.front().bytes;
  return gprs;
}

void Remainder::advance(uint64_t bytes) {
  auto piece = pieces.begin();
  for (; piece != pieces.end() && piece->bytes <= bytes; ++piece) bytes -= piece->bytes;
  if (piece != pieces.end()) *piece = {piece->address + bytes, piece->bytes - bytes};
  pieces.erase(pieces.begin(), piece);
}

bool follows_call_instruction(const Gprs& gprs, Memory& memory) {
  constexpr uint64_t kSyscall = 0x050f;
  constexpr uint64_t kInt80 = 0x80cd;
  return memory.number(gprs.rip - kCallInstructionBytes, kCallInstructionBytes) ==
         (gprs.is_64_bit() ? kSyscall : kInt80);
}

// close() has closed the file even when it fails.
bool can_restart(const Gprs& gprs) { return Call(gprs).number() != SYS_close; }

std::optional<Timeout> timeout_of(const Gprs& gprs, Memory& memory) {
  const Call call(gprs);
  switch (call.number()) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      if (const auto milliseconds = static_cast<int32_t>(call.argument(3)); milliseconds > 0) {
        return Timeout{milliseconds * kMillisecond, 0};
      }
      return std::nullopt;
    case SYS_epoll_pwait2:
      return timespec_timeout(memory, call.argument(3), 8, 0);
    case SYS_rt_sigtimedwait:
      return timespec_timeout(memory, call.argument(2), call.word(), -EAGAIN);
    case SYS_semtimedop:
      return timespec_timeout(memory, call.argument(3), call.word(), -EAGAIN);
    case SYS_io_getevents:
      return timespec_timeout(memory, call.argument(4), call.word(), 0);
    default:
      return std::nullopt;
  }
}

std::optional<Remainder> remainder_of(pid_t tid, const Gprs& gprs, Memory& memory) {
  constexpr int64_t kMostInOneCall = 0x7ffff000;
  const Call call(gprs);
  const size_t word = call.word();
  const int number = call.number();
  // The rest goes through the plain call of each kind, which needs no iovec in the thread's memory.
  int plain_number = number;
  uint64_t flags = 0;
  Remainder rest = {gprs, call.place(1), call.place(2), {{call.argument(1), call.argument(2)}}};
  switch (number) {
    case SYS_read:
    case SYS_write:
      break;
    case SYS_sendto:
    case SYS_recvfrom:
      flags = call.argument(3);
      break;
    case SYS_readv:
    case SYS_writev:
      plain_number = number == SYS_readv ? SYS_read : SYS_write;
      rest.pieces = iovecs(memory, call.argument(1), call.argument(2), word);
      break;
    case SYS_sendmsg:
    case SYS_recvmsg:
      plain_number = number == SYS_sendmsg ? SYS_sendto : SYS_recvfrom;
      flags = call.argument(2);
      rest.pieces = iovecs(memory, memory.number(call.argument(1) + 2 * word, word).value_or(0),
                           memory.number(call.argument(1) + 3 * word, word).value_or(0), word);
      break;
    case SYS_getrandom:
      rest = {gprs, call.place(0), call.place(1), {{call.argument(0), call.argument(1)}}};
      break;
    case SYS_sendfile:
      rest = {gprs, nullptr, call.place(3), {{0, call.argument(3)}}};
      break;
    case SYS_copy_file_range:
      rest = {gprs, nullptr, call.place(4), {{0, call.argument(4)}}};
      break;
    default:
      return std::nullopt;
  }
  rest.advance(gprs.rax);
  if (rest.pieces.empty() || gprs.result() >= kMostInOneCall ||
      !follows_call_instruction(gprs, memory) ||
      !goes_on_to_the_end(tid, call, plain_number, flags)) {
    return std::nullopt;
  }

  rest.call.rip -= kCallInstructionBytes;
  rest.call.rax = plain_number == number ? gprs.orig_rax : call.own_number(plain_number);
  rest.call.orig_rax = UINT64_MAX;
  if (plain_number == SYS_sendto || plain_number == SYS_recvfrom) {
    rest.call.*call.place(3) = flags;
    rest.call.*call.place(4) = rest.call.*call.place(5) = 0;
  }
  return rest;
}

}  // namespace perfregs::detail::recorder
