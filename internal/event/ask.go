package event

import (
	"context"
	"errors"
)

// ErrNobody is an Approver's answer when no person can be asked.
var ErrNobody = errors.New("nobody is there to answer")

// An Approver puts questions to the user, one at a time. Both methods return
// ctx.Err() once ctx is cancelled.
type Approver interface {
	// Approve asks whether an action may run. The second confirmation of a
	// high-risk action is a further call, with Again set.
	Approve(ctx context.Context, p Proposal) (Verdict, error)
	// Ask puts any other question, and returns an option's ID or the text typed.
	// It returns context.Canceled if the user dismisses the question.
	Ask(ctx context.Context, q Question) (string, error)
}

// A Proposal is an action that waits for an OK.
type Proposal struct {
	Action   Action `json:"action"`
	Editable bool   `json:"editable"`
	Rule     string `json:"rule,omitempty"` // what Allow and Save would allow; "" if they are not on offer
	HighRisk bool   `json:"high_risk,omitempty"`
	Again    bool   `json:"again,omitempty"`
}

// A Choice is an answer to a Proposal.
type Choice string

// The answers to a Proposal. Anything else counts as Reject.
const (
	Run    Choice = "run"
	Edit   Choice = "edit"
	Reject Choice = "reject"
	Allow  Choice = "allow" // run, and allow the rule until belay exits
	Save   Choice = "save"  // the same, and save the rule
)

// A Verdict is a Choice with its text: the edited command, or the reason for a rejection.
type Verdict struct {
	Choice Choice `json:"choice"`
	Text   string `json:"text,omitempty"`
}

// A Question offers options or, with none, takes a line of text.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options,omitempty"`
	Default string   `json:"default,omitempty"` // text to start from
	Secret  bool     `json:"secret,omitempty"`  // the text is not shown as it is typed
}

// An Option is one answer to a Question.
type Option struct {
	ID    string `json:"id"`
	Key   string `json:"key,omitempty"` // one character that picks it in a terminal
	Label string `json:"label"`
}

// Confirm asks a question that has the answers yes and no.
func Confirm(ctx context.Context, a Approver, text string) (bool, error) {
	answer, err := a.Ask(ctx, Question{Text: text, Options: []Option{{"yes", "y", "yes"}, {"no", "n", "no"}}})
	return err == nil && answer == "yes", err
}

// Nobody is the Approver of an unattended run.
type Nobody struct{}

// Approve returns ErrNobody.
func (Nobody) Approve(context.Context, Proposal) (Verdict, error) { return Verdict{}, ErrNobody }

// Ask returns ErrNobody.
func (Nobody) Ask(context.Context, Question) (string, error) { return "", ErrNobody }
