# SPDX-License-Identifier: GPL-2.0
# Divides one patch among the bases: what all of them have goes to OUT/PATCH,
# and the rest to OUT/BASE/PATCH.
#
#   awk -f share.awk out=DIR patch=NAME bases='A B' edited=A base=A FILE... base=B FILE...
#
# The files after base= are that base's whole patch. Two hunks are the same if
# only their line numbers differ. The message is that of the edited base.

FNR == 1 { has[base] = 1; in_diff = 0 }

/^diff --git / { in_diff = 1; file = $0 "\n"; in_hunk = 0; next }
!in_diff { message[base] = message[base] $0 "\n"; next }
/^@@ / { in_hunk = ++count[base]; file_of[base, in_hunk] = file; head[base, in_hunk] = $0 "\n"; next }
!in_hunk { file = file $0 "\n"; next }
{ body[base, in_hunk] = body[base, in_hunk] $0 "\n" }

# A base can have the same hunk twice in a file, so the key counts the repeats.
function set_keys(base, i, text) {
	for (i = 1; i <= count[base]; i++) {
		text = file_of[base, i] body[base, i]
		key[base, i] = text (++repeats[base, text])
		owners[key[base, i]]++
	}
}

function place(base, i) {
	return file_of[base, i] sprintf("%09d", substr(head[base, i], 5) + 0)
}

# Prints the hunks of a base that all bases have, or else the others, in the order of a diff.
function write(base, shared, path, text, i, next_hunk, done, last_file) {
	do {
		next_hunk = 0
		for (i = 1; i <= count[base]; i++) {
			if (!(i in done) && (owners[key[base, i]] == nr_bases) == shared &&
			    (!next_hunk || place(base, i) < place(base, next_hunk)))
				next_hunk = i
		}
		done[next_hunk] = 1
		if (next_hunk && file_of[base, next_hunk] != last_file)
			text = text (last_file = file_of[base, next_hunk])
		text = text head[base, next_hunk] body[base, next_hunk]
	} while (next_hunk)
	if (text != "")
		printf "%s", text >path
}

END {
	nr_bases = split(bases, name, " ")
	for (n = 1; n <= nr_bases; n++) {
		set_keys(name[n])
		holders += name[n] in has
	}
	if (holders == nr_bases)
		write(name[1], 1, out "/" patch, message[edited])
	for (n = 1; n <= nr_bases; n++)
		write(name[n], 0, out "/" name[n] "/" patch, holders == nr_bases ? "" : message[name[n]])
}
