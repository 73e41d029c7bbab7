# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # scripts/tree sets the variables
# One series for several bases. A patch is patches/linux/PATCH, which has what
# all bases share, followed by patches/linux/BASE/PATCH. Either can be missing.

# Prints the release of Linux in a commit of the tree. QEMU's series has no bases.
release_of() {
	[ "$name" = linux ] || return 0
	in_tree show "$1:Makefile" 2>/dev/null |
		awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) = / && n++ < 3 { printf "%s%s", (n > 1 ? "." : ""), $3 }' | grep . ||
		die "error: this source is not Linux: it has no Makefile that gives a version"
}

# Prints the base of a commit, and refuses a release that is not in the range of any.
base_of() {
	local release
	release=$(release_of "$1")
	[ -n "$release" ] || return 0
	read_base "${release%.*}"
	[ "${release##*.}" -ge "${oldest##*.}" ] ||
		die "error: the series needs Linux $oldest or a later ${release%.*}.y, and this source is $release"
	echo "${release%.*}"
}

# files_of PATCH BASE: lists the files that make up a patch, which are none if it is for other bases.
files_of() {
	local file
	for file in "$patches/$1" ${2:+"$patches/$2/$1"}; do
		[ ! -f "$TOP/$file" ] || echo "$file"
	done
}

# Lists the files of all patches of a base, in the order of the series.
series_files() {
	local patch
	while read -r patch; do
		[ -f "$TOP/$patches/$patch" ] || compgen -G "$TOP/$patches/*/$patch" >/dev/null ||
			die "$patches/series names $patch, which is missing"
		files_of "$patch" "$1"
	done <"$TOP/$patches/series"
}

# Lists the files of upstream that the series needs on a base.
touched_files() {
	series_files "$1" | (cd "$TOP" && xargs -r sed -n 's,^--- a/,,p' && echo Makefile) | sort -u
}

# share_patches DIR BASE: DIR has the whole patches of BASE. Divides them among the bases, so
# that each other base keeps what it has in the repository. A new patch is for all bases.
share_patches() {
	local dir=$1/$patches edited=$2 bases base patch inputs
	[ -n "$edited" ] || return 0
	bases=$(list_bases | xargs)
	mv "$dir" "$dir.whole"
	for base in $bases; do
		mkdir -p "$dir/$base"
	done

	while read -r patch; do
		inputs=()
		for base in $bases; do
			inputs+=("base=$base")
			if [ "$base" != "$edited" ] && grep -qxF "$patch" "$TOP/$patches/series"; then
				mapfile -t -O "${#inputs[@]}" inputs < <(files_of "$patch" "$base")
			elif [ -e "$dir.whole/$patch" ]; then
				inputs+=("$dir.whole/$patch")
			fi
		done
		(cd "$TOP" && LC_ALL=C awk -f scripts/lib/tree/share.awk \
			out="$dir" patch="$patch" bases="$bases" edited="$edited" "${inputs[@]}" base=none /dev/null)
	done < <(sort -u "$dir.whole/series" "$TOP/$patches/series")

	# A patch of other bases stays behind the one that it followed.
	find "$dir" -name '*.patch' -printf '%f\n' | awk '
		list == "kept" { kept[$0] = 1; next }
		list == "own" { own[$0] = 1; order[++n] = $0; next }
		$0 in own { last = $0; next }
		$0 in kept { behind[last] = behind[last] $0 "\n" }
		END { printf "%s", behind[""]; for (i = 1; i <= n; i++) printf "%s\n%s", order[i], behind[order[i]] }
	' list=kept - list=own "$dir.whole/series" list=all "$TOP/$patches/series" >"$dir/series"
	rm -r "$dir.whole"
}
