// SPDX-License-Identifier: GPL-2.0
// One table for all events. A cell is empty where its event lacks the field, or the register was
// not collected.
#include "dump/format.h"
#include "quoting.h"

namespace perfregs::cli {
namespace {

// The columns of one side: every register that some event has there.
class SideColumns {
 public:
  SideColumns(std::span<const Event> events, RegisterSet Event::* side,
              const RegisterChoice& choice) {
    for (const Event& event : events) {
      for (RegisterId& id : choice.of(event.*side)) columns_.insert(std::move(id));
    }
    for (const Event& event : events) rows_.push_back(plan_row(event.*side, choice));
  }

  std::string heading(const std::string& side) const {
    std::string heading;
    for (const RegisterId& id : columns_) heading += "," + side + "." + id.name;
    return heading;
  }

  size_t max_bytes(const Event& event) const {
    return rows_[event.index].registers.max_bytes() + columns_.size();
  }

  char* write(char* end, const Event& event, const Registers& registers) const {
    const Row& row = rows_[event.index];
    return put(row.registers.write(end, registers), row.empty_cells);
  }

 private:
  struct Row {
    RegisterWriter registers;
    std::string empty_cells;  // after the last register
  };

  Row plan_row(const RegisterSet& set, const RegisterChoice& choice) const {
    Row row{RegisterWriter(choice, {}), ""};
    const std::vector<RegisterId> ids = choice.of(set);
    auto next = ids.begin();
    for (const RegisterId& column : columns_) {
      row.empty_cells += ',';
      if (next == ids.end() || *next != column) continue;
      row.registers.add(set, *next++, row.empty_cells);
      row.empty_cells.clear();
    }
    return row;
  }

  std::set<RegisterId> columns_;
  std::vector<Row> rows_;
};

class CsvFormat final : public Format {
 public:
  CsvFormat(std::span<const Event> events, const RegisterChoice& choice)
      : intr_(events, &Event::intr, choice), user_(events, &Event::user, choice) {
    for (const Event& event : events) any_event_.sample_type |= event.sample_type;
  }

  DumpThread::Quoter quoter() const override { return csv_field; }

  std::string heading() const override {
    std::string heading = "pid,tid,cpu,time,event,sym,ip";
    for (const MemoryField& memory : kMemoryFields) {
      if (any_event_.has(memory.field)) heading.append(",").append(memory.name);
    }
    heading += intr_.heading("intr") + user_.heading("user");
    if (any_event_.has(Field::kBranchStack)) heading += ",branches";
    // It comes last so that scripts which count columns find the others where they always were.
    return heading + ",period\n";
  }

  void write(const Sample& sample, DumpThread& thread) const override {
    constexpr size_t kBranchBytes = 2 * kMaxNumberBytes;
    const Event& event = *sample.event;
    const std::string_view name = thread.quoted(event.name);
    const std::string_view symbol =
        event.has(Field::kIp) ? thread.quoted_name(thread.resolver.resolve(sample)) : "";
    char* end =
        thread.out.reserve(kFixedBytes + name.size() + symbol.size() + intr_.max_bytes(event) +
                           user_.max_bytes(event) + sample.branches.size() * kBranchBytes);
    const auto put_cell = [&](Field field, auto value) {
      end = put(event.has(field) ? put_decimal(end, value) : end, ",");
    };
    put_cell(Field::kTid, sample.pid);
    put_cell(Field::kTid, sample.tid);
    put_cell(Field::kCpu, sample.cpu);
    put_cell(Field::kTime, sample.time);
    end = put(put(put(put(end, name), ","), symbol), ",");
    if (event.has(Field::kIp)) end = put_hex(end, sample.ip);
    for (const MemoryField& memory : kMemoryFields) {
      if (any_event_.has(memory.field)) end = put(end, ",");
      if (event.has(memory.field)) end = put_hex(end, sample.*memory.value);
    }
    end = user_.write(intr_.write(end, event, sample.intr), event, sample.user);
    if (any_event_.has(Field::kBranchStack)) end = put(end, ",");
    for (const Branch& branch : sample.branches) {
      if (&branch != sample.branches.data()) end = put(end, " ");
      end = put_hex(put(put_hex(end, branch.from), "/"), branch.to);
    }
    end = put(end, ",");
    if (has_period(sample)) end = put_decimal(end, sample.period);
    thread.out.commit(put(end, "\n"));
  }

 private:
  SideColumns intr_;
  SideColumns user_;
  Event any_event_;  // has each field that some event has
};

}  // namespace

std::unique_ptr<Format> csv_format(std::span<const Event> events, const RegisterChoice& choice) {
  return std::make_unique<CsvFormat>(events, choice);
}

}  // namespace perfregs::cli
