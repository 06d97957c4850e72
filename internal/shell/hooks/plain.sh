# belay's hooks for shells whose line editor cannot be hooked. belay edits the
# line, and types one fixed line here that fetches and runs it.

__belay_mark() { command printf '\033]7770;%s;%s;%s\007' "$__belay_key" "$1" "${2-}" >/dev/tty; }

# Reads the terminal up to belay's sentinel, reporting what was typed ahead of it.
__belay_drain() {
	__belay_eofs=
	__belay_mark drain "$1"
	while [ ${#__belay_eofs} -lt 50 ]; do
		IFS= read -r __belay_line || __belay_eofs=$__belay_eofs.
		case $__belay_line in *[[:cntrl:]]*) ;; *) __belay_mark keys "$__belay_line" ;; esac
		case $__belay_line in *"$1") break ;; esac
	done </dev/tty
}

__belay_start() {
	set -- $? "$-"
	set +ae
	eval "$__belay_restore"
	__belay_asked=$((__belay_asked + 1)) __belay_text= __belay_restore=
	__belay_mark want "$__belay_asked;"
	while IFS=' ' read -r __belay_id __belay_verb __belay_key __belay_sync; do
		[ "$__belay_id" = "$__belay_asked" ] && break
	done <"$__belay_dir/answers"
	[ -z "$__belay_sync" ] || __belay_drain "$__belay_sync"
	case $__belay_verb in edit | step)
		while IFS= read -r __belay_line; do
			__belay_text=$__belay_text$__belay_line'
'
		done <"$__belay_dir/text"
		__belay_text=$__belay_text$__belay_line
		;;
	esac
	case $2 in *a*) set -a ;; esac
	case $__belay_verb,$2 in step,*e*) __belay_errexit=1 ;; *,*e*) set -e ;; esac
	case $__belay_verb in edit) __belay_mark exec ;; step) __belay_mark start ;; esac
	return "$1"
}

__belay_end() {
	set -- $?
	__belay_mark end "$1"
	__belay_install
	[ -z "$__belay_errexit" ] || set -e
	__belay_errexit=
	return "$1"
}

__belay_dump() {
	command printf '%s\0' "$PWD"
	export -p
	command printf '\0'
	alias
	command printf '\0'
	[ -z "${BASH_VERSION-}" ] || compgen -A function
	command printf '\0\0'
}

# Runs in a subshell whenever the prompt is about to be shown.
__belay_prompt() {
	set +eu
	__belay_mark end "$1"
	[ "$1" -le 128 ] || command -p stty "$__belay_tty" </dev/tty
	__belay_mark sync
	__belay_drain '#belay-sync.'
	__belay_mark synced
	eval "$__belay_restore"
	__belay_dump 1<>"$__belay_dir/state"
	command printf '\033]7770;%s;prompt;%s;%s\007' "$__belay_key" "$1" $?
}

__belay_install() {
	case $PS1 in *__belay_prompt*) return ;; esac
	case $(export -p) in *' PS1='*) set -- "$PS1" && unset PS1 && PS1=$1 ;; esac
	PS1=$PS1'$({ __belay_prompt $?; } 2>/dev/null)'
}

if [ -n "${__belay_had_env-}" ]; then ENV=$__belay_had_env; else unset ENV; fi
unset __belay_had_env
if [ -n "$__belay_login" ]; then
	[ ! -r /etc/profile ] || . /etc/profile
	if [ -n "${BASH_VERSION-}" ] && [ -r ~/.bash_profile ]; then
		. ~/.bash_profile
	elif [ -r ~/.profile ]; then
		. ~/.profile
	fi
	__belay_env=
fi
__belay_env=${__belay_env:-${ENV-}}
[ ! -r "$__belay_env" ] || . "$__belay_env"

# belay keeps the history; the shell would only see the fixed line.
HISTFILE=/dev/null
[ -z "${BASH_VERSION-}" ] || set +H +o history
__belay_asked=0 __belay_restore= __belay_errexit= __belay_tty=$(command -p stty -g </dev/tty 2>/dev/null)
__belay_install
__belay_mark hello "$$;plain;${BASH-}"
