package web

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"belay/internal/host"
)

// outerTerminal are the variables that describe the terminal in which belay itself was started, if any.
const outerTerminal = " TERM COLORTERM COLORFGBG COLUMNS LINES TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID TERMINFO " +
	"TMUX TMUX_PANE STY ZELLIJ VTE_VERSION KITTY_WINDOW_ID ITERM_SESSION_ID WT_SESSION "

// environ describes the page's terminal to a shell. A service often starts with no TERM and no locale.
func environ(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.Contains(outerTerminal, " "+name+" ")
	})
	if set := host.EnvMap(env); cmp.Or(set["LC_ALL"], set["LC_CTYPE"], set["LANG"]) == "" {
		env = append(env, "LANG="+map[bool]string{true: "en_US.UTF-8", false: "C.UTF-8"}[runtime.GOOS == "darwin"])
	}
	return append(env, "TERM=xterm-256color", "COLORTERM=truecolor")
}
