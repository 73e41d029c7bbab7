// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/line_table.h"

#include <dwarf.h>

#include "reader/cursor.h"
#include "symbols/elf_file.h"

namespace perfregs::detail {
namespace {

uint8_t take_byte(Cursor& cursor) { return std::to_integer<uint8_t>(cursor.take(1)[0]); }

uint64_t take_leb128(Cursor& cursor, bool is_signed = false) {
  uint64_t value = 0;
  for (uint64_t weight = 1;; weight <<= 7) {
    const uint8_t byte = take_byte(cursor);
    value += (byte & 0x7f) * weight;
    if (byte < 0x80) return is_signed && byte >= 0x40 ? value - (weight << 7) : value;
  }
}

}  // namespace

// The state machine of DWARF 2 to 5, without the registers that say nothing of the line. Throws
// Malformed.
class LineTable::Interpreter {
 public:
  Interpreter(LineTable& table, const ElfFile& file, Cursor section)
      : table_(table), file_(file), program_(section) {
    uint64_t length = section.u32();
    const bool dwarf64 = length == UINT32_MAX;
    if (dwarf64) length = section.u64();
    program_ = Cursor(section.take(length), section.big_endian());

    const unsigned version = program_.u16();
    if (version >= 5) program_.take(2);  // the sizes of an address and of a segment selector
    Cursor header(program_.take(dwarf64 ? program_.u64() : program_.u32()), section.big_endian());
    instruction_bytes_ = take_byte(header);
    header.take(version >= 4 ? 2 : 1);  // operations in an instruction; the default of is_stmt
    line_base_ = static_cast<int8_t>(take_byte(header));
    line_range_ = take_byte(header);
    first_special_ = take_byte(header);
    if (line_range_ == 0 || first_special_ == 0) throw Malformed("bad line table");
    operand_counts_ = header.take(first_special_ - 1);
  }

  void run() {
    while (!program_.rest().empty()) {
      const uint8_t opcode = take_byte(program_);
      if (opcode >= first_special_) {
        advance_as(opcode);
        row_.line += line_base_ + (opcode - first_special_) % line_range_;
        add_row();
      } else if (opcode == 0) {
        extended(Cursor(program_.take(take_leb128(program_)), program_.big_endian()));
      } else {
        standard(opcode);
      }
    }
  }

 private:
  void advance(uint64_t instructions) { row_.address += instructions * instruction_bytes_; }
  void advance_as(uint8_t special) { advance((special - first_special_) / line_range_); }

  void standard(uint8_t opcode) {
    switch (opcode) {
      case DW_LNS_copy:
        return add_row();
      case DW_LNS_advance_pc:
        return advance(take_leb128(program_));
      case DW_LNS_const_add_pc:
        return advance_as(UINT8_MAX);
      case DW_LNS_fixed_advance_pc:
        row_.address += program_.u16();
        return;
      case DW_LNS_advance_line:
        row_.line += take_leb128(program_, /*is_signed=*/true);
        return;
      case DW_LNS_set_file:
        row_.file = take_leb128(program_);
        return;
      default:
        for (auto n = std::to_integer<unsigned>(operand_counts_[opcode - 1]); n != 0; --n) {
          take_leb128(program_);
        }
    }
  }

  void extended(Cursor operation) {
    const uint8_t opcode = take_byte(operation);
    if (opcode == DW_LNE_set_address) {
      row_.address = operation.rest().size() == 8 ? operation.u64() : operation.u32();
    } else if (opcode == DW_LNE_end_sequence) {
      end_sequence();
    }
  }

  // Of several rows for one address, the last counts.
  void add_row() {
    std::vector<Row>& rows = table_.rows_;
    if (rows.size() == first_row_ || rows.back().address < row_.address) {
      rows.push_back(row_);
    } else if (rows.back().address == row_.address) {
      rows.back() = row_;
    }
  }

  void end_sequence() {
    std::vector<Row>& rows = table_.rows_;
    if (rows.size() != first_row_ && file_.is_code(rows[first_row_].address)) {
      table_.sequences_.add({rows[first_row_].address, row_.address},
                            {first_row_, rows.size() - first_row_});
      first_row_ = rows.size();
    }
    rows.resize(first_row_);
    row_ = {};
  }

  LineTable& table_;
  const ElfFile& file_;
  Cursor program_;
  uint8_t instruction_bytes_ = 0;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 0;
  uint8_t first_special_ = 0;
  Bytes operand_counts_;
  Row row_;
  size_t first_row_ = 0;  // of the present sequence
};

LineTable::LineTable(std::span<const uint8_t> bytes, const ElfFile& file) {
  try {
    Interpreter(*this, file, Cursor(std::as_bytes(bytes), file.big_endian())).run();
  } catch (const Malformed&) {  // NOLINT(bugprone-empty-catch)
    // The sequences that were finished are whole.
  }
  sequences_.index();
}

const LineTable::Row* LineTable::find(uint64_t address) const {
  const Sequence* sequence = sequences_.find(address);
  if (sequence == nullptr) return nullptr;
  const auto rows = std::span(rows_).subspan(sequence->first_row, sequence->rows);
  return &std::ranges::upper_bound(rows, address, {}, &Row::address)[-1];
}

}  // namespace perfregs::detail
