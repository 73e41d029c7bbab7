#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install: the library as other projects use it, the man page and the completion.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

check 'make install' make -C "$TOP" -o tools install BUILD="$BUILD" PREFIX="$SCRATCH/first"
# Nothing may remember the place.
prefix=$SCRATCH/moved
mv first "$prefix"
PATH=$prefix/bin:$PATH
"$BUILD/tools/write-fixtures"
example=$prefix/share/doc/perf-regs/example

check 'the example configures with the CMake package' cmake -S "$example" -B cmake -DCMAKE_PREFIX_PATH="$prefix"
check 'and builds' cmake --build cmake
is 'and prints AX' "$(cmake/print-ax zmm.data)" $'0\n1\n1'

read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name perfregs.pc)") pkg-config --cflags --libs perfregs)
headers=("$prefix"/include/perfregs/*.h)
check 'pkg-config gives all that the whole library needs' c++ -std=c++20 -Wall -Wextra -Werror -o print-ax \
	"${headers[@]/#/-include}" "$example/print-ax.cc" \
	-Wl,--whole-archive "$(find "$prefix" -name libperfregs.a)" -Wl,--no-whole-archive "${flags[@]}"
is 'that build prints AX too' "$(./print-ax zmm-zstd.data)" $'0\n1\n1'
# shellcheck disable=SC2016 # backticks of Markdown
is "the manual's example is the installed one" \
	"$(sed -n '/^```c++$/,/^```$/{/^```$/q;/^```/!p}' "$TOP/Documentation/guide/library.md")" \
	"$(tail -n +2 "$example/print-ax.cc")"

page=$prefix/share/man/man1/perf-regs.1
is_empty 'the man page has no formatting errors' "$(groff -man -ww -z "$page" 2>&1)"
# shellcheck source=tools/perf-regs/completion.bash
. "$prefix/share/bash-completion/completions/perf-regs"

completions() {
	COMP_WORDS=(perf-regs "$@") COMP_CWORD=$#
	_perf_regs 2>/dev/null
	echo "${COMPREPLY[*]}"
}

is 'commands complete' "$(completions '')" 'record info dump report annotate diff check --help --version'
is 'so do formats' "$(completions dump --format j) $(completions info --format = j)" 'jsonl json'
is 'and lane types' "$(completions dump --as f)" 'f16 f32 f64'
is 'and files' "$(completions info -i mix)" mixed.data
for command in record info dump report annotate diff check; do
	options=$(perf-regs "$command" --help | grep -oE '^  -[^ ]*' | grep -oE -- '--[a-z-]+')
	is "every option of $command completes" "$(completions "$command" --)" "$(xargs <<<"$options")"
	is 'and is in the man page' \
		"$(grep -xFf <(sed 's/\\-/-/g' "$page" | grep -oE -- '--[a-z-]+') <<<"$options")" "$options"
done
tap_done
