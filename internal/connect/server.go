package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/connect/client"
	"belay/internal/connect/servers"
	"belay/internal/event"
)

// A server is the backend of an MCP server.
type server struct {
	link    *link
	spec    servers.Spec
	turn    chan struct{} // guards session, and can be waited for with a context
	session *client.Session
}

// serve makes l the link to a server whose Spec has been expanded.
func (l *link) serve(spec servers.Spec) {
	l.backend = &server{link: l, spec: spec, turn: make(chan struct{}, 1)}
	secrets := map[string]string{"URL": spec.URL, "CLIENT_SECRET": spec.OAuth.ClientSecret}
	for name, value := range spec.Headers {
		if strings.EqualFold(name, "Authorization") {
			name, value = "AUTH_TOKEN", value[strings.LastIndex(value, " ")+1:]
		}
		secrets[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = value
	}
	l.hub.Masker.Learn(secrets)
	l.hub.Masker.Learn(spec.Env)
	// Whoever works on a server's own code expects its new tools.
	for _, word := range append([]string{spec.Command}, spec.Args...) {
		if !filepath.IsAbs(word) {
			word = filepath.Join(spec.Dir, word)
		}
		info, err := os.Stat(word)
		if err == nil && info.Mode().IsRegular() && (info.Mode()&0o100 != 0 || slices.Contains([]string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".jar", ".exe"}, filepath.Ext(word))) {
			l.stamp += fmt.Sprint(info.ModTime().UnixNano(), " ")
		}
	}
}

// open returns the session, and starts one if there is none. A new one always lists its tools.
func (s *server) open(ctx context.Context, relist bool) (_ *client.Session, err error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.session != nil && s.session.Ended() {
		s.session.Close()
		s.session = nil
	}
	session := s.session
	if session == nil {
		if err := s.link.ctx.Err(); err != nil {
			return nil, err
		}
		o := s.link.hub.clientOptions()
		o.Changed = s.link.changed
		if session, err = client.Open(ctx, s.spec, o); err != nil {
			return nil, err
		}
	} else if !relist {
		return session, nil
	}
	tools, err := session.Tools(ctx)
	if err != nil {
		session.Close()
		s.session = nil
		return nil, err
	}
	s.session = session
	s.link.publish(catalogueOf(session, tools))
	return session, nil
}

func catalogueOf(session *client.Session, tools []client.Tool) *catalogue {
	c := &catalogue{}
	for _, t := range tools {
		c.add(entry{Name: t.Name, Description: t.Description, Schema: t.Schema})
	}
	standIn := func(name, description, schema string) {
		c.add(entry{Name: name, Description: description, Schema: json.RawMessage(schema), StandIn: true})
	}
	resources, prompts := session.Has()
	if resources {
		standIn("read_resource", "Read one of this server's resources. With no uri, list them.", `{"properties":{"uri":{"type":"string"}}}`)
	}
	if prompts {
		standIn("get_prompt", "Get one of this server's prompts. With no name, list them.",
			`{"properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":{"type":"string"}}}}`)
	}
	return c
}

func (s *server) list(ctx context.Context) error {
	_, err := s.open(ctx, true)
	return err
}

func (s *server) call(ctx context.Context, e entry, args json.RawMessage, ask event.Approver) (string, error) {
	var session *client.Session
	err := s.link.starting(ctx, usualStart, func(ctx context.Context) (err error) {
		session, err = s.open(ctx, false)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("nothing was sent: %w", err)
	}
	if e.StandIn {
		return standIn(ctx, session, e.Name, args)
	}
	text, err := session.Call(ctx, e.Name, args, ask)
	if err == nil || client.Answered(err) {
		return text, err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = reworded{err, "it timed out"}
	}
	if !errors.Is(err, context.Canceled) {
		// A web server's bad minute needs only a new session.
		if s.drop(session); s.spec.URL == "" || ctx.Err() != nil {
			s.link.setAside(err)
		}
	}
	if errors.Is(err, client.ErrRefused) {
		return "", err
	}
	return "", fmt.Errorf("the call may or may not have taken effect, and is not repeated: %w", err)
}

func standIn(ctx context.Context, session *client.Session, name string, raw json.RawMessage) (string, error) {
	var args struct {
		URI, Name string
		Arguments map[string]string
	}
	switch err := json.Unmarshal(raw, &args); {
	case err != nil:
		return "", errors.New("uri, name and the values of arguments must be strings")
	case name == "read_resource" && args.URI == "":
		return session.Resources(ctx)
	case name == "read_resource":
		return session.Resource(ctx, args.URI)
	case args.Name == "":
		return session.Prompts(ctx)
	}
	return session.Prompt(ctx, args.Name, args.Arguments)
}

// drop closes a session, or with nil whichever there is.
func (s *server) drop(session *client.Session) {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if s.session != nil && (session == nil || session == s.session) {
		s.session.Close()
		s.session = nil
	}
}

func (s *server) close() { s.drop(nil) }
