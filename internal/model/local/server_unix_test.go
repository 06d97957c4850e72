//go:build unix

package local

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/internal/event"
	"belay/internal/hint"
)

// Under the name llama-server, the test binary stands in for it and tells how it was started.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != serverName {
		os.Exit(m.Run())
	}
	flag := func(name string) string { return os.Args[slices.Index(os.Args, name)+1] }
	if data, _ := os.ReadFile(flag("--model")); len(data) == 0 {
		io.WriteString(os.Stderr, "failed to load model")
		os.Exit(1)
	}
	panic(http.ListenAndServe("127.0.0.1:"+flag("--port"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, strings.Join([]string{flag("--host"), os.Getenv("LLAMA_API_KEY"), os.Getenv("LLAMA_ARG_HOST")}, ","))
	})))
}

// link puts the test binary in dir under another name.
func link(t *testing.T, dir, name string) {
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(dir, name))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestServerLife(t *testing.T) {
	s, _ := shelf(t, http.NotFound)
	t.Setenv("PATH", s.Dir)
	t.Setenv("LLAMA_ARG_HOST", "from the user")
	link(t, s.Dir, serverName)
	start := func(data []byte) (*Server, error) {
		if err := os.WriteFile(s.path(Models()[1]), data, 0o600); err != nil {
			t.Fatal(err)
		}
		return s.Start(t.Context(), "")
	}
	if _, err := start(nil); err == nil || !strings.Contains(err.Error(), "failed to load model") {
		t.Fatalf("with a damaged model: %v", err)
	}
	server, err := start(weights)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	first := server.run
	if err := first.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-first.ended
	use := func(url, key string) error {
		server.stopIfIdle() // it is in use
		resp, err := get(t.Context(), http.MethodGet, url, 0)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if got, _ := io.ReadAll(resp.Body); string(got) != "127.0.0.1,"+key+"," || key == first.key || strings.Contains(server.run.cmd.String(), key) {
			t.Errorf("started with %s", got)
		}
		return nil
	}
	if err := server.Use(t.Context(), use); err != nil {
		t.Fatalf("after a crash: %v", err)
	}
	if server.stopIfIdle(); server.run.alive() {
		t.Error("an idle server was left running")
	}
	if err := server.Use(t.Context(), use); err != nil {
		t.Fatalf("after a rest: %v", err)
	}
	if err := server.Close(); err != nil || server.run.alive() {
		t.Errorf("after Close: %v", err)
	}
	if err := server.Use(t.Context(), use); err == nil {
		t.Error("it started again after Close")
	}
}

func TestInstallsOnlyAfterAnOK(t *testing.T) {
	s, u := shelf(t, http.NotFound)
	t.Setenv("PATH", s.Dir)
	if _, err := s.program(t.Context()); !strings.Contains(hint.Of(err), "install llama.cpp") {
		t.Errorf("with no package manager: %v", err)
	}
	brew := "#!/bin/sh\n[ \"$*\" = 'install llama.cpp' ] && /bin/cp \"$0\" \"$PATH/llama-server\"\n"
	if err := os.WriteFile(filepath.Join(s.Dir, "brew"), []byte(brew), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, s.Approver = range []event.Approver{event.Nobody{}, &user{answer: 1}} {
		if _, err := s.program(t.Context()); !strings.Contains(hint.Of(err), "brew install llama.cpp") || s.installed() != "" {
			t.Errorf("without an OK: %v", err)
		}
	}
	s.Approver = u
	if path, err := s.program(t.Context()); err != nil || filepath.Base(path) != serverName || !strings.Contains(u.asked[0], "brew install llama.cpp") {
		t.Errorf("%q, %v", path, err)
	}
}
