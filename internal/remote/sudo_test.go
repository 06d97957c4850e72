//go:build linux

package remote_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/remote"
	"belay/internal/remote/sshtest"
	"belay/internal/undo/files"
)

func TestRootsFilesNeedSudo(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Sudo: "password"})
	dir := s.Dir + "/roots"
	check(t, errors.Join(os.MkdirAll(dir+"/closed", 0o700), os.Chmod(dir, 0o755), os.WriteFile(dir+"/closed/a", nil, 0o644),
		os.WriteFile(dir+"/secret", []byte("old"), 0o600), os.WriteFile(dir+"/shared", []byte("old"), 0o666), os.Chmod(dir+"/shared", 0o666)))
	q := files.Query{Trees: []string{dir}, Points: []string{dir + "/closed/a"}}
	h := dial(t, options(s))
	var seen []string
	entries := scan(t, h.UndoFiles(false), q)
	for _, e := range entries {
		seen = append(seen, fmt.Sprint(e.Path[len(dir):], ":", e.Kind != files.Unknown, ":", e.Err))
	}
	if want := ":true: /closed:true:permission denied /secret:true:permission denied /shared:true: /closed/a:false:permission denied"; strings.Join(seen, " ") != want {
		t.Errorf("an ordinary user sees %q", seen)
	}
	check(t, h.UndoFiles(false).Read(t.Context(), []string{dir + "/shared", dir + "/secret", dir + "/shared"}, func(i int, _ io.Reader, err error) error {
		if errors.Is(err, os.ErrPermission) != (i == 1) {
			t.Errorf("reading file %d: %v", i, err)
		}
		return nil
	}))
	apply(t, h.UndoFiles(false), []files.Change{put(entries[2], []byte("new")), put(entries[3], []byte("new"))}, 0)
	if text(t, dir+"/secret")+text(t, dir+"/shared") != "oldnew" {
		t.Error("an ordinary user's writes went astray")
	}
	if _, err := h.UndoFiles(true).Scan(t.Context(), q); err == nil {
		t.Fatal("sudo needed no password")
	}

	o, user := options(s), answering("wrong", s.Password)
	o.Ask = user
	root := dial(t, o).UndoFiles(true)
	big := *scan(t, root, q)[2]
	big.Size = 300_000
	apply(t, root, []files.Change{put(&big, noise(300_000))})
	if now := scan(t, root, q)[2]; now.Size != 300_000 || now.UID != 0 || now.Mode != 0o600 || now.Err != "" {
		t.Errorf("%+v", now)
	}
	user.wasAsked(t, "sudo password", "sudo password")
}

func TestACommandGetsSudosPasswordOnce(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Sudo: "password"})
	r, err := dial(t, options(s)).Run(t.Context(), host.Command{Text: "echo before; sudo id -u"})
	if check(t, err); r.ExitCode == 0 || r.Stdout != "before\n" || !strings.Contains(r.Note, "password") {
		t.Errorf("with nobody to ask: %+v", r)
	}

	o, user := options(s), answering("wrong", s.Password)
	o.Ask = user
	h := dial(t, o)
	wantOutput(t, h, "echo sudo id", "sudo id")
	user.wasAsked(t)
	wantOutput(t, h, "sudo id -u", "0")
	r, err = h.Run(t.Context(), host.Command{Text: "cat | sudo cat && sudo id -u; set", Stdin: strings.NewReader("input\n")})
	if check(t, err); !strings.HasPrefix(r.Stdout, "input\n0\n") || r.Stderr != "" || strings.Contains(r.Stdout, s.Password) {
		t.Errorf("%+v", r)
	}
	user.wasAsked(t, "sudo password", "sudo password")
}

func TestSudoInsideAScriptAsks(t *testing.T) {
	t.Parallel()
	for name, programs := range map[string]map[string]string{"dash": nil, "bash": likeRedHat} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sshtest.Start(t, sshtest.Options{Sudo: "password", Programs: programs})
			check(t, errors.Join(s.WriteFile("tmp/kept", ""), s.WriteFile(".bashrc", "export TMPDIR=~/tmp"), s.WriteFile("outer", "sh app/deploy"),
				s.WriteFile("app/deploy", "#!/bin/sh\nsudo id -u && sh -c 'sudo id -u; :' && cat"), os.Chmod(s.Home+"/app/deploy", 0o755)))
			o, user := options(s), answering("wrong", s.Password, s.Password, s.Password)
			o.Ask, o.Password = user, s.Password
			h := dial(t, o)
			r, err := h.Run(t.Context(), host.Command{Text: "cd app && ./deploy; cd", Stdin: strings.NewReader("input"), Timeout: patience})
			if check(t, err); r.Stdout != "0\n0\ninput" {
				t.Errorf("%+v", r)
			}
			wantOutput(t, h, "echo ${SUDO_ASKPASS-none} ${DISPLAY-none} tmp/*", "none none tmp/kept")
			user.wasAsked(t, "for what this command runs", "for what this command runs")
			wantOutput(t, h, "echo -u | xargs sudo id", "0")

			// The remedy for a sudo that is hidden deeper works.
			r, err = h.Run(t.Context(), host.Command{Text: "sh outer"})
			if check(t, err); r.ExitCode == 0 || !strings.Contains(r.Note, `"sudo -v;"`) {
				t.Errorf("%+v", r)
			}
			wantOutput(t, h, "sudo -v; sh outer", "0\n0")

			r, err = h.Run(t.Context(), host.Command{Text: "app/deploy", Timeout: patience})
			if check(t, err); r.ExitCode == 0 || r.Stdout != "" || !strings.Contains(r.Note, "password") {
				t.Errorf("with nobody to ask: %+v", r)
			}
			wantOutput(t, h, "ls tmp", "kept")
		})
	}
}

const localSudoEnv = "REMOTE_TEST_LOCAL_SUDO"

// useLocalSudo runs as an ordinary user, and rewrites one of root's files.
func useLocalSudo(path string) int {
	ctx := context.Background()
	system, release := remote.LocalSudo(remote.Options{Ask: answering(os.Getenv("PASSWORD"))})
	defer release()
	l, err := system.Scan(ctx, files.Query{Points: []string{path}, Inline: 100})
	if err == nil {
		var failed map[int]error
		failed, err = system.Apply(ctx, []files.Change{put(l.Entries[0], bytes.ToUpper(l.Contents[path]))})
		err = errors.Join(err, failed[0])
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func TestLocalSudo(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{Sudo: "password"}) // only for its account
	self, err := os.Executable()
	check(t, err)
	check(t, exec.Command("cp", self, s.Dir+"/test").Run())
	check(t, os.WriteFile(s.Dir+"/secret", []byte("root's"), 0o600))
	sh(t, dial(t, options(s)), plain.Quote("env", localSudoEnv+"="+s.Dir+"/secret", "PASSWORD="+s.Password, s.Dir+"/test"))
	if e := scan(t, files.Local(), files.Query{Points: []string{s.Dir + "/secret"}})[0]; e.UID != 0 || e.Mode != 0o600 || text(t, e.Path) != "ROOT'S" {
		t.Errorf("%+v holds %q", e, text(t, e.Path))
	}
}
