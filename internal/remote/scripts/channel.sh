# What a channel needs in order to run commands. POSIX sh; NONCE is filled in.

_mark() { printf '\036NONCE%s\n' "$*"; }
_done() { _mark done "$1"; _mark done "$1" >&2; }

_greet() {
	_survey >/dev/null 2>&1 </dev/null
	export PWD
	export -p | while IFS= read -r _l; do _mark export "$_l"; done
	_mark user "${USER:-$(id -un 2>/dev/null || id -u)}"
	_mark bash "$(command -v bash)"
	_setsid=$(command -v setsid) && [ -x "$_setsid" ] && _mark setsid "$_setsid"
	_mark uname "$(uname -a)"
	_done 0
}

# A command's output passes through a cat that belay can kill, so that a child
# left in the background cannot write into later answers. A second cat then
# takes that child's output, which saves it from SIGPIPE.
_relay() {
	exec 5<&0
	{
		/bin/sh -c 'printf "\036%s %s\n" NONCErelay $$; exec cat' <&5
		_s=$?
		trap '' PIPE
		_mark eof
		[ $_s = 0 ] || exec cat <&5 >/dev/null
	} 2>/dev/null &
}

# Runs the function _job, which the request has defined, and offers it an askpass if the arguments succeed as a command.
_run() {
	{ _attend "$@" 2>&1 1>&3 3>&- | _relay 3>&- >&2; } 3>&1 | _relay
}

_attend() {
	_asking= _listener=
	{ "$@" && _open_askpass; } 2>/dev/null </dev/null
	(_job)
	_status=$?
	_close_askpass 2>/dev/null
	_done $_status
}

# The shell that runs a command: $1 is its text. One record a line keeps each
# write whole beside the output of background children.
_child='printf "\036%s %s\n" NONCEpid $$; exec 9>&1; __belay_text=$1; shift; eval "$__belay_text" 9>&-; '
_child=$_child'{ set -- $?; set +evxu; trap - DEBUG ERR; unset -f printf read; } 2>/dev/null; export PWD; '
_child=$_child'{ export -p; echo :; } | while IFS= read -r _l; do printf "\036%s %s\n" NONCEexport "$_l"; done >&9; exit $1'

# Sends signal $1 to all that is left of session or process group $2; fails if nothing is.
_signal() {
	_left=1
	if [ -r /proc/self/stat ]; then
		_sig=$1 _id=$2
		for _f in /proc/[0-9]*/stat; do
			read -r _l <"$_f" || continue
			set -- ${_l##*) }
			[ "$1" != Z ] && { [ "$3" = "$_id" ] || [ "$4" = "$_id" ] || [ "${_l%% *}" = "$_id" ]; } &&
				{ _left=0; kill -s "$_sig" "${_l%% *}"; }
		done
	else
		kill -s "$1" -- "-$2" && _left=0
	fi 2>/dev/null
	return $_left
}

_stop() {
	_signal TERM "$1"
	for _i in 1 2 3 4 5 6 7 8 9 10; do
		_signal 0 "$1" || return 0
		sleep 0.2 2>/dev/null || sleep 1
	done
	_signal KILL "$1"
}
