package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	firstWait   = 8 * time.Second // of a task, for a server whose tools are not yet known
	usualStart  = 30 * time.Second
	relistAfter = 24 * time.Hour
	asideFor    = 10 * time.Minute
)

// A backend is an MCP server, or Composio.
type backend interface {
	// list asks for the tools, and has the link publish them.
	list(ctx context.Context) error
	call(ctx context.Context, e entry, args json.RawMessage, ask event.Approver) (string, error)
	close()
}

// A link is what belay knows of one connector: its tools, and whether it is set aside.
type link struct {
	backend
	hub    *Hub
	name   string
	remedy string // the command that tries it again
	cache  string // "": nothing is kept
	stamp  string
	ctx    context.Context
	cancel context.CancelFunc

	mu        sync.Mutex
	catalogue *catalogue
	cached    time.Time // when the cache was written, as last seen
	stale     bool
	listing   chan struct{} // closed when the listing under way ends
	waitUntil time.Time
	fault     error
	faultAt   time.Time
}

func (h *Hub) newLink(name string) *link {
	l := &link{hub: h, name: name, remedy: "belay mcp test " + plain.Quote(name)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

// wake loads the tools from the cache, and asks the connector for them if that will not do.
// It returns the listing under way, if any, and until when a task should wait for it.
func (l *link) wake() (listing <-chan struct{}, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	grace := firstWait
	// Another belay's "mcp test" or "apps connect" shows as a new cache.
	if at := modified(l.cache); !at.Equal(l.cached) {
		var c catalogue
		_ = readStore(l.cache, &c) // a newer one is neither used nor replaced
		if l.cached = at; c.Silent {
			grace /= 10
		} else if c.Version != 0 && c.Stamp == l.stamp {
			l.catalogue, l.fault = &c, nil
		}
	}
	if l.fault != nil && time.Since(l.faultAt) > asideFor {
		l.fault, l.stale, grace = nil, true, grace/10
	}
	unknown := l.catalogue == nil || l.stale
	if l.fault == nil && l.listing == nil && (unknown || !l.cached.IsZero() && time.Since(l.cached) > relistAfter) {
		if l.listing, l.stale, l.waitUntil = make(chan struct{}), false, time.Now(); unknown {
			l.waitUntil = l.waitUntil.Add(grace)
		}
		go func(done chan struct{}) {
			_ = l.refresh(l.ctx, usualStart) // the fault is kept
			l.mu.Lock()
			defer l.mu.Unlock()
			l.listing = nil
			close(done)
		}(l.listing)
	}
	return l.listing, l.waitUntil
}

// state returns the tools, which are nil while unknown, or why the link is set aside.
func (l *link) state() (*catalogue, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault != nil {
		return nil, l.hub.tidy(withRemedy(fmt.Errorf("%s is set aside: %w", l.name, l.fault), l.remedy+" tries it again"))
	}
	return l.catalogue, nil
}

func (l *link) refresh(ctx context.Context, usual time.Duration) error {
	return l.starting(ctx, usual, l.list)
}

// starting runs a step that may start the connector, and sets the connector aside if it fails.
func (l *link) starting(ctx context.Context, usual time.Duration, step func(context.Context) error) error {
	timeout, err := l.hub.startTimeout(usual)
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		defer context.AfterFunc(l.ctx, cancel)()
		err = step(limited)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = hint.Errorf("BELAY_MCP_TIMEOUT gives it more seconds; "+cmp.Or(hint.Of(err), "check that it is an MCP server"), "it timed out, with no answer in %s", timeout)
	}
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		l.setAside(err)
	}
	return err
}

func (l *link) setAside(why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fault, l.faultAt = why, time.Now()
}

func (l *link) changed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stale = true
}

func (l *link) publish(c *catalogue) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catalogue, l.fault = c, nil
	l.save(c)
}

// late notes that the connector kept a task waiting, so that the next belay waits less.
func (l *link) late() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.catalogue == nil && !l.waitUntil.IsZero() {
		l.waitUntil = time.Time{}
		l.save(&catalogue{Silent: true})
	}
}

func (l *link) save(c *catalogue) {
	if c.Version, c.Stamp = formatVersion, l.stamp; l.cache != "" {
		_ = writeStore(l.cache, c) // without it, the server starts sooner than it need
		l.cached = modified(l.cache)
		prune(filepath.Dir(l.cache))
	}
}

func (l *link) close() {
	l.cancel()
	l.backend.close()
}
