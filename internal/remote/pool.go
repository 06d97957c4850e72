package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"belay/internal/plain"
)

var errClosed = errors.New("the connection is closed")

// maxRequests keeps a host's channels below sshd's default MaxSessions of 10.
const maxRequests = 3

// A pool holds a host's channels. There is only one until two things happen at once.
type pool struct {
	opening  chan struct{} // one login at a time, so that nobody is asked twice
	requests chan struct{}

	mu     sync.Mutex
	all    map[*channel]bool
	idle   map[bool][]*channel // by whether they run as root through sudo
	opened bool
}

func (p *pool) init() {
	p.opening, p.requests = make(chan struct{}, 1), make(chan struct{}, maxRequests)
	p.all, p.idle = map[*channel]bool{}, map[bool][]*channel{}
}

// hold takes a place in a semaphore.
func hold(ctx context.Context, places chan struct{}) (release func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case places <- struct{}{}:
		return func() { <-places }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *pool) take(sudo bool) (*channel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		return nil, errClosed
	}
	for len(p.idle[sudo]) > 0 {
		c := p.idle[sudo][0]
		if p.idle[sudo] = p.idle[sudo][1:]; c.usable() {
			return c, nil
		}
		c.close()
		delete(p.all, c)
	}
	return nil, nil
}

func (p *pool) add(c *channel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		c.close()
	} else {
		p.all[c] = true
	}
}

func (p *pool) release(c *channel, sudo bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.usable() && len(p.idle[sudo]) < 2 {
		p.idle[sudo] = append(p.idle[sudo], c)
		return
	}
	c.close()
	delete(p.all, c)
}

// distrust closes the idle channels, which share a link that has just failed.
func (p *pool) distrust() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		for _, c := range idle {
			c.close()
		}
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.all {
		c.close()
	}
	p.all = nil
}

// acquire returns a channel for the caller to release.
func (h *Host) acquire(ctx context.Context, sudo bool) (*channel, error) {
	if c, err := h.pool.take(sudo); c != nil || err != nil {
		return c, err
	}
	release, err := hold(ctx, h.pool.opening)
	if err != nil {
		return nil, err
	}
	defer release()
	c, err := h.open(ctx, sudo)
	// A master that was dying when it was asked has gone by now.
	if errors.Is(err, errLost) {
		c, err = h.open(ctx, sudo)
	}
	return c, err
}

func (h *Host) open(ctx context.Context, sudo bool) (*channel, error) {
	fresh, err := h.transport.connect(ctx)
	if err != nil {
		return nil, err
	}
	c, err := startChannel(client(h.transport.shell(), h.transport.environ()))
	if err != nil {
		return nil, err
	}
	h.pool.add(c)
	if err = h.login(ctx, c); err == nil && sudo {
		err = h.elevate(ctx, c)
	}
	if err != nil {
		c.spent = true
		h.pool.release(c, sudo)
		return nil, err
	}
	if fresh && h.pool.opened {
		h.opts.Notify("reconnected to " + h.Name())
	}
	h.pool.opened = true
	return c, nil
}

func (h *Host) login(ctx context.Context, c *channel) error {
	limited, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	said, err := c.greet(limited)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case limited.Err() != nil:
		said += "\nno POSIX shell answered within " + loginLimit.String()
	}
	return h.transport.explain(said)
}

// call runs a request, and sends it again if the link dropped before any of its answer came.
func (h *Host) call(ctx context.Context, r request) (answer, error) {
	release, err := hold(ctx, h.pool.requests)
	if err != nil {
		return answer{}, err
	}
	defer release()
	r.sudo = r.sudo && h.first.user != "root"
	repeatable, take := !r.once && r.stdin == nil, r.take
	if take != nil {
		r.take = func(p piece) error {
			repeatable = false
			return take(p)
		}
	}
	for ; ; repeatable = false {
		c, err := h.acquire(ctx, r.sudo)
		if err != nil {
			return answer{}, err
		}
		a, err := c.call(ctx, r)
		h.pool.release(c, r.sudo)
		if !errors.Is(err, errLost) {
			return a, err
		}
		h.pool.distrust()
		if r.once {
			return a, h.outcomeUnknown()
		}
		if !repeatable {
			return a, fmt.Errorf("%s: %w", h.Name(), err)
		}
	}
}

// maxAnswer bounds what output holds in memory.
const maxAnswer = 64 << 20

// output is call for a short answer. A status other than 0 is a *scriptError.
func (h *Host) output(ctx context.Context, r request) ([]byte, error) {
	var out bytes.Buffer
	r.take = func(p piece) error {
		if out.Write(p.data); out.Len() > maxAnswer {
			return fmt.Errorf("%s answered with more than %s", h.Name(), plain.Bytes(maxAnswer))
		}
		return nil
	}
	a, err := h.call(ctx, r)
	if err == nil && a.status != 0 {
		err = &scriptError{a}
	}
	return out.Bytes(), err
}

// A scriptError is the failure of a tool on the target, told in the C locale.
type scriptError struct{ answer }

// Error is the reason alone: "cat: /a: Permission denied" gives "permission denied".
func (e *scriptError) Error() string {
	if e.stderr == "" {
		return fmt.Sprintf("exit status %d", e.status)
	}
	reason := e.stderr[strings.LastIndexByte(e.stderr, '\n')+1:]
	if i := strings.LastIndex(reason, ": "); i >= 0 {
		reason = reason[i+2:]
	}
	return plain.Line(strings.ToLower(reason))
}

func (e *scriptError) Is(target error) bool {
	switch e.Error() {
	case "no such file or directory", "not a directory":
		return target == fs.ErrNotExist
	case "permission denied", "operation not permitted":
		return target == fs.ErrPermission
	}
	return false
}

func chomp(s string) string { return strings.TrimSuffix(s, "\n") }
