package rig

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"belay/internal/model"
	"belay/internal/model/modeltest"
)

// Obey is a model for many tasks at once. It takes each "run: COMMAND" line of a task in turn, and
// answers with what they gave. At the line "fail" it fails, and at "stall" it falls silent.
func Obey(r modeltest.Request) modeltest.Turn {
	var steps, results []string
	for _, m := range r.Messages {
		switch m.Role {
		case model.User:
			steps, results = slices.DeleteFunc(strings.Split(m.Text, "\n"), func(line string) bool {
				return !strings.HasPrefix(line, "run: ") && line != "fail" && line != "stall"
			}), nil
		case model.Result:
			results = append(results, m.Text)
		}
	}
	if len(results) >= len(steps) {
		return modeltest.Say(strings.Join(append([]string{"Done."}, results...), "\n"))
	}
	switch step := steps[len(results)]; step {
	case "fail":
		return modeltest.Fail(http.StatusBadRequest, "the model is out of order")
	case "stall":
		return modeltest.Turn{Hold: make(chan struct{})}
	default:
		return modeltest.Run(strings.TrimPrefix(step, "run: "))
	}
}

// NewObedient returns a World whose model is Obey.
func NewObedient(t testing.TB) *World {
	w := New(t)
	w.Model = modeltest.Start(Obey)
	t.Cleanup(w.Model.Close)
	w.Env = append(w.Env, w.Model.Env()...)
	return w
}

// A Service is a running "belay serve".
type Service struct {
	*World
	URL, Key, CA string // CA is a file, or "" where the local CA is not in use
	Client       *http.Client
	Cmd          *exec.Cmd

	mu      sync.Mutex
	printed bytes.Buffer
}

// Serve starts "belay serve" on a free port.
func (w *World) Serve(args ...string) *Service {
	w.T.Helper()
	return w.ServeWith(w.Command(append([]string{"serve", "--port", "0"}, args...)...))
}

// ServeWith starts a command that ends up as "belay serve", and waits until that listens.
func (w *World) ServeWith(cmd *exec.Cmd) *Service {
	w.T.Helper()
	s := &Service{World: w, Cmd: cmd}
	cmd.Stdout, cmd.Stderr = (*printer)(s), (*printer)(s)
	if err := cmd.Start(); err != nil {
		w.T.Fatal(err)
	}
	w.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	if !Until(func() bool { return s.after("belay is at ") != "" }) {
		w.T.Fatalf("belay serve did not start:\n%s", s.Printed())
	}
	_, port, _ := strings.Cut(strings.TrimPrefix(s.after("listening on "), "[::]"), ":")
	scheme, _, _ := strings.Cut(s.after("belay is at "), ":")
	s.URL, s.Key, s.CA = scheme+"://localhost:"+strings.TrimSuffix(port, ",")+"/", s.after("API key: "), s.after("CA certificate: ")
	for _, pair := range cmd.Env {
		if key, ok := strings.CutPrefix(pair, "API_KEY="); ok && key != "" {
			s.Key = key
		}
	}
	roots := x509.NewCertPool()
	pem, _ := os.ReadFile(s.CA)
	roots.AppendCertsFromPEM(pem)
	s.Client = &http.Client{Timeout: 2 * Patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return s
}

type printer Service

func (p *printer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.printed.Write(data)
}

// Printed is the service's stdout and stderr so far.
func (s *Service) Printed() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.printed.String()
}

// after is the word that was printed after a label, once its line is whole.
func (s *Service) after(label string) string {
	_, rest, _ := strings.Cut(s.Printed(), label)
	if line, _, whole := strings.Cut(rest, "\n"); whole {
		return strings.Fields(line)[0]
	}
	return ""
}

// A Reply is an HTTP answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Request sends the key and any further header names and values. With a body it is a POST.
func (s *Service) Request(path, body string, header ...string) Reply {
	s.T.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, _ := http.NewRequest(method, s.URL+strings.TrimPrefix(path, "/"), strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.Key)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Header, string(data)}
}

// At is the value at a path such as "result.artifacts.0.name": a string as it is, anything else as JSON.
func (r Reply) At(path string) string {
	var v any
	_ = json.Unmarshal([]byte(r.Body), &v)
	for step := range strings.SplitSeq(path, ".") {
		fields, _ := v.(map[string]any)
		list, _ := v.([]any)
		v = fields[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			v = list[i]
		}
	}
	if text, ok := v.(string); ok {
		return text
	}
	data, _ := json.Marshal(v)
	return string(data)
}

// Want fails the test unless each path, followed by its value, is as At gives it.
func (r Reply) Want(t testing.TB, pairs ...string) Reply {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := r.At(pair[0]); got != pair[1] {
			t.Fatalf("%s is %s, want %s, in the %d: %s", pair[0], got, pair[1], r.Status, r.Body)
		}
	}
	return r
}

// Python is a script of e2e/clients, to run in the project. It skips the test without the clients' environment.
func (w *World) Python(script string, args ...string) *exec.Cmd {
	python, _ := filepath.Abs("../.tools/python/bin/python")
	path, _ := filepath.Abs(filepath.Join("clients", script))
	cmd := w.Command(append([]string{path}, args...)...)
	cmd.Path, cmd.Args[0] = Need(w.T, python), python
	return cmd
}
