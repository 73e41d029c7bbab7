# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/tree sets the variables
# From the tree back to this repository. The tree as it was assembled and the
# tree as it is now are both written out in the repository's form, and the
# difference between the two is merged in.

# The base that a commit was made on. After an import, "base" names a newer one.
root_commit() {
	in_tree rev-list --max-parents=0 "$1"
}

# Commits each edited file as a fixup of the patch that it belongs to.
commit_edits() {
	local wanted=$1 chosen='' path subject
	{ in_tree diff --name-only --no-renames HEAD && in_tree ls-files -o --exclude-standard; } >"$work/edited"
	# "make refresh" gives the name to both trees, and it is meant for the one with edits.
	if [ -n "$wanted" ] && [ -s "$work/edited" ]; then
		chosen=$(in_tree log --format='%f.patch %s' "$(root_commit HEAD)..HEAD" |
			awk -v part="$wanted" '$2 != "fixup!" && index($1, part)' | cut -d' ' -f2-)
		[ "$(grep -c . <<<"$chosen")" -eq 1 ] || die "PATCH=$wanted must match the name of exactly one patch"
	fi
	while read -r path; do
		subject=${chosen:-$(in_tree log -1 --format=%s "$(root_commit HEAD)..HEAD" -- "$path")}
		[ -n "$subject" ] ||
			die "no patch touches $path yet; commit it in $tree as a new patch, or give PATCH="
		printf '%s\t%s\n' "$path" "${subject#fixup! }"
	done <"$work/edited" >"$work/fixups"
	while IFS=$'\t' read -r path subject; do
		[ ! -e "$tree/$path" ] || in_tree add -f -- "$path"
		in_tree commit -q --no-verify -m "fixup! $subject" -- "$path"
	done <"$work/fixups"
}

# Prints each patch's commit and those of its fixups, a patch a line.
group_fixups() {
	in_tree log --reverse --format='%H %s' "$1" | awk '
		{ commit = $1; subject = substr($0, length(commit) + 2); fixup = sub(/^(fixup! )+/, "", subject) }
		fixup != (subject in line) {
			print "tree: \"" subject "\" must be the subject of exactly one patch" > "/dev/stderr"
			exit 1
		}
		!fixup { order[n++] = subject }
		{ line[subject] = line[subject] " " commit }
		END { for (i = 0; i < n; i++) print line[order[i]] }'
}

# write_out TIP DIR
write_out() {
	local tip=$1 dir=$2 root base before after commits commit patch path upstream_only
	root=$(root_commit "$tip")
	mkdir -p "$dir/$patches"
	: >"$dir/$patches/series"
	mapfile -t upstream_only < <(in_tree log --format= --name-only --no-renames --diff-filter=A \
		"$root..$tip" | sed 's/^/:!/')
	in_tree diff-tree -r --name-only --diff-filter=A "$root" "$tip" >"$work/ours"
	group_fixups "$root..$tip" >"$work/groups"

	off_tree read-tree "$root"
	before=$root
	while read -ra commits; do
		patch=$(in_tree log -1 --format=%f.patch "${commits[0]}")
		for commit in "${commits[@]}"; do
			in_tree diff-tree -p --no-commit-id --full-index "$commit" -- . "${upstream_only[@]}" |
				off_tree apply -q --cached --3way --allow-empty --whitespace=nowarn ||
				die "a fixup conflicts with $patch; settle it in $tree with 'git rebase -i --autosquash base'"
		done
		after=$(off_tree write-tree)
		echo "$patch" >>"$dir/$patches/series"
		{
			in_tree log -1 --format=%B "${commits[0]}" | git stripspace
			echo ---
			in_tree show --format= --name-only --no-renames --diff-filter=A "${commits[@]}" |
				sort -u | { grep -xFf "$work/ours" || true; } | sed 's/^/Adds: /'
			in_tree diff-tree -p "$before" "$after" | sed '/^index /d'
		} >"$dir/$patches/$patch"
		before=$after
	done <"$work/groups"
	base=$(base_of "$root")
	share_patches "$dir" "$base"

	off_tree read-tree "$tip"
	off_tree checkout-index --stdin --prefix="$work/files/" <"$work/ours"
	while read -r path; do
		patch=$(repo_path "$path")
		mkdir -p "$(dirname "$dir/$patch")"
		mv "$work/files/$path" "$dir/$patch"
	done <"$work/ours"
}

# For a file that changed in the tree, writes the repository's new version of it under $work/new.
merge_file() {
	local path=$1 here=$TOP/$1 old=$work/old/$1 new=$work/new/$1 how=()
	# Two patches that were added at the same place in the series do not conflict.
	[ "$path" != "$patches/series" ] || how=(--union)
	[ -e "$here" ] || return 0
	! grep -qxF "$(cd "$TOP" && sha1sum "$path")" "$tree/.git/inputs" || return 0
	! cmp -s "$here" "$new" || return 0
	git merge-file -q "${how[@]}" "$new" "$old" "$here" 2>/dev/null ||
		die "$path was changed both here and in $tree; make the two agree. Nothing was written"
}

# An edit of a shared hunk leaves the old hunk to the other bases, which may need the edit too.
note_if_for_other_base() {
	local base=${1%/*}
	base=${base#"$patches/"}
	[[ $1 == "$patches"/*/* && $base != "$(base_of base)" && -e $work/new/$1 ]] || return 0
	[ "$(wc -l <"$work/new/$1")" -le "$(wc -l 2>/dev/null <"$work/old/$1" || echo 0)" ] ||
		echo "Note: ${1##*/} is unchanged for $base. If that base needs the edit too, make it with BASE=$base."
}

refresh() {
	local path changed=()
	[ -e "$tree/.git" ] || return 0
	in_tree symbolic-ref -q HEAD >/dev/null || die "$tree is not on a branch; finish the rebase there first"
	commit_edits "${1:-}"

	if [ "$(in_tree rev-parse HEAD)" != "$(in_tree rev-parse assembled)" ]; then
		write_out assembled "$work/old"
		write_out HEAD "$work/new"
		while read -r path; do
			if ! git diff --no-index --quiet "$work/old/$path" "$work/new/$path" 2>/dev/null; then
				merge_file "$path"
				changed+=("$path")
			fi
		done < <(find "$work/old" "$work/new" -type f -printf '%P\n' | sort -u)

		for path in "${changed[@]}"; do
			note_if_for_other_base "$path"
			if [ -e "$work/new/$path" ]; then
				mkdir -p "$(dirname "$TOP/$path")"
				mv "$work/new/$path" "$TOP/$path"
				echo "wrote $path"
			else
				rm -f "$TOP/$path"
				echo "removed $path"
			fi
		done
		rm -f "$tree/.git/inputs"
		in_tree update-ref refs/tags/assembled HEAD
	fi
	assemble
}
