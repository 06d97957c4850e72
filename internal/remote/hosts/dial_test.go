//go:build linux

package hosts_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"belay/internal/remote"
	"belay/internal/remote/sshtest"
)

func TestMain(m *testing.M) {
	remote.Main()
	os.Exit(m.Run())
}

func TestAConnectionIsRememberedWithoutItsPassword(t *testing.T) {
	s := sshtest.Start(t, sshtest.Options{Auth: "password"})
	b, home := open(t, nil, "SSH_HOST=127.0.0.1", fmt.Sprint("SSH_PORT=", s.Port), "SSH_USER="+s.User, "SSH_PASSWORD="+s.Password)
	target, password, err := b.Service()
	check(t, err)
	if _, err := b.Dial(t.Context(), target, remote.Options{Env: s.Env()}); err == nil || listed(t, b) != "" {
		t.Fatalf("without the password: %v, %s", err, listed(t, b))
	}
	h, err := b.Dial(t.Context(), target, remote.Options{Env: s.Env(), Password: password})
	check(t, err)
	defer h.Close()
	info, err := h.Info(t.Context())
	check(t, err)
	if got, want := listed(t, b), fmt.Sprintf("%s=%[1]s (hosts.toml)", target.Name); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if saved, _ := os.ReadFile(home + "/.belay/hosts.toml"); !strings.Contains(string(saved), info.Kernel) || strings.Contains(string(saved), password) {
		t.Errorf("hosts.toml holds %s", saved)
	}
}
