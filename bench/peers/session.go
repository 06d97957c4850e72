package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"belay/bench/box"
	"belay/bench/kit"
)

const patience = 10 * time.Minute

// A session is a peer with a new home and a new git repository, inside a box.
type session struct {
	peer
	path          string // of the program
	home, project string
}

func (j job) session() (*session, error) {
	root, err := os.MkdirTemp(box.Home, "")
	if err != nil {
		return nil, err
	}
	s := &session{peer: j.peer(), path: j.Program, home: filepath.Join(root, "home"), project: filepath.Join(root, "project")}
	for name, text := range s.files {
		path := filepath.Join(s.home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(s.project, 0o755); err != nil {
		return nil, err
	}
	return s, s.sh(`mkdir -p ~; git init -q; git config user.name user; git config user.email user@example.com; git config gc.auto 0
git commit -q --allow-empty -m start`)
}

func (s *session) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = s.project, time.Second
	cmd.Env = slices.Concat(os.Environ(), s.env, []string{"HOME=" + s.home, "PWD=" + s.project})
	return cmd
}

func (s *session) run(program string, args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := s.command(ctx, program, args...)
	if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return fmt.Errorf("%s: %w: %s", cmd, err, out[max(0, len(out)-2000):])
	}
	return nil
}

func (s *session) sh(text string) error { return s.run("sh", "-ec", text) }

func timed(f func() error) (time.Duration, error) {
	began := time.Now()
	err := f()
	return time.Since(began), err
}

// An outcome is what the model saw of one task.
type outcome struct {
	*script
	began time.Time
	took  time.Duration
}

// perform runs a task in which the model asks for these commands.
func (s *session) perform(commands ...string) (outcome, error) {
	o := outcome{script: &script{commands: commands}}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return o, err
	}
	server := &http.Server{Handler: o.script}
	go func() { _ = server.Serve(listener) }() // until it is closed
	defer server.Close()
	o.began = time.Now()
	err = s.run(s.path, append(slices.Clone(s.task), "Carry out the steps.")...)
	o.took = time.Since(o.began)
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil && (len(o.requests) != len(commands)+1 || len(o.outputs) != len(commands)) {
		err = fmt.Errorf("%d commands led to %d requests, with the outputs %v", len(commands), len(o.requests), o.outputs)
	}
	return o, err
}

// resident adds up the peak resident memory of the box's processes, but for the benchmark's own two.
func resident() (bytes int64) {
	entries, _ := os.ReadDir("/proc") // a box always has it
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil && pid != 1 && pid != os.Getpid() {
			peak, _ := kit.Memory(pid, "VmHWM") // one that has ended holds none
			bytes += peak
		}
	}
	return bytes
}
