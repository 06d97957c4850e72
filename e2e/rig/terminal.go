package rig

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// A Terminal is a tmux window of the test's own.
type Terminal struct {
	w      *World
	socket string
}

// Prompt is what every shell in a World prompts with.
const Prompt = "ready>"

// Terminal runs shell text in a new window of 120 columns.
func (w *World) Terminal(command string) *Terminal {
	w.T.Helper()
	Need(w.T, "tmux")
	for name, text := range map[string]string{
		"~/.bashrc":                  "PS1='" + Prompt + " '\n",
		"~/.zshrc":                   "PS1='" + Prompt + " '\n",
		"~/.shrc":                    "PS1='" + Prompt + " '\n",
		"~/.config/fish/config.fish": "set fish_greeting\nfunction fish_prompt; echo -n '" + Prompt + " '; end\n",
		// Without this, fish builds completions from every manual page.
		"~/.local/share/fish/generated_completions/.keep": "",
	} {
		if w.Read(name) == Missing {
			w.Write(name, text)
		}
	}
	w.Write("~/tmux.conf", "set -g remain-on-exit on\nset -g escape-time 0\nset -g default-shell /bin/sh\nset -g history-limit 5000\n")
	t := &Terminal{w, filepath.Join(w.Home, "tmux.sock")}
	t.Tmux("-f", w.Path("~/tmux.conf"), "-u", "new-session", "-d", "-x", "120", "-y", "50", "-c", w.Dir, "-e", "ENV="+w.Path("~/.shrc"), command)
	w.T.Cleanup(func() { _ = exec.Command("tmux", "-S", t.socket, "kill-server").Run() })
	return t
}

// Tmux runs a tmux command on the window's server.
func (t *Terminal) Tmux(args ...string) string {
	t.w.T.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", t.socket}, args...)...)
	cmd.Env = t.w.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.w.T.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// Screen is the window's text, with what has scrolled off.
func (t *Terminal) Screen() string {
	return strings.TrimRight(t.Tmux("capture-pane", "-p", "-J", "-S", "-"), " \n")
}

// Press sends keys by their tmux names: Enter, C-c, Up.
func (t *Terminal) Press(keys ...string) { t.Tmux(append([]string{"send-keys"}, keys...)...) }

// Type sends text as it is.
func (t *Terminal) Type(text string) { t.Tmux("send-keys", "-l", "--", text) }

// Enter waits for an empty prompt, and enters a line there.
func (t *Terminal) Enter(line string) {
	t.w.T.Helper()
	t.Ready()
	before := t.Screen()
	t.Type(line)
	t.await("the typed line", func(screen string) bool { return screen != before })
	t.Press("Enter")
}

// Ready waits for an empty prompt.
func (t *Terminal) Ready() {
	t.w.T.Helper()
	t.await("the prompt", func(screen string) bool { return strings.HasSuffix(screen, Prompt) })
}

// See waits until the screen holds every part, in this order.
func (t *Terminal) See(parts ...string) {
	t.w.T.Helper()
	t.await(strings.Join(parts, " … "), func(screen string) bool {
		for _, part := range parts {
			var found bool
			if _, screen, found = strings.Cut(screen, part); !found {
				return false
			}
		}
		return true
	})
}

func (t *Terminal) await(what string, holds func(screen string) bool) {
	t.w.T.Helper()
	if !Until(func() bool { return holds(t.Screen()) }) {
		t.w.T.Fatalf("waited in vain for %s; the screen:\n%s", what, t.Screen())
	}
}
