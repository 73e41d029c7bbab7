// SPDX-License-Identifier: GPL-2.0
#include "report/page.h"

#include <algorithm>

#include "quoting.h"

namespace perfregs::cli {

std::string Page::escaped(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      html += fmt::format("&#{};", static_cast<int>(c));
    } else {
      html += c;
    }
  }
  return html;
}

void Page::prose(std::string_view opening, std::string_view text, std::string_view closing) {
  html_ += opening;
  for (size_t open = 0, close = 0;
       (open = text.find('`')) != text.npos && (close = text.find('`', open + 1)) != text.npos;
       text.remove_prefix(close + 1)) {
    add("{}<code>{}</code>", text.substr(0, open), text.substr(open + 1, close - open - 1));
  }
  html_.append(escaped(text)).append(closing);
}

void Page::source(const Place& place, unsigned context) {
  const unsigned here = place.source_line;
  if (sources_ == nullptr || !sources_->line(place.source_file, here)) return;
  add("<div class=scroll><table class=source>\n");
  for (unsigned number = here - std::min(context, here - 1); number <= here + context; ++number) {
    if (const auto text = sources_->line(place.source_file, number)) {
      add(number == here && context != 0 ? "<tr class=here><th>{}<td>{}</tr>\n"
                                         : "<tr><th>{}<td>{}</tr>\n",
          number, *text);
    }
  }
  add("</table></div>\n");
}

}  // namespace perfregs::cli
