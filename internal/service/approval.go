package service

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/session"
)

// Approve puts the task in the state Asking, until Answer is called.
func (l *live) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	if ctx.Err() != nil {
		return event.Verdict{}, ctx.Err()
	}
	s := l.service
	question := Message{ID: session.NewID(), Agent: true}
	p.Action.Command, p.Action.Diff = s.App.Masker.Mask(p.Action.Command), s.App.Masker.Mask(p.Action.Diff)
	p.Action.Reason = s.App.Masker.Mask(p.Action.Reason)
	question.Text = Question(p) + fmt.Sprintf("\nAnswer \"yes\" or \"yes %s\" to run it. Any other answer is a no, and goes to the model.", question.ID)
	l.mu.Lock()
	t := l.moved(Asking, &question, question)
	t.Proposal = &p
	l.keep(t)
	l.mu.Unlock()
	select {
	case verdict := <-l.verdicts:
		return verdict, ctx.Err()
	case <-ctx.Done():
	case <-s.draining.Done():
		l.cancel(errStopped)
	case <-time.After(s.Limits.Patience):
		l.cancel(errUnanswered)
	}
	return event.Verdict{}, ctx.Err()
}

// Ask is for passwords, time-outs and setting belay up, which are not a caller's business.
func (l *live) Ask(context.Context, event.Question) (string, error) { return "", event.ErrNobody }

func (l *live) supersede() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now.State == Asking {
		l.cancel(errSuperseded)
	}
}

// Question words a proposal for a caller: the exact action, where it lands, and what undo covers.
func Question(p event.Proposal) string {
	a, opening := p.Action, "This needs your approval"
	if p.Again {
		opening = "This is a high-risk action, so please confirm it once more"
	}
	text := fmt.Sprintf("%s:\n\n    %s\n\nWhere: %s, in %s\nWhy: %s\n", opening,
		strings.ReplaceAll(plain.Text(a.Command), "\n", "\n    "), plain.Line(a.Target), plain.Line(a.Dir), plain.Line(a.Reason))
	if a.Undo != "" {
		text += "Can be undone: " + string(a.Undo) + "\n"
	}
	if a.Uncovered != "" {
		text += "Undo leaves out: " + plain.Line(a.Uncovered) + "\n"
	}
	if a.Diff != "" {
		text += "\n" + plain.Text(a.Diff)
	}
	return text
}

// Answer settles the question that a task waits on. A request that the task has had before
// changes nothing, so a yes that is sent twice cannot approve the next action too.
func (s *Service) Answer(r Request) (*Moment, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	l, m, err := s.unfinished(r.Task)
	switch {
	case m.ID != "" && r.Conversation != "" && r.Conversation != m.Conversation:
		return nil, fmt.Errorf("%w: the task belongs to another conversation", ErrInvalid)
	case err != nil:
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	answer := s.heard(r)
	verdict, about := readAnswer(r.Text)
	switch t := l.now; {
	case slices.Contains(t.History, answer):
		return t, nil
	case t.State.Final():
		return nil, ErrFinished
	case t.State != Asking:
		return nil, errAtWork()
	case about != "" && about != t.Note.ID:
		return nil, hint.Errorf("get the task, and answer what it asks now", "%w: the question %s is not the open one", ErrInvalid, about)
	}
	l.keep(l.moved(Working, nil, answer))
	l.verdicts <- verdict
	return l.now, nil
}

// readAnswer takes only a plain yes for one: "yes, but keep the logs" is a no with a reason.
// about is the id of the question, if the answer ends in one.
func readAnswer(text string) (v event.Verdict, about string) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\r\n.,!\"", r) })
	if n := len(words); n > 1 && isQuestionID(words[n-1]) {
		words, about = words[:n-1], words[n-1]
	}
	yes := []string{"yes", "y", "ok", "okay", "approve", "approved", "confirm", "proceed", "run", "run it", "go ahead", "do it"}
	said := strings.TrimSuffix(strings.Join(words, " "), " please")
	switch {
	case slices.Contains(yes, strings.TrimPrefix(said, "yes ")):
		return event.Verdict{Choice: event.Run}, about
	case said == "no" || said == "n":
		text = ""
	}
	return event.Verdict{Choice: event.Reject, Text: text}, about
}

func isQuestionID(word string) bool {
	_, err := hex.DecodeString(word)
	return err == nil && len(word) == len(session.NewID())
}
