// Package connect gives the model outside tools, from MCP servers and from Composio's apps.
//
// Every call is an Action that the gate treats as irreversible, and is sent once. Nothing starts
// before a task needs it, and a server that misbehaves is named and set aside alone.
package connect

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"belay/internal/config"
	"belay/internal/connect/client"
	"belay/internal/connect/servers"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// Options are what a Hub needs of belay.
type Options struct {
	Config  *config.Config
	Masker  *guard.Masker
	Key     func(name string) string // finds an API key by its variable's name
	Version string
	Dir     string // where belay started, which decides the project
}

// A Hub holds the connectors that a process's conversations share. It is safe for concurrent use.
type Hub struct {
	Options

	mu          sync.Mutex
	links       map[string]*link // by id
	composioKey string           // kept, since finding it may open the keyring
	closed      bool
}

// New returns a Hub that has read and started nothing.
func New(o Options) *Hub { return &Hub{Options: o} }

func (h *Hub) file() servers.File { return servers.File(filepath.Join(h.Config.Home, "mcp.json")) }

func (h *Hub) clientOptions() client.Options {
	return client.Options{Version: h.Version, Logins: client.Logins{Vault: h.Config.Vault(), Masker: h.Masker}}
}

// startTimeout is how long a server may take to start and list its tools.
func (h *Hub) startTimeout(usual time.Duration) (time.Duration, error) {
	text := h.Config.Getenv("BELAY_MCP_TIMEOUT")
	if text == "" {
		return usual, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil && seconds > 0 && seconds <= 3600 {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return usual, hint.Usagef("give seconds, up to 3600", "BELAY_MCP_TIMEOUT is %q", text)
}

// A known server is one in the user's file or the project's.
type known struct {
	servers.Spec
	file      string
	untrusted bool
}

// known reads the files afresh, so that "belay mcp add" typed in the wrapped shell counts at once.
func (h *Hub) known() (all []known, faults []error) {
	own, faults := h.file().Read()
	for _, s := range own {
		all = append(all, known{Spec: s, file: string(h.file())})
	}
	path, data := h.projectFile()
	if data == nil {
		return all, faults
	}
	dir := filepath.Dir(path)
	trusted := h.Config.Trusted(dir)
	again, _ := textfile.ReadBytes(path) // what is used must be what was checked
	specs, wrong := servers.Parse(path, data, "")
	if trusted = trusted && bytes.Equal(data, again); trusted {
		faults = append(faults, wrong...)
	}
	for _, s := range specs {
		// The user's rules name tools by their server, so a project cannot take a name over.
		if !slices.ContainsFunc(own, func(o servers.Spec) bool { return o.Name == s.Name }) {
			all = append(all, known{Spec: s.Within(dir), file: path, untrusted: !trusted})
		}
	}
	return all, faults
}

// projectFile finds .mcp.json in the starting directory, or at the top of its repository.
func (h *Hub) projectFile() (path string, data []byte) {
	for _, dir := range []string{h.Dir, h.project()} {
		path = filepath.Join(dir, ".mcp.json")
		if data, err := textfile.ReadBytes(path); err == nil {
			return path, data
		}
	}
	return "", nil
}

func (h *Hub) project() string {
	for dir := h.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return h.Dir
}

func (k known) errUntrusted() error {
	return hint.Errorf("read it, then run belay trust "+plain.Line(plain.Quote(filepath.Dir(k.file))), "%s starts no server until you trust it", plain.Line(k.file))
}

// linkTo returns the one link to a server.
func (h *Hub) linkTo(k known) (*link, error) {
	if k.untrusted {
		return nil, k.errUntrusted()
	}
	spec, err := k.Expand(h.Config.Getenv, h.project())
	if err != nil {
		return nil, h.blame(k.Name, err)
	}
	return h.share(spec.Name, fmt.Sprintf("%#v", spec), func(l *link) { l.serve(spec) }), nil
}

// share returns the link with this identity, and has setUp complete a new one.
func (h *Hub) share(name, identity string, setUp func(*link)) *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	id := digest(identity, 12)
	if h.links[id] == nil {
		l := h.newLink(name)
		l.cache = filepath.Join(h.Config.Home, "connectors", id+".json")
		setUp(l)
		if h.closed {
			l.cancel()
		}
		if h.links == nil {
			h.links = map[string]*link{}
		}
		h.links[id] = l
	}
	return h.links[id]
}

// current returns the links that count now, and stops those that no longer do.
func (h *Hub) current() (links []*link, faults []error) {
	all, faults := h.known()
	for _, k := range all {
		if k.Disabled {
			continue
		}
		if l, err := h.linkTo(k); err != nil {
			faults = append(faults, err)
		} else {
			links = append(links, l)
		}
	}
	if l := h.composio(false); l != nil {
		links = append(links, l)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, l := range h.links {
		if !slices.Contains(links, l) {
			delete(h.links, id)
			go l.close()
		}
	}
	return links, faults
}

// blame names the server in one of its errors.
func (h *Hub) blame(name string, err error) error {
	if err == nil {
		return nil
	}
	return h.tidy(&hint.Error{Err: fmt.Errorf("%s: %w", name, err), Hint: hint.Of(err), Usage: hint.IsUsage(err)})
}

// tidy makes an error that may hold a server's words fit to show.
func (h *Hub) tidy(err error) error {
	if err == nil {
		return nil
	}
	clean := func(text string) string { return plain.Line(plain.Clip(h.Masker.Mask(text), 1000)) }
	return &hint.Error{Err: reworded{err, clean(err.Error())}, Hint: clean(hint.Of(err)), Usage: hint.IsUsage(err)}
}

type reworded struct {
	cause error
	text  string
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

func withRemedy(err error, remedy string) error {
	return &hint.Error{Err: err, Hint: cmp.Or(hint.Of(err), remedy), Usage: hint.IsUsage(err)}
}

// Close stops every server.
func (h *Hub) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	var all sync.WaitGroup
	for _, l := range h.links {
		all.Go(l.close)
	}
	all.Wait()
	return nil
}
