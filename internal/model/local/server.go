package local

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/tied"
)

const (
	loadTime = 10 * time.Minute // to read a model into memory
	idleTime = 15 * time.Minute
)

// A Server is a llama-server that belay has started. It is safe for concurrent use.
type Server struct {
	Model            Model
	program, weights string

	mu     sync.Mutex
	run    *run
	users  int
	rest   *time.Timer
	closed bool
}

// A run is one life of the server's process.
type run struct {
	cmd      *exec.Cmd
	url, key string
	log      tail
	ended    chan struct{}
}

// Use calls f with the server's address and key. It starts the server if that is
// not running, and both then change. A server that nobody uses is stopped after
// a while, since a terminal may stay open for days.
func (s *Server) Use(ctx context.Context, f func(url, key string) error) error {
	r, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	defer s.release()
	return f(r.url, r.key)
}

func (s *Server) acquire(ctx context.Context) (_ *run, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the local model was stopped")
	}
	if s.run == nil || !s.run.alive() {
		if s.run, err = s.launch(ctx); err != nil {
			return nil, err
		}
	}
	s.users++
	return s.run, nil
}

func (s *Server) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.rest == nil {
		s.rest = time.AfterFunc(idleTime, s.stopIfIdle)
	}
	s.rest.Reset(idleTime)
}

func (s *Server) stopIfIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users == 0 && s.run != nil {
		_ = s.run.stop() // if it lives on, it is simply used again
	}
}

// Close stops the server, and waits until it has gone.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.run == nil {
		return nil
	}
	return s.run.stop()
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), l.Close()
}

func (s *Server) launch(ctx context.Context) (*run, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	r := &run{url: "http://127.0.0.1:" + port, key: rand.Text(), ended: make(chan struct{})}
	temperature := "0.7"
	if s.Model.Small {
		temperature = "0"
	}
	r.cmd = exec.Command(s.program, "--model", s.weights, "--host", "127.0.0.1", "--port", port,
		"--ctx-size", strconv.Itoa(s.Model.Context), "--parallel", "1", "--jinja", "--temp", temperature)
	// The user's own LLAMA_ settings could open the server up. Ours go by the
	// environment too: ps does not show the key, and an older release ignores the rest.
	r.cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "LLAMA_") }),
		"LLAMA_API_KEY="+r.key, "LLAMA_ARG_CACHE_RAM=0", "LLAMA_ARG_ENDPOINT_SLOTS=0", "LLAMA_ARG_UI=0", "LLAMA_ARG_WEBUI=0")
	r.cmd.Stdout, r.cmd.Stderr, r.cmd.WaitDelay = &r.log, &r.log, time.Second
	if err := tied.Start(r.cmd); err != nil {
		return nil, hint.Errorf(byHand, "cannot start %s: %w", serverName, err)
	}
	go func() {
		_ = r.cmd.Wait() // its log says more than its status
		_ = tied.Kill(r.cmd)
		close(r.ended)
	}()
	for limit := time.After(loadTime); !r.healthy(ctx) || !r.alive(); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), r.stop())
		case <-limit:
			_ = r.stop() // the next turn reports it, with its log
		case <-r.ended:
			return nil, hint.Errorf("update llama.cpp, free some memory, or remove "+plain.Line(s.weights)+" to download it again",
				"%s did not load %s: %s", serverName, s.Model.Label, r.log.String())
		}
	}
	return r, nil
}

func (r *run) healthy(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	resp, err := get(ctx, http.MethodGet, r.url+"/health", 0)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func (r *run) alive() bool {
	select {
	case <-r.ended:
		return false
	default:
		return true
	}
}

func (r *run) stop() error {
	err := tied.Kill(r.cmd)
	if err == nil {
		<-r.ended
	}
	return err
}
