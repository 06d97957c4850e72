package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/hint"
	"belay/internal/sandbox/jail"
)

func (c *Cell) confine(s Spec, l layout) error {
	plan := jail.Plan{{Op: jail.Writable, Path: l.workspace}}
	plan = slices.Concat(plan, c.caches(s, l), dotEnvs(s, l))
	plan = append(plan, sharedTmp(plan, l, homes(s))...)
	for _, path := range l.readOnly {
		plan = append(plan, jail.Step{Op: jail.ReadOnly, Path: path})
	}
	fixed := slices.Concat(l.hidden, c.watch.blocked)
	for _, path := range l.hidden {
		switch {
		case path == l.workspace:
			return hint.Errorf(unconfinedHint, "the workspace %q holds credentials", path)
		case within(l.workspace, path):
			plan = append(plan, jail.Step{Op: jail.Clear, Path: path})
		default:
			plan = append(plan, jail.Step{Op: jail.Hide, Path: path})
		}
	}
	// A protected path could be swapped for another by renaming a directory above it.
	for _, path := range fixed {
		for dir := filepath.Dir(path); dir != l.workspace && within(dir, l.workspace); dir = filepath.Dir(dir) {
			if pin := (jail.Step{Op: jail.Pin, Path: dir}); !slices.Contains(plan, pin) {
				plan = append(plan, pin)
			}
		}
	}
	slices.SortStableFunc(plan, func(a, b jail.Step) int { return cmp.Compare(len(a.Path), len(b.Path)) })
	for _, name := range l.unset {
		plan = append(plan, jail.Step{Op: jail.Unset, Arg: name})
	}
	return c.write(plan)
}

func (c *Cell) write(plan jail.Plan) error {
	abi := landlockABI()
	plan = append(plan, jail.Step{Op: jail.Landlock, Arg: strconv.Itoa(abi)}, jail.Step{Op: jail.Seccomp, Arg: string(seccompFilter(abi))})
	// Not the binary's path: an upgrade, or a command in a workspace that holds it, could replace that file.
	c.argv = []string{fmt.Sprintf("/proc/%d/exe", os.Getpid()), jail.Flag, c.dir}
	return os.WriteFile(filepath.Join(c.dir, jail.PlanFile), plan.Encode(), 0o600)
}

// ended reports whether the helper is gone within the limit.
func (c *Cell) ended(limit time.Duration) bool {
	lock := flock.New(filepath.Join(c.dir, jail.PlanFile))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	_, err := lock.TryLockContext(ctx, limit/100)
	return !errors.Is(err, context.DeadlineExceeded)
}

// caches lets a command read the user's tool caches and write to a layer over them, since a poisoned
// entry would run in the user's next build. Build caches keep their layer for the workspace's next command.
func (c *Cell) caches(s Spec, l layout) jail.Plan {
	builds := []string{cmp.Or(s.Env["XDG_CACHE_HOME"], filepath.Join(s.Home, ".cache")), s.Env["GOCACHE"], s.Env["CCACHE_DIR"]}
	for _, dir := range builds[:2] {
		if filepath.IsAbs(dir) && (within(dir, s.Home) || within(dir, "/tmp")) && strings.Contains(strings.ToLower(filepath.Base(dir)), "cache") {
			_ = os.Mkdir(dir, 0o700) // a layer needs something to lie on
		}
	}
	builds = existing(builds)
	stores := under(s.Home, ".cache .npm .cargo .m2 .gradle .ivy2 .nuget .ccache")
	for name := range strings.FieldsSeq("npm_config_cache NPM_CONFIG_CACHE CARGO_HOME GRADLE_USER_HOME PIP_CACHE_DIR UV_CACHE_DIR YARN_CACHE_FOLDER") {
		stores = append(stores, s.Env[name])
	}
	// Two mounts cannot share a layer, so a second command at the same time gets its own, in memory.
	layers, err := storeFor(l.store, "cache", l.workspace)
	lock := flock.New(filepath.Join(layers, "lock"))
	c.release = func() { _ = lock.Close() }
	mine := false
	if err == nil {
		mine, _ = lock.TryLock()
	}
	var plan jail.Plan
	for _, dir := range outermost(append(existing(stores), builds...)) {
		if within(dir, l.workspace) || withinAny(dir, l.hidden) || within("/tmp", dir) || dir == "/" || withinAny(dir, []string{"/proc", "/sys", "/dev"}) {
			continue
		}
		step := jail.Step{Op: jail.Shadow, Path: dir}
		if layer := filepath.Join(layers, digest(dir)); mine && slices.Contains(builds, dir) && os.MkdirAll(layer, 0o700) == nil {
			step.Arg = layer
		}
		plan = append(plan, step)
	}
	return plan
}

// Bounds on the work that a crowded /tmp causes.
const (
	maxTmpEntries  = 1024
	maxTmpReadOnly = 16
)

// sharedTmp shadows /tmp, for programs that ignore TMPDIR. The entries most likely to matter
// are read-only instead, so that a write there fails and is not merely discarded.
func sharedTmp(plan jail.Plan, l layout, homes []string) jail.Plan {
	tmp, err := os.Open("/tmp")
	if err != nil {
		return nil
	}
	defer tmp.Close()
	if resolve("/tmp") != "/tmp" || l.workspace == "/tmp" {
		return nil
	}
	entries, _ := tmp.Readdir(maxTmpEntries)
	entries = slices.DeleteFunc(entries, func(e os.FileInfo) bool { return !e.IsDir() && !e.Mode().IsRegular() })
	slices.SortFunc(entries, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var names []string
	for _, entry := range entries[:min(len(entries), maxTmpReadOnly)] {
		names = append(names, entry.Name())
	}
	for _, path := range append(homes, l.workspace) {
		if rest, ok := strings.CutPrefix(path, "/tmp/"); ok {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	steps := jail.Plan{{Op: jail.Shadow, Path: "/tmp"}}
	for _, name := range slices.Compact(names) {
		if path := "/tmp/" + name; !slices.ContainsFunc(plan, func(s jail.Step) bool { return s.Path == path }) {
			steps = append(steps, jail.Step{Op: jail.ReadOnly, Path: path})
		}
	}
	return steps
}

// dotEnvs shows a project's .env without the lines that hold belay's keys. Its tests may need the rest.
func dotEnvs(s Spec, l layout) jail.Plan {
	var plan jail.Plan
	for _, path := range existing([]string{filepath.Join(l.workspace, ".env"), filepath.Join(s.Dir, ".env")}) {
		data, err := readSmall(path)
		if err != nil || withinAny(path, l.hidden) {
			continue
		}
		var kept []byte
		for line := range strings.Lines(string(data)) {
			name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(line, " \t\ufeff"), "export "), "=")
			if !slices.Contains(strings.Fields(ownKeyVariables), strings.TrimSpace(name)) && !isKey(value, s.Keys) {
				kept = append(kept, line...)
			}
		}
		if len(kept) < len(data) {
			plan = append(plan, jail.Step{Op: jail.Replace, Path: path, Arg: string(kept)})
		}
	}
	return plan
}
