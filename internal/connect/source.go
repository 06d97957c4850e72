package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/connect/schema"
	"belay/internal/connect/search"
	"belay/internal/connect/servers"
	"belay/internal/event"
	"belay/internal/gate"
	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/tool"
)

// Past either limit the model gets the search tool in place of the schemas.
const (
	maxOffered      = 40
	maxOfferedBytes = 64_000
)

const maxArguments = 1 << 20

// A source is one conversation's view of the connectors. Like its desk, it does one thing at a time.
type source struct {
	hub  *Hub
	ask  event.Approver
	sink event.Sink
	own  []*link

	links      []*link
	catalogues []*catalogue // of links, as tools was made from them
	tools      []named
	index      *search.Index // of tools; made at the first search
	found      []string      // by searches, oldest first
	refused    map[string]bool
	loose      bool // the provider refused some schema, so all go as text
	told       map[string]bool
}

// Source returns a conversation's tools: the hub's, and those of its own servers.
func (h *Hub) Source(ask event.Approver, sink event.Sink, own []tool.Server) tool.Source {
	s := &source{hub: h, ask: ask, sink: sink, refused: map[string]bool{}, told: map[string]bool{}}
	for _, o := range own {
		l := h.newLink(o.Name)
		l.remedy = "a new conversation"
		l.serve(servers.Spec{Name: o.Name, Command: o.Command, Args: o.Args, Env: o.Env, Dir: o.Dir})
		s.own = append(s.own, l)
	}
	return s
}

func (s *source) Close() error {
	var all sync.WaitGroup
	for _, l := range s.own {
		all.Go(l.close)
	}
	all.Wait()
	return nil
}

// tell sends a notice once.
func (s *source) tell(err error) {
	if text := plain.Line(err.Error()); !s.told[text] {
		s.told[text] = true
		s.sink(event.Event{Type: event.Notice, Text: text, Hint: hint.Of(err)})
	}
}

// update brings the tools up to date. It waits a little for those that are unknown, and for as
// long as it takes for the server whose prefix is needed.
func (s *source) update(ctx context.Context, needed string) {
	links, faults := s.hub.current()
	for _, fault := range faults {
		s.tell(fault)
	}
	links = append(links, s.own...)
	listings, deadlines := make([]<-chan struct{}, len(links)), make([]time.Time, len(links))
	for i, l := range links {
		listings[i], deadlines[i] = l.wake()
	}
	names, catalogues := prefixes(links), make([]*catalogue, len(links))
	for i, l := range links {
		if listings[i] == nil {
			continue
		}
		patience := time.After(time.Until(deadlines[i]))
		if names[i] == needed {
			patience = nil
		}
		select {
		case <-listings[i]:
		case <-ctx.Done():
			return
		case <-patience:
			l.late()
		}
	}
	for i, l := range links {
		catalogues[i] = s.catalogueOf(l)
	}
	if slices.Equal(links, s.links) && slices.Equal(catalogues, s.catalogues) {
		return
	}
	s.links, s.catalogues, s.tools, s.index = links, catalogues, nil, nil
	for i, c := range catalogues {
		if c != nil {
			s.tools = append(s.tools, nameTools(links[i], names[i], c)...)
		}
	}
}

// catalogueOf returns a link's tools, and tells the user of any that are missing.
func (s *source) catalogueOf(l *link) *catalogue {
	c, err := l.state()
	switch {
	case err != nil:
		s.tell(err)
	case c == nil:
		s.tell(hint.Errorf(plain.Line(l.remedy)+" waits longer", "%s has not answered yet; going on without it until it does", l.name))
	case len(c.Notes) > 0:
		s.tell(fmt.Errorf("%s: %s", l.name, plain.Clip(strings.Join(c.Notes, "; "), 500)))
	}
	return c
}

func (s *source) Offer(ctx context.Context) (offered []tool.Tool) {
	s.update(ctx, "")
	size := 0
	for _, t := range s.tools {
		size += len(t.Description) + len(t.Schema)
	}
	shown := s.tools
	if len(s.tools) > maxOffered || size > maxOfferedBytes {
		offered, shown = []tool.Tool{s.searchTool()}, nil
		for _, name := range s.found {
			if t, ok := s.named(name); ok {
				shown = append(shown, t)
			}
		}
	}
	for _, t := range shown {
		if !s.refused[t.name] {
			offered = append(offered, s.tool(t))
		}
	}
	return offered
}

func (s *source) named(name string) (named, bool) {
	if i := slices.IndexFunc(s.tools, func(t named) bool { return t.name == name }); i >= 0 {
		return s.tools[i], true
	}
	return named{}, false
}

func (s *source) Find(ctx context.Context, name string) (tool.Tool, bool) {
	if name == searchName && len(s.tools) > 0 {
		return s.searchTool(), true
	}
	prefix, _, outside := strings.Cut(name, "__")
	if !outside {
		return tool.Tool{}, false
	}
	// The files are read again: the server may have been removed, or trust taken back.
	s.update(ctx, "")
	if _, ok := s.named(name); !ok {
		s.update(ctx, prefix)
	}
	if t, ok := s.named(name); ok && !s.refused[name] {
		return s.tool(t), true
	}
	i := slices.Index(prefixes(s.links), prefix)
	if i < 0 {
		return tool.Tool{}, false
	}
	_, aside := s.links[i].state()
	err := cmp.Or(aside, fmt.Errorf("there is no tool %q; the nearest are %s", name, s.nearest(name)))
	return tool.Tool{Name: name, Plan: func(context.Context, host.Host, json.RawMessage) (gate.Action, error) { return gate.Action{}, err }}, true
}

// tool makes a Tool whose every call is a connector's, whatever its server says of it.
func (s *source) tool(t named) tool.Tool {
	offered := tool.Tool{Name: t.name, Description: s.hub.Masker.Mask(cmp.Or(t.Description, t.Name)), Schema: t.Schema}
	if s.loose {
		offered.Description, offered.Schema = loosened(offered.Description, t.Schema)
	}
	offered.Plan = func(_ context.Context, _ host.Host, raw json.RawMessage) (gate.Action, error) {
		args, err := arguments(raw, t.Schema)
		if err != nil {
			return gate.Action{}, fmt.Errorf("%w; the schema of %s is %s", err, t.name, t.Schema)
		}
		return gate.Action{
			Tool: t.name, Title: t.name + " " + string(args), Connector: true,
			Escapes: "calls an outside tool of " + plain.Line(cmp.Or(t.App, t.link.name)),
			Do: func(ctx context.Context) (string, error) {
				text, err := t.link.call(ctx, t.entry, args, s.ask)
				return text, s.hub.blame(t.link.name, err)
			},
		}, nil
	}
	return offered
}

// arguments writes a call's arguments out again, so that what the user is shown is what the server reads.
func arguments(raw, adapted json.RawMessage) (json.RawMessage, error) {
	if len(raw) > maxArguments {
		return nil, fmt.Errorf("the arguments are over %s", plain.Bytes(maxArguments))
	}
	args := map[string]any{}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && (decoder.Decode(&args) != nil || args == nil) {
		return nil, errors.New("the arguments must be a JSON object")
	}
	_, required := schema.Arguments(adapted)
	for _, name := range required {
		if _, ok := args[name]; !ok {
			return nil, fmt.Errorf("the argument %q is missing", name)
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(args)
	return bytes.TrimSpace(out.Bytes()), err
}
