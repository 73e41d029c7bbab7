# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # shares its variables with scripts/vm
# Part of scripts/vm: packs the guest's first file system. It holds busybox, our
# init and the job; with sharing=copy, also all that the job needs from the host.

# Prints the files that the dynamic loader would map for a program.
libraries_of() {
	local loader
	loader=$(readelf -l "$1" 2>/dev/null | sed -n 's/.*interpreter: \(.*\)]$/\1/p')
	[ -x "$loader" ] || return 0
	echo "$loader"
	"$loader" --list "$1" | sed -n 's/.* => \(.*\) (0x.*/\1/p'
}

# Whether a path is packed as a part of the current directory.
in_directory() {
	local unpacked
	for unpacked in "${left_behind[@]}"; do
		[[ $1 != "$unpacked"/* ]] || return
	done
	[[ $1 == "$directory"/* ]]
}

# Makes a file of the host appear in the guest under the same name, with its libraries.
carry() {
	local name real library
	name=$(realpath -s -- "$1") real=$(realpath -- "$1")
	case $real in /proc/* | /sys/* | /dev/*) return ;; esac
	if [ "$name" != "$real" ] && ! in_directory "$name" && [ ! -L "$stage$name" ]; then
		mkdir -p "$stage${name%/*}"
		ln -s "$real" "$stage$name"
	fi
	[ -z "${carried[$real]-}" ] || return 0
	carried[$real]=1
	in_directory "$real" || files+=("$real")
	[ -x "$real" ] || return 0
	while IFS= read -r library; do
		carry "$library"
	done < <(libraries_of "$real")
}

# Packs each file or program that an argument names, also inside a shell script.
carry_arguments() {
	local word path
	while IFS= read -r -d '' word; do
		if [[ -f $word && -r $word ]]; then
			carry "$word"
		elif [[ $word != @(perf|perf-regs) ]] && path=$(type -P -- "$word"); then
			carry "$path"
		fi
	done < <(printf '%s\0' "$@" && printf '%s\0' "$@" | tr -s '[:space:];&|()<>="`'"'" '\0')
}

# Adds to the list of files all that a guest without 9p needs.
gather_files() {
	local -A carried=()
	local path prune=() left_behind=("$directory/.git" "$(realpath -m "$BUILD")")
	[[ ${left_behind[1]} == "$directory"/* ]] || unset 'left_behind[1]'

	for path in "$BUILD"/bin/{perf,perf-regs}; do
		[ ! -e "$path" ] || carry "$path"
	done
	carry_arguments "${command[@]}" "$script"
	for path in "${with[@]}"; do
		while IFS= read -r -d '' path; do
			carry "$path"
		done < <(find -H "$(realpath -s -- "$path")" -xtype f -print0)
	done

	for path in "${left_behind[@]}"; do
		[ ! -e "$path" ] || prune+=(-samefile "$path" -prune -o)
	done
	{
		[ ${#files[@]} -eq 0 ] || printf '%s\0' "${files[@]}"
		find "$directory" -xdev -samefile "$run" -prune -o "${prune[@]}" \
			\( -type l -o -type f,d -readable \) -print0 -o -prune
	} >"$run/files"
	# The kernel makes no missing directory as it unpacks.
	mkdir -p "$stage$directory"
	for path in "${files[@]}"; do
		printf '%s\0' "$stage${path%/*}"
	done | xargs -0r mkdir -p
}

# The kernel holds the archive and its contents at once, and needs room to work.
check_size() {
	local size limit=$((memory / 4))
	# shellcheck disable=SC2185 # the file names the starting points
	size=$(find -files0-from "$run/files" -maxdepth 0 -printf '%s\n' |
		awk '{ bytes += $1 } END { printf "%d", bytes / 2^20 }')
	[ "$size" -le "$limit" ] ||
		die "this guest cannot mount the host's files, and $size MiB are too much to copy into it" \
			"(the limit is $limit); run it from a smaller directory, or raise --memory"
}

# assign NAME VALUE: prints an assignment for the guest's shell.
assign() {
	printf "%s='%s'\n" "$1" "${2//\'/\'\\\'\'}"
}

write_job() {
	local argument merged=false rows=0 columns=0
	# If output and errors go to the same place, they share one stream, which keeps their order.
	[ ! /dev/fd/3 -ef /dev/fd/2 ] || merged=true
	! $interactive || read -r rows columns < <(stty -F /dev/tty size)
	assign sharing "$sharing"
	assign directory "$directory"
	assign interactive "$interactive"
	assign merged "$merged"
	assign size "rows $((rows ? rows : 24)) cols $((columns ? columns : 80))"
	assign host_path "$PATH"
	assign TERM "${TERM:-dumb}"
	for argument in "${command[@]}"; do
		assign argument "$argument"
		# shellcheck disable=SC2016 # for the guest to expand
		echo 'set -- "$@" "$argument"'
	done
}

archive() {
	LC_ALL=C bsdtar -cf - --format newc --uid 0 --gid 0 "$@"
}

make_initramfs() {
	local stage=$run/stage script='' files=() busybox tool
	busybox=$(type -P busybox) || die "busybox is not installed; run make"
	[ -z "$(libraries_of "$busybox")" ] || die "$busybox is not linked statically; install busybox-static"

	mkdir -p "$stage"/{dev,proc,sys,tmp,run/vm/{bin,applets}}
	cp "$GUEST/init" "$stage"
	cp "$GUEST/supervise" "$busybox" "$stage/run/vm"
	for tool in perf perf-regs; do
		if [ -e "$BUILD/bin/$tool" ]; then
			ln -s "$(realpath "$BUILD/bin/$tool")" "$stage/run/vm/bin/$tool"
		else
			cp "$GUEST/not-built" "$stage/run/vm/bin/$tool"
		fi
	done
	if [ ${#command[@]} -eq 0 ] && ! $interactive; then
		script=$(tee "$stage/run/vm/script")
		command=(sh /run/vm/script)
	fi
	write_job 3>&1 >"$stage/run/vm/job"

	if [ "$sharing" = copy ]; then
		gather_files
		check_size
	fi
	chmod -R a+rX "$stage"
	{
		archive -C "$stage" .
		[ "$sharing" != copy ] || archive -P -n --null -T "$run/files"
	} >"$run/initramfs"
}
