package term

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"belay/internal/console"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/remote"
	"belay/internal/remote/hosts"
)

type menu struct {
	event.Approver
	book *hosts.Book
}

// PickHost lets the user add, edit and remove hosts, until they pick one. It returns "" if they leave.
func PickHost(ctx context.Context, book *hosts.Book) (string, error) {
	screen := console.NewScreen(os.Stdout)
	m := menu{console.Attend(os.Stdin, screen), book}
	for {
		entries, err := book.List()
		if err != nil {
			return "", err
		}
		actions := []event.Option{{ID: "add", Key: "a", Label: "add a host"}}
		if len(entries) > 0 {
			actions = append(actions, event.Option{ID: "edit", Key: "e", Label: "edit"}, event.Option{ID: "remove", Key: "r", Label: "remove"})
		}
		entry, action, err := m.choose(ctx, "Connect to", entries, append(actions, event.Option{ID: "quit", Key: "q", Label: "quit"})...)
		switch {
		case errors.Is(err, event.ErrNobody):
			return "", hint.Usagef("name the host; belay hosts lists them", "the menu needs a terminal")
		case err != nil || action == "quit":
			return "", err
		case action == "":
			return entry.Name, nil
		}
		if err := m.change(ctx, action, entries); err != nil && !errors.Is(err, context.Canceled) {
			screen.Error(err)
		}
	}
}

// choose returns the entry, or else the action, that the user picks.
func (m menu) choose(ctx context.Context, title string, entries []hosts.Entry, actions ...event.Option) (hosts.Entry, string, error) {
	q := event.Question{Text: title}
	for i, e := range entries {
		label := e.Name
		if e.Where != e.Name {
			label += "  " + e.Where
		}
		q.Options = append(q.Options, event.Option{ID: strconv.Itoa(i), Label: label})
	}
	q.Options = append(q.Options, actions...)
	answer, err := m.Ask(ctx, q)
	if i, notNumber := strconv.Atoi(answer); notNumber == nil {
		return entries[i], "", nil
	}
	return hosts.Entry{}, answer, err
}

func (m menu) change(ctx context.Context, action string, entries []hosts.Entry) error {
	if action == "add" {
		t, err := m.form(ctx, hosts.Entry{})
		if err != nil {
			return err
		}
		return m.book.Add(t)
	}
	entry, _, err := m.choose(ctx, "Which one to "+action+"?", entries)
	switch {
	case err != nil:
		return err
	case action == "remove":
		return m.book.Remove(entry.Name)
	}
	t, err := m.form(ctx, entry)
	if err != nil {
		return err
	}
	return m.book.Edit(entry.Name, t)
}

// form asks for each field, starting from what old holds.
func (m menu) form(ctx context.Context, old hosts.Entry) (t remote.Target, err error) {
	ask := func(label, was string) (answer string) {
		if err == nil {
			answer, err = m.Ask(ctx, event.Question{Text: label + ":", Default: was})
		}
		return strings.TrimSpace(answer)
	}
	t = old.Target
	if address := ask("Address, as [USER@]HOST[:PORT]", old.Where); err == nil && (address != old.Where || address == "") {
		t, err = hosts.Parse(address)
		t.Workspace, t.Policy = old.Workspace, old.Policy
	}
	t.Name = ask("Name", cmp.Or(old.Name, t.Host))
	t.Tags = strings.Fields(strings.ReplaceAll(ask("Tags (optional)", strings.Join(old.Tags, " ")), ",", " "))
	t.Commands = nil
	for i := 0; err == nil; i++ {
		was := ""
		if i < len(old.Commands) {
			was = old.Commands[i]
		}
		if command := ask("Command to run on connecting (Enter for none)", was); command != "" {
			t.Commands = append(t.Commands, command)
		} else if was == "" {
			break
		}
	}
	return t, err
}
