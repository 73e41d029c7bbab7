# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/tree sets the variables
# Makes upstream's source the commit that the tag "base" names.

# unpack_source SOURCE DIR [FILE...]: unpacks these files, or else all.
unpack_source() {
	local source=$1 dir=$2 files=("${@:3}")
	local extract=(tar -x --no-same-owner --strip-components=1 -C "$dir" --wildcards --no-wildcards-match-slash)
	mkdir "$dir"
	if [ -d "$source" ]; then
		tar -c --exclude=.git -C "$source" "${files[@]:-.}" | tar -x --no-same-owner -C "$dir"
	elif [[ $source == *.deb ]]; then
		dpkg-deb --fsys-tarfile "$source" | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
			xz -dT0 | "${extract[@]}" "${files[@]/#/*/}"
	else
		"${extract[@]}" -f "$source" "${files[@]/#/*/}"
	fi
}

import() {
	local source=$1 staged=$work/source repo=$tree base
	[ -e "$source" ] || die "$source: no such tarball or directory"
	unpack_source "$source" "$staged" || die "$source: cannot unpack it"

	# The first import is renamed into place, so an interruption leaves no partial tree.
	if [ ! -e "$tree/.git" ]; then
		repo=$staged
		git init -q -b series "$repo"
		git -C "$repo" config gc.auto 0
	fi

	base=$(
		export GIT_DIR=$repo/.git GIT_WORK_TREE=$staged GIT_INDEX_FILE=$work/index
		# Uncompressed packs are several times faster than loose objects. The time to write
		# one grows with the square of its number of files, so make several.
		cd "$staged" || exit
		git ls-files -z --others | xargs -0 -n 4000 -s 1000000 \
			git -c core.bigFileThreshold=1 -c core.compression=0 update-index --add --
		git commit-tree -m "Upstream source" "$(git write-tree)"
	)
	git -C "$repo" update-ref refs/tags/base "$base"

	if [ "$repo" = "$staged" ]; then
		mv "$work/index" "$repo/.git/index"
		git -C "$repo" update-ref HEAD "$base"
		git -C "$repo" update-ref refs/tags/assembled "$base"
		mv -T "$repo" "$tree"
	fi
}
