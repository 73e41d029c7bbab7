// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What perf regs record adds to a sample: MXCSR, and its raw data.
#include "perfregs/recorder_data.h"

#include "reading.h"

namespace perfregs::test {
namespace {

std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

std::string string_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The documented layout, written without the library: a trap on a division, with two operands.
std::string documented_raw() {
  Writer raw;
  raw.bytes("PRGS\x01\x02\x04").bytes(std::string(1, 0)).u16(3).u16(2);
  raw.u32(0).u32(0x104).u64(0x1000).bytes("four").u32(0);
  raw.u32(-9).u16(16).u16(300).u64(0x2000).bytes("sixteen bytes...");
  return raw.data();
}

std::optional<RecorderData> parse_raw(std::string_view raw, EventType type = EventType::kSoftware,
                                      uint64_t config = 1) {
  Event event;
  event.type = type;
  event.config = config;
  Sample sample;
  sample.event = &event;
  sample.raw = bytes_of(raw);
  return RecorderData::of(sample);
}

TEST(RecorderData, ReadsTheDocumentedLayout) {
  const std::string raw = documented_raw();
  const auto data = parse_raw(raw);
  if (!data) FAIL() << "refused";
  EXPECT_EQ(data->cause(), SampleCause::kTrap);
  EXPECT_EQ(data->exceptions(), kFpDivide);
  EXPECT_EQ(data->step(), 3U);
  EXPECT_EQ(string_of(data->operand(0, true)), "four");
  EXPECT_EQ(string_of(data->operand(-9, false, 300)), "sixteen bytes...");
  EXPECT_TRUE(data->operand(-9, false, 299).empty());
  EXPECT_TRUE(data->operand(-9, true, 300).empty());
  Words addresses;
  for (const MemoryOperand operand : *data) addresses.push_back(operand.address);
  EXPECT_EQ(addresses, (Words{0x1000, 0x2000}));
}

TEST(RecorderData, WritesTheDocumentedLayout) {
  RecorderDataWriter writer(SampleCause::kTrap, 3, kFpDivide);
  writer.add({0, true, 0x1000, bytes_of("four")});
  writer.add({-9, false, 0x2000, bytes_of("sixteen bytes..."), 300});
  EXPECT_EQ(string_of(writer.bytes()), documented_raw());
  EXPECT_THROW(writer.add({0, true, 0, bytes_of(std::string(65, 'x'))}), std::length_error);
}

TEST(RecorderData, RefusesWhatIsCutOrNotItsOwn) {
  const std::string raw = documented_raw();
  for (size_t size = 0; size < raw.size(); ++size) EXPECT_FALSE(parse_raw(raw.substr(0, size)));
  for (const size_t byte : {0, 4, 5, 16}) {
    EXPECT_FALSE(parse_raw(patched(raw, byte, Writer().bytes("x")))) << byte;
  }
  EXPECT_FALSE(parse_raw(raw, EventType::kTracepoint));
  EXPECT_FALSE(parse_raw(raw, static_cast<EventType>(11)));
  EXPECT_FALSE(parse_raw(raw, EventType::kSoftware, 10));
}

// The name of bit 63, and MXCSR or 0.
std::pair<std::string, uint32_t> top_register(uint16_t simd_enabled, const Words& side) {
  Attr attr = {.regs_user = 1 | uint64_t{1} << 63, .simd_enabled = simd_enabled};
  attr.sample_type |= fields({Field::kRegsUser});
  Opened opened(Builder().event(attr).sample(1, 2, 3, side));
  uint32_t mxcsr = 1;
  opened->for_each_sample([&](const Sample& sample) { mxcsr = sample.user.mxcsr().value_or(0); });
  return {opened->events()[0].user.gpr_name(x86::kMxcsr), mxcsr};
}

TEST(Mxcsr, IsBit63OnlyWithTheSimdAbi) {
  EXPECT_THAT(top_register(1, {6, 7, 0x9fc0, 0, 0, 0, 0}), testing::Pair("mxcsr", 0x9fc0));
  EXPECT_THAT(top_register(0, {2, 7, 0x9fc0}), testing::Pair("xmm15_hi", 0));
}

}  // namespace
}  // namespace perfregs::test
