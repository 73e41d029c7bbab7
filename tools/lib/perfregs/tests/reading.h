// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What the reader's tests share.
#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include "builder.h"
#include "perfregs/recording.h"

namespace perfregs::test {

using Words = std::vector<uint64_t>;

// A recording together with the bytes that it reads.
class Opened {
 public:
  explicit Opened(std::string bytes)
      : bytes_(std::move(bytes)), recording_(std::as_bytes(std::span(bytes_))) {}
  explicit Opened(const Builder& builder) : Opened(builder.build()) {}

  Recording& operator*() { return recording_; }
  Recording* operator->() { return &recording_; }

 private:
  std::string bytes_;
  Recording recording_;
};

inline Words ips(Recording& recording) {
  Words ips;
  recording.for_each_sample([&](const Sample& sample) { ips.push_back(sample.ip); });
  return ips;
}

// 1, 2, ... count.
inline Words sequence(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

// Of 32 bytes each, with the IPs and times of sequence().
inline Builder& add_samples(Builder& builder, size_t count) {
  for (const uint64_t n : sequence(count)) builder.sample(n, 7, n);
  return builder;
}

inline Builder with_samples(size_t count, Layout layout = {}) {
  Builder builder(layout);
  return add_samples(builder.event({}), count);
}

// A line for each: "offset 12: cause".
inline std::string problems(const Recording& recording) {
  std::string text;
  for (const Problem& problem : recording.problems()) {
    text += "offset " + std::to_string(problem.offset) + ": " + problem.cause + "\n";
  }
  return text;
}

// The message with which these bytes are refused; empty if they are not.
inline std::string refusal(const std::string& bytes) {
  try {
    Opened opened(bytes);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

inline std::string patched(std::string bytes, size_t offset, const Writer& patch) {
  return bytes.replace(offset, patch.data().size(), patch.data());
}

// Runs a test on every way to lay out a recording.
class AnyLayout : public testing::TestWithParam<Layout> {
 public:
  static auto all() {
    return testing::Values(Layout{false, false}, Layout{true, false}, Layout{false, true},
                           Layout{true, true}, Layout{false, false, 81}, Layout{true, true, 83});
  }

  static std::string name(const testing::TestParamInfo<Layout>& info) {
    const Layout& layout = info.param;
    return std::string(layout.pipe_mode ? "Pipe" : "File") +
           (layout.big_endian ? "Big" : "Little") +
           (layout.compressed_type != 0 ? "Zstd" + std::to_string(layout.compressed_type) : "");
  }

 protected:
  Builder builder{GetParam()};
};

}  // namespace perfregs::test
