package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

// childReport is what a child prints: nanoseconds and peak bytes.
const childReport = "%d %d\n"

// child does one measured job in the current directory.
func child(job, store string, paths []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	start := time.Now()
	if job == "walk" {
		err = walk(dir)
	} else {
		err = withStore(job, store, filepath.ToSlash(dir), paths)
	}
	fmt.Printf(childReport, time.Since(start), peakMemory())
	return err
}

// withStore calls the store as the gate does.
func withStore(job, storeDir, dir string, paths []string) error {
	ctx := context.Background()
	store, err := undo.Open(storeDir, undo.Options{MaxStoreBytes: 20 << 30, MaxSnapshotBytes: 10 << 30})
	if err != nil {
		return err
	}
	defer store.Close()
	place := undo.Place{Target: host.LocalName, Workspace: dir, Dir: dir, Files: files.Local()}
	scope, action := undo.Scope{Paths: paths}, appendLine
	switch job {
	case "snapshot":
		store.Warm(ctx, place)
		return nil
	case "undo":
		report, err := store.Undo(ctx, undo.Request{})
		if err == nil && len(report.Conflicts) > 0 {
			err = errors.New(report.String())
		}
		return err
	case "edit-workspace":
		scope = undo.Scope{Workspace: true}
	case "remove":
		action = os.Remove
	}
	if _, err := store.Assess(ctx, place, scope); err != nil {
		return err
	}
	pending, err := store.Begin(ctx, place, scope, undo.Intent{Command: job, Undoable: event.Undoable}, nil)
	if err != nil {
		return err
	}
	acted := action(paths[0])
	record, err := pending.End(ctx, undo.Ending{})
	if err == nil && len(record.Changes) != 1 {
		err = fmt.Errorf("one change was made, and the record says %q", record.Summary())
	}
	return errors.Join(acted, err)
}

func appendLine(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, "// edited at", time.Now().UnixNano())
	return errors.Join(err, f.Close())
}

// walk examines every entry in parallel, through its directory's descriptor, and keeps nothing.
func walk(root string) error {
	var running sync.WaitGroup
	var first sync.Once
	var failure error
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var visit func(dir string)
	visit = func(dir string) {
		slots <- struct{}{}
		defer func() { <-slots }()
		f, err := os.Open(dir)
		var entries []os.FileInfo
		if err == nil {
			entries, err = f.Readdir(-1)
			f.Close()
		}
		if err != nil {
			first.Do(func() { failure = err })
		}
		for _, e := range entries {
			if e.IsDir() {
				running.Go(func() { visit(dir + "/" + e.Name()) })
			}
		}
	}
	visit(root)
	running.Wait()
	return failure
}

// peakMemory is this process's largest resident size, where the system tells.
func peakMemory() (bytes int64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}
