// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Writes perf.data for tests. It shares no constant with the reader but the bits of sample_type, so
// that a mistake cannot hide in both.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/event.h"

namespace perfregs::test {

// Fields in a file's byte order.
class Writer {
 public:
  explicit Writer(bool big_endian = false) : big_endian_(big_endian) {}

  Writer& u16(uint16_t value) { return number(value, 2); }
  Writer& u32(uint32_t value) { return number(value, 4); }
  Writer& u64(uint64_t value) { return number(value, 8); }
  Writer& words(const std::vector<uint64_t>& values);
  // A u64 of C bit fields, each a width and a value.
  Writer& bit_fields(std::initializer_list<std::pair<unsigned, uint64_t>> fields);
  Writer& bytes(std::string_view bytes);
  // With a NUL, padded to 8 bytes.
  Writer& name(std::string_view text);
  // A name after its length, as in the header's sections.
  Writer& string(std::string_view text);

  const std::string& data() const { return data_; }

 private:
  Writer& number(uint64_t value, unsigned size);

  bool big_endian_;
  std::string data_;
};

uint64_t fields(std::initializer_list<Field> list);

struct Attr {
  std::string name = "";  // none is written if empty
  std::vector<uint64_t> ids = {};
  uint32_t type = 0;
  uint32_t size = 176;
  uint64_t config = 1;
  uint64_t period = 1009;
  uint64_t sample_type = fields({Field::kIp, Field::kTid, Field::kTime});
  uint64_t read_format = 0;
  bool exclude_kernel = false;
  bool freq = false;
  unsigned precise_ip = 0;
  bool sample_id_all = true;
  uint64_t branch_sample_type = 0;
  uint64_t regs_user = 0;
  uint64_t regs_intr = 0;
  uint16_t simd_enabled = 0;
  uint16_t predicate_qwords = 0;
  uint16_t vector_qwords = 0;
  uint32_t predicates_intr = 0;
  uint32_t predicates_user = 0;
  uint64_t vectors_intr = 0;
  uint64_t vectors_user = 0;
};

struct Layout {
  bool pipe_mode = false;
  bool big_endian = false;
  uint32_t compressed_type = 0;  // 81 or 83 to compress
  size_t chunk_bytes = 100;      // how much goes into each compressed record
};

constexpr uint16_t kUserMode = 2;
constexpr uint16_t kExactIp = 1 << 14;

class Builder {
 public:
  // The architecture starts out as x86_64.
  explicit Builder(Layout layout = {});

  Writer writer() const { return Writer(layout_.big_endian); }

  Builder& event(const Attr& attr);
  Builder& feature(unsigned number, const Writer& contents);
  Builder& without_feature(unsigned number);
  Builder& arch(std::string_view machine) { return feature(6, writer().string(machine)); }
  Builder& build_id(std::string_view path, std::string_view raw_id);

  Builder& record(uint32_t type, uint16_t misc, const Writer& body);
  Builder& raw(const Writer& bytes);
  Builder& sample(const Writer& body, uint16_t misc = kUserMode) { return record(9, misc, body); }

  // These suit an event with the default fields, which `rest` may go on from.
  Builder& sample(uint64_t ip, uint32_t pid, uint64_t time, const std::vector<uint64_t>& rest = {},
                  uint16_t misc = kUserMode);
  Builder& comm(uint32_t pid, uint64_t time, std::string_view name, bool exec = false);
  Builder& mmap(uint32_t pid, uint64_t time, uint64_t start, uint64_t size, uint64_t file_offset,
                std::string_view path);
  Builder& fork(uint32_t parent, uint32_t child, uint64_t time);

  // The records alone, as in a data.N file.
  std::string records() const;
  std::string build() const;

 private:
  std::string framed(uint32_t type, uint16_t misc, const std::string& body) const;
  std::string attr_bytes(const Attr& attr) const;
  std::map<unsigned, std::string> all_features() const;
  std::string build_pipe() const;
  std::string build_file() const;

  Layout layout_;
  std::vector<Attr> attrs_;
  std::map<unsigned, std::string> features_;
  std::vector<std::string> build_ids_;
  std::string records_;
};

}  // namespace perfregs::test
