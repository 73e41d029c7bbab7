#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-format for all C++.
# Needs: nothing
. "$(dirname "$0")/../../scripts/lib/lint.sh"

for file in $(ours '*.cc' '*.cpp' '*.h' "${KERNEL_C[@]/#/:!}" "${QEMU_C[@]/#/:!}"); do
	check "clang-format $file" clang-format-19 --dry-run --Werror "$file"
done

tap_done
