# What a channel needs in order to change files. POSIX sh; NONCE is filled in.
#
# A request defines _fill, which appends a file's contents to $1, and _meta, which gives $1 its metadata.

_size() { if [ "$_tools" = bsd ]; then stat -f %z "$1"; else stat -c %s "$1"; fi; }

# Appends exactly $1 bytes of standard input to the empty file $2. The sender then says whether they
# were the right ones. Unlike head, dd never reads ahead, but it may read less than it was asked to.
_take() {
	_have=0
	while [ "$_have" -lt "$1" ]; do
		_was=$_have _block=$(($1 - _have))
		[ $_block -le 65536 ] || _block=65536
		_e=$(dd bs=$_block count=$((($1 - _have) / _block)) 2>&1 >>"$2") || { printf '%s\n' "$_e" | head -n 1 >&2; return 1; }
		_have=$(_size "$2") && [ "$_have" -gt "$_was" ] || break
	done
	read -r _l && [ "$_l" = ok ] || _fail "the contents were cut short"
}

_create() {
	set -C
	true >"$1"
	set -- $?
	set +C
	return "$1"
}

_sync() { [ "$_tools" != gnu ] || sync "$@" 2>/dev/null; return 0; }

# Writes into the file $1. Contents that are still on their way ($2 is "streamed") must all arrive first.
_in_place() {
	if [ "$2" != streamed ]; then
		true >"$1" && _fill "$1"
		return
	fi
	_spool=$(mktemp "${1%/*}/.belay-XXXXXXXX" 2>/dev/null || mktemp) || return
	_fill "$_spool" && cat "$_spool" >"$1"
	set -- $?
	rm -f "$_spool"
	return "$1"
}

# Succeeds if a new file can be given all that $1 has besides its contents.
_replaceable() {
	[ "$_tools" = gnu ] && _is "$1" -links 1 && { [ "${_ids%:*}" = 0 ] || { [ -O "$1" ] && [ -G "$1" ]; }; }
}

_write() {
	_resolve "$1" || return
	_tmp=${_path%/*}/.belay-NONCE
	if [ ! -e "$_path" ]; then
		mkdir -p "${_path%/*}/" && _create "$_tmp" || return
	else
		# A rename would get around the file's own permissions.
		_regular "$_path" && true >>"$_path" || return
		if ! { _replaceable "$_path" && cp --attributes-only --preserve=all "$_path" "$_tmp"; } 2>/dev/null; then
			rm -f "$_tmp" 2>/dev/null
			_in_place "$_path" "$2"
			return
		fi
	fi
	_fill "$_tmp" && _sync -d "$_tmp" && { _place "$_path" 2>/dev/null || cat "$_tmp" >"$_path"; }
	_tidy $?
}

# Succeeds if $1 still leads to $2, and that has the SHA-256 $3 or, with none given, is missing.
# Says "changed" if not, and "unknown" if there is no tool to tell.
_unchanged() {
	_resolve "$1" || return
	if [ "$_path" != "$2" ]; then
		:
	elif [ -z "$3" ]; then
		[ -e "$2" ] || return 0
	elif [ -f "$2" ]; then
		[ -n "$_sha256" ] && _sum=$($_sha256 <"$2") || { echo unknown; return 1; }
		[ "${_sum%% *}" != "$3" ] || return 0
	fi
	echo changed
	return 1
}

_tidy() {
	if [ -e "$_tmp" ] || [ -h "$_tmp" ]; then rm -f "$_tmp"; fi
	return "$1"
}

# Sets _tmp to a free name beside $1.
_beside() {
	_tmp=${1%/*}/${_temp:-TEMPNAME}
	_tidy 0
}

# Renames _tmp to $1. Left to itself, mv would move it into a directory of that name.
_place() {
	if [ "$_tools" = gnu ]; then
		mv -fT "$_tmp" "$1"
	elif [ ! -d "$1" ] || { [ -h "$1" ] && rm -f "$1"; }; then
		mv -f "$_tmp" "$1"
	else
		_fail "Is a directory"
	fi
}

_plain() { [ -f "$1" ] && [ ! -h "$1" ]; }

_remove() { if [ -d "$1" ] && [ ! -h "$1" ]; then rmdir "$1"; else rm -f "$1"; fi; }

# Completes _tmp and renames it to $1. The contents are worth having even where some metadata is refused.
_finish() {
	_meta "$_tmp"
	_refused=$?
	_place "$1" && return $_refused
	_plain "$_tmp" && _plain "$1" && cat "$_tmp" >"$1" && _meta "$1"
}

# Gives _tmp the attributes of $1, as far as cp can, where belay could not read them itself.
_inherit() {
	_plain "$1" || return 0
	case $_tools in
	gnu) cp --attributes-only --preserve=all "$1" "$_tmp" ;;
	bsd) cp -p "$1" "$_tmp" && chmod u+w "$_tmp" && true >"$_tmp" || { rm -f "$_tmp"; _create "$_tmp"; } ;;
	esac 2>/dev/null
	[ -w "$_tmp" ] || chmod u+w "$_tmp"
}

# _put PATH inline|streamed [inherit]
_put() {
	_beside "$1"
	if _plain "$1" && [ ! -w "${1%/*}/" ]; then
		_overwrite "$@"
		return
	fi
	_create "$_tmp" || return
	{ [ -z "$3" ] || _inherit "$1"; } && _fill "$_tmp" && _finish "$1"
	_tidy $?
}

_overwrite() {
	_plain "$1" || _fail "it was replaced meanwhile" || return
	[ -w "$1" ] || chmod u+w "$1" 2>/dev/null
	_in_place "$1" "$2" && _meta "$1"
}

# _make PATH COMMAND...: the command is given the name to create.
_make() {
	_final=$1
	shift
	_beside "$_final"
	"$@" "$_tmp" && _finish "$_final"
	_tidy $?
}

_link() {
	if _plain "$1" && _plain "$2" && [ "$1" -ef "$2" ]; then return; fi
	_beside "$1"
	ln "$2" "$_tmp" && _place "$1"
	_tidy $?
}

# Succeeds if $1 passes the test $2, and is a symlink only if that is the test.
_still() { { [ "$2" = -h ] || [ ! -h "$1" ]; } && test "$2" "$1" || _fail "it was replaced meanwhile"; }

# _own PATH UID GID sets _drop to the set-id bits that must not pass to another owner.
_own() {
	if [ "$2:$3" = "$_ids" ] && [ ! -h "$1" ] && [ -O "$1" ] && [ -G "$1" ]; then return; fi
	# Even a chown that changes nothing clears a program's capabilities.
	if _is "$1" -user "$2" -group "$3" || chown -h "$2:$3" "$1" 2>/dev/null; then return; fi
	_is "$1" -user "$2" || _drop=04000
	chgrp -h "$3" "$1" 2>/dev/null || [ -d "$1" ] || _drop=$((_drop | 02000))
}

# Five digits make GNU chmod clear a directory's set-id bits too.
_mode() {
	_bits=$(($2 & ~_drop))
	_bits=0$((_bits >> 9))$((_bits >> 6 & 7))$((_bits >> 3 & 7))$((_bits & 7))
	chmod $_bits "$1" || _is "$1" -perm $_bits
}

# _time PATH FINE COARSE. Like its owner, the time of another's file comes back only where permitted.
_time() {
	if [ "$_tools" = gnu ]; then
		touch -chm -d "$2" "$1"
	elif [ -h "$1" ]; then
		TZ=UTC0 touch -ch -t "$3" "$1" || true
	else
		TZ=UTC0 touch -c -t "$3" "$1"
	fi || [ ! -O "$1" ]
}
