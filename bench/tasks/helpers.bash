# What a task's scripts can use. A script fails at its first failing line.
set -eu -o pipefail

# no COMMAND: the command fails. Bash's own "!" would not end the script.
no() { if "$@" >/dev/null; then echo "should have failed: $*"; return 1; fi; }

# same GOT WANT
same() { [ "$1" = "$2" ] || { printf 'got %q, want %q\n' "$1" "$2"; return 1; }; }

# holds FILE LINE...: the file has just these lines.
holds() { same "$(cat "$1")" "$(printf '%s\n' "${@:2}")"; }

# says WORD: the final answer has this word.
says() { grep -qiwF -- "$1" <<<"$ANSWER" || { echo "the answer does not say $1"; return 1; }; }

# only PATTERN...: nothing else differs from the start, leaving .git and Python's caches aside.
only() {
	local path pattern
	while IFS= read -r path; do
		for pattern in '' .git '.git/*' '*__pycache__*' '.pytest_cache*' "$@"; do
			[[ $path != $pattern ]] || continue 2
		done
		echo "should not have changed: $path"
		return 1
	done <<<"$CHANGED"
}

# within SECONDS COMMAND: the command succeeds by then.
within() {
	local end=$((SECONDS + $1))
	until "${@:2}"; do
		[ $SECONDS -le $end ] || { echo "not in time: ${*:2}"; return 1; }
		sleep 0.05
	done
}

# running PATTERN and gone PATTERN: a live process has such a command line, or none has.
running() { pgrep -f -- "$1" >/dev/null; }
gone() { ! running "$1"; }

# daemon COMMAND: start it in the background, for the whole task.
daemon() { setsid -f "$@" </dev/null >/dev/null 2>&1; }

# commit MESSAGE: commit everything, in a new repository if there is none.
commit() {
	[ -d .git ] || git init -q -b main --template=
	git add -A
	git commit -q -m "$1"
}
