// Command sandbox measures what confinement and masking add to a command. Run it from the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/bench/kit"
	"belay/internal/guard"
	"belay/internal/sandbox"
)

const (
	rounds       = 101
	filesEachDir = 20
)

func main() {
	sandbox.Main()
	kit.Main(run)
}

func run(dir string) error {
	began := time.Now()
	if err := sandbox.Available(); err != nil {
		return err
	}
	probe := time.Since(began)
	belay, err := kit.Binary(dir)
	if err != nil {
		return err
	}
	fmt.Printf("| Measure (%d rounds) | Median | 90th percentile | Target |\n|---|---|---|---|\n", rounds)
	for _, files := range []int{100, 1000, 10000} {
		s, err := project(filepath.Join(dir, fmt.Sprint(files)), files)
		if err != nil {
			return err
		}
		if err := row(fmt.Sprintf("Confinement's overhead, workspace of %d files", files), "under 10 ms", func() (time.Duration, error) { return overhead(s, belay) }); err != nil {
			return err
		}
	}
	fmt.Printf("| Trying confinement, once a process | %s | | |\n", kit.MS(probe))
	return guards()
}

// project makes a repository, and a home with credentials to hide and caches to shadow.
func project(dir string, files int) (sandbox.Spec, error) {
	s := sandbox.Spec{Workspace: dir + "/work", Dir: dir + "/work", Home: dir + "/home", BelayHome: dir + "/home/.belay"}
	paths := []string{s.Home + "/.ssh/id", s.Home + "/.aws/credentials", s.Home + "/.cache/entry", s.Home + "/.npm/entry"}
	for i := range files {
		paths = append(paths, fmt.Sprintf("%s/d%d/f%d", s.Workspace, i/filesEachDir, i))
	}
	for _, path := range paths {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			return s, err
		}
	}
	return s, exec.Command("git", "init", "-q", s.Workspace).Run()
}

// overhead is Prepare, a confined command and Finish, less the same command alone.
func overhead(s sandbox.Spec, belay string) (time.Duration, error) {
	start := func(argv ...string) error {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Stderr = s.Dir, os.Stderr
		return cmd.Run()
	}
	plain := []string{"/bin/sh", "-c", ":"}
	began := time.Now()
	if err := start(plain...); err != nil {
		return 0, err
	}
	alone := time.Since(began)
	began = time.Now()
	cell, err := sandbox.Prepare(s)
	if err != nil {
		return 0, err
	}
	argv := slices.Concat(cell.Argv(), plain)
	if strings.HasPrefix(argv[0], "/proc/") {
		argv[0] = belay
	}
	err = start(argv...)
	_, note := cell.Finish()
	return time.Since(began) - alone, errors.Join(err, note)
}

func guards() error {
	source, err := os.ReadFile("internal/guard/assign.go")
	if err != nil {
		return err
	}
	const size = 100 << 10
	text := strings.Repeat(string(source), size/len(source)+1)[:size]
	masker := guard.NewMasker("a-known-value-1", "a-known-value-2")
	timed := func(do func() error) func() (time.Duration, error) {
		return func() (time.Duration, error) {
			began := time.Now()
			err := do()
			return time.Since(began), err
		}
	}
	return errors.Join(
		row("Masking 100 KiB of source", "", timed(func() error { masker.Mask(text); return nil })),
		row("Checking 100 KiB of source for malware", "", timed(func() error { return guard.CheckContent([]byte(text)) })),
	)
}

func row(name, target string, measure func() (time.Duration, error)) error {
	times := make([]time.Duration, rounds)
	for i := range times {
		var err error
		if times[i], err = measure(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	slices.Sort(times)
	fmt.Printf("| %s | %s | %s | %s |\n", name, kit.MS(times[rounds/2]), kit.MS(times[rounds*9/10]), target)
	return nil
}
