package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/agent"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/session"
)

// What can be wrong with a request about a task.
var (
	ErrInvalid  = errors.New("the request is not valid")
	ErrNoTask   = errors.New("the task was not found")
	ErrFinished = errors.New("the task has finished")
	ErrAtWork   = errors.New("the task is at work")
)

// MaxNameBytes is the length of the longest id that a caller may choose.
const MaxNameBytes = 256

// A Request is a task, or the answer to a task's question.
type Request struct {
	Task         string // a stored task's id
	Conversation string
	Message      string // the caller's id for this request
	Early        bool   // the caller speaks its protocol's early version, which Task remembers for it
	Text         string
	Attachments  []agent.Attachment
	Earlier      []model.Message // from a caller that keeps the conversation itself
}

func (r Request) check() error {
	tooLong := func(a agent.Attachment) bool { return len(a.Text) > desk.MaxTaskBytes }
	switch {
	case strings.TrimSpace(r.Text) == "":
		return fmt.Errorf("%w: the message has no text", ErrInvalid)
	case len(r.Text) > desk.MaxTaskBytes || slices.ContainsFunc(r.Attachments, tooLong):
		return fmt.Errorf("%w: a text may have up to %s", ErrTooLarge, plain.Bytes(desk.MaxTaskBytes))
	case max(len(r.Task), len(r.Conversation), len(r.Message)) > MaxNameBytes:
		return fmt.Errorf("%w: an id may have up to %d bytes", ErrInvalid, MaxNameBytes)
	}
	return nil
}

// A State is how far a task has come.
type State string

// The states of a task.
const (
	Queued    State = "queued"
	Working   State = "working"
	Asking    State = "asking"
	Completed State = "completed"
	Failed    State = "failed" // also for a task that the service's end interrupted
	Refused   State = "refused"
	Canceled  State = "canceled"
)

// Final reports whether nothing more will happen.
func (s State) Final() bool { return s != Queued && s != Working && s != Asking }

// Settled reports whether nothing more will happen until the caller does something.
func (s State) Settled() bool { return s != Queued && s != Working }

// A Message is something that the caller or belay said. Its text is masked.
type Message struct {
	ID    string `json:"id"`
	Agent bool   `json:"agent,omitempty"`
	Text  string `json:"text"`
}

func say(text string) *Message { return &Message{ID: session.NewID(), Agent: true, Text: text} }

// A Task is a stored task at one moment. Its JSON is a stored format.
type Task struct {
	ID           string          `json:"id"`
	Conversation string          `json:"conversation"`
	Early        bool            `json:"early,omitempty"`
	State        State           `json:"state"`
	Updated      time.Time       `json:"updated"`
	Note         *Message        `json:"note,omitempty"`     // the step under way, the question or the answer
	Proposal     *event.Proposal `json:"proposal,omitempty"` // what the question is about
	History      []Message       `json:"history"`
	UndoID       string          `json:"undo_id,omitempty"` // once it has changed something
	Usage        *event.Usage    `json:"usage,omitempty"`
}

// A Moment is one link in the chain of a task's changes. A slow reader misses none, and holds up nobody.
type Moment struct {
	Task
	passed chan struct{} // nil for a task that is not at work in this process
	next   *Moment
}

// Passed is closed once there is a Next.
func (m *Moment) Passed() <-chan struct{} { return m.passed }

// Next is the following moment, once Passed is closed.
func (m *Moment) Next() *Moment { return m.next }

// Until follows the task to the first moment whose state passes the test.
func (m *Moment) Until(ctx context.Context, test func(State) bool) (*Moment, error) {
	for !test(m.State) {
		select {
		case <-m.passed:
			m = m.next
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return m, nil
}
