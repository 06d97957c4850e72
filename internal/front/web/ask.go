package web

import (
	"context"
	"slices"

	"belay/internal/event"
)

// A question waits on a tab's board until some browser answers it.
type question struct {
	ID       int             `json:"id"`
	Proposal *event.Proposal `json:"proposal,omitempty"`
	Question *event.Question `json:"question,omitempty"`
	Retry    bool            `json:"retry,omitempty"` // the secret that was just given did not work

	answered chan answer
}

// An answer names its question, so that a late click never approves the next action.
type answer struct {
	ID        int          `json:"id"`
	Choice    event.Choice `json:"choice"`
	Text      string       `json:"text"`
	Dismissed bool         `json:"dismissed"`
}

// An asker is a tab's Approver.
type asker struct {
	board  *board
	before func()
	turn   chan struct{} // full while a question waits
	asked  int
	last   string // the text of the question before
}

func (a *asker) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	got, err := a.put(ctx, &question{Proposal: &p})
	return event.Verdict{Choice: got.Choice, Text: got.Text}, err
}

func (a *asker) Ask(ctx context.Context, q event.Question) (string, error) {
	got, err := a.put(ctx, &question{Question: &q})
	if err == nil && len(q.Options) > 0 && !slices.ContainsFunc(q.Options, func(o event.Option) bool { return o.ID == got.Text }) {
		return "", context.Canceled
	}
	return got.Text, err
}

func (a *asker) put(ctx context.Context, q *question) (answer, error) {
	select {
	case <-ctx.Done():
		return answer{}, ctx.Err()
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	}
	a.before()
	a.asked++
	q.ID, q.answered = a.asked, make(chan answer, 1)
	a.board.update(func(s *status) {
		if s.Waiting = q; q.Question != nil {
			// ssh asks again in the same words, and says nothing of why.
			q.Retry = q.Question.Secret && s.Phase == "connecting" && q.Question.Text == a.last
			a.last = q.Question.Text
		}
	})
	defer a.board.update(func(s *status) { s.Waiting = nil })
	select {
	case <-ctx.Done():
		return answer{}, ctx.Err()
	case got := <-q.answered:
		if got.Dismissed {
			return answer{}, context.Canceled
		}
		return got, nil
	}
}

// deliver passes on the first answer to the waiting question, and drops any other.
func (a *asker) deliver(got answer) {
	if q := a.board.look().Waiting; q != nil && q.ID == got.ID {
		select {
		case q.answered <- got:
		default:
		}
	}
}
