package shell

import (
	"embed"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/hint"
)

//go:embed hooks
var hooks embed.FS

func hook(name string) string {
	text, _ := hooks.ReadFile("hooks/" + name) // embedded, so it is there
	return string(text)
}

// The keys that only belay presses: Ctrl+Alt+Shift+F12 and F11.
const (
	wantKey = "\x1b[24;8~" // ask belay for a line, and accept it
	fillKey = "\x1b[23;8~" // ask belay for a line, and leave it in the editor
	// wantLine stands in for wantKey where the line editor has no hooks. With "command eval",
	// a subshell of busybox ash that meets an error would carry on as the shell.
	wantLine = `{ __belay_start && :; } 2>/dev/null; eval "$__belay_text"; { __belay_end && :; } 2>/dev/null` + "\n"
)

// ResendKey names the key that delivers a Line with Resend set.
const ResendKey = "Ctrl+]"

const resendKey = "\x1d"

// A dialect is all that differs between shells.
type dialect struct {
	name     string
	viaChild bool // a POSIX child shell reads the model's commands
	noJobs   bool // it cannot suspend a command
	queries  bool // its line editor waits for the terminal to report the cursor
	fragile  bool // a badly timed SIGINT can crash it, so belay signals only its jobs
	quote    func(string) string
	assign   string // format of a private variable's assignment
	export   string // format of an exported one's
	unset    string
	cd       string
	// watch is the format of a command that may hide an exec. It arms the hooks, and redirects the
	// standard streams to themselves, so that they are put back after an "exec >log".
	watch string
	// files are the start-up files, given the lines that set belay's variables.
	files func(preamble string) map[string]string
	// launch gives the arguments and the extra environment. In the latter, $NAME is the user's value.
	launch func(dir string, login bool) (args []string, env [][2]string)
}

func dialects() map[string]*dialect {
	posix := func(d dialect) *dialect {
		d.quote, d.assign, d.export, d.unset = quotePOSIX, "%s=%s\n", "export %s=%s\n", "unset %s\n"
		return &d
	}
	sh := posix(dialect{
		name: "sh", cd: "command cd -- %s\n",
		files: func(preamble string) map[string]string { return map[string]string{"rc": preamble + hook("plain.sh")} },
		launch: func(dir string, _ bool) ([]string, [][2]string) {
			return []string{"-i"}, [][2]string{{"__belay_had_env", "$ENV"}, {"ENV", dir + "/rc"}}
		},
	})
	pwsh := &dialect{
		name: "pwsh", noJobs: true, queries: true, quote: quotePowerShell, assign: "$global:%s = %s\n",
		files: func(preamble string) map[string]string {
			return map[string]string{"rc": preamble + "$global:__belay_pagers = '" + noPagers + "'\n" + hook("pwsh.ps1")}
		},
		launch: func(dir string, _ bool) ([]string, [][2]string) {
			return []string{"-NoLogo", "-NoExit", "-Command", "Invoke-Expression ([IO.File]::ReadAllText(" + quotePowerShell(dir+"/rc") + "))"}, nil
		},
	}
	return map[string]*dialect{
		"pwsh": pwsh, "powershell": pwsh,
		"sh": sh, "dash": sh, "ash": sh,
		"bash": posix(dialect{
			name: "bash", cd: "builtin cd -- %s\n",
			watch: `{ \set -T; __belay_watch; } 2>/dev/null; %s 197<&0 <&197 197>&1 >&197 197>&2 2>&197 197>&-`,
			files: func(preamble string) map[string]string {
				return map[string]string{"rc": preamble + hook("old.bash") + hook("bash.bash"), "plain": hook("plain.sh")}
			},
			launch: func(dir string, _ bool) ([]string, [][2]string) { return []string{"--rcfile", dir + "/rc", "-i"}, nil },
		}),
		"zsh": posix(dialect{
			name: "zsh", cd: "builtin cd -- %s\n",
			watch: `__belay_watched=1; \trap __belay_before DEBUG; %s <&0 >&1 2>&2`,
			files: func(preamble string) map[string]string {
				return map[string]string{".zshenv": preamble + hook("zsh.zsh")}
			},
			launch: func(dir string, login bool) ([]string, [][2]string) {
				return interactive(login), [][2]string{{"__belay_had_zdotdir", "$ZDOTDIR"}, {"ZDOTDIR", dir}}
			},
		}),
		"fish": {
			name: "fish", viaChild: true, fragile: true, quote: quoteFish, assign: "set -g %s %s\n", export: "set -gx %s %s\n", unset: "set -eg %s\n", cd: "cd %s\n",
			files: func(preamble string) map[string]string { return map[string]string{"rc": preamble + hook("fish.fish")} },
			launch: func(dir string, login bool) ([]string, [][2]string) {
				return append(interactive(login), "-C", "source "+quoteFish(dir+"/rc")), nil
			},
		},
	}
}

// key is one of belay's keys as this shell knows it. .NET would take an escape sequence
// for the cursor's report, and names Ctrl+] by platform, so it gets private characters.
func (d *dialect) key(key string) string {
	if d.queries {
		return map[string]string{wantKey: "\uf8f0", fillKey: "\uf8f1", resendKey: "\uf8f2"}[key]
	}
	return key
}

func interactive(login bool) []string {
	if login {
		return []string{"-l", "-i"}
	}
	return []string{"-i"}
}

// dialectOf goes by the program's name, less any version: bash-5.2 and zsh5 count.
func dialectOf(program string) (*dialect, error) {
	name := strings.TrimRight(strings.TrimSuffix(path.Base(filepath.ToSlash(program)), ".exe"), "-.0123456789")
	if d, ok := dialects()[name]; ok {
		return d, nil
	}
	return nil, hint.Usagef("choose bash, zsh, fish, dash, ash or pwsh with --shell", "belay cannot wrap the shell %q", program)
}

func quotePOSIX(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func quoteFish(s string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(s, `\`, `\\`), "'", `\'`) + "'"
}

// quotePowerShell doubles the typographic quotes too, which also end a string there.
func quotePowerShell(s string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(s) + "'"
}

func (d *dialect) words(argv ...string) string {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		quoted[i] = d.quote(word)
	}
	return strings.Join(quoted, " ")
}
