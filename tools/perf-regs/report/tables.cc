// SPDX-License-Identifier: GPL-2.0
#include "report/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "report/wording.h"

namespace perfregs::cli {
namespace {

// Rarer values are not worth their room, and their counts may be far too low.
constexpr double kFrequentValue = 0.02;
// A register whose role is unknown is shown only if it mostly holds one value.
constexpr double kTelling = 0.1;
// A figure that rests on less of a function's samples would mislead about the function.
constexpr double kVectorPart = 0.02;

void drop_empty_columns(Table& table) {
  for (auto column = std::ssize(table.columns) - 1; column >= 0; --column) {
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return !row[column].empty(); })) {
      continue;
    }
    table.columns.erase(table.columns.begin() + column);
    for (auto& row : table.rows) row.erase(row.begin() + column);
  }
}

std::string figure_cell(double share, uint64_t samples) {
  return samples != 0 ? fmt::format("{} ({})", percent(share), with_commas(samples)) : "";
}

std::string width_cell(const Usage& usage) {
  const double total = std::accumulate(usage.width_weights.begin(), usage.width_weights.end(), 0.0);
  if (total == 0 || total < usage.weight * kVectorPart) return "";
  std::vector<std::string> parts;
  for (const Width width : {Width::k512, Width::k256, Width::k128, Width::kScalar}) {
    const double share = usage.width_weights[static_cast<size_t>(width)] / total;
    if (share >= 0.995) return std::string(width_name(width));
    if (share >= 0.005) parts.push_back(fmt::format("{:.0f}% {}", share * 100, width_name(width)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> usage_row(const Subject& subject, const Place& place, const Usage& usage,
                                   std::string source) {
  const auto cell = [&](double share, uint64_t samples) {
    return share_of(samples, usage.samples) >= kVectorPart ? figure_cell(share, samples) : "";
  };
  const LaneValues& values = usage.values;
  const double unseen = usage.float_work.unseen_share();
  const bool unseen_matters = unseen * usage.float_work.weight > usage.weight * kVectorPart;
  return {place.function.empty() ? "[unknown]" : place.function,
          figure_cell(subject.share(place, usage.weight), usage.samples),
          usage.stake > 0 ? percent(subject.share(place, usage.stake)) : "",
          width_cell(usage),
          cell(usage.mask.share(), usage.mask.samples),
          cell(values.zero.share(), values.zero.samples),
          cell(values.denormal.share(), values.denormal.samples),
          cell(values.nan.share() + values.infinite.share(), values.nan.samples),
          unseen_matters ? percent(unseen) : "",
          std::move(source)};
}

// `source_of` gives the last cell of a row.
template <typename Item, typename SourceOf>
Table usage_table(const Subject& subject, const std::vector<Item>& items, size_t event,
                  size_t limit, SourceOf source_of) {
  Table table{{{"Function", false, true},
               {"Share", true},
               {"Affected", true},
               {"Width"},
               {"Active", true},
               {"Zero", true},
               {"Denormal", true},
               {"NaN/inf", true},
               {"Not judged", true},
               {"Source"}},
              {}};
  for (const Item& item : items) {
    if (table.rows.size() == limit && limit != 0) break;
    if (item.event == event) table.rows.push_back(usage_row(subject, item, item, source_of(item)));
  }
  drop_empty_columns(table);
  return table;
}

std::string operand_values(const Operand& operand, size_t max_values, size_t max_lanes) {
  if (operand.visibility != Operand::Visibility::kVisible) {
    return fmt::format("not visible: {}", visibility_name(operand.visibility));
  }
  const ValueProfile& profile = operand.profile;
  if (profile.samples == 0) {
    const Coverage& coverage = operand.registers;
    return coverage.skidded + coverage.not_collected != 0 ? coverage_text(coverage)
                                                          : "too few samples";
  }

  std::vector<std::string> parts;
  for (const TopValue& value : profile.top) {
    const double share = profile.share(value);
    const bool chance = value.samples == 1 && profile.samples > 1;
    if (parts.size() == max_values || share < kFrequentValue || chance) break;
    const std::string text = value_text(operand, value, max_lanes);
    parts.push_back(value.samples == profile.samples && profile.samples > 1
                        ? "always " + text
                        : fmt::format("{} in {}", text, percent(share)));
  }
  std::string text = parts.empty() ? "varies" : fmt::format("{}", fmt::join(parts, ", "));
  const auto shares = value_shares(operand.values, false);
  if (!shares.empty()) text = fmt::format("{}; {}", fmt::join(shares, ", "), text);
  if (operand.registers.skidded + operand.registers.not_collected != 0) {
    text += fmt::format(" ({})", counted(profile.samples, "sample"));
  }
  return text;
}

// Without the function's signature, most of the argument registers hold no real argument.
bool is_worth_showing(const Operand& argument) {
  if (!argument.parameter.empty()) return true;
  if (argument.type.kind == ElementType::Kind::kFloat) return false;
  return argument.role == Operand::Role::kArgument ||
         (argument.profile.invariance() >= kTelling && argument.profile.top[0].samples > 1);
}

}  // namespace

Table function_table(const Subject& subject, size_t event, size_t limit) {
  return usage_table(subject, subject.report.functions, event, limit, [](const Place& function) {
    return function.source_file.empty() ? std::string(file_name(function.binary))
                                        : source_place(function);
  });
}

Table loop_table(const Subject& subject, size_t event, size_t limit) {
  return usage_table(subject, subject.report.loops, event, limit, [](const LoopReport& loop) {
    return loop.source_file.empty()
               ? fmt::format("{} {:#x}", file_name(loop.binary), loop.first_address)
               : source_place(loop);
  });
}

std::vector<std::string> value_shares(const LaneValues& values, bool all) {
  std::vector<std::string> parts;
  for (const auto& [figure, name] :
       {std::pair(&values.zero, "zero"), std::pair(&values.denormal, "denormal"),
        std::pair(&values.nan, "NaN"), std::pair(&values.infinite, "infinite")}) {
    if (all ? figure->samples != 0 : figure->matching_lanes != 0) {
      parts.push_back(fmt::format("{} {}", percent(figure->share()), name));
    }
  }
  return parts;
}

bool has_hidden_input(const InstructionReport& instruction) {
  return std::ranges::any_of(instruction.operands, [](const Operand& operand) {
    return operand.role == Operand::Role::kInput &&
           (operand.visibility != Operand::Visibility::kVisible || operand.profile.samples == 0);
  });
}

Table operand_table(const InstructionReport& instruction, size_t max_values, size_t max_lanes) {
  Table table{{{"Operand"}, {"Role"}, {"Type"}, {"Values"}}, {}};
  const auto add = [&](const Operand& operand) {
    std::string role(role_name(operand.role));
    if (operand.role == Operand::Role::kArgument) {
      role += operand.parameter.empty() ? "?" : " " + operand.parameter;
    }
    std::string type;
    if (operand.lanes > 1) type = fmt::format("{} x ", operand.lanes);
    const bool is_typed =
        operand.type.kind == ElementType::Kind::kFloat || !operand.parameter.empty();
    if (operand.lanes > 1 || (is_typed && operand.type.kind != ElementType::Kind::kBits)) {
      type += type_name(operand.type);
    }
    table.rows.push_back(
        {operand.name, role, type, operand_values(operand, max_values, max_lanes)});
  };
  for (const Operand& operand : instruction.operands) {
    if (operand.visibility != Operand::Visibility::kNotYetWritten) add(operand);
  }
  for (const Operand& argument : instruction.arguments) {
    if (is_worth_showing(argument)) add(argument);
  }
  drop_empty_columns(table);
  return table;
}

std::vector<std::string> lane_figures(const InstructionReport& instruction) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, const std::string& shares, uint64_t samples,
                       const Coverage& coverage) {
    const std::string quality = coverage_text(coverage);
    if (samples != 0) {
      lines.push_back(fmt::format("{}: {} ({})", name, shares, counted(samples, "sample")));
    } else if (!quality.empty() && coverage.exact == 0) {
      lines.push_back(fmt::format("{}: {}", name, quality));
    }
  };
  if (instruction.stores_previous_result) {
    lines.emplace_back("It stores the result of the instruction before it.");
  }
  add("mask", percent(instruction.mask.share()) + " of the lanes active", instruction.mask.samples,
      instruction.mask_registers);
  const LaneValues& values = instruction.values;
  add(has_hidden_input(instruction) ? "lanes of the visible operands" : "lanes",
      fmt::format("{}", fmt::join(value_shares(values, true), ", ")),
      std::max(values.zero.samples, values.denormal.samples), instruction.value_registers);
  return lines;
}

}  // namespace perfregs::cli
