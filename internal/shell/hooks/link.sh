# The far end of a remote session's side channel. It owns the session's private
# directory, which goes when the channel does, and runs one request a line.

umask 077
dir=
for base in "${XDG_RUNTIME_DIR-}" /dev/shm "${TMPDIR-}" /tmp /var/tmp "${HOME-}"; do
	[ -n "$base" ] && mkdir "$base/belay-TOKEN" 2>/dev/null && dir=$base/belay-TOKEN && break
done
[ -n "$dir" ] || { echo "no directory is writable"; exit 1; }
trap 'cd /; rm -rf "$dir"' EXIT
trap 'exit 1' HUP INT TERM PIPE
cd "$dir" && mkfifo answers && exec 3<>answers && stty raw -echo || exit 1

# Sends signal $1 to the job in the foreground of shell $2, but never to the shell.
signal() {
	if read -r stat <"/proc/$2/stat"; then
		set -- "$1" "$2" ${stat##*) }
		set -- "$1" "$5" "$8"
	else
		set -- "$1" $(ps -o pgid= -o tpgid= -p "$2")
	fi
	[ "$3" -gt 1 ] && [ "$3" != "$2" ] && kill "-$1" "-$3"
}

shell=${SHELL-}
case ${shell##*/} in
bash | zsh | fish | sh | dash | ash) ;;
*) shell=$(command -v bash || command -v sh) ;;
esac
printf '%s\0%s\0%s\0%s\0%s\n' TOKEN "$dir" "$shell" "${SSH_CONNECTION:+1}" TOKEN
while IFS= read -r request; do eval "$request" 2>/dev/null; done
