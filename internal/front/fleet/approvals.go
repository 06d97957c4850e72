package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"belay/internal/event"
	"belay/internal/remote"
)

// approvals put each distinct question to the user once, in the name of the whole fleet.
type approvals struct {
	user      event.Approver
	everyone  string
	dismissed atomic.Bool

	asking  sync.Mutex
	answers map[occasion]event.Verdict
}

// A question is all of a proposal that the answer depends on.
type question struct {
	command, diff, class, uncovered string
	movedTo                         string // the directory, unless it is the one that the host started in
	undo                            event.Coverage
	highRisk, again                 bool
}

// An occasion is the nth time that a host asks a question: one yes is no licence to repeat an action.
type occasion struct {
	question
	n int
}

func newApprovals(user event.Approver, targets []remote.Target) *approvals {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.Name
	}
	return &approvals{user: user, everyone: fmt.Sprintf("%d hosts: %s", len(names), strings.Join(names, ", ")), answers: map[occasion]event.Verdict{}}
}

// A member is one host's Approver.
type member struct {
	*approvals
	name, startDir string
	asked          map[question]int
}

func (m *member) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	m.asking.Lock()
	defer m.asking.Unlock()
	if m.dismissed.Load() {
		return event.Verdict{}, context.Canceled
	}
	a := p.Action
	q := question{a.Command, a.Diff, a.Class, a.Uncovered, "", a.Undo, p.HighRisk, p.Again}
	if a.Dir != m.startDir {
		q.movedTo = a.Dir
	}
	m.asked[q]++
	now := occasion{q, m.asked[q]}
	if verdict, ok := m.answers[now]; ok {
		return verdict, nil
	}
	p.Action.Target, p.Rule = m.everyone, ""
	verdict, err := m.user.Approve(ctx, p)
	if err == nil {
		m.answers[now] = verdict
	}
	m.dismissed.Store(errors.Is(err, context.Canceled))
	return verdict, err
}

// Ask is never shared: a password or a host key belongs to one host.
func (m *member) Ask(ctx context.Context, q event.Question) (string, error) {
	m.asking.Lock()
	defer m.asking.Unlock()
	if m.dismissed.Load() {
		return "", context.Canceled
	}
	q.Text = m.name + ": " + q.Text
	answer, err := m.user.Ask(ctx, q)
	m.dismissed.Store(errors.Is(err, context.Canceled))
	return answer, err
}
