package local

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
)

var weights = bytes.Repeat([]byte("weights "), 1000)

func tiny(name string) Model {
	return Model{Name: name, Label: name, repo: "r", revision: "v", files: []file{{name + ".gguf", int64(len(weights)), fmt.Sprintf("%x", sha256.Sum256(weights))}}}
}

// A user gives one answer to everything, and remembers what was asked and said.
type user struct {
	event.Nobody
	answer      int // 0 is yes, 1 is no
	asked, told []string
}

func (u *user) Ask(_ context.Context, q event.Question) (string, error) {
	u.asked = append(u.asked, q.Text)
	return q.Options[u.answer].ID, nil
}

func shelf(t *testing.T, hub http.HandlerFunc) (Shelf, *user) {
	s, u := httptest.NewServer(hub), &user{}
	t.Cleanup(s.Close)
	return Shelf{Dir: t.TempDir(), Hub: s.URL, Approver: u, Sink: func(e event.Event) {
		u.told = append(u.told, fmt.Sprintf("%s %d/%d", e.Text, e.Done, e.Total))
	}}, u
}

func serve(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

func wantWeights(t *testing.T, s Shelf, m Model, err error) {
	t.Helper()
	got, _ := os.ReadFile(s.path(m))
	if err != nil || !bytes.Equal(got, weights) {
		t.Fatalf("%d bytes, %v", len(got), err)
	}
}

func TestADownloadResumes(t *testing.T) {
	for _, knowsRanges := range []bool{true, false} {
		var mu sync.Mutex
		var ranges []string
		s, u := shelf(t, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if ranges = append(ranges, r.Header.Get("Range")); len(ranges) == 2 { // the one after the probe
				_, _ = w.Write(weights[:3000])
				return
			}
			if !knowsRanges {
				r.Header.Del("Range")
			}
			serve(w, r)
		})
		m, err := s.obtain(t.Context(), []Model{tiny("a")})
		wantWeights(t, s, m, err)
		mu.Lock()
		if ranges[2] != "bytes=3000-" || !slices.Contains(u.told, "Downloading a 8000/8000") {
			t.Errorf("asked for %q, and told %q", ranges, u.told)
		}
		mu.Unlock()
	}
}

func TestAWrongChecksumIsNeverUsed(t *testing.T) {
	s, _ := shelf(t, serve)
	m, work := tiny("a"), filepath.Join(s.Dir, "a.partial")
	if err := errors.Join(os.Mkdir(work, 0o700), os.WriteFile(filepath.Join(work, "a.gguf"), []byte("left by an earlier run"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := s.fetch(t.Context(), m); err == nil || !strings.Contains(err.Error(), "checksum") || s.Has(m) {
		t.Fatalf("got %v", err)
	}
	wantWeights(t, s, m, s.fetch(t.Context(), m))
}

func TestFallsBackAndSaysSo(t *testing.T) {
	s, u := shelf(t, func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == "best.gguf" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		serve(w, r)
	})
	models := []Model{tiny("best"), tiny("second"), tiny("third")}
	if _, err := s.obtain(t.Context(), models[:1]); !errors.Is(err, errNotServed) || hint.Of(err) == "" {
		t.Errorf("by name: %v", err)
	}
	u.answer = 1
	if _, err := s.obtain(t.Context(), models); err == nil || s.Has(models[1]) {
		t.Errorf("after a no: %v", err)
	}
	u.answer = 0
	for range 2 {
		m, err := s.obtain(t.Context(), models)
		wantWeights(t, s, m, err)
	}
	told := strings.Join(u.told, "\n")
	if len(u.asked) != 2 || !strings.Contains(u.asked[1], "second") || !strings.Contains(told, "best cannot be downloaded (HTTP 403). Falling back to second") {
		t.Errorf("asked %q, and told %q", u.asked, told)
	}
}
