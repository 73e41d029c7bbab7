#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fetching a release, merging onto another, and one series for two bases, on stand-ins for Linux.
# Needs: packages-build
. "$(dirname "$0")/../../scripts/lib/tap.sh"
. "$TOP/tests/series/stand-in.sh"

bases '6.12 6.12.100 6.12.95 bookworm trixie' '6.1 6.1.9 6.1.9 bookworm'
fetch() { OFFERS=$* "$repo/scripts/fetch-linux" 6.12 2>&1; }
is "the pinned release is taken, from either suite" "$(fetch bookworm:6.12.101-1 trixie:6.12.{99,100}-1)" \
	'deb trixie linux-source-6.12=6.12.100-1'
like "or else the nearest" "$(fetch bookworm:6.12.{97,110}-1~deb12u1)" '^deb bookworm .*=6.12.97-1~deb12u1$'
like "the newer of two" "$(fetch bookworm:6.12.{98,102}-1)" '=6.12.102-1$'
like "but none below the range" "$(fetch bookworm:6.12.{94,120}-1)" '=6.12.120-1$'
like "and none whose file is gone" "$(GONE=6.12.100-1 fetch trixie:6.12.{97,100}-1)" '=6.12.97-1$'
is "a tarball does if there is no package" "$(TARBALLS='trixie:6.12.100-2 trixie:6.1.100-1' fetch trixie:6.12.99-1)" \
	'source trixie linux=6.12.100-2'
like "but the package comes first" "$(TARBALLS=bookworm:6.12.100-2 fetch trixie:6.12.100-1)" '^deb trixie'
like "a mirror without one is named as the cause" "$(failing fetch trixie:6.12.94-1)" \
	'needs Linux 6.12.95 .* lists: 6.12.94\.'
is "the list has each release of the range once" \
	"$(OFFERS='trixie:6.12.100-1 trixie:6.12.94-1' TARBALLS='trixie:6.12.100-1 trixie:6.12.99-1' \
		"$repo/scripts/fetch-linux" --list 6.12 | xargs)" '6.12.99 6.12.100'
mkdir -p "$CACHE/downloads"
touch "$CACHE/downloads/linux-source-6.12_6.12.100-1_all.deb"
like "a cached copy outlasts the mirror's" "$(fetch bookworm:6.12.101-1)" '/linux-source-6.12_6.12.100-1_all.deb$'

bases '1.0 1.0.5 1.0.2 stable'
export REAL=$SCRATCH OFFERS='stable:1.0.5-1 stable:2.0.1-1'
patches=$repo/patches/linux
words() { grep -h '[a-z]' "${1:-$tree}/kernel/core.c" | xargs; }
use() { run linux-tree LINUX_SRC="$SCRATCH/upstream-$1"; }
rebase() { in_tree rebase -q --onto base "$(in_tree rev-list --max-parents=0 HEAD)" "$@" >/dev/null; }
added() { (cd "$patches" && find . -name '*.patch' | sort | xargs grep '^+[a-z]' | xargs); }

upstream 1.0.5
upstream 1.0.6 20 twenty
like "make says when it takes another release" "$(OFFERS=stable:1.0.6-1 run linux-tree)" '^Note: .* uses 1.0.6'
use 1.0.5 >/dev/null
edit 38 fix && in_tree commit -qam 'core: Old fix'
edit 5 five && edit 30 thirty && in_tree commit -qam 'core: Hooks'
run refresh >/dev/null

use 1.0.6 >/dev/null
is "a release that fits gets every patch" "$(words)" 'five twenty thirty fix'
upstream 1.0.3 28 near
like "one that differs near a hunk is merged" "$(use 1.0.3)" '^Note: core-Hooks.patch was merged three ways'
is "and keeps both sides" "$(words)" 'five near thirty fix'
upstream 1.0.4 30 taken
output=$(failing use 1.0.4)
like "a conflict names the patch" "$output" 'core-Hooks.patch does not apply'
like "and the hunk" "$output" 'patch failed: kernel/core.c:27'
is "and leaves the tree as it was" "$(words)" 'five near thirty fix'
upstream 1.0.1
like "a release below the range is refused" "$(failing use 1.0.1)" 'needs Linux 1.0.2 .* this source is 1.0.1'
upstream 2.0.1 30 other 38 fix
like "and so is one of no base" "$(failing use 2.0.1)" 'not for Linux 2.0; its bases are: 1.0$'
like "also by its name" "$(failing run linux-tree BASE=2.0)" 'not for Linux 2.0; its bases are: 1.0\.'
use 1.0.5 >/dev/null

# The recipe for a new base. It has the old fix already, and needs another hook.
bases '1.0 1.0.5 1.0.2 stable' '2.0 2.0.1 2.0.1 stable'
new=$repo/build-2.0/linux
run linux-tree BASE=2.0 LINUX_SRC="$SCRATCH/upstream-1.0.5" >/dev/null
failing run linux-tree BASE=2.0 LINUX_SRC="$SCRATCH/upstream-2.0.1" >/dev/null
tree=$new rebase -X theirs 2>/dev/null
check "a rebase onto a new base is written back" run refresh BASE=2.0
is "what both bases have stands once" "$(added)" \
	'./1.0/core-Hooks.patch:+thirty ./1.0/core-Old-fix.patch:+fix ./2.0/core-Hooks.patch:+thirty ./core-Hooks.patch:+five'
is "the series keeps the patch that one base lacks" "$(xargs <"$patches/series")" 'core-Old-fix.patch core-Hooks.patch'
run linux-tree >/dev/null
is "the old base is as before" "$(words; in_tree log --format=%s base..)" $'five thirty fix\ncore: Hooks\ncore: Old fix'
is "the new one has its own patches" "$(words "$new"; git -C "$new" log --format=%s base..)" \
	$'five thirty fix\ncore: Hooks'

edit 15 fifteen && in_tree commit -qam 'core: New'
edit five FIVE && in_tree commit -qa --fixup=HEAD~1
like "refresh says when a shared hunk changes for one base" "$(run refresh)" '^Note: core-Hooks.patch .* 2.0'
run linux-tree BASE=2.0 >/dev/null
is "the other base keeps that hunk, and gets a new patch" "$(words "$new")" 'five fifteen thirty fix'
edit five FIVE "$new/kernel/core.c"
run linux-refresh BASE=2.0 PATCH=Hooks >/dev/null
is "the same edit there makes it shared again" "$(cd "$patches" && grep -ril '^+five' .)" ./core-Hooks.patch

tap_done
