#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The page of perf-regs report --html, as Chromium shows it.
# Needs: guest examples
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/../perf/host.sh"
# shellcheck source=scripts/lib/browser.sh
. "$TOP/scripts/lib/browser.sh"

# For the binary, its function, its source directory and the recording.
NAME="\"'><img src=x onerror=alert(1)>&amp;<script>{}"
mkdir "$NAME"
cp "$TOP"/tools/perf-regs/examples/{filter.cc,example.h} "$NAME"
sed -i '/level\[channel\] +/s|$|  // </table><script>alert(3)</script>|' "$NAME/filter.cc"
c++ -std=c++20 -O3 -g -fno-omit-frame-pointer -o plain "$SCRATCH/$NAME/filter.cc"
objcopy --redefine-sym "_Z12decay_filterPKfPfm=$NAME" plain "$NAME/$NAME"

guest page <<'END'
perf record -g -q -B -N --no-bpf-event -e instructions:u -c 1009 -m 4M --intr-regs=ax,ymm -- ../*/*script* 50
END
mv perf.data "$NAME"
perf-regs report -i "$NAME" --html page.html --format json >report.json
same_files '--html - prints the page alone' <(perf-regs report -i "$NAME" --html -) page.html

# The page may not run scripts, so another one looks into it.
cat >inspect.html <<'END'
<!DOCTYPE html>
<body>
<script>
function inspect(frame) {
  const view = frame.contentWindow, page = view.document;
  const all = (selector, root = page) => [...root.querySelectorAll(selector)];
  const opacity = cell => +(view.getComputedStyle(cell).backgroundColor.match(/[\d.]+/g)[3] ?? 1);
  page.querySelector('.finding a').click();
  const name = page.querySelector('.functions td');
  const seen = {
    title: page.title,
    finding: page.querySelector('.finding h3').innerText,
    function: name.innerText,
    column: page.querySelector('.functions th').innerText,
    whole: name.scrollWidth <= name.clientWidth && name.getBoundingClientRect().right <= view.innerWidth,
    line: page.querySelector('.finding .source .here').innerText,
    context: all('.finding .source tr').length,
    callers: all('.finding .callers li:first-child code').map(frame => frame.title),
    bars: all('.finding .timeline i').map(bar => bar.offsetHeight / bar.parentNode.clientHeight),
    source: page.querySelector('.instruction h4 span').title,
    target: page.querySelector(':target h4 code').innerText,
    tags: [...new Set(all('*').map(element => element.localName))].sort().join(' '),
    outside: all('[src], [href]:not([href^="#"])').length + view.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    maps: all('.instruction').map(card => Object.fromEntries(all('.heat tbody tr', card).map(row =>
      [row.cells[0].innerText.toLowerCase(), all('td', row).map(cell =>
        ({number: +cell.innerText, opacity: opacity(cell), width: cell.offsetWidth}))]))),
  };
  document.body.textContent = btoa(JSON.stringify(seen));
}
</script>
<iframe src=page.html width=600 onload=inspect(this)></iframe>
END
browser --allow-file-access-from-files --dump-dom "file://$PWD/inspect.html" 2>chromium.log |
	grep -oP '<body>\K[^<]+' | base64 -d >seen.json
check 'Chromium shows the page' sh -c 'cat chromium.log; test -s seen.json'

seen() {
	jq -r --slurpfile report report.json "$1" seen.json
}

is 'names stay text' "$(seen '.title, .finding, .function, .source')" "$NAME: perf regs report
$NAME computes on denormals
$NAME
$SCRATCH/$NAME/filter.cc"
is 'and make no element' "$(seen .tags)" \
	'a article b body code div h1 h2 h3 h4 head html i li meta p section span style table tbody td th thead title tr ul'
is 'the page needs no other file' "$(seen .outside)" 0
is 'and fits a narrow window' "$(seen .overflow)" 0
like 'a finding links to its instruction' "$(seen .target)" '^v.*ps ymm'
is 'the Function column comes first, and is not cut off' "$(seen '.column, .whole')" $'Function\ntrue'
like 'a finding marks its source line, which stays text' "$(seen .line)" \
	'^[0-9]+\s+output\[channel\] = .* // </table><script>alert\(3\)</script>$'
is 'among the three lines on either side' "$(seen .context)" 7

# shellcheck disable=SC2016 # for jq
{
	is "a finding's callers are those of the JSON report" "$(seen '.callers[0] // "none"')" \
		"$(seen '$report[0].findings[0].callers[0].frames[0].symbol // "no frame"')"
	is 'and so is its timeline' "$(seen '$report[0].findings[0].timeline as $slices | (.bars | length),
		([.bars | to_entries[] | .value - $slices[.key] / ($slices | max) | fabs] | max < 0.07)')" $'64\ntrue'
	is 'each instruction with lanes has a heat map, and no other' "$(seen '[.maps[] | length > 0]')" \
		"$(seen '[$report[0].instructions[] | .zero.samples + .denormal.samples > 0]')"
	is "the finding's map has a row of eight lanes for each kind of value that was seen, and no other" \
		"$(seen '.maps[$report[0].findings[0].instruction] | to_entries[] | "\(.key) \(.value | length)"')" \
		"$(seen '$report[0] | .instructions[.findings[0].instruction] as $at |
			("zero", "denormal", "nan", "infinite") | select($at[.].samples > 0) + " 8"')"
	is 'it shows the denormals, in number and colour' "$(seen '.maps[$report[0].findings[0].instruction] |
		all(.denormal[]; (.number - 80 | fabs) < 6 and .opacity > 0.7 and .width > 20)')" true
	is 'and a lane without such values is pale' "$(seen '[.maps[][][] | select(.number == 0).opacity < 0.1] | unique[]')" true
	is 'every cell has the figure of the JSON report' "$(seen '[.maps | to_entries[] | .key as $at |
		.value | to_entries[] | .key as $row | .value | to_entries[] |
		.value.number - 100 * $report[0].instructions[$at].lanes[.key][$row] | fabs] | max < 0.51')" true
}
tap_done
