// SPDX-License-Identifier: GPL-2.0
// Builds a JSON object on one line, with its keys in the order of the calls.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "quoting.h"

namespace perfregs::cli {

class JsonObject {
 public:
  JsonObject& raw(std::string_view key, std::string_view json) {
    text_ += fmt::format("{}\"{}\":{}", text_.empty() ? "" : ",", key, json);
    return *this;
  }
  JsonObject& boolean(std::string_view key, bool value) {
    return raw(key, value ? "true" : "false");
  }
  JsonObject& number(std::string_view key, uint64_t value) {
    return raw(key, std::to_string(value));
  }
  // Null if it rests on no sample.
  JsonObject& share(std::string_view key, double value, uint64_t samples) {
    return raw(key, samples != 0 ? fmt::format("{:.6g}", value) : "null");
  }
  // Null if it is empty.
  JsonObject& string(std::string_view key, std::string_view value) {
    return raw(key, value.empty() ? "null" : json_string(value));
  }
  JsonObject& object(std::string_view key, const JsonObject& value) {
    return raw(key, value.text());
  }

  // `convert` gives the JSON of an item.
  template <typename Items, typename Convert>
  JsonObject& array(std::string_view key, const Items& items, Convert convert) {
    std::string json;
    for (const auto& item : items) json += (json.empty() ? "" : ",") + convert(item);
    return raw(key, "[" + json + "]");
  }

  std::string text() const { return "{" + text_ + "}"; }

 private:
  std::string text_;
};

}  // namespace perfregs::cli
