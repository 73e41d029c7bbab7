// SPDX-License-Identifier: GPL-2.0
// Writes one side's registers. All that is the same for every sample of an event is worked out
// beforehand, and a format only chooses the text around the values.
#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "dump/lanes.h"
#include "perfregs/registers.h"

namespace perfregs::cli {

struct RegisterId {
  enum class Kind { kGpr, kVector, kPredicate };
  Kind kind;
  unsigned number;
  std::string name;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
  auto operator<=>(const RegisterId&) const = default;
};

// What the user wants to see.
struct RegisterChoice {
  std::set<std::string> names;  // empty for all
  VectorWriter write_vector = nullptr;

  // In the order of RegisterId.
  std::vector<RegisterId> of(const RegisterSet& set) const;
};

class RegisterWriter {
 public:
  struct Style {
    std::string_view missing;  // stands for a register that was not collected
    bool quoted = false;
  };

  RegisterWriter(const RegisterChoice& choice, Style style)
      : write_vector_(choice.write_vector), style_(style) {}

  // `label` goes before the value.
  void add(const RegisterSet& set, const RegisterId& id, const std::string& label);

  size_t max_bytes() const { return max_bytes_; }
  char* write(char* end, const Registers& registers) const;

 private:
  struct Column {
    RegisterId::Kind kind;
    unsigned number;
    size_t label_size;
    std::string label;  // padded, so that it can be copied in whole blocks
  };

  template <bool kQuoted>
  char* write_columns(char* end, const Registers& sampled) const;

  VectorWriter write_vector_;
  Style style_;
  std::vector<Column> columns_;
  size_t max_bytes_ = 0;
};

}  // namespace perfregs::cli
