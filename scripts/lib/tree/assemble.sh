# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/tree sets the variables
# From this repository to the tree. The tag "assembled" names the result, and
# .git/inputs what it was made from.

added_by() {
	sed -n '/^---$/,/^diff --git/s/^Adds: //p' "$1"
}

list_inputs() {
	local patch path files=("$patches/series")
	series_files "$1" >"$work/series-files"
	while read -r patch; do
		files+=("$patch")
		for path in $(added_by "$TOP/$patch"); do
			path=$repo_prefix${path#"$tree_prefix"}
			[ -f "$TOP/$path" ] || die "$patch adds $path, which is missing"
			files+=("$path")
		done
	done <"$work/series-files"
	in_tree rev-parse base
	echo "$GIT_AUTHOR_NAME <$GIT_AUTHOR_EMAIL>"
	(cd "$TOP" && sha1sum "${files[@]}" && find "${files[@]}" -perm -u+x)
}

# whole_patch PATCH BASE
whole_patch() {
	files_of "$1" "$2" | (cd "$TOP" && xargs -r cat)
}

# Applies the series to the pinned release, and keeps each patch as a diff that names its blobs.
# Those are the common ancestors that a three-way merge needs.
prepare_merges() (
	local base=$1 source patch before after files
	mkdir "$work/merges"
	source=$("$TOP/scripts/fetch-linux" "$base") || exit
	mapfile -t files < <(touched_files "$base")
	unpack_source "$source" "$work/pinned" "${files[@]}" || exit
	export GIT_INDEX_FILE=$work/pinned.index
	git -C "$work/pinned" --git-dir="$tree/.git" --work-tree=. add -f .
	after=$(in_tree write-tree)
	while read -r patch; do
		whole_patch "$patch" "$base" | in_tree apply --cached --allow-empty --whitespace=nowarn 2>/dev/null || break
		before=$after after=$(in_tree write-tree)
		in_tree diff-tree -p --full-index "$before" "$after" >"$work/merges/$patch"
	done <"$TOP/$patches/series"
)

# merge_patch PATCH BASE: for a source that has changed near a hunk.
merge_patch() {
	[ -n "$2" ] || return
	[ -e "$work/merges" ] || prepare_merges "$2" >&2
	[ -e "$work/merges/$1" ] && off_tree apply -q --cached --3way --whitespace=nowarn "$work/merges/$1" 2>/dev/null &&
		echo "Note: $1 was merged three ways, because this source differs near one of its hunks." >&2
}

# commit_patch PATCH BASE PARENT: prints the commit that a patch makes on top of its parent.
commit_patch() {
	local file=$work/patch parent=$3 path ours mode commit
	whole_patch "$1" "$2" >"$file"
	[ -s "$file" ] || { echo "$parent" && return; }
	if ! off_tree apply --cached --allow-empty --whitespace=nowarn "$file" 2>"$work/rejected" &&
		! merge_patch "$1" "$2"; then
		cat "$work/rejected" >&2
		die "$patches/$1 does not apply to this $name source; the hunk is named above"
	fi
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
	local patch tip base
	base=$(base_of base)
	list_inputs "$base" >"$work/inputs"
	! cmp -s "$work/inputs" "$tree/.git/inputs" || return 0

	[ "$(in_tree rev-parse HEAD)" = "$(in_tree rev-parse assembled)" ] ||
		die "$tree has commits that were not written back; run 'make refresh' first"

	tip=$(in_tree rev-parse base)
	off_tree read-tree "$tip"
	while read -r patch; do
		tip=$(commit_patch "$patch" "$base" "$tip")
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
