// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "builder.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

namespace perfregs::test {

Writer& Writer::number(uint64_t value, unsigned size) {
  for (unsigned i = 0; i < size; ++i) {
    data_ += static_cast<char>(value >> 8 * (big_endian_ ? size - 1 - i : i));
  }
  return *this;
}

Writer& Writer::words(const std::vector<uint64_t>& values) {
  for (const uint64_t value : values) u64(value);
  return *this;
}

Writer& Writer::bit_fields(std::initializer_list<std::pair<unsigned, uint64_t>> fields) {
  uint64_t word = 0;
  unsigned used = 0;
  for (const auto& [width, value] : fields) {
    word |= value << (big_endian_ ? 64 - used - width : used);
    used += width;
  }
  return u64(word);
}

Writer& Writer::bytes(std::string_view bytes) {
  data_ += bytes;
  return *this;
}

Writer& Writer::name(std::string_view text) {
  data_.append(text).append(8 - text.size() % 8, '\0');
  return *this;
}

Writer& Writer::string(std::string_view text) { return u32(text.size() / 8 * 8 + 8).name(text); }

uint64_t fields(std::initializer_list<Field> list) {
  uint64_t mask = 0;
  for (const Field field : list) mask |= static_cast<uint64_t>(field);
  return mask;
}

Builder::Builder(Layout layout) : layout_(layout) {
  feature(3, writer().string("testhost"));
  arch("x86_64");
}

Builder& Builder::event(const Attr& attr) {
  attrs_.push_back(attr);
  return *this;
}

Builder& Builder::feature(unsigned number, const Writer& contents) {
  features_[number] = contents.data();
  return *this;
}

Builder& Builder::without_feature(unsigned number) {
  features_.erase(number);
  return *this;
}

Builder& Builder::build_id(std::string_view path, std::string_view raw_id) {
  std::string id(raw_id);
  id.resize(24);
  id[20] = static_cast<char>(raw_id.size());
  build_ids_.push_back(
      framed(67, 0x8000 | kUserMode, writer().u32(-1).bytes(id).name(path).data()));
  return *this;
}

Builder& Builder::record(uint32_t type, uint16_t misc, const Writer& body) {
  records_ += framed(type, misc, body.data());
  return *this;
}

Builder& Builder::raw(const Writer& bytes) {
  records_ += bytes.data();
  return *this;
}

Builder& Builder::sample(uint64_t ip, uint32_t pid, uint64_t time,
                         const std::vector<uint64_t>& rest, uint16_t misc) {
  return sample(writer().u64(ip).u32(pid).u32(pid).u64(time).words(rest), misc);
}

Builder& Builder::comm(uint32_t pid, uint64_t time, std::string_view name, bool exec) {
  return record(3, exec ? 1 << 13 : 0,
                writer().u32(pid).u32(pid).name(name).u32(pid).u32(pid).u64(time));
}

Builder& Builder::mmap(uint32_t pid, uint64_t time, uint64_t start, uint64_t size,
                       uint64_t file_offset, std::string_view path) {
  Writer body = writer();
  body.u32(pid).u32(pid).words({start, size, file_offset}).words({0, 0, 0}).u32(5).u32(2);
  return record(10, kUserMode, body.name(path).u32(pid).u32(pid).u64(time));
}

Builder& Builder::fork(uint32_t parent, uint32_t child, uint64_t time) {
  Writer body = writer();
  body.u32(child).u32(parent).u32(child).u32(parent).u64(time);
  return record(7, 0, body.u32(parent).u32(parent).u64(time));
}

std::string Builder::framed(uint32_t type, uint16_t misc, const std::string& body) const {
  return writer().u32(type).u16(misc).u16(8 + body.size()).bytes(body).data();
}

std::string Builder::attr_bytes(const Attr& a) const {
  Writer out = writer();
  out.u32(a.type).u32(a.size).words({a.config, a.period, a.sample_type, a.read_format});
  out.bit_fields({{5, 0},
                  {1, a.exclude_kernel},
                  {4, 0},
                  {1, a.freq},
                  {4, 0},
                  {2, a.precise_ip},
                  {1, 0},
                  {1, a.sample_id_all}});
  out.words({0, 0, 0, a.branch_sample_type, a.regs_user, 0, a.regs_intr, 0, 0, 0, 0, 0});
  out.u16(a.simd_enabled).u16(a.predicate_qwords).u16(a.vector_qwords).u16(0);
  out.u32(a.predicates_intr).u32(a.predicates_user).u64(a.vectors_intr).u64(a.vectors_user);
  std::string bytes = out.data();
  bytes.resize(a.size, '\x5a');  // fields of the future
  return bytes;
}

std::string Builder::records() const {
  if (layout_.compressed_type == 0) return records_;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::string out;
  for (size_t at = 0; at < records_.size(); at += layout_.chunk_bytes) {
    ZSTD_inBuffer input{&records_[at], std::min(layout_.chunk_bytes, records_.size() - at), 0};
    std::string packed(ZSTD_compressBound(input.size), '\0');
    ZSTD_outBuffer output{packed.data(), packed.size(), 0};
    ZSTD_compressStream2(zstd.get(), &output, &input, ZSTD_e_flush);
    packed.resize(output.pos);
    if (layout_.compressed_type == 83) {
      packed = writer().u64(packed.size()).bytes(packed).data();
      packed.resize((packed.size() + 7) / 8 * 8);
    }
    out += framed(layout_.compressed_type, 0, packed) + framed(68, 0, "");
  }
  return out;
}

std::map<unsigned, std::string> Builder::all_features() const {
  std::map<unsigned, std::string> features = features_;
  if (attrs_.empty() || attrs_[0].name.empty()) return features;
  Writer names = writer();
  names.u32(attrs_.size()).u32(attrs_[0].size);
  for (const Attr& attr : attrs_) {
    names.bytes(attr_bytes(attr)).u32(attr.ids.size()).string(attr.name).words(attr.ids);
  }
  features.emplace(12, names.data());
  return features;
}

std::string Builder::build_pipe() const {
  std::string out = writer().u64(16).data();
  for (const Attr& attr : attrs_) {
    out += framed(64, 0, writer().bytes(attr_bytes(attr)).words(attr.ids).data());
  }
  for (const auto& [number, contents] : all_features()) {
    out += framed(80, 0, writer().u64(number).bytes(contents).data());
  }
  for (const std::string& entry : build_ids_) out += entry;
  return out + records();
}

std::string Builder::build_file() const {
  constexpr size_t kHeaderBytes = 104;
  Writer ids = writer();
  Writer attrs = writer();
  for (const Attr& attr : attrs_) {
    attrs.bytes(attr_bytes(attr)).u64(kHeaderBytes + ids.data().size()).u64(8 * attr.ids.size());
    ids.words(attr.ids);
  }
  const size_t attrs_at = kHeaderBytes + ids.data().size();
  const size_t data_at = attrs_at + attrs.data().size();
  const std::string data = records();

  std::map<unsigned, std::string> features = all_features();
  for (const std::string& entry : build_ids_) features[2] += entry;
  std::vector<uint64_t> bitmap(4);
  Writer table = writer();
  std::string sections;
  for (const auto& [number, contents] : features) {
    bitmap[number / 64] |= uint64_t{1} << number % 64;
    table.u64(data_at + data.size() + 16 * features.size() + sections.size()).u64(contents.size());
    sections += contents;
  }

  Writer header = writer();
  header.u64(kHeaderBytes).u64((attrs_.empty() ? Attr().size : attrs_[0].size) + 16);
  header.words({attrs_at, attrs.data().size(), data_at, data.size(), 0, 0}).words(bitmap);
  return header.data() + ids.data() + attrs.data() + data + table.data() + sections;
}

std::string Builder::build() const {
  return (layout_.big_endian ? "2ELIFREP" : "PERFILE2") +
         (layout_.pipe_mode ? build_pipe() : build_file());
}

}  // namespace perfregs::test
