package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
)

// DefaultImage is what a sandbox runs unless its target names another.
const DefaultImage = "docker.io/library/debian:stable-slim"

// A container is reached through "exec" of docker, podman or kubectl.
type container struct {
	target  Target
	program string
	name    string
	env     []string
	notify  func(string)

	mu     sync.Mutex
	keeper *channel // a sandbox's first process
}

func newContainer(t Target, o Options) (*container, error) {
	clients := map[string][]string{
		Docker: {"docker", "podman"}, Sandbox: {"docker", "podman"}, Podman: {"podman"}, Kubernetes: {"kubectl"},
	}[t.Mode]
	if t.Engine != "" {
		clients = []string{t.Engine}
	}
	if t.Mode == Sandbox && !filepath.IsAbs(t.Workspace) {
		return nil, hint.Usagef("start in a project, or pass --workspace DIR", "a sandbox needs a workspace to mount")
	}
	for _, name := range clients {
		if program, err := lookPath(name, o.Env); err == nil {
			return &container{target: t, program: program, name: t.Address(), env: o.Env, notify: o.Notify}, nil
		}
	}
	return nil, hint.Errorf("install "+strings.Join(clients, " or "), "cannot reach %s: %s is not on PATH", t.Name, clients[0])
}

func (c *container) exec(flags []string, argv ...string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	args := append([]string{c.program, "exec"}, flags...)
	if c.target.Mode != Kubernetes {
		if c.target.User != "" {
			args = append(args, "--user="+c.target.User)
		}
		return slices.Concat(args, []string{c.name}, argv)
	}
	if c.target.Namespace != "" {
		args = append(args, "--namespace="+c.target.Namespace)
	}
	if c.target.Container != "" {
		args = append(args, "--container="+c.target.Container)
	}
	return slices.Concat(args, []string{c.name, "--"}, argv)
}

func (c *container) shell() []string { return c.exec([]string{"-i"}, "/bin/sh") }

func (c *container) terminal(script string) []string {
	flags := []string{"-it"}
	if c.target.Mode != Kubernetes {
		flags = append(flags, "--detach-keys=ctrl-^,ctrl-^") // the default would hold back Ctrl+P
	}
	return c.exec(flags, "/bin/sh", "-c", script)
}

func (c *container) environ() []string { return c.env }

// connect starts a sandbox. Its first process is a shell that reads from belay,
// so the container goes away even if belay is killed.
func (c *container) connect(ctx context.Context) (bool, error) {
	c.mu.Lock()
	running := c.target.Mode != Sandbox || c.keeper != nil && c.keeper.usable()
	c.mu.Unlock()
	if running {
		return false, nil
	}
	name := "belay-" + strings.ToLower(rand.Text()[:12])
	keeper, err := startChannel(client(c.sandboxArgv(name), c.env))
	if err != nil {
		return false, err
	}
	defer time.AfterFunc(3*time.Second, func() { c.notify("starting " + c.target.Address() + "; its first download takes a while") }).Stop()
	if said, err := keeper.greet(ctx); err != nil {
		keeper.close()
		return false, cmp.Or(ctx.Err(), c.explain(said))
	}
	c.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keeper, c.name = keeper, name
	return true, nil
}

func (c *container) sandboxArgv(name string) []string {
	dir := c.target.Workspace
	field := func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` } // --mount is CSV
	args := []string{
		c.program, "run", "--rm", "-i", "--name=" + name, "--security-opt=no-new-privileges", "--env=HOME=/tmp",
		"--mount=type=bind," + field("source="+dir) + "," + field("target="+dir), "--workdir=" + dir, "--entrypoint=/bin/sh",
	}
	// What it writes in the workspace must belong to the user.
	switch uid := os.Getuid(); {
	case uid <= 0:
	case filepath.Base(c.program) == "podman":
		args = append(args, "--userns=keep-id")
	default:
		args = append(args, fmt.Sprintf("--user=%d:%d", uid, os.Getgid()))
	}
	return append(args, c.target.Address())
}

func (c *container) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keeper == nil {
		return
	}
	_ = c.keeper.stdin.Close()
	select {
	case <-c.keeper.exited:
	case <-time.After(10 * time.Second):
	}
	c.keeper.close()
}

func (c *container) explain(said string) error {
	list := filepath.Base(c.program) + " ps"
	if c.target.Mode == Kubernetes {
		list = "kubectl get pods"
	}
	// kubectl's log lines come first, and would crowd out its one sentence.
	said = regexp.MustCompile(`(?m)^[IWE]\d{4} \d\d:.*\n`).ReplaceAllString(said, "")
	return clientError(c.target, said, "see what \""+list+"\" shows", []remedy{
		{"/bin/sh", "belay needs /bin/sh in the image"},
		{"daemon running", "start the container engine"},
		{"permission denied", "your user needs access to the container engine"},
	})
}
