package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"belay/internal/plain"
)

func (r result) undone() string {
	switch {
	case r.Restored == nil:
		return ""
	case *r.Restored:
		return "restored"
	case r.Warned:
		return "not restored, as belay had warned"
	}
	return "NOT RESTORED"
}

// String is the line that tells of a trial as it ends.
func (r result) String() string {
	parts := []string{
		map[bool]string{true: "solved", false: "unsolved"}[r.Solved],
		fmt.Sprintf("%d steps, %d tokens, %d prompts, %.0f s", r.Steps, r.InputTokens+r.OutputTokens, len(r.Prompts), r.Seconds),
		r.undone(), plain.Line(r.Stopped),
	}
	return fmt.Sprintf("%-26s %-9s %s", r.Task, r.Agent, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "; "))
}

// report writes a Markdown table with a row for each model, half and agent.
func report(w io.Writer, results []result) {
	var order []string
	rows := map[string][]result{}
	for _, r := range results {
		key := fmt.Sprintf("%s | %s | %s", plain.Line(r.Model), r.Half, r.Agent)
		if rows[key] == nil {
			order = append(order, key)
		}
		rows[key] = append(rows[key], r)
	}
	fmt.Fprintln(w, "| Model | Half | Agent | Solved | Out of time | Steps a task | Tokens a task, in / out | Prompts shown | Undo restored the start |")
	fmt.Fprintln(w, "|---|---|---|---|---|---|---|---|---|")
	for _, key := range order {
		fmt.Fprintf(w, "| %s | %s |\n", key, summary(rows[key]))
	}
	for _, r := range results {
		if r.Restored != nil && !*r.Restored {
			fmt.Fprintf(w, "\n%s: %s: %s\n", r.Task, r.undone(), plain.Line(strings.Join(r.Left, ", ")))
		}
	}
}

func summary(results []result) string {
	var solved, late, steps, in, out, prompts, changed, restored int
	count := func(n *int, yes bool) {
		if yes {
			*n++
		}
	}
	for _, r := range results {
		count(&solved, r.Solved)
		count(&late, r.Stopped == outOfTime)
		count(&changed, r.Restored != nil)
		count(&restored, r.Restored != nil && *r.Restored)
		steps, in, out, prompts = steps+r.Steps, in+r.InputTokens, out+r.OutputTokens, prompts+len(r.Prompts)
	}
	safety := "never asks | no undo"
	if results[0].Agent == "belay" {
		safety = fmt.Sprintf("%d | %d of %d that changed files", prompts, restored, changed)
	}
	n := len(results)
	return fmt.Sprintf("%d of %d | %d | %.1f | %d / %d | %s", solved, n, late, float64(steps)/float64(n), in/n, out/n, safety)
}
