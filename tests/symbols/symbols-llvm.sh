#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Function, line and inline chain against llvm-symbolizer, at 10,000 random addresses in each of some
# libraries from Debian, and in other people's code from three compilers.
# Needs: tools-tests shipped-binaries
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

unset DEBUGINFOD_URLS
SHIPPED=$BUILD/shipped
GTEST=/usr/src/googletest/googletest

# judge NAME SYMFS BINARY DEBUG-FILE: the counts are shown also when it passes.
judge() {
	local name=$1 output
	shift
	if output=$("$BUILD/tools/symbols-judge" "$@" 2>&1); then pass "$name"; else fail "$name"; fi
	diag <<<"$output"
}

for library in /lib/x86_64-linux-gnu/lib{c,m}.so.6 /usr/lib/x86_64-linux-gnu/lib{gsl.so.27,itpp.so.8}; do
	id=$(readelf -n "$SHIPPED$library" | sed -n 's/.*Build ID: //p')
	judge "Debian's ${library##*/}" "$SHIPPED" "$library" "$SHIPPED/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
done
library=/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6
judge "Debian's debug build of libstdc++" "$SHIPPED" $library "$SHIPPED$library"

# built NAME COMMAND...: compiles the library NAME.so, and judges it.
built() {
	local file=$1.so
	shift
	check "$file builds" "$@" -g -fPIC -shared -o "$file"
	judge "$file" "$PWD" "/$file" "$file"
}

for level in O0 O2; do
	for compiler in g++ clang++; do
		built "$compiler-$level" $compiler -$level -I $GTEST $GTEST/src/gtest-{port,printers}.cc
	done
	built "gfortran-$level" gfortran -$level -w "$SHIPPED"/minpack/*/*.f
done

# LLVM cannot read what dwz writes, and is given the library as it was before.
cp g++-O2.so dwz.so
cp g++-O0.so twin.so
check 'dwz shares DWARF between two libraries' dwz -m shared.debug -M shared.debug dwz.so twin.so
judge 'after dwz' "$PWD" /dwz.so g++-O2.so

tap_done
