// SPDX-License-Identifier: GPL-2.0
#include "annotate/listing_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "report/prose.h"
#include "report/short_names.h"
#include "report/terminal.h"
#include "report/wording.h"

namespace perfregs::cli {
namespace {

constexpr size_t kLongFunction = 300;  // instructions
constexpr size_t kContextInstructions = 8;
constexpr size_t kWidestInstruction = 48;
constexpr size_t kDeepestLoop = 4;
// The shares of the samples at which a lane gets a capital letter, and a small one.
constexpr double kMostly = 0.5;
constexpr double kSometimes = 0.01;

constexpr std::string_view kLegend =
    "Lanes are listed from lane 0: N is NaN, I infinite, D denormal, M masked off and Z zero in at "
    "least half of the samples, and a small letter in at least 1%. A dot is an ordinary value, and "
    "? one that was not seen. A bar marks each loop.";

char lane_letter(const LaneHeat& lane, uint64_t mask_samples, bool classified) {
  const double masked = mask_samples != 0 ? 1 - share_of(lane.active, mask_samples) : 0;
  const auto part = [&](uint64_t count) { return share_of(count, lane.valued) * (1 - masked); };
  const std::array shares = {part(lane.nan), part(lane.infinite), part(lane.denormal), masked,
                             part(lane.zero)};
  for (const auto& [least, letters] :
       {std::pair(kMostly, "NIDMZ"), std::pair(kSometimes, "nidmz")}) {
    for (size_t n = 0; n < shares.size(); ++n) {
      if (shares[n] >= least) return letters[n];
    }
  }
  return lane.valued != 0 && classified ? '.' : '?';
}

// "ecx = 1021 in 95.0%", for the operands that mostly have one value.
void add_steady_values(const std::vector<Operand>& operands, std::vector<std::string>& remarks) {
  constexpr uint64_t kFewestSamples = 10;
  constexpr size_t kLanes = 4;
  for (const Operand& operand : operands) {
    const ValueProfile& profile = operand.profile;
    const bool is_known = operand.role == Operand::Role::kInput || !operand.parameter.empty();
    const bool is_address =
        operand.type.kind == ElementType::Kind::kBits && operand.type.bytes == 8;
    if (!is_known || (is_address && !operand.is_divisor) || profile.samples < kFewestSamples ||
        profile.invariance() < 0.9) {
      continue;
    }
    const TopValue& value = profile.top.front();
    const std::string remark =
        fmt::format("{} = {}{}", operand.parameter.empty() ? operand.name : operand.parameter,
                    value_text(operand, value, kLanes),
                    value.samples == profile.samples ? "" : " in " + percent(profile.invariance()));
    if (std::ranges::find(remarks, remark) == remarks.end()) remarks.push_back(remark);
  }
}

std::string lanes_text(const InstructionReport& at) {
  std::vector<std::string> remarks = value_shares(at.values, false);
  if (at.mask.samples != 0) remarks.insert(remarks.begin(), percent(at.mask.share()) + " active");
  const std::string map = lane_map(at);
  if (at.circumstances.float_arithmetic && (at.weight > 0 || at.circumstances.work > 0)) {
    if (map.empty()) {
      remarks.emplace_back("not seen");
    } else if (has_hidden_input(at)) {
      remarks.emplace_back("an input was not seen");
    }
  }
  add_steady_values(at.operands, remarks);
  add_steady_values(at.arguments, remarks);
  return fmt::format("{}{}", map.empty() ? "" : "[" + map + "] ", fmt::join(remarks, ", "));
}

class ListingWriter {
 public:
  ListingWriter(Terminal& out, const Subject& subject, const Listing& listing, SourceFiles& sources)
      : out_(out), subject_(subject), listing_(listing), sources_(sources) {
    for (const InstructionReport& at : listing.instructions) {
      address_width_ = std::max(address_width_, fmt::formatted_size("{:x}", at.address));
      text_width_ = std::max(text_width_, std::min(at.text.size(), kWidestInstruction));
      loop_width_ = std::max(loop_width_, loop_depth(at.address));
    }
  }

  void write(bool whole) {
    heading();
    for (size_t n = 0; n < listing_.findings.size(); ++n) {
      out_.blank_line();
      out_.finding(subject_, listing_.findings[n], fmt::format("{}. ", n + 1));
    }
    out_.blank_line();
    row(is_trap() ? "Traps" : "Share", "Address", 0,
        fmt::format("{:<{}}  Lanes", "Instruction", text_width_));

    const std::vector<bool> shown = choose_rows(whole);
    for (size_t n = 0; n < shown.size(); ++n) {
      if (shown[n]) {
        instruction(listing_.instructions[n]);
        continue;
      }
      const size_t first = n;
      while (n + 1 < shown.size() && !shown[n + 1]) ++n;
      row("", "", 0,
          fmt::format("... {} without samples; --all shows them",
                      counted(n + 1 - first, "instruction")));
      last_source_ = {};
    }
    for (const std::string& file : files_) {
      if (sources_.is_newer_than(file, subject_.written())) out_.notes({stale_source_text(file)});
    }
  }

 private:
  bool is_trap() const { return subject_.summary(listing_.function.event).is_trap; }

  void heading() {
    const FunctionReport& function = listing_.function;
    const EventReport& event = subject_.summary(function.event);
    std::string text = fmt::format(
        "{} ({}): {} of {}", shortened(function.function.empty() ? "[unknown]" : function.function),
        function.binary.empty() ? "not mapped" : file_name(function.binary),
        counted(function.samples, "sample"), event.attributes.name);
    if (!event.is_trap) {
      text += fmt::format(", {} of {}", percent(subject_.share(function, function.weight)),
                          measure_of(event));
    }
    out_.line(0, text);
  }

  size_t loop_depth(uint64_t address) const {
    const size_t depth = std::ranges::count_if(listing_.loops, [&](const LoopReport& loop) {
      return address >= loop.first_address && address < loop.end_address;
    });
    return std::min(depth, kDeepestLoop);
  }

  std::vector<bool> choose_rows(bool whole) const {
    const auto& instructions = listing_.instructions;
    std::vector<bool> shown(instructions.size(), whole || instructions.size() <= kLongFunction);
    for (size_t n = 0; n < instructions.size(); ++n) {
      if (instructions[n].samples == 0 && instructions[n].at_stake == 0 &&
          marks(instructions[n]).empty()) {
        continue;
      }
      const size_t end = std::min(n + kContextInstructions + 1, instructions.size());
      for (size_t near = n - std::min(n, kContextInstructions); near < end; ++near)
        shown[near] = true;
    }
    return shown;
  }

  std::string marks(const InstructionReport& at) const {
    std::string text;
    for (size_t n = 0; n < listing_.findings.size(); ++n) {
      if (subject_.instruction(listing_.findings[n]).address == at.address) {
        text += fmt::format("  <- finding {}", n + 1);
      }
    }
    return text;
  }

  void row(std::string_view share, std::string_view address, size_t depth, std::string_view text) {
    out_.line(0, fmt::format("{:>6}  {:>{}}  {:<{}}{}", share, address, address_width_,
                             std::string(depth, '|'), loop_width_ + 1, text));
  }

  void instruction(const InstructionReport& at) {
    const size_t depth = loop_depth(at.address);
    if (std::tie(at.source_file, at.source_line) != last_source_ && !at.source_file.empty()) {
      last_source_ = {at.source_file, at.source_line};
      files_.insert(at.source_file);
      std::string text = sources_.line(at.source_file, at.source_line).value_or("");
      text.erase(0, text.find_first_not_of(' '));
      row("", "", depth, fmt::format("; {}  {}", source_place(at), text));
    }
    const std::string share = at.samples == 0 ? ""
                              : is_trap()     ? with_commas(at.samples)
                                          : percent(ratio_of(at.weight, listing_.function.weight));
    row(share, fmt::format("{:x}", at.address), depth,
        fmt::format("{:<{}}  {}{}", shortened(instruction_text(at)), text_width_, lanes_text(at),
                    marks(at)));
  }

  Terminal& out_;
  const Subject& subject_;
  const Listing& listing_;
  SourceFiles& sources_;
  size_t address_width_ = std::string_view("Address").size();
  size_t text_width_ = std::string_view("Instruction").size();
  size_t loop_width_ = 0;
  std::tuple<std::string, unsigned> last_source_;
  std::set<std::string> files_;
};

}  // namespace

std::string lane_map(const InstructionReport& instruction) {
  const LaneValues& values = instruction.values;
  if (instruction.mask.samples + values.zero.samples + values.denormal.samples == 0) return {};
  // The floats that are only moved are not checked for denormals, so they cannot be called
  // ordinary.
  const bool classified = values.denormal.samples != 0 ||
                          std::ranges::none_of(instruction.operands, [](const Operand& operand) {
                            return operand.type.kind == ElementType::Kind::kFloat;
                          });
  std::string map;
  for (const LaneHeat& lane : instruction.heat) {
    map += lane_letter(lane, instruction.mask.samples, classified);
  }
  return map.find_first_not_of('?') != std::string::npos ? map : "";
}

std::string listings_text(const Subject& subject, const std::vector<Listing>& listings,
                          SourceFiles& sources, bool whole) {
  Terminal out;
  for (const Listing& listing : listings) {
    ListingWriter(out, subject, listing, sources).write(whole);
    out.blank_line();
  }
  out.paragraph("", kLegend);
  out.notes(notes_on(subject));
  return out.take();
}

}  // namespace perfregs::cli
