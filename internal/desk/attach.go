package desk

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"belay/internal/agent"
	"belay/internal/gate"
)

const maxMentions = 10

// attach reads the files that a task names with @. They pass the gate like any read, so a
// credentials file asks and secrets are masked. A word that names no file is left as it is.
func (d *Desk) attach(ctx context.Context, task *gate.Task, text string) []agent.Attachment {
	state, err := d.Host().State(ctx)
	if err != nil {
		return nil
	}
	var attached []agent.Attachment
	for _, spellings := range mentions(text) {
		for _, name := range spellings {
			e, err := d.Host().FS().Stat(ctx, state.Abs(name))
			if err != nil {
				continue
			}
			reader := "read_file"
			if e.Mode.IsDir() {
				reader = "list_dir"
			}
			if !slices.ContainsFunc(attached, func(a agent.Attachment) bool { return a.Name == name }) {
				args, _ := json.Marshal(map[string]string{"path": name})
				o := d.agent.Call(ctx, task, reader, args)
				attached = append(attached, agent.Attachment{Name: name, Text: strings.TrimSpace(o.Output + "\n" + o.Note)})
			}
			break
		}
	}
	return attached
}

// mentions lists each @name of a text in the spellings that it may have, longest first:
// the sentence's punctuation, or Chinese words, may follow without a space.
func mentions(text string) [][]string {
	var found [][]string
	previous := ' '
	for i, r := range text {
		starts := r == '@' && (previous > unicode.MaxASCII || strings.ContainsRune(" \t\n(", previous))
		if previous = r; !starts || len(found) == maxMentions {
			continue
		}
		rest := text[i+1:]
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			name, _, _ := strings.Cut(quoted, `"`)
			found = append(found, []string{name})
			continue
		}
		word := until(rest, unicode.IsSpace)
		ascii := until(word, func(r rune) bool { return r > unicode.MaxASCII })
		spellings := []string{word, strings.TrimRightFunc(word, unicode.IsPunct), strings.TrimRightFunc(ascii, unicode.IsPunct)}
		found = append(found, slices.DeleteFunc(slices.Compact(spellings), func(s string) bool { return s == "" }))
	}
	return found
}

func until(s string, stop func(rune) bool) string {
	if i := strings.IndexFunc(s, stop); i >= 0 {
		return s[:i]
	}
	return s
}
