# What a channel needs in order to look at files. POSIX sh; NONCE is filled in.
# Every path is absolute, so none can be taken for an option.

# Starts a field of a listing. No name holds it by chance.
_sep=$(printf '\037NONCE')

_survey() {
	if find / -prune -readable -printf '' && touch --version; then
		_tools=gnu
	elif stat -c %i /; then
		_tools=busybox _flag=-c _format='%f %u %g %s %b %h %d %i %Y %Z %n'
	else
		_tools=bsd _flag=-f _format='%Xp %u %g %z %b %l %Ud %i %m %c %N'
	fi
	_find_getfattr
	_gzip=$(command -v gzip)
	_cat=$(command -v cat)
	for _sha256 in sha256sum sha256 'shasum -a 256' ''; do ! command -v "${_sha256%% *}" || break; done
	_since=
	_ids=$(id -u):$(id -g)
}

_fail() { printf '%s\n' "$*" >&2; return 1; }

# Ends a step's output with its status, if that is a failure.
_outcome() { _mark end ${1#0}; }

# Describes files where find cannot. Its arguments are _sep, _flag, _format, _getfattr and the files.
_describe='s=$1 flag=$2 format=$3 attrs=$4; shift 4; [ $# != 0 ] || exit 0
stat "$flag" "${s}S$format." "$@"
for f; do
	if [ -h "$f" ]; then printf "%sL%s%sT" "$s" "$f" "$s"; readlink -n "$f"
	elif [ ! -r "$f" ] || { [ -d "$f" ] && [ ! -x "$f" ]; }; then printf "%sU%s" "$s" "$f"; fi
done
[ -z "$attrs" ] || { printf "%sX" "$s"; eval "$attrs \"\$@\"" 2>/dev/null; }
exit 0'

# Lists what find selects with these arguments, in the fields that listing.go reads.
# If _since is set, GNU find reads the attributes only of what has changed since then.
_list() {
	if [ "$_tools" != gnu ]; then
		{ find "$@" -print0; _ended $?; } | xargs -0 /bin/sh -c "$_describe" sh "$_sep" "$_flag" "$_format" "$_getfattr"
		_ended $?
		return
	fi
	set -- "$@" -printf "${_sep}G%y %m %U %G %s %b %n %D %i %T@ %C@ %p.\n" \
		\( -type l -printf "${_sep}L%p${_sep}T%l" -o -readable \( ! -type d -o -executable \) -o -printf "${_sep}U%p" \)
	[ -z "$_getfattr" ] || set -- "$@" ${_since:+-newerct "@$_since"} -exec /bin/sh -c 'printf %sX "$0"; '"$_getfattr"' "$@" 2>/dev/null; exit 0' "$_sep" {} +
	find "$@"
	_ended $?
}

# A tool that fails with status 1 says why; one that is killed does not.
_ended() { [ "$1" -le 1 ] || _fail "a tool ended with status $1"; }

# Lists each path by itself. One behind a directory that we may not enter is unknown, not absent.
_points() {
	_n=$#
	for _f; do
		if [ -e "$_f" ] || [ -h "$_f" ]; then
			set -- "$@" "$_f"
			continue
		fi
		_up=${_f%/*}
		while [ -n "$_up" ] && [ ! -e "$_up" ]; do _up=${_up%/*}; done
		[ ! -d "$_up/" ] || [ -x "$_up/" ] || printf '%s?%s' "$_sep" "$_f"
	done
	shift $_n
	[ $# = 0 ] || _list "$@" -prune
}

_tree() { [ -h "$1" ] || [ ! -d "$1" ] || _list "$@"; }

_now() { if [ "$_tools" = gnu ]; then date +%s.%N; else date +%s; fi; }

_open_listing() { printf '%sN%s %s %s' "$_sep" "$_tools" "${_getfattr:+xattrs}" "$1"; }

_close_listing() { printf %sZ "$_sep"; }

# Runs _scan, which the request has defined. Its listing is long only if one of these is a directory.
_packed() {
	for _f; do
		[ -n "$_gzip" ] && [ -d "$_f" ] || continue
		_scan | gzip -1
		return
	done
	_scan
}

# Succeeds if $1 passes find's tests.
_is() {
	_it=$1
	shift
	[ -n "$(find "$_it" -prune "$@" -print 2>/dev/null)" ]
}

# If $1 leads nowhere, ls says why.
_exists() { [ -e "$1" ] || ls -d "$1/." >/dev/null; }

_regular() { [ -f "$1" ] || { _exists "$1" && _fail "not a regular file"; }; }

# Sends each file, and after it a record with the reason if that failed.
_send() {
	for _f; do
		if [ -h "$_f" ]; then
			_mark end "not a regular file"
		elif _e=$({ _regular "$_f" && exec cat "$_f" >&3; } 2>&1); then
			_mark end
		else
			_e=${_e##*: }
			_mark end "${_e:-it could not be read}"
		fi
	done 3>&1
}

# Sends small files through one cat, which ends each with its own environment: $1 and a NUL.
_bundle() {
	_end=$1
	shift
	_n=$#
	[ $_n -gt 2 ] && [ -r /proc/self/environ ] && _e=$(find "$@" -prune \( ! -type f -o -size +2048 \) -print) && [ -z "$_e" ] || return
	for _f; do set -- "$@" "$_f" /proc/self/environ; done
	shift $_n
	env -i "$_end" "$_cat" "$@"
}

# Sends a bundle or, after a record that withdraws it, each file by itself.
_send_many() {
	if _bundle "$@" 2>/dev/null; then
		_mark end
	else
		_mark end withdrawn
		shift
		_send "$@"
	fi
}

# Sends those of the files that are smaller than $1 bytes.
_send_small() {
	_limit=$1
	shift
	for _f; do
		if [ -f "$_f" ] && _is "$_f" -size "-${_limit}c"; then _send "$_f"; else _mark end skipped; fi
	done
}

# Sets _path to $1 with every symlink followed.
_resolve() {
	_path= _todo=$1/ _links=0
	while [ -n "$_todo" ]; do
		_name=${_todo%%/*} _todo=${_todo#*/}
		case $_name in
		'' | .) continue ;;
		..) _path=${_path%/*}; continue ;;
		esac
		if [ ! -h "$_path/$_name" ]; then
			_path=$_path/$_name
			continue
		fi
		[ $((_links += 1)) -le 40 ] || _fail "Too many levels of symbolic links" || return
		_to=$(readlink -n "$_path/$_name" && echo .) || return
		case $_to in /*) _path= ;; esac
		_todo=${_to%.}/$_todo
	done
	_path=${_path:-/}
}

# For each path, says where it leads and whether that exists. Then lists those that do.
# Sets _first to where the first leads.
_glance() {
	_n=$# _first=
	for _f; do
		_resolve "$_f" 2>&1 && printf %s "$_path"
		_outcome $?
		_first=${_first:-$_path}
		_exists "$_f" 2>&1 && set -- "$@" "$_path"
		_outcome $?
	done
	shift $_n
	_getfattr=
	_open_listing 0; [ $# = 0 ] || _list "$@" -prune; _close_listing; _mark end
}

_entries() {
	{ [ -d "$1" ] && [ -r "$1" ] && [ -x "$1" ]; } || ls "$1/." >/dev/null || return
	_getfattr=
	_open_listing 0; _list "$1/." -mindepth 1 -maxdepth 1; _close_listing
}
