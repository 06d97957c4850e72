// Package service is what the protocols of "belay serve" share: conversations that each have
// a shell, tasks that outlive a request and a restart, and the limits on both.
//
// Work past the limits is refused at once. A task is stored before its caller hears of it, and
// an approval counts only for the one action that was asked about.
package service

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/remote"
)

// The reasons for which work is not taken on. Status gives their HTTP statuses.
var (
	ErrBusy     = errors.New("the service is full")
	ErrDraining = errors.New("the service is stopping")
)

// Limits bound the work of a Service.
type Limits struct {
	Running  int           // tasks at work at once
	Queue    int           // further tasks, waiting for their turn or for an approval
	Idle     int           // conversations whose shells are kept between tasks
	Patience time.Duration // how long a question waits for its answer, and an idle shell for a task
}

// DefaultLimits suit a service that acts on the target.
func DefaultLimits(t remote.Target) Limits {
	if t.IsLocal() {
		return Limits{Running: 256, Queue: 1024, Idle: 512, Patience: time.Hour}
	}
	// Each shell is a login, and sshd by default drops some past ten at once.
	return Limits{Running: 8, Queue: 1024, Idle: 32, Patience: time.Hour}
}

// Options say where a Service works.
type Options struct {
	App    *desk.App
	Target remote.Target
	Dial   desk.DialOptions
	// Workspace stays the same wherever a conversation's shell goes. "": found when a task starts.
	Workspace string
	Limits    Limits
	Log       func(string) // is told what no caller can be; may be called concurrently
}

// A Service is safe for concurrent use.
type Service struct {
	Options
	store   *store
	metrics metrics
	slots   chan struct{}

	draining, stopped context.Context
	drain, stop       context.CancelFunc
	work, tidying     sync.WaitGroup

	mu            sync.Mutex
	admitted      int
	tasks         map[string]*live
	conversations map[string]*conversation
}

// Open opens the task store, and marks as interrupted what an earlier run left unfinished.
func Open(o Options) (*Service, error) {
	store, err := openStore(filepath.Join(o.App.Config.Home, "service"))
	if err != nil {
		return nil, err
	}
	s := &Service{
		Options: o, store: store, slots: make(chan struct{}, o.Limits.Running),
		tasks: map[string]*live{}, conversations: map[string]*conversation{},
		metrics: metrics{tasks: map[event.Status]int{}, actions: map[event.Fate]int{}},
	}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.stopped, s.stop = context.WithCancel(context.Background())
	s.tidying.Go(s.tidy)
	return s, nil
}

func (s *Service) tidy() {
	for tick := time.Tick(time.Minute); ; {
		select {
		case <-s.draining.Done():
			return
		case now := <-tick:
			s.evict(s.Limits.Idle, now.Add(-s.Limits.Patience))
			s.report(s.store.tidy(now))
		}
	}
}

func (s *Service) report(err error) {
	if err != nil {
		s.Log(hint.Text(err))
	}
}

// Room says why work would not be taken on now, for a protocol that settles its HTTP status first.
func (s *Service) Room() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.room()
}

func (s *Service) room() error {
	switch {
	case s.Draining():
		return hint.Errorf("try again once it is back", "%w", ErrDraining)
	case s.admitted >= s.Limits.Running+s.Limits.Queue:
		s.metrics.turnAway()
		return hint.Errorf("try again shortly", "%w: it runs %d tasks at once and queues %d", ErrBusy, s.Limits.Running, s.Limits.Queue)
	}
	return nil
}

// admit takes a piece of work on, until done is called. Its context ends if the service has to stop.
func (s *Service) admit(ctx context.Context) (_ context.Context, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.room(); err != nil {
		return nil, nil, err
	}
	s.admitted++
	s.work.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(s.stopped, func() { cancel(errStopped) })
	return ctx, sync.OnceFunc(func() {
		forget()
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.admitted--
		s.work.Done()
	}), nil
}

// With lends do the desk of the named conversation, within the limits, one caller at a time. The
// desk's questions and events go to ui meanwhile. The name "" is a conversation that ends with do.
func (s *Service) With(ctx context.Context, name string, ui desk.UI, do func(context.Context, *desk.Desk) error) error {
	ctx, done, err := s.admit(ctx)
	if err != nil {
		return err
	}
	defer done()
	return s.inConversation(ctx, name, ui, do)
}

// Do carries out a task while its caller waits, and does not store it. The error says why the
// task was not taken on; anything later is told by the Result event.
func (s *Service) Do(ctx context.Context, r Request, ui desk.UI) (event.Event, error) {
	if err := r.check(); err != nil {
		return event.Event{}, err
	}
	ctx, done, err := s.admit(ctx)
	if err != nil {
		return event.Event{}, err
	}
	defer done()
	return s.carryOut(ctx, r, ui), nil
}

func (s *Service) carryOut(ctx context.Context, r Request, ui desk.UI) (result event.Event) {
	began := time.Now()
	var barred []string
	sink := func(e event.Event) {
		if e.Type == event.End && (e.Outcome.Fate == event.Denied || e.Outcome.Fate == event.Unapproved) {
			barred = append(barred, NotRun(*e.Action, *e.Outcome))
		}
		ui.Sink(e)
	}
	err := s.inConversation(ctx, r.Conversation, desk.UI{Approver: ui.Approver, Sink: sink}, func(ctx context.Context, d *desk.Desk) error {
		d.Seed(r.Earlier)
		result, _ = d.Task(ctx, r.Text, r.Attachments...)
		return nil
	})
	if err != nil {
		result = desk.Unstarted(ctx, err)
	}
	if cause := context.Cause(ctx); result.Status == event.Interrupted && cause != nil && !errors.Is(cause, context.Canceled) {
		result.Text = cause.Error()
	}
	if result.Status == event.Refused && barred != nil {
		result.Hint = strings.Join(slices.Compact(barred), "\n")
	}
	result.Text, result.Hint = s.App.Masker.Mask(result.Text), s.App.Masker.Mask(result.Hint)
	s.metrics.task(result, time.Since(began))
	return result
}

// NotRun says which action was refused or needs approving, and why.
func NotRun(a event.Action, o event.Outcome) string {
	opening := "Not run: "
	if o.Fate == event.Denied {
		opening = "Refused: "
	}
	return opening + plain.Line(plain.Clip(a.Command, 500)) + " (" + o.Note + ")"
}

// Wording is a task's Result as one text: the answer, and what was refused or needs approving.
func Wording(result event.Event) string {
	if result.Text == "" || result.Hint == "" {
		return cmp.Or(result.Text, result.Hint)
	}
	return result.Text + "\n\n" + result.Hint
}

// Draining reports whether the service has stopped taking on work.
func (s *Service) Draining() bool { return s.draining.Err() != nil }

// Stopping is closed once the service has stopped taking on work.
func (s *Service) Stopping() <-chan struct{} { return s.draining.Done() }

// Drain takes on no more work, and waits for the rest. Tasks that wait for an approval are
// interrupted at once, and the others when ctx ends.
func (s *Service) Drain(ctx context.Context) {
	s.mu.Lock()
	s.drain()
	s.mu.Unlock()
	defer context.AfterFunc(ctx, s.stop)()
	s.work.Wait()
}

// Close interrupts what is still at work, and closes every shell.
func (s *Service) Close() error {
	s.stop()
	s.Drain(s.stopped)
	s.tidying.Wait()
	s.evict(0, time.Time{})
	return s.store.close()
}
