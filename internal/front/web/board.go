package web

import (
	"context"
	"slices"
	"sync"

	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/plain"
)

const (
	maxCards     = 500
	maxCardBytes = 1 << 20 // of all of a tab's cards
	maxCardText  = 128 << 10
	maxOutput    = 16 << 10 // of one action, head and tail
)

// A status is all that the page shows of a tab, beside its screen and its cards.
type status struct {
	ID           string       `json:"id"`
	Host         string       `json:"host"`
	Dir          string       `json:"dir"`
	Phase        string       `json:"phase"`             // connecting, ready or ended
	Running      string       `json:"running,omitempty"` // the user's own command
	Busy         bool         `json:"busy,omitempty"`
	Exit         int          `json:"exit,omitempty"`
	Failure      *problem     `json:"failure,omitempty"`
	Model        *string      `json:"model,omitempty"` // "" if there is none, and nil until that is known
	Spent        event.Usage  `json:"spent"`
	Conversation string       `json:"conversation"`
	Progress     *event.Event `json:"progress,omitempty"`
	Waiting      *question    `json:"waiting,omitempty"`
	Changes      int          `json:"changes"`   // grows whenever files or the ledger may have changed
	FirstCard    int          `json:"firstCard"` // earlier ones are forgotten
}

// A card is one entry of the Agent view.
type card struct {
	ID      int            `json:"id"`
	Kind    string         `json:"kind"` // user, reasoning, text, action, result, printed, notice or error
	Text    string         `json:"text"`
	Hint    string         `json:"hint,omitempty"`
	Action  *event.Action  `json:"action,omitempty"`
	Outcome *event.Outcome `json:"outcome,omitempty"`
	Shell   bool           `json:"shell,omitempty"` // the action is a command
	Status  event.Status   `json:"status,omitempty"`
	Usage   *event.Usage   `json:"usage,omitempty"`
	Task    string         `json:"task,omitempty"` // set on a result if there is something to undo

	revision int
	live     *host.Capture
}

func (c *card) bytes() int {
	n := len(c.Text)
	if c.Action != nil {
		n += len(c.Action.Command) + len(c.Action.Diff) + maxOutput/4
	}
	return n
}

// A board is a tab's status and cards. A browser is sent what has changed since it last looked,
// so a slow one holds up nothing and misses nothing.
type board struct {
	mu       sync.Mutex
	status   status
	cards    []*card
	revision int
	changed  chan struct{}

	open    *card  // the one that more text or output goes to
	task    string // the id of the task at hand
	altered bool   // it has changed something
}

// A state message brings a browser up to date.
type state struct {
	Type   string `json:"type"`
	Status status `json:"status"`
	Cards  []card `json:"cards"`
}

func (b *board) update(do func(*status)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.revision++
	do(&b.status)
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

func (b *board) look() status {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.status
}

// since waits for a revision later than seen.
func (b *board) since(ctx context.Context, seen int) (s state, revision int, err error) {
	b.mu.Lock()
	if b.revision == seen {
		if b.changed == nil {
			b.changed = make(chan struct{})
		}
		changed := b.changed
		b.mu.Unlock()
		select {
		case <-ctx.Done():
			return s, seen, ctx.Err()
		case <-changed:
		}
		b.mu.Lock()
	}
	defer b.mu.Unlock()
	s = state{"state", b.status, []card{}}
	for _, c := range b.cards {
		if c.revision > seen {
			if s.Cards = append(s.Cards, *c); c.live != nil {
				s.Cards[len(s.Cards)-1].Text = c.live.String()
			}
		}
	}
	return s, b.revision, nil
}

func (b *board) post(c card) { b.update(func(*status) { b.add(c) }) }

// replace puts other cards in the place of all.
func (b *board) replace(cards []card) {
	b.update(func(s *status) {
		s.FirstCard, b.cards, b.open = s.FirstCard+len(b.cards), nil, nil
		for _, c := range cards {
			b.add(c)
		}
	})
}

// The methods below run inside update.

func (b *board) add(c card) *card {
	c.ID, c.revision, c.Text = b.status.FirstCard+len(b.cards), b.revision, plain.Clip(c.Text, maxCardText)
	if c.Action != nil {
		shown := *c.Action
		shown.Command, shown.Diff, shown.Paths = plain.Clip(shown.Command, maxCardText), plain.Clip(shown.Diff, maxCardText), nil
		c.Action, c.Shell = &shown, shown.Shell
	}
	b.cards = append(b.cards, &c)
	keep, bytes := 0, 0
	for _, old := range slices.Backward(b.cards) {
		if bytes += old.bytes(); keep == maxCards || keep > 0 && bytes > maxCardBytes {
			break
		}
		keep++
	}
	b.status.FirstCard += len(b.cards) - keep
	b.cards = slices.Delete(b.cards, 0, len(b.cards)-keep)
	return &c
}

// take turns an event into cards.
func (b *board) take(e event.Event) {
	switch e.Type {
	case event.Task:
		b.task, b.altered, b.status.Model = e.TaskID, false, &e.Model
	case event.Request:
		b.open = nil
	case event.Reasoning, event.Text:
		if b.open == nil || b.open.Kind != string(e.Type) || len(b.open.Text) > maxCardText {
			b.open = b.add(card{Kind: string(e.Type)})
		}
		b.open.Text, b.open.revision = b.open.Text+e.Text, b.revision
	case event.Start:
		b.open = b.add(card{Kind: "action", Action: e.Action, live: host.NewCapture(maxOutput)})
	case event.Output:
		if b.open != nil && b.open.live != nil {
			_, _ = b.open.live.Write([]byte(e.Text))
			b.open.revision = b.revision
		}
	case event.End:
		b.end(e)
	case event.Progress:
		if b.status.Progress = &e; e.Text == "" {
			b.status.Progress = nil
		}
	case event.Notice:
		b.add(card{Kind: "notice", Text: e.Text, Hint: e.Hint})
	case event.Result:
		b.result(e)
	}
}

func (b *board) end(e event.Event) {
	c := b.open
	if c == nil || c.live == nil {
		c = b.add(card{Kind: "action", Action: e.Action})
	}
	outcome := *e.Outcome
	c.Text, outcome.Output = clipped(outcome.Output), ""
	c.Outcome, c.live, c.revision, b.open = &outcome, nil, b.revision, nil
	if outcome.LedgerID != "" {
		b.status.Changes++
	}
	b.altered = b.altered || outcome.Changed != ""
}

func (b *board) result(e event.Event) {
	c := card{Kind: "result", Status: e.Status, Text: e.Text, Hint: e.Hint, Usage: e.Usage}
	// The answer has been streamed already: it moves into the summary.
	if last := b.open; last != nil && last.Kind == "text" && (e.Status == event.Done || last.Text == e.Text) {
		last.Text, last.revision = "", b.revision
	}
	if b.altered {
		c.Task = b.task
	}
	b.add(c)
	b.open, b.task, b.altered, b.status.Progress = nil, "", false, nil
}

func clipped(output string) string {
	kept := host.NewCapture(maxOutput)
	_, _ = kept.Write([]byte(output))
	return kept.String()
}
