# belay's hooks for zsh, read as .zshenv. ZDOTDIR is put back first, so that zsh
# goes on to the user's own files. The hooks go in just before the first prompt.

if [[ -n ${__belay_had_zdotdir-} ]]; then ZDOTDIR=$__belay_had_zdotdir; else unset ZDOTDIR; fi
unset __belay_had_zdotdir
typeset -g __belay_asked=0 __belay_sync= __belay_text= __belay_restore= __belay_guarded= __belay_pushed= __belay_errexit= __belay_kind=enter __belay_fresh=
typeset -ga __belay_global __belay_options __belay_noisy

__belay_mark() { builtin printf '\e]7770;%s;%s;%s\a' "$__belay_key" "$1" "${2-}" >/dev/tty } 2>/dev/null

__belay_report() {
	emulate -L zsh
	local text=${2//\%/%25}
	text=${text//$'\e'/%1B} text=${text//$'\a'/%07} text=${text//$'\n'/%0A} text=${text//$'\t'/%09}
	__belay_mark $1 $text
} 2>/dev/null

# Reports the line and waits for belay's answer. Answers to abandoned questions are skipped.
__belay_ask() {
	emulate -L zsh
	local id verb key
	[[ -p $__belay_dir/answers ]] || return 0
	__belay_report $1 "$((++__belay_asked));$BUFFER"
	while IFS=' ' builtin read -r id verb key __belay_sync; do
		[[ $id == $__belay_asked ]] && break
	done <$__belay_dir/answers
	__belay_key=${key:-$__belay_key}
	case $verb in
	edit)
		BUFFER=$(<$__belay_dir/text)
		CURSOR=$#BUFFER
		;;
	take)
		[[ -z $BUFFER ]] || builtin print -rs -- $BUFFER
		POSTDISPLAY=
		zle -R
		zle -I
		__belay_mark took
		BUFFER=
		;;
	drop) BUFFER= ;;
	step)
		__belay_text=$(<$__belay_dir/text)
		builtin fc -p
		__belay_pushed=1
		# A function can neither see nor put back these two options.
		BUFFER=' { __belay_noisy=(xtrace ${options[xtrace]} printexitvalue ${options[printexitvalue]}); \unsetopt xtrace printexitvalue; } 2>/dev/null;'
		BUFFER+=' __belay_start; { \builtin eval "$__belay_text"; } always { { __belay_end; options+=("${__belay_noisy[@]}"); } 2>/dev/null; }'
		;;
	esac
	return 0
} 2>/dev/null

__belay_finish() {
	emulate -L zsh
	local kind=$__belay_kind
	__belay_kind=enter
	[[ $CONTEXT == start && ($kind == resend || ($kind == enter && $BUFFER == *[^[:space:]]*)) ]] && __belay_ask $kind
	return 0
} 2>/dev/null

__belay_resend() { [[ $CONTEXT != start ]] || { __belay_kind=resend; zle .accept-line } }
__belay_want() {
	__belay_ask want
	# Off until the next prompt, or a failed step would end the shell.
	[[ -n $__belay_pushed && -o errexit ]] && __belay_errexit=1 && unsetopt errexit
	__belay_kind=answered
	zle .accept-line
}
__belay_fill() { __belay_ask fill }
__belay_keep() { [[ $1 != *__belay_start* ]] }
__belay_remember() { builtin print -rs -- "$1" }

__belay_preexec() {
	# An rc file that is read again may remove the hook that would put the others back.
	[[ $1 != *'. '* && $1 != *source* ]] || builtin sched +0 __belay_precmd keep-status
	__belay_report exec "${1:-$3}"
} 2>/dev/null

# Abandons the model's command as Ctrl+C would, with the given status.
__belay_unwind() {
	__belay_mark end $1
	unsetopt errexit
	trap - INT
	builtin kill -INT $$
}

__belay_start() {
	local line
	[[ -z $__belay_sync ]] || __belay_mark drain $__belay_sync
	while [[ -n $__belay_sync ]] && IFS= builtin read -r line; do
		[[ $line == *"$__belay_sync" ]] && break
	done </dev/tty
	__belay_options=(errexit off unset ${options[unset]} pipefail ${options[pipefail]})
	{ builtin trap; builtin functions exit bye logout exec } >|"$__belay_dir/traps"
	__belay_restore= __belay_guarded=1 __belay_watched=
	# A global alias would change the meaning of a word that was judged as an argument.
	__belay_global=("${(@k)galiases[@]}")
	((!${#__belay_global[@]})) || disable -a -- "${__belay_global[@]}"
	function exit bye logout {
		local code=${1-$?}
		((ZSH_SUBSHELL)) && builtin exit $code
		__belay_unwind $code
	}
	trap '__belay_failed $?' ZERR
	__belay_mark start
} 2>/dev/null

# Runs before each part of a command that runs code which its text does not show, and gets in the
# way of what would end the shell. An exec that only redirects needs the builtin.
__belay_before() {
	emulate -L zsh
	if [[ $ZSH_DEBUG_CMD == (|*[[:space:]])exec\ ([\<\>\&{]|<->[\<\>])* ]]; then
		unfunction exec
	else
		function exec { __belay_exec "$@" }
	fi
	unfunction builtin
	if [[ $funcstack[2] != (__belay_exec|exit|bye|logout) && $ZSH_DEBUG_CMD == *builtin\ (exit|exec\ [^0-9\<\>\&{])* ]]; then
		function builtin { if [[ $1 == (exit|exec) ]]; then "$@"; else builtin "$@"; fi } # gone again at its first line
	fi
	return 0
} 2>/dev/null

__belay_exec() {
	(($#)) || return 0
	((ZSH_SUBSHELL)) && builtin exec "$@"
	(builtin exec "$@") && __belay_unwind 0 || __belay_unwind $?
}

__belay_failed() {
	[[ $ZSH_SUBSHELL == 0 && (-o errexit || -e $__belay_dir/stop$__belay_asked || -e $__belay_dir/pause$__belay_asked) ]] && __belay_unwind $1
	return 0
} 2>/dev/null

__belay_end() {
	__belay_mark end $?
	if [[ -n $__belay_guarded ]]; then
		trap - ZERR
		[[ -z $__belay_watched ]] || trap - DEBUG
		unfunction exit bye logout ${functions[exec]:+exec}
		builtin source "$__belay_dir/traps"
		((!${#__belay_global[@]})) || enable -a -- "${__belay_global[@]}"
		options+=("${__belay_options[@]}")
		builtin eval "$__belay_restore"
		__belay_guarded=
		__belay_install
	fi
	return 0
} 2>/dev/null

__belay_precmd() {
	local code=$?
	__belay_mark end $code
	[[ -z $__belay_guarded ]] || __belay_end
	[[ -z $__belay_pushed ]] || { __belay_pushed=; builtin fc -P }
	__belay_install
	return ${${1:+$code}:-0}
}

__belay_dump() {
	emulate -L zsh
	local __belay_name
	builtin printf '%s\0\0' $PWD
	[[ -o aliases ]] && builtin alias -r
	builtin printf '\0%s\0' "${(kF)functions}"
	for __belay_name in ${(k)parameters[(R)*-export*]}; do
		builtin printf '%s=%s\0' $__belay_name "${(P)__belay_name}"
	done
	builtin printf '\0'
}

# This runs as the line editor starts, which even an interrupted precmd does not prevent.
__belay_prompt() {
	[[ $CONTEXT == start ]] || return 0
	[[ -z $__belay_guarded ]] || __belay_end
	__belay_dump 1<>"$__belay_dir/state"
	__belay_mark prompt "130;$?"
	[[ -z $__belay_errexit ]] || { __belay_errexit=; setopt errexit }
} 2>/dev/null

# Runs at every prompt, since reading ~/.zshrc again may have replaced these.
__belay_install() {
	emulate -L zsh
	precmd_functions=(__belay_precmd ${precmd_functions:#__belay_(precmd|setup)})
	preexec_functions=(${preexec_functions:#__belay_preexec} __belay_preexec)
	zshaddhistory_functions=(__belay_keep ${zshaddhistory_functions:#__belay_keep})
	[[ $widgets[zle-line-init] == *(azhw|_zsh_highlight)* && -z $__belay_fresh ]] || add-zle-hook-widget line-init __belay_prompt
	[[ $widgets[zle-line-finish] == *(azhw|_zsh_highlight)* && -z $__belay_fresh ]] || add-zle-hook-widget line-finish __belay_finish
	__belay_fresh=
}

__belay_setup() {
	emulate -L zsh
	local map
	[[ -o zle ]] || { __belay_mark unhooked 'line editing is off'; return }
	zmodload zsh/zle zsh/zleparameter zsh/parameter
	autoload -Uz add-zle-hook-widget
	zle -N __belay_resend
	zle -N __belay_want
	zle -N __belay_fill
	for map in emacs viins vicmd main; do
		bindkey -M $map '^]' __belay_resend '\e[24;8~' __belay_want '\e[23;8~' __belay_fill
	done
	if [[ -n $__belay_history ]]; then
		HISTFILE=$__belay_dir/history
		builtin source $__belay_dir/earlier
	fi
	__belay_fresh=1
	__belay_install
	__belay_mark hello "$$;hooked;"
}

# An rc file can empty precmd_functions, but it leaves the schedule alone.
if zmodload zsh/sched 2>/dev/null; then sched +0 __belay_setup; else precmd_functions+=(__belay_setup); fi
[[ ! -r ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"
