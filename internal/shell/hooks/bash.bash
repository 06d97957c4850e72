# belay's hooks for bash 4.4 and later, read in place of ~/.bashrc.
# The functions come first, so that the user's aliases do not reach into them.

__belay_mark() { builtin printf '\e]7770;%s;%s;%s\a' "$__belay_key" "$1" "${2-}" >/dev/tty; }

# Reports the line and waits for belay's answer. Answers to abandoned questions are skipped.
__belay_ask() {
	local text=${READLINE_LINE//%/%25} id verb key
	text=${text//$'\e'/%1B} text=${text//$'\a'/%07} text=${text//$'\n'/%0A} text=${text//$'\t'/%09}
	[[ -p $__belay_dir/answers ]] || return 0
	__belay_mark "$1" "$((++__belay_asked));$text"
	while IFS=' ' builtin read -r id verb key __belay_sync; do
		[[ $id == "$__belay_asked" ]] && break
	done <"$__belay_dir/answers"
	__belay_key=${key:-$__belay_key}
	case $verb in
	edit) IFS= builtin read -rd '' READLINE_LINE <"$__belay_dir/text" ;;
	take)
		builtin history -s -- "$READLINE_LINE"
		READLINE_LINE=
		__belay_mark took newline
		;;
	drop) READLINE_LINE= ;;
	step)
		IFS= builtin read -rd '' __belay_text <"$__belay_dir/text"
		[[ :${HISTIGNORE-}: == *':*__belay_start*:'* || ${HISTIGNORE@a} == *r* ]] ||
			HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'*__belay_start*'
		READLINE_LINE=' { __belay_options=:$SHELLOPTS:; \set -E; __belay_start; } 2>/dev/null; \builtin eval -- "$__belay_text"; { __belay_end && \:; } 2>/dev/null'
		;;
	esac
	READLINE_POINT=${#READLINE_LINE}
}

# Readline wipes the line before every hook. This one has it drawn again, so that
# belay can keep it on the screen while the next hook waits.
__belay_draw() {
	READLINE_POINT=${#READLINE_LINE}
	__belay_mark draw
}

__belay_key_pressed() {
	local status=$? -
	set +aeu
	[[ ${PROMPT_COMMAND[*]} == *__belay_prompt* ]] || { (builtin exit "$status"); __belay_prompt; }
	if [[ $1 == want || $1 == fill ]]; then
		__belay_ask "$1"
	elif [[ $__belay_continued || ($1 == enter && $READLINE_LINE != *[![:space:]]*) ]]; then
		__belay_mark more "${READLINE_LINE//[$'\e\a'%]/?}"
	else
		__belay_continued=1
		__belay_ask "$1"
	fi
	return 0
}

# Abandons the model's command as Ctrl+C would, with the given status.
__belay_unwind() {
	__belay_mark end "$1"
	set +e
	builtin kill -INT $$
}

__belay_failed() {
	[[ $BASHPID == "$$" && ($- == *e* || -e $__belay_dir/stop$__belay_asked || -e $__belay_dir/pause$__belay_asked) ]] && __belay_unwind "$1"
	return 0
}

# Called with errtrace on, without which a function can neither see nor set the ERR trap.
__belay_start() {
	local line
	set +aevx +o posix # in POSIX mode no function can stand in for exit
	[[ $__belay_sync ]] && __belay_mark drain "$__belay_sync"
	while [[ $__belay_sync ]] && IFS= builtin read -r line; do
		[[ $line == *"$__belay_sync" ]] && break
	done </dev/tty
	{ trap -p ERR INT; declare -f exit exec; } >|"$__belay_dir/traps"
	trap - INT # here, since inside eval an older bash would reset it to ending the shell
	__belay_restore= __belay_guarded=1
	function exit {
		local status=${1-$?}
		[[ $BASHPID == "$$" ]] || builtin exit "$status"
		__belay_unwind "$status"
	}
	trap '{ __belay_failed $?; } 2>/dev/null' ERR
	[[ $__belay_options == *:allexport:* ]] && set -a
	__belay_mark start
}

# Called with functrace on, before a command that runs code which its text does not show.
__belay_watch() {
	trap -p DEBUG >>"$__belay_dir/traps"
	__belay_guarded=watched
	trap '{ __belay_before "$_"; } 2>/dev/null' DEBUG
}

# Gets in the way of what would end the shell. An exec that only redirects needs the builtin.
__belay_before() {
	[[ $__belay_guarded == watched ]] || return 0
	case $BASH_COMMAND in
	'exec '[\<\>\&{]* | 'exec '[0-9][\<\>]* | 'exec '[0-9][0-9][\<\>]* | 'exec '[0-9][0-9][0-9][\<\>]*) unset -f exec ;;
	'exec '* | *=*' exec '*) function exec { __belay_exec "$@"; } ;;
	'builtin exit'* | 'command exit'* | 'builtin exec '[!0-9\<\>\&{]* | 'command exec '[!0-9\<\>\&{]*)
		[[ $BASHPID == "$$" ]] || return 0
		builtin printf 'belay: stopped before `%s`, which would end the shell\n' "$BASH_COMMAND" >/dev/tty
		__belay_unwind 1
		;;
	esac
}

__belay_exec() {
	[[ $# != 0 ]] || return 0
	[[ $BASHPID == "$$" ]] || \builtin -- exec "$@"
	(\builtin -- exec "$@") && __belay_unwind 0 || __belay_unwind $?
}

__belay_end() {
	local status=$? option
	__belay_mark end "$status"
	if [[ ${__belay_guarded-} ]]; then
		[[ $__belay_guarded != watched ]] || trap - DEBUG
		unset -f exit exec
		trap - ERR
		builtin source "$__belay_dir/traps"
		for option in errexit nounset pipefail xtrace verbose errtrace functrace posix; do
			if [[ $__belay_options == *:$option:* ]]; then set -o $option; else set +o $option; fi
		done
		__belay_install
		builtin eval "$__belay_restore"
		__belay_guarded=
		export -n __belay_restore __belay_guarded __belay_apart
	fi
	return "$status"
}

__belay_dump() {
	builtin printf '%s\0' "$PWD"
	export -p
	builtin printf '\0'
	builtin shopt -q expand_aliases && builtin alias
	builtin printf '\0'
	builtin compgen -A function
	builtin printf '\0\0'
}

__belay_prompt() {
	local status=$? -
	set +aeu
	if [[ $__belay_history ]]; then
		__belay_history= HISTFILE=$__belay_dir/history
		builtin source "$__belay_dir/earlier"
	fi
	__belay_continued=
	__belay_install
	__belay_dump 1<>"$__belay_dir/state"
	__belay_mark prompt "$status;$?"
	return "$status"
}

__belay_remember() { builtin history -s -- "$1"; }

# Runs at every prompt, since reading ~/.bashrc again may have replaced these.
__belay_install() {
	local first='{ __belay_end && \:; } 2>/dev/null' last='{ __belay_prompt && \:; } 2>/dev/null'
	[[ ${PS0-} == *__belay_key* ]] || PS0=${PS0-}'\e]7770;${__belay_key};exec;\a'
	[[ ${PROMPT_COMMAND[*]-} == *__belay_end* ]] || PROMPT_COMMAND=$first$'\n'${PROMPT_COMMAND-}
	if [[ ${PROMPT_COMMAND[*]} == *__belay_prompt* ]]; then
		return 0
	elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
		PROMPT_COMMAND+=("$last")
	else
		PROMPT_COMMAND+=$'\n'$last
	fi
	export -n PROMPT_COMMAND PS0
}

__belay_bind() {
	local map
	for map in emacs vi-insert vi-command; do
		bind -m $map -x '"\e[9001~": { __belay_draw "$_"; } 2>/dev/null'
		bind -m $map -x '"\e[9002~": { __belay_key_pressed enter "$_"; } 2>/dev/null'
		bind -m $map -x '"\e[9003~": { __belay_key_pressed resend "$_"; } 2>/dev/null'
		bind -m $map -x '"\e[9004~": { __belay_key_pressed want "$_"; } 2>/dev/null'
		bind -m $map -x '"\e[23;8~": { __belay_key_pressed fill "$_"; } 2>/dev/null'
		bind -m $map '"\e[9000~": accept-line' '"\e[24;8~": "\e[9004~\e[9000~"' '"\C-]": "\e[9001~\e[9003~\e[9000~"' \
			'"\C-m": "\e[9001~\e[9002~\e[9000~"' '"\C-j": "\e[9001~\e[9002~\e[9000~"'
	done
}

if [[ $__belay_login ]]; then
	[[ -r /etc/profile ]] && . /etc/profile
	if [[ -r ~/.bash_profile ]]; then
		. ~/.bash_profile
	elif [[ -r ~/.bash_login ]]; then
		. ~/.bash_login
	elif [[ -r ~/.profile ]]; then
		. ~/.profile
	fi
elif [[ -r ~/.bashrc ]]; then
	. ~/.bashrc
fi

__belay_asked=0 __belay_sync=
if [[ ! -o emacs && ! -o vi ]]; then
	__belay_mark unhooked 'line editing is off'
elif [[ ${PROMPT_COMMAND+${PROMPT_COMMAND@a}} == *r* ]]; then
	__belay_mark unhooked 'PROMPT_COMMAND is read-only'
else
	__belay_bind || \:
	__belay_install
	__belay_mark hello "$$;hooked;$BASH"
fi 2>/dev/null
