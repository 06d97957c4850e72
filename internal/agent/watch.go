package agent

import (
	"encoding/json"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model"
)

const (
	maxFailures = 10 // in a task
	maxTries    = 2  // of one failing call, with nothing changed in between
	maxRepeats  = 2  // of one call in a row
	maxUnusable = 3  // replies in a row
)

// A watch notices a task that goes round in circles.
type watch struct {
	last      string
	repeats   int
	failures  int
	unusables int
	failed    map[string]int
}

// identity is the same for calls that differ only in spacing and the order of their arguments.
func identity(call model.Call) string {
	var args any
	_ = json.Unmarshal(call.Args, &args)
	canonical, _ := json.Marshal(args)
	return call.Name + string(canonical)
}

const tryOtherwise = "say more about what you want, or choose a stronger model"

// before returns a warning to add to the call's result, or why it will not run, or an error that ends the task.
func (w *watch) before(call model.Call) (warning, blocked string, err error) {
	id := identity(call)
	if id != w.last {
		w.last, w.repeats = id, 0
	}
	w.unusables = 0
	switch w.repeats++; {
	case w.repeats > maxRepeats:
		return "", "", hint.Errorf(tryOtherwise, "the model kept repeating the same %s call", call.Name)
	case w.failed[id] >= maxTries:
		return "", "this has failed twice and nothing has changed since, so it was not run again; try another way", nil
	case w.repeats == maxRepeats:
		return "Warning: this call repeats the last one. Doing so again ends the task; use what you have, or do something else.", "", nil
	}
	return "", "", nil
}

func (w *watch) after(call model.Call, o event.Outcome) error {
	if o.OK() {
		// After a change, the same test deserves another run.
		if o.Changes {
			clear(w.failed)
		}
		return nil
	}
	if w.failed == nil {
		w.failed = map[string]int{}
	}
	w.failed[identity(call)]++
	if w.failures++; w.failures >= maxFailures {
		return hint.Errorf(tryOtherwise, "stopped after %d failed attempts", w.failures)
	}
	return nil
}

func (w *watch) unusable(why string) error {
	if w.unusables++; w.unusables >= maxUnusable {
		return hint.Errorf(tryOtherwise, "the model gave %d replies that could not be used: %s", w.unusables, why)
	}
	return nil
}
