package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
)

// Why a task was cut short.
var (
	errStopped    = errors.New("interrupted: the service stopped before the task had finished")
	errCanceled   = errors.New("canceled by the caller")
	errSuperseded = errors.New("canceled: a new task came while this one waited for an approval, so that action did not run")
	errUnanswered = errors.New("canceled: the question had no answer in time, so that action did not run")
)

// A live task is one that has not finished.
type live struct {
	service      *Service
	conversation string
	cancel       context.CancelCauseFunc
	verdicts     chan event.Verdict

	mu     sync.Mutex
	now    *Moment
	said   strings.Builder // by the model, since its last action
	undoID string
}

// Submit stores a task and starts it. Ids that the request leaves empty are made up. A finished
// task of the same id is replaced, and one of the same conversation that waits for an approval is canceled.
func (s *Service) Submit(r Request) (*Moment, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	ctx, done, err := s.admit(context.Background())
	if err != nil {
		return nil, err
	}
	r.Task, r.Conversation = cmp.Or(r.Task, uuid.NewString()), cmp.Or(r.Conversation, uuid.NewString())
	first := &Moment{passed: make(chan struct{}), Task: Task{
		ID: r.Task, Conversation: r.Conversation, Early: r.Early, State: Queued, Updated: now(), History: []Message{s.heard(r)},
	}}
	l := &live{service: s, conversation: r.Conversation, verdicts: make(chan event.Verdict, 1), now: first}
	ctx, l.cancel = context.WithCancelCause(ctx)
	earlier, err := s.enrol(l)
	if err != nil {
		done()
		return nil, err
	}
	for _, other := range earlier {
		other.supersede()
	}
	go func() {
		result := s.carryOut(ctx, r, desk.UI{Approver: l, Sink: l.event})
		l.finish(result, context.Cause(ctx), done)
	}()
	return first, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func (s *Service) heard(r Request) Message {
	return Message{ID: cmp.Or(r.Message, uuid.NewString()), Text: s.App.Masker.Mask(r.Text)}
}

// enrol makes a task known, and returns the others of its conversation.
func (s *Service) enrol(l *live) (earlier []*live, err error) {
	t := l.now.Task
	s.mu.Lock()
	if s.tasks[t.ID] != nil {
		s.mu.Unlock()
		return nil, errAtWork()
	}
	for _, other := range s.tasks {
		if other.conversation == l.conversation {
			earlier = append(earlier, other)
		}
	}
	s.tasks[t.ID] = l
	s.mu.Unlock()
	if err := s.store.put(t); err != nil {
		l.finish(desk.Unstarted(context.Background(), err), nil, func() {})
		return nil, err
	}
	return earlier, nil
}

func errAtWork() error {
	return hint.Errorf("wait for it, or send the message as a new task", "%w, and has asked nothing", ErrAtWork)
}

// advance makes t the present moment. The caller holds l.mu.
func (l *live) advance(t Task) {
	old := l.now
	l.now = &Moment{Task: t, passed: make(chan struct{})}
	old.next = l.now
	close(old.passed)
}

// moved is the task in a new state. The caller holds l.mu.
func (l *live) moved(state State, note *Message, remember ...Message) Task {
	t := l.now.Task
	t.State, t.Note, t.Proposal, t.Updated, t.History = state, note, nil, now(), slices.Concat(t.History, remember)
	return t
}

// keep is advance for a moment that is stored as well.
func (l *live) keep(t Task) {
	l.service.report(l.service.store.put(t))
	l.advance(t)
}

func (l *live) event(e event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Type {
	case event.Task:
		l.undoID = e.TaskID
		l.keep(l.moved(Working, nil))
	case event.Request:
		l.said.Reset()
	case event.Text:
		l.said.WriteString(e.Text)
	case event.Start:
		step := strings.TrimSpace(l.said.String() + "\n$ " + plain.Text(e.Action.Command))
		l.said.Reset()
		l.advance(l.moved(Working, say(l.service.App.Masker.Mask(step))))
	case event.End:
		if e.Outcome.Changed != "" && l.now.UndoID == "" {
			t := l.moved(Working, nil)
			t.UndoID = l.undoID
			l.keep(t)
		}
	case event.Notice:
		if l.now.State == Working {
			l.advance(l.moved(Working, say(l.service.App.Masker.Mask(e.Text))))
		}
	}
}

// finish gives up the task's id and its place before anybody hears of its end, so that the
// caller's next request finds both free.
func (l *live) finish(result event.Event, cause error, done func()) {
	state := Failed
	switch {
	case result.Status == event.Done:
		state = Completed
	case result.Status == event.Refused:
		state = Refused
	case result.Status == event.Interrupted && !errors.Is(cause, errStopped):
		state = Canceled
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s, answer := l.service, say(Wording(result))
	t := l.moved(state, answer, *answer)
	t.Usage = result.Usage
	s.report(s.store.put(t))
	s.mu.Lock()
	delete(s.tasks, t.ID)
	s.mu.Unlock()
	done()
	l.advance(t)
}

func (l *live) moment() *Moment {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now
}

func (s *Service) find(id string) (*live, *Moment, error) {
	s.mu.Lock()
	l := s.tasks[id]
	s.mu.Unlock()
	if l != nil {
		return l, l.moment(), nil
	}
	t, err := s.store.get(id)
	return nil, &Moment{Task: t}, err
}

// Get returns a task as it is now.
func (s *Service) Get(id string) (Task, error) {
	_, m, err := s.find(id)
	return m.Task, err
}

// List returns a page of the stored tasks, the most recently changed first.
func (s *Service) List(f Filter) (Page, error) { return s.store.list(f) }

func (s *Service) unfinished(id string) (*live, *Moment, error) {
	l, m, err := s.find(id)
	switch {
	case err == nil && m.State.Final():
		err = ErrFinished
	case err == nil && l == nil:
		err = fmt.Errorf("%w in another belay serve that has the same home", ErrAtWork)
	}
	return l, m, err
}

// Watch returns the present moment of a task. For one that has finished, it comes with ErrFinished.
func (s *Service) Watch(id string) (*Moment, error) {
	_, m, err := s.unfinished(id)
	return m, err
}

// Cancel stops a task and its command, and waits until it has.
func (s *Service) Cancel(ctx context.Context, id string) (Task, error) {
	l, m, err := s.unfinished(id)
	if err != nil {
		return Task{}, err
	}
	l.cancel(errCanceled)
	if m, err = m.Until(ctx, State.Final); err != nil {
		return Task{}, err
	}
	if m.State != Canceled {
		return Task{}, ErrFinished
	}
	return m.Task, nil
}
