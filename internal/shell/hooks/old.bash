# Before 4.4, bash cannot hand its line to a hook, so it gets the plain line editor.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
	__belay_env=~/.bashrc
	. "$__belay_dir/plain"
	return
fi
