# What a channel needs in order to answer a sudo that a command starts indirectly. POSIX sh.
#
# With no terminal, sudo runs $SUDO_ASKPASS if DISPLAY is set at all. That has to be a file, so it
# exists only while a command runs that may need it. The password passes through a FIFO beside it.

# Gives up after five minutes, since the link may be gone.
_askpass='#!/bin/sh
mkfifo "$0.$$.$PPID" && exec 3<>"$0.$$.$PPID" || exit
{ n=0; while sleep 1 && kill -0 $$ && [ $((n += 1)) -lt 300 ]; do :; done; echo >&3; } >/dev/null 2>&1 &
echo $$.$PPID 1<>"${0%/*}/calls"
IFS= read -r p <&3 && [ -n "$p" ] && printf "%s\n" "$p"'

# Succeeds if one of the files, or of the programs on the path $1, is a text of up to 256 KiB that mentions sudo.
_mentions_sudo() (
	_dirs=$1 IFS=:
	shift
	_n=$#
	for _f; do
		case $_f in /*) ;; *) for _d in $_dirs; do [ ! -f "$_d/$_f" ] || _f=$_d/$_f; done ;; esac
		[ ! -f "$_f" ] || set -- "$@" "$_f"
	done
	shift $_n
	[ $# != 0 ] && [ -n "$(LC_ALL=C find -L "$@" -prune -size -512 -exec grep -Ilw sudo {} +)" ]
)

# Sets _asking to the directory of a new askpass, and reports each call of that.
_open_askpass() {
	_asking=$(mktemp -d "${TMPDIR:-/tmp}/belay-sudo.XXXXXXXX") || return
	mkfifo "$_asking/calls" && printf '%s\n' "$_askpass" >"$_asking/askpass" && chmod 700 "$_asking/askpass" || return
	{ while read -r _l; do _mark askpass "$_asking/askpass.$_l"; done; } 0<>"$_asking/calls" 2>/dev/null &
	_listener=$!
	_mark helper "$_asking/askpass"
}

_answer_askpass() { [ -p "$1" ] && printf '%s\n' "$2" 1<>"$1"; }

_close_askpass() {
	[ -z "$_listener" ] || { kill "$_listener"; wait "$_listener"; }
	[ -z "$_asking" ] || rm -rf "$_asking"
}
