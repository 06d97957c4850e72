package gate

import (
	"context"
	"path"
	"slices"
	"strings"

	"belay/internal/hint"
	"belay/internal/host"
)

// FindWorkspace returns the workspace that was given, else the enclosing repository, else the
// shell's directory. It is "" in a home or system directory, and on other machines unless given.
func (g *Gate) FindWorkspace(ctx context.Context) (string, error) {
	if g.Workspace == "" && !g.local() {
		return "", nil
	}
	state, err := g.Host.State(ctx)
	if err != nil {
		return "", err
	}
	fs := g.Host.FS()
	if g.Workspace != "" {
		given, err := fs.Resolve(ctx, state.Abs(g.Workspace))
		if e, statErr := fs.Stat(ctx, given); err != nil || statErr != nil || !e.Mode.IsDir() {
			return "", hint.Usagef("name a directory that exists on "+g.Host.Name(), "the workspace %q is not a directory", g.Workspace)
		}
		g.Workspace = given // a relative one must not follow the shell around
		return given, nil
	}
	dir, err := fs.Resolve(ctx, state.Dir)
	if err != nil {
		return "", err
	}
	home, _ := fs.Resolve(ctx, state.Home)
	own, _ := fs.Resolve(ctx, g.Home)
	if !mayBeWorkspace(dir, home) || host.Within(dir, own) {
		return "", nil
	}
	for up := dir; mayBeWorkspace(up, home); up = path.Dir(up) {
		if _, err := fs.Stat(ctx, up+"/.git"); err == nil {
			return up, nil
		}
	}
	// ~/.config and its like hold programs' settings, not projects.
	if strings.HasPrefix(dir, home+"/.") {
		return "", nil
	}
	return dir, nil
}

var (
	// Directories that hold other people's things, though a project may lie below them.
	shared = []string{"/home", "/Users", "/root", "/tmp", "/var/tmp", "/opt", "/srv", "/mnt", "/media", "/Volumes", "/data", "/private"}
	// Trees that belong to the system, and the places in them where projects do live.
	system = []string{"/etc", "/usr", "/var", "/bin", "/sbin", "/lib", "/lib64", "/boot", "/dev", "/proc", "/sys", "/run", "/snap", "/nix",
		"/System", "/Library", "/Applications", "/opt/homebrew", "/Windows", "/Program Files", "/Program Files (x86)", "/ProgramData"}
	projects = []string{"/usr/src", "/usr/local/src", "/var/www", "/var/tmp", "/var/folders"}
)

func mayBeWorkspace(dir, home string) bool {
	switch {
	case host.Within(home, dir):
		return false
	case host.Within(dir, home) && home != "/":
		return true
	}
	if len(dir) > 1 && dir[1] == ':' {
		dir = dir[2:]
	}
	if rest, ok := strings.CutPrefix(dir, "/private/"); ok {
		dir = "/" + rest
	}
	parent := path.Dir(dir)
	if len(dir) < 2 || slices.Contains(shared, dir) || parent == "/home" || parent == "/Users" {
		return false
	}
	return slices.ContainsFunc(projects, func(p string) bool { return host.Within(parent, p) }) ||
		!slices.ContainsFunc(system, func(s string) bool { return host.Within(dir, s) })
}
