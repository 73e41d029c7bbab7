// SPDX-License-Identifier: GPL-2.0
#include "quoting.h"

#include <fmt/core.h>

namespace perfregs::cli {
namespace {

struct Character {
  char32_t code;
  size_t length;  // 0 for a byte that starts no valid UTF-8
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return {};
  char32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  const bool overlong = code < (length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80);
  if (overlong || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return {};
  return {code, length};
}

// C0 and C1 controls, and the characters that break lines or reorder what follows them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    const bool safe = length != 0 && !is_control(code);
    out += safe ? std::string(text.substr(0, length))
                : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(safe ? length : 1);
  }
  return out;
}

std::string json_string(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (is_control(code)) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return out + '"';
}

std::string csv_field(std::string_view text) {
  std::string field = printable(text);
  const size_t first = field.find_first_not_of(' ');
  if (first != std::string::npos &&
      std::string_view("=+-@").find(field[first]) != std::string::npos) {
    field.insert(0, 1, '\'');
  }
  // Some spreadsheets split at semicolons.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace perfregs::cli
