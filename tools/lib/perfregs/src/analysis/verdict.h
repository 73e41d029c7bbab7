// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What an instruction's evidence comes to.
//
// Each sample shows only some of an instruction's operands. A figure therefore rests on the samples
// that showed enough of them, or on the one operand that says most, and never on a mixture: samples
// that show only a constant would water it down.
#pragma once

#include "analysis/evidence.h"

namespace perfregs::detail {

class Verdict {
 public:
  Verdict(const Node& node, const Evidence& evidence);

  // Fills in the figures of the masks and values.
  void describe(Usage& usage) const;
  void describe(Circumstances& circumstances) const;
  std::vector<LaneHeat> heat() const;

 private:
  const LaneTally* choose(LaneTally::Property property, const LaneTally& whole, unsigned operands,
                          unsigned needed) const;
  Figure figure(LaneTally::Property property) const;

  const Node& node_;
  const Evidence& evidence_;
  // For each property, what its figure rests on; null if it is unknown.
  std::array<const LaneTally*, LaneTally::kProperties> chosen_{};
};

}  // namespace perfregs::detail
