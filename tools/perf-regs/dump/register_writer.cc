// SPDX-License-Identifier: GPL-2.0
#include "dump/register_writer.h"

#include "bits.h"
#include "dump/text_buffer.h"

namespace perfregs::cli {
namespace {

using Kind = RegisterId::Kind;

constexpr size_t kBlock = TextBuffer::kOvershoot;

}  // namespace

std::vector<RegisterId> RegisterChoice::of(const RegisterSet& set) const {
  std::vector<RegisterId> ids;
  for (const unsigned n : set_bits(set.gprs)) ids.push_back({Kind::kGpr, n, set.gpr_name(n)});
  for (const unsigned n : set_bits(set.vectors))
    ids.push_back({Kind::kVector, n, set.vector_name(n)});
  for (const unsigned n : set_bits(set.predicates)) {
    ids.push_back({Kind::kPredicate, n, set.predicate_name(n)});
  }
  if (!names.empty())
    std::erase_if(ids, [&](const RegisterId& id) { return !names.contains(id.name); });
  return ids;
}

void RegisterWriter::add(const RegisterSet& set, const RegisterId& id, const std::string& label) {
  columns_.push_back({id.kind, id.number, label.size(), label + std::string(kBlock, '\0')});
  const size_t qwords = id.kind == Kind::kVector ? set.vector_qwords : 1;
  max_bytes_ += label.size() + style_.missing.size() + qwords * kMaxBytesPerQword;
}

char* RegisterWriter::write(char* end, const Registers& registers) const {
  return style_.quoted ? write_columns<true>(end, registers) : write_columns<false>(end, registers);
}

template <bool kQuoted>
char* RegisterWriter::write_columns(char* end, const Registers& sampled) const {
  constexpr std::string_view kQuote = kQuoted ? "\"" : "";
  // The compiler must assume that a write through a char pointer changes any member, so local
  // copies save it from loading them again.
  const Registers registers = sampled;
  for (const Column& column : columns_) {
    std::memcpy(end, column.label.data(), kBlock);
    if (column.label_size > kBlock) std::memcpy(end, column.label.data(), column.label_size);
    end += column.label_size;

    if (column.kind == Kind::kVector) {
      if (const auto qwords = registers.vector(column.number); !qwords.empty()) {
        end = put(write_vector_(put(end, kQuote), qwords, registers.set().vector_qwords), kQuote);
        continue;
      }
    } else if (const auto value = column.kind == Kind::kGpr ? registers.gpr(column.number)
                                                            : registers.predicate(column.number)) {
      end = put(put_hex(put(end, kQuote), *value), kQuote);
      continue;
    }
    end = put(end, style_.missing);
  }
  return end;
}

}  // namespace perfregs::cli
