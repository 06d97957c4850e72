package agent

import (
	"slices"
	"strings"

	"belay/internal/model"
	"belay/internal/plain"
	"belay/internal/undo"
)

const tagStart = "[action "

// actionTag names a ledger entry in the history. What the model was told is thus read
// from the history itself, and holds for an undo made by another process, too.
func actionTag(id string) string { return tagStart + id + "]" }

// Changed reports whether the conversation has changed any file.
func (h *History) Changed() bool {
	return slices.ContainsFunc(h.Messages, func(m model.Message) bool { return strings.Contains(m.Text, tagStart) })
}

// UndoNotes tells of this conversation's actions that were undone or redone since the model last heard of them.
func (h *History) UndoNotes(ledger []undo.Record) []string {
	const undid, redid = "The user undid ", "The user redid "
	var notes []string
	for _, r := range ledger {
		tag := actionTag(r.ID)
		for _, m := range slices.Backward(h.Messages) {
			if !strings.Contains(m.Text, tag) {
				continue
			}
			switch told := strings.Contains(m.Text, undid+tag); {
			case r.Undone && !told:
				notes = append(notes, undid+tag+", so its changes are gone: "+plain.Clip(r.Command, 200))
			case !r.Undone && told:
				notes = append(notes, redid+tag+", so its changes are back: "+plain.Clip(r.Command, 200))
			}
			break
		}
	}
	return notes
}
