// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "recorder/unwinder.h"

#include <elfutils/libdwfl.h>

#include <array>
#include <cstring>

namespace perfregs::detail::recorder {
namespace {

constexpr size_t kMaxFrames = 127;  // as for the kernel's call chains

// .eh_frame is in the binary itself. A search for debug files would keep the thread stopped.
int find_no_debuginfo(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                      GElf_Word, char**) {
  return -1;
}

pid_t list_no_threads(Dwfl*, void*, void**) { return 0; }

bool get_thread(Dwfl*, pid_t, void* walk, void** thread) {
  *thread = walk;
  return true;
}

bool read_word(Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
  const auto& walk = *static_cast<Unwinder::Walk*>(argument);
  const auto value = walk.memory->number(address, walk.gprs->is_64_bit() ? 8 : 4);
  *word = value.value_or(0);
  return value.has_value();
}

// In DWARF's order.
bool set_registers(Dwfl_Thread* thread, void* argument) {
  const Gprs& r = *static_cast<Unwinder::Walk*>(argument)->gprs;
  if (!r.is_64_bit()) {
    const std::array<Dwarf_Word, 9> words = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp,
                                             r.rbp, r.rsi, r.rdi, r.rip};
    return dwfl_thread_state_registers(thread, 0, words.size(), words.data());
  }
  const std::array<Dwarf_Word, 17> words = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                            r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                            r.r12, r.r13, r.r14, r.r15, r.rip};
  return dwfl_thread_state_registers(thread, 0, words.size(), words.data());
}

int add_frame(Dwfl_Frame* frame, void* argument) {
  std::vector<uint64_t>& frames = static_cast<Unwinder::Walk*>(argument)->frames;
  Dwarf_Addr pc = 0;
  if (!dwfl_frame_pc(frame, &pc, nullptr) || pc == 0) return DWARF_CB_ABORT;
  frames.push_back(pc);
  return frames.size() < kMaxFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

constexpr Dwfl_Callbacks kFileCallbacks = {dwfl_linux_proc_find_elf, find_no_debuginfo, nullptr,
                                           nullptr};
constexpr Dwfl_Thread_Callbacks kThreadCallbacks = {list_no_threads, get_thread, read_word,
                                                    set_registers,   nullptr,    nullptr};

}  // namespace

Unwinder::~Unwinder() {
  dwfl_end(session_);
  elf_end(architecture_);
}

// An ELF header of our own names the architecture. Otherwise libdw takes it from the lowest
// mapped file, and goes on using what it read even after it has freed that module.
void Unwinder::start_session(pid_t tid, bool is_64_bit) {
  session_ = dwfl_begin(&kFileCallbacks);
  if (session_ == nullptr) return;
  // These fields are at the same offsets in a 32-bit header.
  std::memcpy(header_.e_ident, ELFMAG, SELFMAG);
  header_.e_ident[EI_CLASS] = is_64_bit ? ELFCLASS64 : ELFCLASS32;
  header_.e_ident[EI_DATA] = ELFDATA2LSB;
  header_.e_ident[EI_VERSION] = EV_CURRENT;
  header_.e_machine = is_64_bit ? EM_X86_64 : EM_386;
  architecture_ = elf_memory(reinterpret_cast<char*>(&header_), sizeof(header_));
  attached_ = architecture_ != nullptr &&
              dwfl_attach_state(session_, architecture_, tid, &kThreadCallbacks, &walk_);
}

// libdw keeps what it has read of the modules that are reported again.
void Unwinder::report_modules(pid_t tid) {
  dwfl_report_begin(session_);
  dwfl_linux_proc_report(session_, tid);
  dwfl_report_end(session_, nullptr, nullptr);
  up_to_date_ = true;
}

std::vector<uint64_t> Unwinder::callers(pid_t tid, const Gprs& gprs, Memory& memory) {
  if (session_ == nullptr) start_session(tid, gprs.is_64_bit());
  if (!attached_) return {};
  if (!up_to_date_) report_modules(tid);
  walk_ = {&gprs, &memory};
  dwfl_getthread_frames(session_, tid, add_frame, &walk_);
  if (walk_.frames.empty()) return {};
  return {walk_.frames.begin() + 1, walk_.frames.end()};
}

}  // namespace perfregs::detail::recorder
