package console

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/event"
	"belay/internal/plain"
)

// A Keyboard lends its keys to a question.
type Keyboard interface {
	// Grab discards what has been typed so far, and says when the last of it came.
	Grab() (last time.Time, err error)
	// Next waits for the bytes of one read.
	Next(ctx context.Context) ([]byte, error)
	Release()
}

// A Prompter is the event.Approver of a person at a terminal.
type Prompter struct {
	*Screen
	Keyboard Keyboard
}

// pause is how long the keyboard must rest before a key can count as an answer.
// Somebody who is typing something else thus never approves by accident.
const pause = 600 * time.Millisecond

const ctrlC, escape = "\x03", "\x1b"

func (p *Prompter) grab(ctx context.Context) error {
	last, err := p.Keyboard.Grab()
	if err == nil && time.Since(last) < pause {
		if err = p.awaitRest(ctx); err != nil {
			p.Keyboard.Release()
		}
	}
	return err
}

func (p *Prompter) awaitRest(ctx context.Context) error {
	for {
		quiet, cancel := context.WithTimeout(ctx, pause)
		keys, err := p.Keyboard.Next(quiet)
		cancel()
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return ctx.Err()
		case err != nil:
			return err
		case strings.Contains(string(keys), ctrlC):
			return context.Canceled
		}
	}
}

// spelt is the word that a key stands for, which people are used to typing in full.
func spelt(key string) string { return map[string]string{"y": "yes", "n": "no"}[key] }

// pick waits for one of keys, typed by itself or with Enter. A paste or a run of typing is no answer.
func (p *Prompter) pick(ctx context.Context, keys ...string) (key string, entered bool, err error) {
	for {
		typed, err := p.Keyboard.Next(ctx)
		key := strings.TrimRight(string(typed), "\r\n")
		entered := len(key) < len(typed)
		if entered && key != "" && key == spelt(key[:1]) {
			key = key[:1]
		}
		switch {
		case err != nil:
			return "", false, err
		case strings.Contains(key, ctrlC) || key == "\x04" || key == escape:
			return "", false, context.Canceled
		case slices.Contains(keys, key):
			return key, entered, nil
		case key == "" || strings.HasPrefix(key, escape+"[") && len(key) < 6: // Enter, an arrow, a focus report
			continue
		}
		if err := p.awaitRest(ctx); err != nil {
			return "", false, err
		}
	}
}

// finishWord takes the rest of "yes" or "no" and its Enter, which would otherwise answer the next question.
func (p *Prompter) finishWord(ctx context.Context, key string) error {
	for word := key; strings.HasPrefix(spelt(key), word); {
		quiet, cancel := context.WithTimeout(ctx, pause)
		typed, err := p.Keyboard.Next(quiet)
		cancel()
		if strings.Contains(string(typed), ctrlC) {
			return context.Canceled
		}
		if word += string(typed); err != nil {
			break
		}
	}
	return ctx.Err()
}

// Approve shows the panel and reads a single key.
func (p *Prompter) Approve(ctx context.Context, proposal event.Proposal) (event.Verdict, error) {
	if err := p.grab(ctx); err != nil {
		return event.Verdict{}, err
	}
	defer p.Keyboard.Release()
	if proposal.Again {
		// A whole word, so that a key that is held down or hit twice does not do it.
		text, err := p.readLine(ctx, "Type yes to run it on "+plain.Line(proposal.Action.Target)+": ", "", false)
		if strings.EqualFold(strings.TrimSpace(text), "yes") {
			return event.Verdict{Choice: event.Run}, err
		}
		p.Lines(p.paint(dim, "  not run"))
		return event.Verdict{Choice: event.Reject}, err
	}
	p.panel(proposal)
	choices := map[string]event.Choice{"y": event.Run, "Y": event.Run, "n": event.Reject, "N": event.Reject}
	if proposal.Editable {
		choices["e"] = event.Edit
	}
	if proposal.Rule != "" {
		choices["a"], choices["A"] = event.Allow, event.Save
	}
	key, entered, err := p.pick(ctx, slices.Collect(maps.Keys(choices))...)
	verdict := event.Verdict{Choice: choices[key]}
	switch {
	case verdict.Choice == event.Edit:
		verdict.Text, err = p.readLine(ctx, "edit: ", proposal.Action.Command, false)
	case verdict.Choice == event.Reject && !entered:
		verdict.Text, err = p.readLine(ctx, "reason (Enter for none): ", "", false)
	}
	return verdict, err
}

// Ask reads a key, an option's number or a line.
func (p *Prompter) Ask(ctx context.Context, q event.Question) (string, error) {
	if len(q.Options) == 0 {
		// Text is no approval, so there is no need to wait for a rest.
		if _, err := p.Keyboard.Grab(); err != nil {
			return "", err
		}
		defer p.Keyboard.Release()
		lines := strings.Split(plain.Text(strings.TrimSpace(q.Text)), "\n")
		p.Lines(strings.Join(lines[:len(lines)-1], "\n"))
		return p.readLine(ctx, lines[len(lines)-1]+" ", q.Default, q.Secret)
	}
	if err := p.grab(ctx); err != nil {
		return "", err
	}
	defer p.Keyboard.Release()
	keys, labels := make([]string, len(q.Options)), make([]string, len(q.Options))
	for i, o := range q.Options {
		keys[i] = cmp.Or(o.Key, strconv.Itoa(i+1))
		labels[i] = p.key(keys[i], plain.Line(o.Label))
	}
	if row := strings.Join(labels, ""); ansi.StringWidth(row) < p.Width()-3 {
		labels = []string{row}
	}
	title, rest, _ := strings.Cut(plain.Text(q.Text), "\n")
	if rest != "" {
		labels = slices.Insert(labels, 0, p.fold("", rest))
	}
	p.box(cyan, title, labels)
	key, err := p.choose(ctx, keys)
	if err != nil {
		return "", err
	}
	chosen := q.Options[slices.Index(keys, key)]
	p.Lines(p.paint(dim, "  "+plain.Line(chosen.Label)))
	return chosen.ID, nil
}

// choose takes a single key where every option has one, and otherwise a line.
func (p *Prompter) choose(ctx context.Context, keys []string) (string, error) {
	if !slices.ContainsFunc(keys, func(k string) bool { return len(k) > 1 }) {
		key, entered, err := p.pick(ctx, keys...)
		if err == nil && !entered {
			err = p.finishWord(ctx, key)
		}
		return key, err
	}
	for {
		text, err := p.readLine(ctx, "choice: ", "", false)
		if text = strings.TrimSpace(text); err != nil || slices.Contains(keys, text) {
			return text, err
		}
	}
}
