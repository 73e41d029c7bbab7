// SPDX-License-Identifier: GPL-2.0
#include "info/names.h"

#include <fmt/core.h>

#include <array>

#include "bits.h"

namespace perfregs::cli {
namespace {

using Namer = std::string (RegisterSet::*)(unsigned) const;

void add_names(std::vector<std::string>& names, const RegisterSet& set, uint64_t mask, Namer namer,
               bool ranges) {
  const std::vector<unsigned> bits = set_bits(mask);
  for (size_t i = 0; i < bits.size(); ++i) {
    names.push_back((set.*namer)(bits[i]));
    const size_t first = i;
    while (ranges && i + 1 < bits.size() && bits[i + 1] == bits[i] + 1) ++i;
    if (i != first) names.back() += fmt::format("-{}", bits[i]);
  }
}

}  // namespace

std::vector<std::string> field_names(const Event& event) {
  static constexpr std::array kNames = {"ip",
                                        "tid",
                                        "time",
                                        "addr",
                                        "read",
                                        "callchain",
                                        "id",
                                        "cpu",
                                        "period",
                                        "stream_id",
                                        "raw",
                                        "branch_stack",
                                        "regs_user",
                                        "stack_user",
                                        "weight",
                                        "data_src",
                                        "identifier",
                                        "transaction",
                                        "regs_intr",
                                        "phys_addr",
                                        "aux",
                                        "cgroup",
                                        "data_page_size",
                                        "code_page_size",
                                        "weight_struct"};
  std::vector<std::string> names;
  for (const unsigned bit : set_bits(event.sample_type)) {
    names.push_back(bit < kNames.size() ? kNames[bit] : fmt::format("bit{}", bit));
  }
  return names;
}

std::vector<std::string> register_names(const RegisterSet& set, bool ranges) {
  std::vector<std::string> names;
  add_names(names, set, set.gprs, &RegisterSet::gpr_name, false);
  add_names(names, set, set.vectors, &RegisterSet::vector_name, ranges);
  add_names(names, set, set.predicates, &RegisterSet::predicate_name, ranges);
  return names;
}

std::string_view arch_name(Arch arch) {
  static constexpr std::array kNames = {"unknown", "x86", "arm", "arm64"};
  return kNames[static_cast<size_t>(arch)];
}

}  // namespace perfregs::cli
