// SPDX-License-Identifier: GPL-2.0
// A line that says where the sample was taken, then an indented line for each group of values.
#include "dump/format.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

class SideWriter {
 public:
  SideWriter(const std::string& side, const RegisterSet& set, const RegisterChoice& choice)
      : registers_(choice, {.missing = "(not collected)"}) {
    const std::string line = "\n  " + side + " ";
    const std::vector<RegisterId> ids = choice.of(set);
    for (size_t i = 0; i < ids.size(); ++i) {
      const bool own_line =
          i == 0 || ids[i].kind != ids[i - 1].kind || ids[i].kind == RegisterId::Kind::kVector;
      registers_.add(set, ids[i], (own_line ? line : " ") + ids[i].name + "=");
    }
    if (!ids.empty()) absent_ = line + "(not collected)";
  }

  size_t max_bytes() const { return registers_.max_bytes(); }

  char* write(char* end, const Registers& registers) const {
    return registers.collected() ? registers_.write(end, registers) : put(end, absent_);
  }

 private:
  RegisterWriter registers_;
  std::string absent_;
};

char* put_seconds(char* end, uint64_t nanoseconds) {
  constexpr uint64_t kSecond = 1'000'000'000;
  // The extra second keeps the fraction's leading zeros, and its digit makes way for the point.
  char* const point = put_decimal(end, nanoseconds / kSecond);
  end = put_decimal(point, static_cast<uint32_t>(kSecond + nanoseconds % kSecond));
  *point = '.';
  return end;
}

void write_place(uint64_t address, const Symbol& symbol, DumpThread& thread) {
  const std::string_view name = thread.quoted_name(symbol);
  char* end = thread.out.reserve(Format::kFixedBytes + name.size());
  end = put(put(put_hex(end, address), " "), name);
  if (!symbol.name.empty()) end = put_hex(put(end, "+"), symbol.offset);
  thread.out.commit(end);
}

void write_text(std::string_view text, DumpThread& thread) {
  thread.out.commit(put(thread.out.reserve(text.size()), text));
}

void write_heading(const Sample& sample, DumpThread& thread) {
  const Event& event = *sample.event;
  const std::string_view comm =
      event.has(Field::kTid) ? thread.quoted(thread.symbolizer.comm(sample)) : "";
  const std::string_view name = thread.quoted(event.name);
  char* end = thread.out.reserve(Format::kFixedBytes + comm.size() + name.size());
  if (!comm.empty()) end = put(put(end, comm), " ");
  if (event.has(Field::kTid)) {
    end = put(put_decimal(put(put_decimal(end, sample.pid), "/"), sample.tid), " ");
  }
  if (event.has(Field::kCpu)) end = put(put_decimal(put(end, "["), sample.cpu), "] ");
  if (event.has(Field::kTime)) end = put(put_seconds(end, sample.time), " ");
  if (has_period(sample)) end = put(put_decimal(end, sample.period), " ");
  thread.out.commit(put(end, name));
  if (!event.has(Field::kIp)) return;

  const Symbol symbol = thread.resolver.resolve(sample);
  write_text(" ", thread);
  write_place(sample.ip, symbol, thread);
  const std::string_view binary = thread.quoted(symbol.binary);
  end = thread.out.reserve(Format::kFixedBytes + binary.size());
  if (!binary.empty()) end = put(put(put(end, " ("), binary), ")");
  thread.out.commit(sample.exact_ip ? put(end, " exact") : end);
}

void write_branch(const Sample& sample, const Branch& branch, DumpThread& thread) {
  write_text("\n  branch ", thread);
  write_place(branch.from, thread.resolver.resolve(sample, branch.from), thread);
  write_text(" -> ", thread);
  write_place(branch.to, thread.resolver.resolve(sample, branch.to), thread);
  char* end = thread.out.reserve(Format::kFixedBytes);
  if (branch.mispredicted()) end = put(end, " mispredicted");
  if (branch.cycles() != 0) end = put_decimal(put(end, " cycles="), branch.cycles());
  thread.out.commit(end);
}

class TextFormat final : public Format {
 public:
  TextFormat(std::span<const Event> events, const RegisterChoice& choice) {
    for (const Event& event : events) {
      sides_.push_back({{"intr", event.intr, choice}, {"user", event.user, choice}});
    }
  }

  DumpThread::Quoter quoter() const override { return printable; }

  void write(const Sample& sample, DumpThread& thread) const override {
    write_heading(sample, thread);
    const Sides& sides = sides_[sample.event->index];
    char* end = thread.out.reserve(kFixedBytes + sides.intr.max_bytes() + sides.user.max_bytes());
    std::string_view separator = "\n  ";
    for (const MemoryField& memory : kMemoryFields) {
      if (!sample.event->has(memory.field)) continue;
      end = put_hex(put(put(put(end, separator), memory.name), "="), sample.*memory.value);
      separator = " ";
    }
    thread.out.commit(sides.user.write(sides.intr.write(end, sample.intr), sample.user));
    for (const Branch& branch : sample.branches) write_branch(sample, branch, thread);
    write_text("\n", thread);
  }

 private:
  struct Sides {
    SideWriter intr;
    SideWriter user;
  };
  std::vector<Sides> sides_;
};

}  // namespace

std::unique_ptr<Format> text_format(std::span<const Event> events, const RegisterChoice& choice) {
  return std::make_unique<TextFormat>(events, choice);
}

}  // namespace perfregs::cli
