// Package event is all that a front end sees of belay: one ordered stream of
// events going out, and questions that it answers.
package event

import "fmt"

// A Type names a kind of event.
type Type string

// The kinds of event, roughly in the order in which a task has them.
const (
	Task      Type = "task"      // a task starts: Text, TaskID, Conversation, Model, Target
	Request   Type = "request"   // the model is being asked
	Reasoning Type = "reasoning" // a piece of the model's reasoning: Text
	Text      Type = "text"      // a piece of the model's reply: Text
	Approval  Type = "approval"  // a question was answered: Action, Text is the choice
	Start     Type = "action"    // an action starts: Action
	Output    Type = "output"    // a piece of its raw, unmasked output: Text, Stream
	End       Type = "outcome"   // an action ended, or did not run: Action, Outcome
	Progress  Type = "progress"  // slow work goes on: Text, Done, Total; empty Text ends it
	Notice    Type = "notice"    // something that the user should know: Text, Hint
	Result    Type = "result"    // the task's last event: Status, Text, Hint, Usage
)

// A Status is how a task ended.
type Status string

// The ways in which a task ends.
const (
	Done        Status = "done"
	Failed      Status = "failed"
	Refused     Status = "refused"
	Budget      Status = "budget"
	Interrupted Status = "interrupted"
)

// An Event is one thing that happened. Its JSON is what "belay -p --json" prints.
type Event struct {
	Type         Type     `json:"type"`
	Status       Status   `json:"status,omitempty"`
	Text         string   `json:"text"`
	Hint         string   `json:"hint,omitempty"`
	Stream       string   `json:"stream,omitempty"` // stdout or stderr
	TaskID       string   `json:"task,omitempty"`
	Conversation string   `json:"conversation,omitempty"`
	Model        string   `json:"model,omitempty"`
	Target       string   `json:"target,omitempty"`
	Action       *Action  `json:"action,omitempty"`
	Outcome      *Outcome `json:"outcome,omitempty"`
	Usage        *Usage   `json:"usage,omitempty"`
	Done         int64    `json:"done,omitempty"`
	Total        int64    `json:"total,omitempty"`
}

// A Sink takes events in order, one at a time. It may block; events are never dropped.
type Sink func(Event)

// Progress sends a Progress event.
func (s Sink) Progress(text string, done, total int64) {
	s(Event{Type: Progress, Text: text, Done: done, Total: total})
}

// Notice sends a Notice event.
func (s Sink) Notice(text string) { s(Event{Type: Notice, Text: text}) }

// Usage is what a task or a conversation has cost.
type Usage struct {
	InputTokens  int     `json:"input_tokens"` // cached ones included
	OutputTokens int     `json:"output_tokens"`
	USD          float64 `json:"usd"`
	Unpriced     bool    `json:"unpriced,omitempty"` // USD leaves out a model with no known price
}

// Coverage says how much of an action undo can take back.
type Coverage string

// The degrees of coverage. An action that changes nothing has none.
const (
	Undoable    Coverage = "yes"
	Partly      Coverage = "partly"
	NotUndoable Coverage = "no"
)

// An Action is something that the gate has judged.
type Action struct {
	ID        string   `json:"id"`
	Tool      string   `json:"tool"`
	Command   string   `json:"command"` // the exact command, or the tool and its arguments
	Target    string   `json:"target"`
	Dir       string   `json:"dir"`
	Class     string   `json:"class"`
	Reason    string   `json:"reason"`
	Undo      Coverage `json:"undoable,omitempty"`
	Uncovered string   `json:"uncovered,omitempty"` // what undo will not take back
	Confined  bool     `json:"confined,omitempty"`
	Diff      string   `json:"diff,omitempty"`  // an edit's preview
	Paths     []string `json:"paths,omitempty"` // what it is known to write
	Edit      *Rewrite `json:"-"`               // the same edit as whole texts, masked alike
	Shell     bool     `json:"-"`               // Command is shell text, which may read the keyboard
}

// BeyondUndo reports whether undo will miss some or all of what the action does.
func (a Action) BeyondUndo() bool { return a.Undo == Partly || a.Undo == NotUndoable }

// A Fate is what the gate did with an action.
type Fate string

// The fates of an action.
const (
	Ran        Fate = "ran"
	Denied     Fate = "refused"        // by policy; no answer could change that
	Rejected   Fate = "rejected"       // by the user
	Unapproved Fate = "needs_approval" // nobody was there to ask
	Broken     Fate = "error"          // it could not be run, or not followed to its end
)

// An Outcome is what came of an action. Its texts are masked.
type Outcome struct {
	Fate        Fate   `json:"fate"`
	Output      string `json:"output"`
	Stderr      string `json:"stderr,omitempty"`
	ExitCode    int    `json:"exit_code"`
	Truncated   bool   `json:"truncated,omitempty"`
	TimedOut    bool   `json:"timed_out,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	Unknown     bool   `json:"unknown,omitempty"` // the link dropped while it ran
	Changes     bool   `json:"-"`                 // the action was of a kind that changes something
	Note        string `json:"note,omitempty"`    // why it did not run, or what else to know
	Changed     string `json:"changed,omitempty"` // one line on what changed
	LedgerID    string `json:"ledger_id,omitempty"`
	DurationMS  int64  `json:"duration_ms"`
}

// OK reports whether the action ran and succeeded.
func (o Outcome) OK() bool { return o.Fate == Ran && o.ExitCode == 0 }

// String words the usage for people.
func (u Usage) String() string {
	cost := fmt.Sprintf("$%.4f", u.USD)
	switch {
	case u.Unpriced && u.USD == 0:
		cost = "price unknown"
	case u.Unpriced:
		cost = "over " + cost
	}
	return fmt.Sprintf("%d tokens in, %d out · %s", u.InputTokens, u.OutputTokens, cost)
}

// ExitCode is the status that belay ends with after a task that ended so.
func (s Status) ExitCode() int {
	return map[Status]int{Failed: 1, Refused: 3, Budget: 4, Interrupted: 130}[s]
}

// A Rewrite is a file's text before and after a change.
type Rewrite struct {
	Path     string // absolute
	Old, New string
	Created  bool
}
