package connect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/connect/schema"
	"belay/internal/connect/search"
	"belay/internal/gate"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/tool"
)

const (
	searchName   = "search_tools"
	searchShown  = 8
	maxFound     = 24  // that stay on offer
	maxHomeBytes = 900 // of the servers' names in the description
)

func (s *source) searchTool() tool.Tool {
	var homes []string
	for _, t := range s.tools {
		prefix, _, _ := strings.Cut(t.name, "__")
		if home := legal(cmp.Or(t.App, prefix)); !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	return tool.Tool{
		Name: searchName,
		Description: fmt.Sprintf("Find tools among the %d of the user's connected services: %s. Those that it finds can be called from your next turn on. If none fits, try other words.",
			len(s.tools), plain.Clip(strings.Join(homes, ", "), maxHomeBytes)),
		Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string",` +
			`"description":"Service, action and object, in English: slack send message"}},"required":["query"]}`),
		Plan: func(_ context.Context, _ host.Host, raw json.RawMessage) (gate.Action, error) {
			var args struct{ Query string }
			if json.Unmarshal(raw, &args) != nil || strings.TrimSpace(args.Query) == "" {
				return gate.Action{}, errors.New("search_tools needs a query: a few words on what the tool should do")
			}
			query := plain.Clip(args.Query, 1000)
			return gate.Action{Title: searchName + " " + query, Do: func(context.Context) (string, error) { return s.search(query), nil }}, nil
		},
	}
}

func (s *source) best(query string) (tools []named) {
	if s.index == nil {
		entries := make([]search.Entry, len(s.tools))
		for i, t := range s.tools {
			entries[i] = search.Entry{Server: cmp.Or(t.App, t.link.name), Name: t.Name, Description: t.Description}
			entries[i].Arguments, _ = schema.Arguments(t.Schema)
		}
		s.index = search.New(entries)
	}
	for _, i := range s.index.Find(query, searchShown) {
		if !s.refused[s.tools[i].name] {
			tools = append(tools, s.tools[i])
		}
	}
	return tools
}

// search describes the tools that fit, and puts them on offer.
func (s *source) search(query string) string {
	var text strings.Builder
	for _, t := range s.best(query) {
		names, _ := schema.Arguments(t.Schema)
		fmt.Fprintf(&text, "%s (%s): %s\n", t.name, plain.Clip(strings.Join(names, ", "), 200), plain.Clip(strings.Join(strings.Fields(t.Description), " "), 200))
		s.found = append(slices.DeleteFunc(s.found, func(name string) bool { return name == t.name }), t.name)
	}
	s.found = s.found[max(0, len(s.found)-maxFound):]
	return cmp.Or(text.String(), "No tool fits. Try other words.")
}

func (s *source) nearest(name string) string {
	var names []string
	for _, t := range s.best(name) {
		names = append(names, t.name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
