package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/plain"
	"belay/internal/undo"
)

const (
	maxTasks = 200
	maxDiffs = 300
)

// inLedger gives a route the ledger of the tab's host, narrowed to the id in the path if there is one.
func (s *Server) inLedger(handle func(desk.Ledger, *http.Request) (any, error)) route {
	return s.inTab(func(t *tab, _ http.ResponseWriter, r *http.Request) (answer any, err error) {
		aside, err := t.seat.Aside(r.Context())
		if err != nil {
			return nil, err
		}
		defer t.noteWrite(r)
		err = aside.Ledger(r.Context(), func(l desk.Ledger) (err error) {
			l.ID, l.Force = r.PathValue("id"), r.URL.Query().Has("force")
			answer, err = handle(l, r)
			return err
		})
		return answer, err
	})
}

// noteWrite has every browser look at the files and the ledger again, if r could change them.
func (t *tab) noteWrite(r *http.Request) {
	if r.Method != http.MethodGet {
		t.board.update(func(s *status) { s.Changes++ })
	}
}

// A task is one entry of the timeline.
type task struct {
	ID    string    `json:"id"`
	Text  string    `json:"text"`
	Dir   string    `json:"dir"`
	Time  time.Time `json:"time"`
	Steps []step    `json:"steps"`
}

type step struct {
	ID        string         `json:"id"`
	Command   string         `json:"command"`
	Changed   string         `json:"changed"`
	Undoable  event.Coverage `json:"undoable"`
	Uncovered string         `json:"uncovered,omitempty"`
	Undone    bool           `json:"undone"`
}

// listTasks lists the newest first.
func listTasks(l desk.Ledger, _ *http.Request) (any, error) {
	records, err := l.Log()
	tasks, byID := []*task{}, map[string]*task{}
	for _, r := range records {
		t := byID[r.Task]
		if t == nil {
			t = &task{ID: r.Task, Text: plain.Clip(r.TaskText, 300), Dir: cmp.Or(r.Workspace, r.Dir), Time: r.Time}
			tasks, byID[r.Task] = append(tasks, t), t
		}
		t.Steps = append(t.Steps, step{r.ID, plain.Clip(r.Command, 300), r.Summary(), r.Undoable, r.Uncovered, r.Undone})
	}
	slices.Reverse(tasks)
	return tasks[:min(len(tasks), maxTasks)], err
}

func showDiff(l desk.Ledger, r *http.Request) (any, error) {
	diffs, err := l.Diff(r.Context())
	if errors.Is(err, undo.ErrNothing) {
		err = nil
	}
	shown := min(len(diffs), maxDiffs)
	return map[string]any{"files": append([]undo.FileDiff{}, diffs[:shown]...), "more": len(diffs) - shown}, err
}

func apply(do func(desk.Ledger, context.Context) (undo.Report, error)) func(desk.Ledger, *http.Request) (any, error) {
	return func(l desk.Ledger, r *http.Request) (any, error) {
		// A reload does not stop it halfway.
		report, err := do(l, context.WithoutCancel(r.Context()))
		return map[string]any{"text": reportText(report), "conflicts": len(report.Conflicts), "partial": len(report.NotUndone) > 0}, err
	}
}

// reportText leaves out the advice on flags and on repeating the command: the timeline has buttons.
func reportText(r undo.Report) string {
	lines := slices.DeleteFunc(strings.Split(r.String(), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "belay ") && strings.Contains(line, " "+r.Verb+" --force") || strings.HasPrefix(line, "without it,")
	})
	return strings.Join(lines, "\n")
}
