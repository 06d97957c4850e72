//go:build unix

// Command remote measures belay beside plain ssh on a shared connection, over a link with 50 ms of latency.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"belay/internal/config"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/policy"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
	"belay/internal/remote/sshtest"
	"belay/internal/tool"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

const (
	latency   = 50 * time.Millisecond
	rounds    = 11
	treeFiles = 10_000
	read      = "cat app.conf"
	edit      = "sed -i 's/^port/portx/' app.conf"
)

func main() {
	remote.Main()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", hint.Text(err))
		os.Exit(1)
	}
}

type bench struct {
	server *sshtest.Server
	book   *hosts.Book
	store  *undo.Store
	gate   *gate.Gate
	tools  []tool.Tool
	edits  int
}

// newBench puts the files to edit on the server. The caller closes the store.
func newBench(s *sshtest.Server) (*bench, error) {
	settings, err := config.Load(config.Options{Dir: s.Dir, Environ: []string{"HOME=" + s.Dir, "BELAY_HOME=" + s.Dir + "/belay"}})
	if err = errors.Join(err, s.WriteFile("app.conf", "port 80\n"), s.WriteFile("notes", "edit 0\n")); err != nil {
		return nil, err
	}
	b := &bench{server: s, book: hosts.Open(settings), tools: tool.Builtins()}
	b.store, err = undo.Open(s.Dir+"/undo", undo.Options{MaxStoreBytes: 5e9, MaxSnapshotBytes: 2e9, KeepDays: 14})
	return b, err
}

func run(ctx context.Context) error {
	s, err := sshtest.Launch(sshtest.Options{Latency: latency})
	if err != nil {
		return err
	}
	defer s.Close()
	for i := 0; i < treeFiles && err == nil; i++ {
		err = s.WriteFile(fmt.Sprintf("project/d%d/file%d.txt", i/20, i), fmt.Sprintln("file", i))
	}
	if err != nil {
		return err
	}
	b, err := newBench(s)
	if err != nil {
		return err
	}
	defer b.store.Close()
	// With a terminal first, as for belay's own master: sshd then sends small packets at once.
	if err := b.ssh("-tt", "-oControlMaster=yes", "-oControlPersist=300", sshtest.Alias, "true"); err != nil {
		return err
	}
	if b.gate, err = b.connect(ctx); err != nil {
		return err
	}
	defer b.gate.Host.Close()
	return b.report(ctx)
}

func (b *bench) report(ctx context.Context) error {
	ratio := func(ours, plain time.Duration) string { return fmt.Sprintf("%.2f×", float64(ours)/float64(plain)) }
	trips := func(ours, plain time.Duration) string {
		return fmt.Sprintf("%+.1f round trips", float64(ours-plain)/float64(latency))
	}
	workspace := b.server.Home + "/project"
	place := undo.Place{Target: sshtest.Alias, Workspace: workspace, Dir: workspace, Files: files.For(b.gate.Host, false)}
	began := time.Now()
	b.store.Warm(ctx, place)
	first := time.Since(began)

	fmt.Printf("| Over a %v link (median of %d) | belay | ssh | Result | Target |\n|---|---|---|---|---|\n", latency, rounds)
	for _, row := range []struct {
		name, plain, target string
		compare             func(ours, plain time.Duration) string
		ours                func() error
	}{
		{"A reading command", read, "1.2×", ratio, func() error { return command(ctx, b.gate, read, "") }},
		{"An undoable `sed -i`", edit, "+4 round trips", trips, func() error { return command(ctx, b.gate, edit, event.Undoable) }},
		{"An undoable `edit_file`", edit, "+4 round trips", trips, func() error { return b.editFile(ctx) }},
		{"A rescan of 10,000 files, beside `find`", "find project", "2×", ratio, func() error {
			a, err := b.store.Assess(ctx, place, undo.Scope{Workspace: true})
			if err == nil && !a.Complete {
				err = errors.New("the scan left out " + a.Uncovered)
			}
			return err
		}},
		{"Joining the connection, then a reading command", read, "", ratio, func() error {
			g, err := b.connect(ctx)
			if err != nil {
				return err
			}
			defer g.Host.Close()
			return command(ctx, g, read, "")
		}},
	} {
		ours, plain, err := medians(row.ours, func() error { return b.ssh(sshtest.Alias, row.plain) })
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		fmt.Printf("| %s | %d ms | %d ms | %s | %s |\n", row.name, ours.Milliseconds(), plain.Milliseconds(), row.compare(ours, plain), row.target)
	}
	fmt.Printf("| The first snapshot of those files (once) | %d ms | | | |\n", first.Milliseconds())
	return nil
}

// medians takes the two in turn, so that both meet the same load.
func medians(ours, plain func() error) (a, b time.Duration, err error) {
	var times [2][]time.Duration
	for range rounds {
		for i, do := range []func() error{ours, plain} {
			began := time.Now()
			if err := do(); err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	return times[0][rounds/2], times[1][rounds/2], nil
}

func (b *bench) ssh(args ...string) error {
	return exec.Command(b.server.SSH(), append([]string{"-S", b.server.Dir + "/plain"}, args...)...).Run()
}

func (b *bench) connect(ctx context.Context) (*gate.Gate, error) {
	h, err := b.book.Dial(ctx, remote.Target{Name: sshtest.Alias}, remote.Options{Env: b.server.Env()})
	return &gate.Gate{
		Host: h, Store: func() (*undo.Store, error) { return b.store, nil }, Approver: event.Nobody{}, Sink: func(event.Event) {},
		Masker: &guard.Masker{}, Rules: policy.Rules{Yes: true}, Allowed: &gate.Allowed{},
	}, err
}

func command(ctx context.Context, g *gate.Gate, text string, want event.Coverage) error {
	return do(ctx, g, gate.Action{Tool: tool.RunCommand, Command: text}, want)
}

func (b *bench) editFile(ctx context.Context) error {
	b.edits++
	editor := b.tools[slices.IndexFunc(b.tools, func(t tool.Tool) bool { return t.Name == "edit_file" })]
	a, err := editor.Plan(ctx, b.gate.Host, fmt.Appendf(nil, `{"path":"notes","old":"edit %d","new":"edit %d"}`, b.edits-1, b.edits))
	if err != nil {
		return err
	}
	return do(ctx, b.gate, a, event.Undoable)
}

// do takes an action through the gate, and checks that undo covered it as wanted.
func do(ctx context.Context, g *gate.Gate, a gate.Action, want event.Coverage) error {
	var got event.Coverage
	g.Sink = func(e event.Event) {
		if e.Type == event.End {
			got = e.Action.Undo
		}
	}
	task, err := g.Begin(ctx, "benchmark")
	if err != nil {
		return err
	}
	task.Reach = func(_ context.Context, _ string, sudo bool) (files.System, error) {
		return files.For(g.Host, sudo), nil
	}
	if o := task.Do(ctx, a); !o.OK() || got != want || (o.Changed == "") != (want == "") {
		return fmt.Errorf("undo covered %q of %+v", got, o)
	}
	return nil
}
