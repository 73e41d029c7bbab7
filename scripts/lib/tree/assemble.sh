# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/tree sets the variables
# From this repository to the tree. The tag "assembled" names the result, and
# .git/inputs what it was made from.

added_by() {
	sed -n '/^---$/,/^diff --git/s/^Adds: //p' "$1"
}

list_inputs() {
	local patch path files=("$patches/series")
	while read -r patch; do
		[ -f "$TOP/$patches/$patch" ] || die "$patches/series names $patch, which is missing"
		files+=("$patches/$patch")
		for path in $(added_by "$TOP/$patches/$patch"); do
			path=$repo_prefix${path#"$tree_prefix"}
			[ -f "$TOP/$path" ] || die "$patches/$patch adds $path, which is missing"
			files+=("$path")
		done
	done <"$TOP/$patches/series"
	in_tree rev-parse base
	echo "$GIT_AUTHOR_NAME <$GIT_AUTHOR_EMAIL>"
	(cd "$TOP" && sha1sum "${files[@]}" && find "${files[@]}" -perm -u+x)
}

# Prints the commit that a patch makes on top of its parent.
commit_patch() {
	local file=$TOP/$patches/$1 parent=$2 path ours mode commit
	off_tree apply --cached --allow-empty --whitespace=nowarn "$file" ||
		die "$patches/$1 does not apply to this $name source; the hunk is named above"
	for path in $(added_by "$file"); do
		ours=$TOP/$(repo_path "$path")
		mode=100644
		[ ! -x "$ours" ] || mode=100755
		printf '%s %s\t%s\n' "$mode" "$(in_tree hash-object -w "$ours")" "$path"
	done | off_tree update-index --index-info
	commit=$(sed '/^---$/,$d' "$file" | in_tree commit-tree -p "$parent" "$(off_tree write-tree)")
	path=$(in_tree log -1 --format=%f.patch "$commit")
	[ "$path" = "$1" ] || die "$patches/$1 must be named after its subject: $path"
	echo "$commit"
}

assemble() {
	local patch tip
	list_inputs >"$work/inputs"
	! cmp -s "$work/inputs" "$tree/.git/inputs" || return 0

	[ "$(in_tree rev-parse HEAD)" = "$(in_tree rev-parse assembled)" ] ||
		die "$tree has commits that were not written back; run 'make refresh' first"

	tip=$(in_tree rev-parse base)
	off_tree read-tree "$tip"
	while read -r patch; do
		tip=$(commit_patch "$patch" "$tip")
	done <"$TOP/$patches/series"

	# A two-way merge writes only the files that differ, and refuses to
	# overwrite an edit.
	in_tree update-index -q --refresh >/dev/null || true
	in_tree read-tree -m -u HEAD "$tip" ||
		die "that file of $tree was edited there and changed here; 'make refresh' merges the two"
	in_tree update-ref --stdin <<-END
		update HEAD $tip
		update refs/tags/assembled $tip
	END
	mv "$work/inputs" "$tree/.git/inputs"
}
