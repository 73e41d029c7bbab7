# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for perf-regs. Options and their values come from the command's own --help.

_perf_regs() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} help usage
	local -a what
	# Bash splits --option=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi

	if ((COMP_CWORD == 1)); then
		what=(-W 'record info dump report annotate diff check --help --version')
	else
		help=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE '^  -[^ ]*( [^ ]+)?')
		usage=$(awk -v option=",$previous," 'index("," $1 ",", option) { print $2 }' <<<"$help")
		case $usage in
		'') what=(-W "$(grep -oE -- '--[a-z-]+' <<<"$help")") ;;
		FILE*) what=(-f) ;;
		DIR*) what=(-d) ;;
		*'{'*) what=(-W "$(tr ',}' '  ' <<<"${usage#*\{}")") ;;
		*) what=(-W '') ;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen "${what[@]}" -- "$current")
	[[ ${what[0]} == -W ]] || compopt -o filenames
}

complete -F _perf_regs perf-regs
