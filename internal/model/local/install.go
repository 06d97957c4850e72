package local

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	serverName = "llama-server"
	byHand     = "install llama.cpp (https://github.com/ggml-org/llama.cpp) so that llama-server is on PATH, or use a hosted model with belay key"
)

// A manager is a package manager that may offer llama.cpp.
type manager struct {
	install []string
	offers  []string // succeeds if this release of the system has the package
	root    bool
}

// prefix is where a conda-forge build goes, apart from the user's environments.
func (s Shelf) prefix() string { return filepath.Join(s.Dir, "llama.cpp") }

// managers has those first that need no root.
func (s Shelf) managers() []manager {
	list := []manager{
		{install: []string{"brew", "install", "llama.cpp"}},
		{install: []string{"winget", "install", "--exact", "--id", "ggml.llamacpp", "--accept-source-agreements", "--disable-interactivity"}},
	}
	for _, conda := range []string{"micromamba", "mamba", "conda"} {
		list = append(list, manager{install: []string{conda, "create", "--yes", "--prefix", s.prefix(), "--override-channels", "--channel", "conda-forge", "llama.cpp"}})
	}
	return append(list,
		manager{[]string{"apt-get", "install", "--yes", "llama.cpp-tools"}, []string{"apt-cache", "show", "llama.cpp-tools"}, true},
		manager{[]string{"dnf", "install", "--assumeyes", "llama-cpp"}, []string{"dnf", "info", "--quiet", "llama-cpp"}, true},
		manager{[]string{"pacman", "--sync", "--noconfirm", "llama-cpp"}, []string{"pacman", "--sync", "--info", "llama-cpp"}, true},
		manager{[]string{"apk", "add", "llama-server"}, []string{"apk", "add", "--simulate", "llama-server"}, true},
		manager{[]string{"port", "-N", "install", "llama.cpp"}, []string{"port", "info", "llama.cpp"}, true},
	)
}

// installed looks on PATH, and where an installation lands that PATH does not yet show.
func (s Shelf) installed() string {
	places := []string{serverName, filepath.Join(s.prefix(), "bin", serverName), filepath.Join(s.prefix(), "Library", "bin", serverName)}
	if data := os.Getenv("LOCALAPPDATA"); data != "" {
		found, _ := filepath.Glob(filepath.Join(data, "Microsoft", "WinGet", "Packages", "ggml.llamacpp*", serverName+".exe"))
		places = append(places, found...)
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	return ""
}

// program returns llama-server's path, and installs it first if it is missing and the user agrees.
func (s Shelf) program(ctx context.Context) (string, error) {
	if path := s.installed(); path != "" {
		return path, nil
	}
	for _, m := range s.managers() {
		if _, err := exec.LookPath(m.install[0]); err != nil || m.offers != nil && !succeeds(ctx, m.offers...) {
			continue
		}
		if err := s.install(ctx, m); err != nil {
			return "", err
		}
		if path := s.installed(); path != "" {
			return path, nil
		}
		return "", hint.Errorf("open a new terminal, or "+byHand, "llama.cpp was installed, but %s is not on PATH", serverName)
	}
	return "", hint.Errorf(byHand, "%s is not on PATH, and no package manager here offers it", serverName)
}

func succeeds(ctx context.Context, argv ...string) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return exec.CommandContext(ctx, argv[0], argv[1:]...).Run() == nil
}

func (s Shelf) install(ctx context.Context, m manager) error {
	argv, shown := m.install, plain.Line(plain.Quote(m.install...))
	elevate := m.root && os.Geteuid() != 0
	if elevate {
		argv, shown = append([]string{"sudo", "-n"}, argv...), "sudo "+shown
	}
	remedy := "run this, then try again: " + shown
	ok, err := event.Confirm(ctx, s.Approver, "The local model needs llama.cpp. Install it with: "+shown+" ?")
	if err != nil && !errors.Is(err, event.ErrNobody) {
		return err
	}
	if !ok {
		return hint.Errorf(remedy, "the local model needs %s, which is not installed", serverName)
	}
	s.Sink.Progress("Installing llama.cpp", 0, 0)
	defer s.Sink.Progress("", 0, 0)
	var output tail
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, 30*time.Second
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it can leave its database in order
	if err := cmd.Run(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return hint.Errorf(remedy, "cannot install llama.cpp (%w): %s", err, output.String())
	}
	return nil
}

// A tail keeps the end of a program's output. It is read once the program has ended.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-600, 0):]
	return len(p), nil
}

func (t *tail) String() string { return plain.Text(strings.TrimSpace(string(t.data))) }
