#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# checkpatch for all C and for the series; sparse and W=1 for the kernel's source.
# Needs: kernel qemu-tree
. "$(dirname "$0")/../../scripts/lib/lint.sh"

# The PMU's boot line is made of continuations, user space has other headers, and the series has two bases.
# The check of licences needs Debian's Python first in PATH.
checkpatch() {
	(cd "$BUILD/linux" && PATH=/usr/bin:$PATH scripts/checkpatch.pl --show-types \
		--ignore LOGGING_CONTINUATION,INCLUDE_LINUX,PREFER_DEFINED_ATTRIBUTE_MACRO,LINUX_VERSION_CODE,CONSTANT_COMPARISON "$@")
}

# checkpatch accepts any licence if its helper for that cannot run.
printf '// SPDX-%s: GPL-2.1\n' License-Identifier >"$SCRATCH/licence.c"
like 'checkpatch refuses an unknown licence' "$(failing checkpatch --file "$SCRATCH/licence.c")" SPDX_LICENSE_TAG

for file in $(ours "${KERNEL_C[@]}"); do
	check "checkpatch $file" checkpatch --quiet --terse --file "$file"
done

# Warnings about the files that a patch adds were checked above. They also make checkpatch's status
# non-zero, so its summary line is the verdict.
patch_has_no_error() {
	local name email
	IFS='|' read -r name email < <(git -C "$BUILD/linux" log -1 --format='%an|%ae' "$1")
	git -C "$BUILD/linux" -c user.name="$name" -c user.email="$email" \
		format-patch --stdout --signoff "$1^!" >"$SCRATCH/patch" || return
	checkpatch "$SCRATCH/patch" >"$SCRATCH/verdict"
	grep -A 3 ^ERROR: "$SCRATCH/verdict"
	grep '^total: 0 errors, ' "$SCRATCH/verdict"
}
commits=$(git -C "$BUILD/linux" log --reverse --format='%H %s' base..HEAD)
is 'the tree has a commit for each patch' "$(grep -c . <<<"$commits")" \
	"$(find patches/linux{,/"$(base_of "$BUILD/linux")"} -maxdepth 1 -name '*.patch' -printf '%f\n' | sort -u | wc -l)"
while read -r commit subject; do
	check "checkpatch $subject" patch_has_no_error "$commit"
done <<<"$commits"

for file in $(ours "${QEMU_C[@]}"); do
	check "checkpatch $file" "$BUILD/qemu/scripts/checkpatch.pl" --no-tree --quiet --terse --file "$file"
done

# Building the assembly leaves the kernel's objects as they are.
mapfile -t sources < <(ours 'arch/*.c' 'kernel/*.c' ':!*_test.c')
kbuild() {
	"$TOP/scripts/kbuild" "$BUILD/linux" "$BUILD/kernel" -s "$@"
}
sparse_is_quiet() {
	kbuild C=2 "${sources[@]/%.c/.o}" >"$SCRATCH/sparse" 2>&1 || { cat "$SCRATCH/sparse" && return 1; }
	! grep -Ff <(ours "${KERNEL_C[@]}") "$SCRATCH/sparse" | grep -E 'warning|error'
}
check "sparse" sparse_is_quiet
check "W=1 with warnings as errors" kbuild W=1e "${sources[@]/%.c/.s}"

builds_for_i386() {
	local objects=$BUILD/kernel-i386
	"$TOP/scripts/configure-kernel" "$BUILD/linux" "$objects" <(printf 'CONFIG_%s=y\n' X86_32 SMP PERF_EVENTS) &&
		kbuild O="$objects" KCFLAGS=-Werror "${sources[@]/%.c/.o}"
}
check "they also compile for i386" builds_for_i386

tap_done
