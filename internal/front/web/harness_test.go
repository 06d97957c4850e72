//go:build unix

package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"belay/internal/access"
	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/model/modeltest"
	"belay/internal/remote"
	"belay/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	remote.Main()
	os.Exit(m.Run())
}

const (
	token    = "test-token"
	patience = 60 * time.Second
)

// A site is a Server with a home, a project and a scripted model of its own.
type site struct {
	*Server
	t         *testing.T
	url       string
	home, dir string
	model     *modeltest.Server
}

func newSite(t *testing.T, o Options, script ...modeltest.Turn) *site {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &site{t: t, home: home, dir: home + "/project", model: modeltest.New(t, script...)}
	must(t, os.Mkdir(s.dir, 0o755))
	t.Chdir(s.dir)
	for _, pair := range append(s.model.Env(),
		"HOME="+home, "BELAY_HOME="+home+"/.belay", "XDG_CONFIG_HOME="+home+"/.config", "XDG_CACHE_HOME="+home+"/.cache", "ZDOTDIR="+home,
		"TERM=dumb", "DBUS_SESSION_BUS_ADDRESS=unix:path="+home+"/no-bus",
	) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	c, err := config.Load(config.Options{})
	must(t, err)
	app := desk.NewApp(c, desk.Flags{})
	if o.Guard = access.New(access.Options{Token: token}); o.Shell == "" {
		o.Shell = "/bin/bash"
	}
	s.Server = New(app, o)
	server := httptest.NewServer(s.Server)
	s.url = server.URL
	t.Cleanup(func() {
		must(t, s.Close())
		server.Close()
		must(t, app.Close())
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

const missing = "(missing)"

func (s *site) holds(name, want string) {
	s.t.Helper()
	got, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		got = []byte(missing)
	}
	if string(got) != want {
		s.t.Fatalf("%s holds %q, want %q", name, got, want)
	}
}

// request sends "METHOD /path" with the token, unless header says otherwise, and wants this status.
func (s *site) request(status int, line, body string, header ...string) (string, http.Header) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	r.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(r)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s %q: %d %s (%v), want %d", line, header, response.StatusCode, text, err, status)
	}
	return string(text), response.Header
}

func get[T any](s *site, line string) (value T) {
	s.t.Helper()
	text, _ := s.request(http.StatusOK, line, "")
	must(s.t, json.Unmarshal([]byte(text), &value))
	return value
}

// A client is what a browser would know of a tab. It reads only while it is told to wait.
type client struct {
	t          *testing.T
	conn       *websocket.Conn
	output     []byte
	status     status
	cards      []card
	resets     []reset
	complaints []string
	err        error // why the socket closed
}

func (s *site) dial(query string) *client {
	conn, _, err := websocket.Dial(s.t.Context(), s.url+"/ws/terminal?token="+token+"&"+query, nil)
	must(s.t, err)
	conn.SetReadLimit(-1)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return &client{t: s.t, conn: conn}
}

// open returns a new tab at its first prompt.
func (s *site) open() *client {
	s.t.Helper()
	c := s.dial("")
	c.until("a prompt", func() bool { return c.status.Phase == "ready" })
	return c
}

func (c *client) until(what string, holds func() bool) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for !holds() {
		if c.err != nil {
			cards, _ := json.Marshal(c.cards)
			c.t.Fatalf("waiting for %s: %v\nstatus: %+v\ncards: %s\ncomplaints: %q\nscreen: %q", what, c.err, c.status, cards, c.complaints, c.output[max(len(c.output)-2000, 0):])
		}
		c.read(ctx)
	}
}

func (c *client) read(ctx context.Context) {
	kind, data, err := c.conn.Read(ctx)
	if c.err = err; err != nil || kind == websocket.MessageBinary {
		c.output = append(c.output, data...)
		return
	}
	var m struct {
		state
		problem
	}
	must(c.t, json.Unmarshal(data, &m))
	switch m.Type {
	case "state":
		c.status = m.Status
		c.cards = slices.DeleteFunc(c.cards, func(old card) bool {
			return old.ID < m.Status.FirstCard || slices.ContainsFunc(m.Cards, func(n card) bool { return n.ID == old.ID })
		})
		c.cards = append(c.cards, m.Cards...)
		slices.SortFunc(c.cards, func(a, b card) int { return a.ID - b.ID })
	case "reset":
		c.resets, c.output = append(c.resets, reset{}), nil
		must(c.t, json.Unmarshal(data, &c.resets[len(c.resets)-1]))
	case "error":
		c.complaints = append(c.complaints, m.Text)
	}
}

func (c *client) see(text string) {
	c.t.Helper()
	c.until(text, func() bool { return strings.Contains(string(c.output[max(len(c.output)-2*maxFrame, 0):]), text) })
}

func (c *client) complained(text string) {
	c.t.Helper()
	c.until(text, func() bool { return strings.Contains(strings.Join(c.complaints, "\n"), text) })
}

func (c *client) closed(want websocket.StatusCode) {
	c.t.Helper()
	if c.until("the end", func() bool { return c.err != nil }); websocket.CloseStatus(c.err) != want {
		c.t.Fatalf("the socket closed with %v, want %v", c.err, want)
	}
}

func (c *client) keys(text string) {
	must(c.t, c.conn.Write(c.t.Context(), websocket.MessageBinary, []byte(text)))
}

type fields = map[string]any

func (c *client) send(m fields) { must(c.t, wsjson.Write(c.t.Context(), c.conn, m)) }

// submit enters text in the Agent view, and returns the last card once that is over.
func (c *client) submit(text string) card {
	c.t.Helper()
	before := len(c.cards)
	c.send(fields{"type": "submit", "text": text})
	c.until("the end of "+text, func() bool { return len(c.cards) > before && !c.status.Busy })
	return c.cards[len(c.cards)-1]
}

func (c *client) waiting(after int) *question {
	c.t.Helper()
	c.until("a question", func() bool { return c.status.Waiting != nil && c.status.Waiting.ID > after })
	return c.status.Waiting
}

func (c *client) route(method, path string) string {
	return method + " /api/tabs/" + c.status.ID + "/" + path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(patience); !holds(); pause(t.Context(), 10*time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("waited in vain for", what)
		}
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in %q", part, text)
		}
	}
}
