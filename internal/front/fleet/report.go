package fleet

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/event"
	"belay/internal/plain"
)

// ExitCode is that of the first host that did not succeed.
func (r Report) ExitCode() int {
	for _, h := range r.Hosts {
		if h.ExitCode != 0 {
			return h.ExitCode
		}
	}
	if slices.ContainsFunc(r.Hosts, func(h Host) bool { return h.Status == Skipped }) {
		return event.Interrupted.ExitCode()
	}
	return 0
}

// String shows each distinct result once, under the names of its hosts. It is safe for a terminal.
func (r Report) String() string {
	var distinct []Host
	names := map[Host][]string{}
	for _, h := range r.Hosts {
		name := h.Target
		if h.Target = ""; names[h] == nil {
			distinct = append(distinct, h)
		}
		names[h] = append(names[h], name)
	}
	var b strings.Builder
	for _, h := range distinct {
		status := string(h.Status)
		if h.Status == event.Failed {
			status += fmt.Sprintf(", exit %d", h.ExitCode)
		}
		fmt.Fprintf(&b, "== %s (%s)\n", plain.Line(strings.Join(names[h], ", ")), status)
		for _, text := range []string{h.Text, h.Stderr, h.Note, h.Changed} {
			for line := range strings.Lines(text) {
				// Indented, so that no output can pass for another host's heading.
				b.WriteString("   " + plain.Text(strings.TrimRight(line, "\r\n")) + "\n")
			}
		}
	}
	return b.String() + r.summary()
}

func (r Report) summary() string {
	var order []event.Status
	counts, changed := map[event.Status]int{}, false
	for _, h := range r.Hosts {
		if counts[h.Status]++; counts[h.Status] == 1 {
			order = append(order, h.Status)
		}
		changed = changed || h.Changed != ""
	}
	var facts []string
	for _, status := range order {
		facts = append(facts, fmt.Sprintf("%d %s", counts[status], status))
	}
	if r.Usage.InputTokens > 0 {
		facts = append(facts, r.Usage.String())
	}
	if changed {
		facts = append(facts, "belay undo "+r.Task+" takes it back on all of them")
	}
	return strings.Join(facts, " · ")
}

// Lines are the report as JSON objects: one for each host, and then the result.
func (r Report) Lines() []any {
	type line struct {
		Type string `json:"type"`
		Host
	}
	result := event.Event{Type: event.Result, Status: event.Done, Text: r.summary(), TaskID: r.Task, Usage: &r.Usage}
	var lines []any
	for _, h := range r.Hosts {
		lines = append(lines, line{"host", h})
		if result.Status == event.Done {
			result.Status = h.Status
		}
	}
	switch result.Status {
	case Unreachable:
		result.Status = event.Failed
	case Skipped:
		result.Status = event.Interrupted
	}
	return append(lines, result)
}
