// SPDX-License-Identifier: GPL-2.0
#include "report/time_ranges.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "command.h"

namespace perfregs::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

[[noreturn]] void refuse_time(std::string_view text, std::string_view fault) {
  throw UsageError("--time: '" + std::string(text) + "' " + std::string(fault));
}

std::string_view without_blanks(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

template <typename Number>
bool read_whole(std::string_view text, Number& number) {
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

// An empty text is 0.
uint64_t parse_seconds(std::string_view text) {
  constexpr size_t kDecimals = 9;
  const size_t point = text.find('.');
  const std::string_view decimals = point == kNowhere ? "" : text.substr(point + 1);
  uint64_t nanoseconds = 0;
  if (decimals.size() > kDecimals || !read_whole(std::string(text.substr(0, point))
                                                     .append(decimals)
                                                     .append(kDecimals - decimals.size(), '0'),
                                                 nanoseconds)) {
    refuse_time(text, "is not a time in seconds with at most 9 decimals");
  }
  return nanoseconds;
}

std::vector<TimeRange> parse_absolute_ranges(std::string_view text) {
  std::vector<TimeRange> ranges;
  while (!text.empty()) {
    const size_t comma = text.find(',');
    if (comma == kNowhere) refuse_time(text, "is neither START,STOP in seconds nor a percentage");
    const uint64_t first = parse_seconds(without_blanks(text.substr(0, comma)));
    const std::string_view rest = text.substr(comma + 1);
    // In "1, 2" the 2 is the stop, but in "1, 2,3" it starts another range.
    const size_t start = std::min(rest.find_first_not_of(" \t"), rest.size());
    std::string_view stop = rest.substr(0, rest.find_first_of(" \t", start));
    if (start != 0 && stop.find(',') != kNowhere) stop = "";
    const uint64_t last = parse_seconds(without_blanks(stop));
    if (last != 0 && last < first) {
      refuse_time(text.substr(0, comma + 1 + stop.size()), "stops before it starts");
    }
    ranges.push_back({first, last != 0 ? last : UINT64_MAX});
    text = without_blanks(rest.substr(stop.size()));
  }
  return ranges;
}

double parse_percentage(std::string_view text) {
  text = without_blanks(text);
  double number = 0;
  if (!text.ends_with('%') || !read_whole(text.substr(0, text.size() - 1), number) ||
      !(number >= 0 && number <= 100)) {
    refuse_time(text, "is not a percentage from 0% to 100%");
  }
  return number;
}

// The start and the stop, in percent.
std::pair<double, double> parse_relative_range(std::string_view text) {
  if (const size_t dash = text.find("%-"); dash != kNowhere) {
    const double start = parse_percentage(text.substr(0, dash + 1));
    const double stop = parse_percentage(text.substr(dash + 2));
    if (stop < start) refuse_time(text, "stops before it starts");
    return {start, stop};
  }
  constexpr double kRounding = 1e-9;
  const size_t slash = text.find('/');
  const double length = parse_percentage(text.substr(0, slash));
  unsigned slice = 1;
  if ((slash != kNowhere && !read_whole(without_blanks(text.substr(slash + 1)), slice)) ||
      length == 0 || slice == 0 || length * slice > 100 + kRounding) {
    refuse_time(text, "is not a slice of the recording; 10%/1 is the first tenth");
  }
  return {length * (slice - 1), std::min(length * slice, 100.0)};
}

}  // namespace

std::vector<TimeRange> parse_time_ranges(std::string_view text,
                                         const std::function<TimeRange()>& whole) {
  text = without_blanks(text);
  if (text.find('%') == kNowhere) return parse_absolute_ranges(text);

  std::vector<std::pair<double, double>> percentages;
  while (!text.empty()) {
    const size_t comma = std::min(text.find(','), text.size());
    percentages.push_back(parse_relative_range(text.substr(0, comma)));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  const TimeRange all = whole();
  const auto time_at = [&](double percentage) {
    // A long double holds any 64-bit time exactly.
    const auto length = static_cast<long double>(all.last - all.first);
    return all.first + static_cast<uint64_t>(std::round(length * (percentage / 100.0L)));
  };
  std::vector<TimeRange> ranges;
  for (const auto& [start, stop] : percentages) {
    TimeRange range{time_at(start), time_at(stop)};
    // A sample on the border of two slices belongs to the later one.
    if (range.last > range.first && range.last != all.last) --range.last;
    ranges.push_back(range);
  }
  return ranges;
}

}  // namespace perfregs::cli
