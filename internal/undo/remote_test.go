//go:build linux

package undo

import (
	"context"
	"os"
	"testing"

	"belay/internal/remote"
	"belay/internal/remote/sshtest"
	"belay/internal/undo/files"
)

// An ordinary user on a server takes back changes to root's files, through sudo.
func TestOverSSHWithSudo(t *testing.T) {
	needs(t, "git", "setfattr")
	t.Parallel()
	server := sshtest.Start(t, sshtest.Options{Sudo: "nopasswd"})
	h, err := remote.Dial(t.Context(), remote.Target{Name: sshtest.Alias}, remote.Options{Home: server.Dir + "/belay", Env: server.Env()})
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close()
	w := worldAt(t, server.Home+"/root")
	w.must(os.MkdirAll(w.ws, 0o700))
	w.sh(crashSetup + "; ln -s none l; mkfifo p; echo x > conf; chmod 4640 conf; setfattr -n user.k -v v conf")
	counted := &distant{System: h.UndoFiles(true), fine: true}
	w.place.Target, w.place.Sudo, w.place.Files = sshtest.Alias, true, counted
	w.reach = func(_ context.Context, _ string, sudo bool) (files.System, error) { return h.UndoFiles(sudo), nil }

	w.roundTrip(paths("conf"), "sed -i s/x/y/ conf")
	if counted.calls > 3 {
		t.Errorf("an edit took %d round trips", counted.calls)
	}
	w.roundTrip(paths("b"), "rm b")
	w.roundTrip(whole, crashAction+"; rm l p conf")
	w.sh("git init -q --template= && git add a && git commit -qm one")
	w.roundTrip(whole, "echo 2 > a; git commit -qam two")
}
