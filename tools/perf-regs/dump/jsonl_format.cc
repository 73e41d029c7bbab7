// SPDX-License-Identifier: GPL-2.0
// One JSON object a line.
#include "dump/format.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

RegisterWriter side_writer(const RegisterSet& set, const RegisterChoice& choice) {
  RegisterWriter writer(choice, {.missing = "null", .quoted = true});
  std::string opening = "\"";
  for (const RegisterId& id : choice.of(set)) {
    writer.add(set, id, opening + id.name + "\":");
    opening = ",\"";
  }
  return writer;
}

char* put_side(char* end, std::string_view key, const RegisterWriter& writer,
               const Registers& registers) {
  if (!registers.set().requested) return end;
  end = put(end, key);
  if (!registers.collected()) return put(end, "null");
  return put(writer.write(put(end, "{"), registers), "}");
}

char* put_hex_string(char* end, uint64_t value) {
  return put(put_hex(put(end, "\""), value), "\"");
}

char* put_branches(char* end, std::span<const Branch> branches) {
  end = put(end, R"(,"branches":[)");
  for (const Branch& branch : branches) {
    if (&branch != branches.data()) end = put(end, ",");
    end = put_hex_string(put(end, R"({"from":)"), branch.from);
    end = put_hex_string(put(end, R"(,"to":)"), branch.to);
    end = put(put(end, R"(,"mispredicted":)"), branch.mispredicted() ? "true" : "false");
    end = put(put_decimal(put(end, R"(,"cycles":)"), branch.cycles()), "}");
  }
  return put(end, "]");
}

class JsonlFormat final : public Format {
 public:
  JsonlFormat(std::span<const Event> events, const RegisterChoice& choice) {
    for (const Event& event : events) {
      sides_.push_back({side_writer(event.intr, choice), side_writer(event.user, choice)});
    }
  }

  DumpThread::Quoter quoter() const override { return json_string; }

  void write(const Sample& sample, DumpThread& thread) const override {
    constexpr size_t kBranchBytes = 128;
    const Event& event = *sample.event;
    const Sides& sides = sides_[event.index];
    const std::string_view name = thread.quoted(event.name);
    const std::string_view symbol =
        event.has(Field::kIp) ? thread.quoted_name(thread.resolver.resolve(sample)) : "";
    char* end =
        thread.out.reserve(kFixedBytes + name.size() + symbol.size() + sides.intr.max_bytes() +
                           sides.user.max_bytes() + sample.branches.size() * kBranchBytes);
    end = put(end, "{");
    if (event.has(Field::kTid)) {
      end = put_decimal(put(end, R"("pid":)"), sample.pid);
      end = put(put_decimal(put(end, R"(,"tid":)"), sample.tid), ",");
    }
    if (event.has(Field::kCpu)) end = put(put_decimal(put(end, R"("cpu":)"), sample.cpu), ",");
    if (event.has(Field::kTime)) end = put(put_decimal(put(end, R"("time":)"), sample.time), ",");
    if (has_period(sample)) end = put(put_decimal(put(end, R"("period":)"), sample.period), ",");
    end = put(put(end, R"("event":)"), name);
    if (event.has(Field::kIp)) {
      end = put_hex_string(put(put(put(end, R"(,"sym":)"), symbol), R"(,"ip":)"), sample.ip);
    }
    for (const MemoryField& memory : kMemoryFields) {
      if (!event.has(memory.field)) continue;
      end = put_hex_string(put(put(put(end, ",\""), memory.name), "\":"), sample.*memory.value);
    }
    end = put_side(end, R"(,"intr":)", sides.intr, sample.intr);
    end = put_side(end, R"(,"user":)", sides.user, sample.user);
    if (event.has(Field::kBranchStack)) end = put_branches(end, sample.branches);
    thread.out.commit(put(end, "}\n"));
  }

 private:
  struct Sides {
    RegisterWriter intr;
    RegisterWriter user;
  };
  std::vector<Sides> sides_;
};

}  // namespace

std::unique_ptr<Format> jsonl_format(std::span<const Event> events, const RegisterChoice& choice) {
  return std::make_unique<JsonlFormat>(events, choice);
}

}  // namespace perfregs::cli
