//go:build linux

package remote_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

func TestMain(m *testing.M) {
	remote.Main()
	if dir := os.Getenv(localSudoEnv); dir != "" {
		os.Exit(useLocalSudo(dir))
	}
	os.Exit(m.Run())
}

const patience = 60 * time.Second

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(hint.Text(err))
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(hint.Text(err), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func eventually(t *testing.T, what string, reached func() bool) {
	t.Helper()
	for limit := time.After(patience); !reached(); {
		select {
		case <-limit:
			t.Fatal("never: " + what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func text(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func options(s *sshtest.Server) remote.Options {
	return remote.Options{Home: s.Dir + "/belay", Env: s.Env()}
}

func tryDial(t *testing.T, o remote.Options) (*remote.Host, error) {
	return tryTarget(t, remote.Target{Name: sshtest.Alias}, o)
}

func tryTarget(t *testing.T, target remote.Target, o remote.Options) (*remote.Host, error) {
	h, err := remote.Dial(t.Context(), target, o)
	if err == nil {
		t.Cleanup(func() { _ = h.Close() })
	}
	return h, err
}

func dial(t *testing.T, o remote.Options) *remote.Host {
	t.Helper()
	h, err := tryDial(t, o)
	check(t, err)
	return h
}

// sh runs a command that must succeed, and returns its output.
func sh(t *testing.T, h host.Host, command string) string {
	t.Helper()
	r, err := h.Run(t.Context(), host.Command{Text: command, Timeout: patience})
	if check(t, err); r.ExitCode != 0 {
		t.Fatalf("%s: %+v", command, r)
	}
	return strings.TrimSuffix(r.Stdout, "\n")
}

func wantOutput(t *testing.T, h host.Host, command, want string) {
	t.Helper()
	if got := sh(t, h, command); got != want {
		t.Fatalf("%s printed %q, want %q", command, got, want)
	}
}

// A person gives these answers in turn, and then has gone.
type person struct {
	event.Nobody
	mu      sync.Mutex
	answers []string
	asked   []event.Question
}

func answering(answers ...string) *person { return &person{answers: answers} }

func (p *person) Ask(_ context.Context, q event.Question) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked = append(p.asked, q); len(p.asked) > len(p.answers) {
		return "", event.ErrNobody
	}
	return p.answers[len(p.asked)-1], nil
}

func (p *person) wasAsked(t *testing.T, want ...string) []event.Question {
	t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.EqualFunc(p.asked, want, func(q event.Question, w string) bool { return strings.Contains(q.Text, w) }) {
		t.Fatalf("the questions were %+v, want %q", p.asked, want)
	}
	return slices.Clone(p.asked)
}

// A trigger calls a function when output first arrives.
type trigger struct {
	once sync.Once
	do   func()
}

func (w *trigger) Write(p []byte) (int, error) {
	w.once.Do(w.do)
	return len(p), nil
}
