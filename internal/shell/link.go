package shell

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"belay/internal/hint"
)

// A link is the private way to the hooks: a directory on the shell's machine, with a pipe in it.
// Requests take effect in order, and put and answer do not wait for the far side.
type link interface {
	dir() string
	put(name, text string) error
	get(ctx context.Context, name string) (string, error)
	answer(line string)
	// signal sends INT, TERM or KILL to the foreground job of the shell pid, and returns once it is sent.
	signal(ctx context.Context, pid int, name string)
	alive() bool
	close()
}

type localLink struct {
	path    string
	answers io.WriteCloser
	term    func() *terminal
}

// newLocalLink prefers belay's home, which confined commands cannot write to.
func newLocalLink(home string, term func() *terminal) (*localLink, error) {
	bases := []string{os.TempDir()}
	if home != "" {
		run, _ := filepath.Abs(filepath.Join(home, "shells"))
		_ = os.MkdirAll(run, 0o700) // a failure shows below
		bases = append([]string{run}, bases...)
		sweep(run)
	}
	var err error
	for _, base := range bases {
		l := &localLink{term: term}
		if l.path, err = os.MkdirTemp(base, linkPrefix()+strconv.Itoa(os.Getpid())+"-"); err != nil {
			continue
		}
		if l.answers, err = openAnswers(filepath.Join(l.path, "answers")); err == nil {
			return l, nil
		}
		_ = os.Remove(l.path)
	}
	return nil, hint.Errorf("make BELAY_HOME or TMPDIR a writable directory", "cannot prepare the shell's hooks: %w", err)
}

// linkPrefix names this machine, since a home can be shared between several.
func linkPrefix() string {
	name, _ := os.Hostname()
	return "belay@" + name + "@"
}

// sweep removes what a belay that was killed left behind.
func sweep(run string) {
	entries, _ := os.ReadDir(run)
	for _, e := range entries {
		rest, ours := strings.CutPrefix(e.Name(), linkPrefix())
		digits, _, _ := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(digits); ours && err == nil && pid > 0 && gone(pid) {
			_ = os.RemoveAll(filepath.Join(run, e.Name()))
		}
	}
}

func (l *localLink) dir() string { return l.path }

func (l *localLink) put(name, text string) error {
	path := filepath.Join(l.path, name)
	_ = os.Remove(path) // some file systems sync a file that is truncated and rewritten
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return fmt.Errorf("cannot pass text to the shell: %w", err)
	}
	return nil
}

func (l *localLink) get(_ context.Context, name string) (string, error) {
	data, err := os.ReadFile(filepath.Join(l.path, name))
	return string(data), err
}

func (l *localLink) answer(line string) { _, _ = io.WriteString(l.answers, line+"\n") }

func (l *localLink) signal(_ context.Context, _ int, name string) { l.term().signalJob(name) }

func (*localLink) alive() bool { return true }

func (l *localLink) close() {
	_ = l.answers.Close()
	_ = os.RemoveAll(l.path)
}
