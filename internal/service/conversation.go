package service

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/session"
)

// A conversation is a desk with a shell of its own. It is its desk's UI, and passes
// questions and events on to whoever has the turn.
type conversation struct {
	service *Service
	name    string
	users   int // who have or await the turn; guarded, like used, by service.mu
	used    time.Time

	turn   chan struct{} // full while somebody has the fields below
	desk   *desk.Desk
	host   host.Host
	seated bool // it holds one of the service's slots

	mu sync.Mutex
	ui desk.UI
}

func (s *Service) inConversation(ctx context.Context, name string, ui desk.UI, do func(context.Context, *desk.Desk) error) (err error) {
	c := s.join(name)
	defer s.leave(c)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := c.sit(ctx); err != nil {
		return err
	}
	defer c.stand()
	c.serve(ui)
	defer c.serve(desk.Unattended)
	defer func() {
		// One task's bug must not end the other callers' tasks.
		if cause := recover(); cause != nil {
			s.Log(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
			err = errors.New("belay met an internal error, which its log describes")
		}
	}()
	if c.desk == nil {
		if err := c.open(ctx); err != nil {
			c.close()
			return err
		}
	}
	return do(ctx, c.desk)
}

func (s *Service) join(name string) *conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.conversations[name]
	if c == nil {
		c = &conversation{service: s, name: name, turn: make(chan struct{}, 1), ui: desk.Unattended}
		if name != "" {
			s.conversations[name] = c
		}
	}
	c.users++
	return c
}

func (s *Service) leave(c *conversation) {
	if c.name == "" {
		c.close()
		return
	}
	s.mu.Lock()
	c.users, c.used = c.users-1, time.Now()
	s.mu.Unlock()
	s.evict(s.Limits.Idle, time.Time{})
}

// evict closes the idle conversations that were last used before a time, and the oldest beyond keep.
func (s *Service) evict(keep int, before time.Time) {
	var idle []*conversation
	s.mu.Lock()
	for _, c := range s.conversations {
		if c.users == 0 {
			idle = append(idle, c)
		}
	}
	slices.SortFunc(idle, func(a, b *conversation) int { return a.used.Compare(b.used) })
	n := 0
	for ; n < len(idle) && (len(idle)-n > keep || idle[n].used.Before(before)); n++ {
		delete(s.conversations, idle[n].name)
	}
	s.mu.Unlock()
	for _, c := range idle[:n] {
		c.close()
	}
}

// open starts the shell and the desk. A conversation that was closed gets its messages back.
func (c *conversation) open(ctx context.Context) (err error) {
	s, ui := c.service, desk.UI{Approver: c, Sink: c.send}
	place, err := s.App.Dial(ctx, s.Target, ui, s.Dial)
	if err != nil {
		return err
	}
	c.host = place.Host
	if c.desk, err = s.App.Open(desk.Options{UI: ui, Place: place, Workspace: s.Workspace}); err != nil || c.name == "" {
		return err
	}
	stored, err := s.store.session(s.Target.Name, c.name)
	if err != nil || stored == "" {
		return err
	}
	if err := c.desk.Resume(stored); !errors.Is(err, session.ErrNotFound) {
		return err
	}
	return nil
}

func (c *conversation) close() {
	if c.desk != nil {
		c.service.report(c.desk.Close())
	}
	if c.host != nil {
		c.service.report(c.host.Close())
	}
	c.desk, c.host = nil, nil
}

func (c *conversation) sit(ctx context.Context) error {
	select {
	case c.service.slots <- struct{}{}:
		c.seated = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *conversation) stand() {
	if c.seated {
		c.seated = false
		<-c.service.slots
	}
}

func (c *conversation) serve(ui desk.UI) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ui = ui
}

func (c *conversation) approver() event.Approver {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ui.Approver
}

// send holds the lock throughout, so that a caller gets no event once its turn is over.
func (c *conversation) send(e event.Event) {
	s := c.service
	switch {
	case e.Type == event.End:
		s.metrics.action(e.Outcome.Fate)
	case e.Type == event.Task && c.name != "":
		s.report(s.store.setSession(s.Target.Name, c.name, e.Conversation))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ui.Sink(e)
}

// Approve gives the slot up while the question waits.
func (c *conversation) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	approver := c.approver()
	if approver == (event.Nobody{}) {
		return event.Verdict{}, event.ErrNobody
	}
	c.stand()
	verdict, err := approver.Approve(ctx, p)
	if err := c.sit(ctx); err != nil {
		return event.Verdict{}, err
	}
	return verdict, err
}

func (c *conversation) Ask(ctx context.Context, q event.Question) (string, error) {
	return c.approver().Ask(ctx, q)
}
