// SPDX-License-Identifier: GPL-2.0
#include "diff/second_look.h"

#include <fmt/core.h>

#include <algorithm>

#include "diff/counterparts.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

// Fewer samples than this do not show that a problem is gone.
constexpr uint64_t kEnoughSamples = 30;
// A report may fail to judge a little more of a loop than the one that made the finding, but it
// must judge most of it.
constexpr double kBlinder = 0.1;
constexpr double kMostUnseen = 0.5;

bool has_event(const Subject& subject, const std::string& name) {
  return std::ranges::any_of(subject.recordings, [&](const Recording& recording) {
    return std::ranges::count(recording.events(), name, &Event::name) != 0;
  });
}

class SecondLook {
 public:
  SecondLook(const Subject& subject, const Finding& finding, const Subject& other)
      : subject_(subject), finding_(finding), at_(subject.instruction(finding)), other_(other) {}

  std::string obstacle() const {
    if (finding_.kind == Finding::Kind::kFlushMode) {
      return std::ranges::any_of(other_.report.events, &EventReport::has_flush_mode)
                 ? ""
                 : fmt::format("{} does not have MXCSR, which holds the mode.", other_.name);
    }
    // A trap can find what happens once, which no sample would.
    if (subject_.summary(at_.event).is_trap) {
      if (!has_event(other_, subject_.event(at_.event).name)) {
        return fmt::format("{} was recorded without --trap.", other_.name);
      }
      if (!has_unusable_binary()) return {};
    }

    // It is enough that one event saw the function.
    std::string first;
    for (const FunctionReport* function : counterparts()) {
      const std::string obstacle = obstacle_in(*function);
      if (obstacle.empty()) return {};
      if (first.empty()) first = obstacle;
    }
    if (!first.empty()) return first;
    if (has_unusable_binary()) {
      return fmt::format("The {} that {} recorded is missing or has changed.",
                         file_name(at_.binary), other_.name);
    }
    return fmt::format(
        "{} has almost no samples in this function. It may have been renamed, inlined or removed, "
        "or it may not have run.",
        other_.name);
  }

 private:
  bool has_unusable_binary() const {
    return std::ranges::any_of(other_.report.binaries, [&](const BinaryReport& binary) {
      return (binary.kind == BinaryProblem::Kind::kMissing ||
              binary.kind == BinaryProblem::Kind::kChanged) &&
             file_name(binary.path) == file_name(at_.binary);
    });
  }

  // Whether the code of the finding is in that function of the other report.
  bool holds_code(const FunctionReport& function) const {
    if (!binaries_correspond(subject_, at_, other_, function)) return false;
    if (is_same_source_function(subject_, at_, other_, function) ||
        is_inlined_from(at_, function)) {
      return true;
    }
    return std::ranges::any_of(other_.report.instructions, [&](const InstructionReport& there) {
      return there.event == function.event && there.function == function.function &&
             there.binary == function.binary && is_inlined_from(there, at_);
    });
  }

  // Only one function is taken for each event, so that a cold clone cannot stand in for a hot one.
  std::vector<const FunctionReport*> counterparts() const {
    std::vector<const FunctionReport*> functions;
    for (const EventReport& event : other_.report.events) {
      const FunctionReport* hottest = nullptr;
      for (const FunctionReport& function : other_.report.functions) {
        if (function.event != event.event || event.is_trap || !holds_code(function)) continue;
        if (hottest == nullptr || function.weight > hottest->weight) hottest = &function;
      }
      if (hottest != nullptr) functions.push_back(hottest);
    }
    return functions;
  }

  // The loop that corresponds to the finding's if that can be told, and else the whole function.
  const Usage& scope_in(const FunctionReport& function) const {
    const size_t ordinal = loop_ordinal(subject_, finding_);
    const std::vector<const LoopReport*> loops = loops_around(other_, function);
    if (ordinal == kNoIndex || loops.size() != loops_around(subject_, at_).size()) return function;
    return *loops[ordinal];
  }

  std::string obstacle_in(const FunctionReport& function) const {
    const Usage& scope = scope_in(function);
    if (scope.undecoded * 2 > scope.samples) {
      return fmt::format("The code that {} recorded could not be decoded.", other_.name);
    }
    if (scope.samples < kEnoughSamples) {
      return fmt::format("{} has only {} in this code. Record a longer run.", other_.name,
                         counted(scope.samples, "sample"));
    }
    return shows_operands(function, scope)
               ? ""
               : fmt::format("{} does not show the operands of this code. Its report says why.",
                             other_.name);
  }

  bool shows_operands(const FunctionReport& function, const Usage& scope) const {
    using Kind = Finding::Kind;
    const EventReport& event = other_.summary(function.event);
    const auto is_exact = [](const Coverage& coverage) {
      return coverage.exact >= coverage.skidded + coverage.not_collected;
    };
    const auto is_recorded = [&](const Operand& operand) {
      return is_exact(operand.type.kind == ElementType::Kind::kFloat ? event.vectors : event.gprs);
    };
    switch (finding_.kind) {
      case Kind::kDenormals:
      case Kind::kNonFinite:
      case Kind::kNanOrigin:
        return scope.float_work.weight == 0 ||
               (scope.values.nan.samples >= kEnoughSamples && judges_as_much(scope));
      case Kind::kZeroLanes:
        return scope.values.zero.samples >= kEnoughSamples && judges_as_much(scope);
      case Kind::kSparseMask:
        return is_exact(scope.mask_registers);
      case Kind::kDirtyUpper:
        return is_exact(event.vectors) && std::max(event.attributes.intr.vector_qwords,
                                                   event.attributes.user.vector_qwords) > 2;
      case Kind::kConstantArgument:
        return is_recorded(at_.arguments[finding_.operand]);
      case Kind::kConstantDivisor:
        return is_recorded(at_.operands[finding_.operand]) && !hides_divisor(function) &&
               judges_as_much(scope);
      case Kind::kNarrowVectors:
        return event.widest > Width::k128;
      default:
        return true;  // the code alone shows these
    }
  }

  bool judges_as_much(const Usage& scope) const {
    const FloatWork& then = finding_.loop != kNoIndex
                                ? subject_.report.loops[finding_.loop].float_work
                                : at_.float_work;
    return scope.float_work.unseen_share() <= std::min(then.unseen_share() + kBlinder, kMostUnseen);
  }

  bool hides_divisor(const FunctionReport& function) const {
    return std::ranges::any_of(other_.report.instructions, [&](const InstructionReport& there) {
      const auto is_hidden = [](const Operand& operand) {
        return operand.is_divisor && operand.profile.samples == 0;
      };
      return there.event == function.event && there.function == function.function &&
             std::ranges::any_of(there.operands, is_hidden);
    });
  }

  const Subject& subject_;
  const Finding& finding_;
  const InstructionReport& at_;
  const Subject& other_;
};

}  // namespace

std::string obstacle_to(const Subject& subject, const Finding& finding, const Subject& other) {
  return SecondLook(subject, finding, other).obstacle();
}

}  // namespace perfregs::cli
