// SPDX-License-Identifier: GPL-2.0
#include "arch_record.h"

#include <algorithm>
#include <array>
#include <cinttypes>

namespace pmu {
namespace {

// A fragment's header, besides the group flags.
constexpr uint64_t kSize = Bits(15, 0);
constexpr uint64_t kLongMode = Bit(30);
constexpr uint64_t kContinued = Bit(31);
constexpr size_t kHeaderQwords = 2;

constexpr uint64_t kCounterGroup = arch::kGeneralValues | arch::kFixedValues | arch::kMetrics;
constexpr uint64_t kXerGroups =
    arch::kXmm | arch::kYmmHigh | arch::kEgprs | arch::kOpmask | arch::kZmmHigh | arch::kHigh16Zmm;

// Stands for stale bytes, wherever hardware takes room that it does not write.
constexpr uint64_t kPoison = 0xdeadbeefdeadbeef;

// A group or a sub-group of XER: what a fragment holds whole, or not at all.
struct Piece {
  uint64_t flags;
  Group group;
  uint64_t xstate_bv = 0;
};

void AddXerPieces(const Environment& env, const pmu_model_registers& regs, uint64_t groups,
                  std::vector<Piece>& pieces) {
  const auto add = [&](uint64_t flag, const char* name, unsigned component, auto read) {
    if ((groups & flag) == 0) return;
    Qwords qwords = read();
    const bool enabled = Has(regs.xcr0, component);
    const bool in_use = enabled && std::ranges::any_of(qwords, [](uint64_t q) { return q != 0; });
    if (!in_use) std::ranges::fill(qwords, kPoison);
    const bool claimed = in_use || (!enabled && env.options().junk_in_undefined);
    pieces.push_back({flag, {name, "", std::move(qwords)}, claimed ? Bit(component) : 0});
  };
  add(arch::kXmm, "xmm", 1, [&] { return VectorSlices(regs, 0, 0, 2); });
  add(arch::kYmmHigh, "ymmh", 2, [&] { return VectorSlices(regs, 0, 2, 2); });
  add(arch::kEgprs, "egpr", 19, [&] { return Qwords(&regs.gpr[16], std::end(regs.gpr)); });
  add(arch::kOpmask, "opmask", 5, [&] { return Qwords(regs.opmask, std::end(regs.opmask)); });
  add(arch::kZmmHigh, "zmmh", 6, [&] { return VectorSlices(regs, 0, 4, 4); });
  add(arch::kHigh16Zmm, "hi16zmm", 7, [&] { return VectorSlices(regs, 16, 0, 8); });
}

Group LbrGroup(const Lbr& lbr, unsigned count_code) {
  const Lbr::Entry& last = lbr.last_event();
  Group group = {"lbr",
                 "reserved ctl depth ler_from ler_to ler_info ",
                 {0, lbr.control(), lbr.depth(), last.from, last.to, last.info}};
  Append(group.qwords, LbrEntries(lbr, count_code == 3 ? lbr.depth() : 8 * count_code));
  return group;
}

Group CounterGroup(const Sample& sample, const ArchRecordRequest& request) {
  uint64_t counters = request.allowed;
  if ((request.groups & arch::kGeneralValues) == 0) counters &= ~kGeneralCounters;
  if ((request.groups & arch::kFixedValues) == 0) counters &= kGeneralCounters;
  Group group = CounterValues(sample, counters, (request.groups & arch::kMetrics) != 0);
  if (group.qwords.size() % 2 != 0) group.qwords.push_back(kPoison);
  return group;
}

std::vector<Piece> BuildPieces(const Environment& env, const Sample& sample,
                               const ArchRecordRequest& request) {
  constexpr uint64_t kRetiredInOneCycle = Bit(16) | 1;
  const uint64_t groups = request.groups;
  std::vector<Piece> pieces;
  pieces.push_back({arch::kBasic,
                    {"basic",
                     "ip counters tsc retire ",
                     {sample.insn.ip, request.counters, sample.tsc, kRetiredInOneCycle, 0, 0}}});
  if ((groups & arch::kAux) != 0) {
    const MemoryAccess access = AccessOf(env.options(), sample, request.counters);
    pieces.push_back({arch::kAux,
                      {"aux",
                       "address reserved reserved reserved reserved source latency tsx ",
                       {access.address, 0, 0, 0, 0, access.source, access.latency, 0}}});
  }
  if ((groups & arch::kGprs) != 0) {
    pieces.push_back({arch::kGprs, GprGroup(sample.registers)});
    Append(pieces.back().group.qwords, std::array<uint64_t, 2>{sample.registers.ssp, 0});
  }
  AddXerPieces(env, sample.registers, groups, pieces);
  if ((groups & arch::kLbr) != 0) {
    pieces.push_back({groups & arch::kLbr, LbrGroup(sample.lbr, Field(groups, 41, 40))});
  }
  if ((groups & kCounterGroup) != 0) {
    pieces.push_back({groups & kCounterGroup, CounterGroup(sample, request)});
  }
  // The echo goes with the counter group, which is last, or else stands alone.
  if (env.options().header_echoes_allow) pieces.back().flags |= groups & arch::kAllowInRecord;
  return pieces;
}

Qwords BuildFragment(const Environment& env, std::span<const Piece> pieces, uint64_t flags) {
  Qwords fragment(kHeaderQwords);
  std::optional<size_t> xer_header;
  for (const Piece& piece : pieces) {
    if ((piece.flags & kXerGroups) != 0) {
      if (!xer_header) {
        xer_header = fragment.size();
        fragment.resize(fragment.size() + 2);
      }
      fragment[*xer_header] |= piece.xstate_bv;
    }
    flags |= piece.flags;
    Append(fragment, piece.group.qwords);
  }
  fragment[0] = flags | fragment.size() * sizeof(uint64_t);

  env.Log(Trace::kRecords, " fragment: header=%" PRIx64 " xstate_bv=%" PRIx64, fragment[0],
          xer_header ? fragment[*xer_header] : 0);
  for (const Piece& piece : pieces) TraceGroup(env, piece.group);
  return fragment;
}

// Null records are kept to 32 bytes: drivers leave one page for a record, however it is split.
void MaybeAddNullRecord(Environment& env, std::vector<Qwords>& fragments) {
  if (!env.options().split_records || !env.Chance(0.25)) return;
  Qwords null(kHeaderQwords * (1 + env.RandomBelow(2)), kPoison);
  null[0] = null.size() * sizeof(uint64_t);
  null[1] = 0;
  env.Log(Trace::kRecords, " null record: size=%" PRIx64, null[0]);
  fragments.push_back(std::move(null));
}

// Makes one fragment lie about its size, its groups, its chain or its counters. It still takes the
// same room.
void Corrupt(Environment& env, Qwords& fragment) {
  uint64_t& header = fragment[0];
  const uint64_t size = header & kSize;
  const auto set_size = [&](uint64_t bytes) { header = (header & ~kSize) | bytes; };
  switch (env.RandomBelow(7)) {
    case 0:
      set_size(0);
      break;
    case 1:
      set_size(env.RandomBelow(size));
      break;
    case 2:
      set_size(size + 1 + env.RandomBelow(kSize - size));
      break;
    case 3:
      header ^= kContinued;
      break;
    case 4:
      header |= arch::kAux | arch::kGprs | kXerGroups | arch::kLbr | kCounterGroup;
      break;
    case 5:
      header ^= arch::kBasic;
      break;
    default:
      // Hits the counter bitmaps and the LBR depth, from which a parser works out lengths.
      for (uint64_t& qword : std::span(fragment).subspan(kHeaderQwords)) qword = env.Random();
      break;
  }
  env.Log(Trace::kRecords, " corrupted: header=%" PRIx64, header);
}

}  // namespace

std::vector<Qwords> BuildArchRecord(Environment& env, const Sample& sample,
                                    const ArchRecordRequest& request) {
  const std::vector<Piece> pieces = BuildPieces(env, sample, request);
  const uint64_t mode = sample.registers.long_mode ? kLongMode : 0;
  std::vector<Qwords> fragments;
  for (std::span<const Piece> rest = pieces; !rest.empty();) {
    size_t count = rest.size();
    if (env.options().split_records) {
      count = 1;
      while (count < rest.size() && env.Chance(0.5)) count++;
    }
    MaybeAddNullRecord(env, fragments);
    fragments.push_back(
        BuildFragment(env, rest.first(count), count < rest.size() ? mode | kContinued : mode));
    rest = rest.subspan(count);
  }
  MaybeAddNullRecord(env, fragments);
  if (env.Chance(env.options().corrupt_rate)) {
    Corrupt(env, fragments[env.RandomBelow(fragments.size())]);
  }
  return fragments;
}

}  // namespace pmu
