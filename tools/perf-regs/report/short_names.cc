// SPDX-License-Identifier: GPL-2.0
#include "report/short_names.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace perfregs::cli {
namespace {

// Lists up to this length, such as <float, 4>, tell instances apart and are easy to read.
constexpr size_t kLongestArguments = 24;

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// The length of the name of an operator with angle brackets at `at`, or else 0.
size_t operator_length(std::string_view text, size_t at) {
  constexpr std::string_view kKeyword = "operator";
  if (!text.substr(at).starts_with(kKeyword) || (at != 0 && is_name_character(text[at - 1]))) {
    return 0;
  }
  for (const std::string_view sign :
       {"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (text.substr(at + kKeyword.size()).starts_with(sign)) return kKeyword.size() + sign.size();
  }
  return 0;
}

// The position after the '>' that closes the '<' at `open`, or npos. Within parentheses these
// characters may be comparisons.
size_t end_of_arguments(std::string_view text, size_t open) {
  int angles = 0;
  int parentheses = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (const size_t length = operator_length(text, at)) {
      at += length - 1;
    } else if (text[at] == '(' || text[at] == ')') {
      parentheses += text[at] == '(' ? 1 : -1;
    } else if (parentheses == 0 && text[at] == '<') {
      ++angles;
    } else if (parentheses == 0 && text[at] == '>' && text[at - 1] != '-' && --angles == 0) {
      return at + 1;
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::string shortened(std::string_view text) {
  std::string out;
  // Elsewhere a '<' opens something else, such as Rust's <T as Trait> or Python's <lambda>.
  bool after_name = false;
  for (size_t at = 0; at < text.size();) {
    size_t length = operator_length(text, at);
    if (length != 0) {
      if (text.substr(at + length).starts_with(" <")) ++length;
      out += text.substr(at, length);
      after_name = true;
    } else if (text[at] == '<' && after_name) {
      const size_t end = end_of_arguments(text, at);
      if (end == std::string_view::npos) return out.append(text.substr(at));
      length = end - at;
      out += length - 2 > kLongestArguments ? "<...>" : text.substr(at, length);
      after_name = false;
    } else {
      length = 1;
      out += text[at];
      after_name = is_name_character(text[at]) ||
                   std::string_view(")]=+-*/").find(text[at]) != std::string_view::npos;
    }
    at += length;
  }
  return out;
}

std::string_view without_clone_suffix(std::string_view name) {
  // Names in Go, Java and JavaScript have dots of their own, so only known suffixes are removed.
  constexpr auto kSuffixes = std::to_array<std::string_view>(
      {".constprop", ".isra",         ".part",        ".cold",    ".lto_priv", ".localalias",
       ".llvm",      ".__uniq",       ".specialized", ".argprom", ".argelim",  ".simdclone",
       "._omp_fn",   ".omp_outlined", ".default",     ".avx",     ".avx2",     ".avx512f",
       ".fma",       ".sse2",         ".sse4_1",      ".sse4_2",  ".sse4"});
  name = name.substr(0, name.find(" [clone "));
  for (size_t dot = name.find('.', 1); dot != std::string_view::npos;
       dot = name.find('.', dot + 1)) {
    const std::string_view part = name.substr(dot, name.find('.', dot + 1) - dot);
    const bool is_last_number = dot + part.size() == name.size() && part.size() > 1 &&
                                part.find_first_not_of(".0123456789") == std::string_view::npos;
    if (is_last_number || part.starts_with(".arch_") ||
        std::ranges::find(kSuffixes, part) != kSuffixes.end()) {
      return name.substr(0, dot);
    }
  }
  return name;
}

}  // namespace perfregs::cli
