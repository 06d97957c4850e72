//go:build linux

package remote_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"belay/internal/remote"
)

func TestDocker(t *testing.T) {
	t.Parallel()
	e := startEngine(t, "docker")
	_, err := tryTarget(t, remote.Target{Mode: remote.Docker, Container: "missing"}, remote.Options{Env: e.env})
	wantError(t, err, "No such container")
	h, err := tryTarget(t, remote.Target{Mode: remote.Docker, Container: "db", User: "root"}, remote.Options{Env: e.env})
	check(t, err)
	if x := e.execution(0); x.Container != "db" || x.User != "root" || !x.AttachStdin {
		t.Errorf("docker asked for %+v", x)
	}
	behavesLikeAShell(t, h, "/etc")
	if info, err := h.Info(t.Context()); err != nil || info.Distro != "alpine" || info.PackageManager != "apk" || info.Tools != "busybox" {
		t.Errorf("%+v, %v", info, err)
	}
	check(t, h.FS().WriteFile(t.Context(), "/srv/inside", strings.NewReader("there")))
	if text(t, e.root+"/srv/inside") != "there" {
		t.Error("the file is not in the container")
	}

	argv := h.TerminalArgv(`echo "it's" >/srv/typed`)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = h.TerminalEnv()
	terminal, err := pty.Start(cmd)
	check(t, err)
	defer terminal.Close()
	check(t, cmd.Wait())
	e.mu.Lock()
	defer e.mu.Unlock()
	if last := e.execs[len(e.execs)-1]; !last.Tty || text(t, e.root+"/srv/typed") != "it's\n" {
		t.Errorf("for a terminal, docker asked for %+v", last)
	}
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	e := startEngine(t, "kubectl")
	target := remote.Target{Mode: remote.Kubernetes, Namespace: "shop", Pod: "web", Container: "app"}
	h, err := tryTarget(t, target, remote.Options{Env: e.env})
	check(t, err)
	behavesLikeAShell(t, h, "/etc")
	e.mu.Lock()
	defer e.mu.Unlock()
	if !strings.Contains(e.podURL, "container=app") || strings.Contains(e.podURL, "tty=true") {
		t.Errorf("kubectl asked for %s", e.podURL)
	}
}

func TestPodmanStandsInForDocker(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	target, o := remote.Target{Mode: remote.Docker, Container: "db"}, remote.Options{Env: []string{"PATH=" + bin}}
	_, err := tryTarget(t, target, o)
	wantError(t, err, "install docker or podman")
	check(t, os.Symlink("/bin/echo", bin+"/podman"))
	_, err = tryTarget(t, target, o)
	wantError(t, err, "exec -i db /bin/sh")
}

// sandbox is a throwaway container of busybox that shares dir.
func sandbox(t *testing.T, dir string) (*remote.Host, *engine) {
	t.Helper()
	e := startEngine(t, "docker")
	h, err := tryTarget(t, remote.Target{Mode: remote.Sandbox, Image: "busybox:1", Workspace: dir}, remote.Options{Env: e.env})
	check(t, err)
	return h, e
}

func TestSandboxSeesOnlyTheWorkspace(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	dir := outside + `/a, "b"`
	check(t, errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(outside+"/secret", nil, 0o644)))
	h, e := sandbox(t, dir)
	if sh(t, h, "echo made >file"); text(t, dir+"/file") != "made\n" {
		t.Error("the workspace is not shared")
	}
	if _, err := h.FS().Stat(t.Context(), outside+"/secret"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("outside the workspace: %v", err)
	}
	check(t, h.Close())
	<-e.ended
	c := e.created.HostConfig
	if e.created.Image != "busybox:1" || !c.AutoRemove || len(c.Mounts) != 1 || len(c.Binds) != 0 || !slices.Contains(c.SecurityOpt, "no-new-privileges") {
		t.Errorf("docker asked for %+v", e.created)
	}
}
