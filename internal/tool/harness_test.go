//go:build unix

package tool

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

type obj = map[string]any

// A bench is one conversation's tools, on a host whose files are in dir.
type bench struct {
	*testing.T
	host  host.Host
	tools []Tool
	dir   string
	bin   string // first on a local host's PATH
	uid   int
}

func (b *bench) must(errs ...error) {
	b.Helper()
	if err := errors.Join(errs...); err != nil {
		b.Fatal(err)
	}
}

func newBench(t *testing.T, path string, env ...string) *bench {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	b := &bench{T: t, tools: Builtins(), dir: root + "/project", bin: root + "/bin", uid: os.Getuid()}
	b.must(os.Mkdir(b.dir, 0o755), os.Mkdir(b.bin, 0o755))
	var err error
	b.host, err = host.NewLocal(host.LocalOptions{Dir: b.dir, Env: append(env, "HOME="+root, "PATH="+b.bin+path)})
	b.must(err)
	return b
}

func here(t *testing.T, env ...string) *bench { return newBench(t, ":"+os.Getenv("PATH"), env...) }

// elsewhere is a local host that tools take for another machine.
type elsewhere struct{ host.Host }

func (elsewhere) Name() string { return "box" }

// onBusybox has no programs but busybox's, less those named.
func onBusybox(t *testing.T, without ...string) *bench {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		t.Skip("needs busybox")
	}
	b := newBench(t, "")
	applets, err := exec.Command(busybox, "--list").Output()
	b.must(err)
	for name := range strings.FieldsSeq(string(applets)) {
		if !slices.Contains(without, name) {
			b.must(os.Symlink(busybox, b.bin+"/"+name))
		}
	}
	b.host = elsewhere{b.host}
	return b
}

func overSSH(t *testing.T) *bench {
	s := sshtest.Start(t, sshtest.Options{})
	b := &bench{T: t, tools: Builtins(), dir: s.Home + "/project", uid: s.UID}
	b.must(os.Mkdir(b.dir, 0o755), os.Chown(b.dir, b.uid, -1))
	h, err := remote.Dial(t.Context(), remote.Target{Host: sshtest.Alias}, remote.Options{Home: t.TempDir(), Env: s.Env(), Dir: b.dir})
	b.must(err)
	t.Cleanup(func() { h.Close() })
	b.host = h
	return b
}

func everywhere(t *testing.T, test func(b *bench)) {
	t.Run("local", func(t *testing.T) { test(here(t)) })
	t.Run("busybox", func(t *testing.T) { test(onBusybox(t)) })
	t.Run("ssh", func(t *testing.T) { test(overSSH(t)) })
}

// put writes names and texts in turn.
func (b *bench) put(pairs ...string) {
	b.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		file := filepath.Join(b.dir, pair[0])
		b.must(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(pair[1]), 0o644), os.Chown(file, b.uid, -1))
	}
}

// program puts a stand-in first on PATH.
func (b *bench) program(name, script string) {
	b.must(os.WriteFile(b.bin+"/"+name, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

func (b *bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(filepath.Join(b.dir, name)); string(got) != want || err != nil {
		b.Errorf("%s holds %.200q, %v; want %.200q", name, got, err, want)
	}
}

// plan takes its arguments as an obj, or as JSON text.
func (b *bench) plan(name string, args any) (gate.Action, error) {
	raw, _ := json.Marshal(args)
	if text, ok := args.(string); ok {
		raw = []byte(text)
	}
	return b.tools[slices.IndexFunc(b.tools, func(t Tool) bool { return t.Name == name })].Plan(b.Context(), b.host, raw)
}

// do stands in for a gate that lets everything through. It masks nothing, so that a tool's own leaks show.
func (b *bench) do(name string, args any) (string, error) {
	a, err := b.plan(name, args)
	switch {
	case err != nil:
		return "", err
	case a.Do != nil:
		return a.Do(b.Context())
	}
	r, err := b.host.Run(b.Context(), host.Command{Text: a.Command})
	return r.Stdout + r.Stderr, err
}

// says runs a tool, which must succeed with each of the wanted texts, and without those that start with "!".
func (b *bench) says(name string, args any, wants ...string) string {
	b.Helper()
	got, err := b.do(name, args)
	if err != nil {
		b.Fatalf("%s %.200v: %v", name, args, err)
	}
	b.contains(got, wants...)
	return got
}

func (b *bench) fails(name string, args any, wants ...string) {
	b.Helper()
	got, err := b.do(name, args)
	if err == nil {
		b.Fatalf("%s %.200v did not fail: %.200s", name, args, got)
	}
	b.contains(hint.Text(err), wants...)
}

func (b *bench) contains(got string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
			b.Errorf("want %q of:\n%.1500s", want, got)
		}
	}
}

// token has the shape of a GitHub token. It is in two parts, so that scanners pass this file.
const token = "ghp_" + "x7Kq2LmN9pR4sT6vW8yZ1bC3dF5gH0jAeUiO"

func maskOf(secret string) string { return guard.NewMasker(secret).Mask(secret) }
