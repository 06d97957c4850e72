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
	"sync"
	"time"

	"belay/internal/connect/client"
	"belay/internal/connect/servers"
	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// listStart is shorter than a task's patience with a server, since a person is waiting for all of them.
const listStart = 15 * time.Second

// Add saves a server, and does not start it.
func (h *Hub) Add(s servers.Spec) error {
	// A server runs in the home directory, where no repository can put its own code first
	// in the way of npx or python, unless its words point to this directory.
	if s.Command != "" && slices.ContainsFunc(append([]string{s.Command}, s.Args...), func(word string) bool {
		_, err := os.Stat(filepath.Join(h.Dir, word))
		return word == "-m" || word == "run" || word != "" && !filepath.IsAbs(word) && err == nil
	}) {
		s.Dir = h.Dir
	}
	_, err := h.file().Add(s)
	return err
}

// Remove forgets a server, its tools and its tokens.
func (h *Hub) Remove(name string) error {
	k, err := h.find(name)
	if err == nil && k.file != string(h.file()) {
		return hint.Usagef("edit that file, or run belay trust --remove", "%q comes from %s", name, plain.Line(k.file))
	}
	if err := h.file().Remove(name); err != nil {
		return err
	}
	if l, _ := h.linkTo(k); l != nil {
		_ = os.Remove(l.cache) // there may be none
	}
	h.current()
	return h.clientOptions().Logins.Forget(name)
}

// Import copies the servers of other programs' files, or of those in the usual places, and says what became of each.
func (h *Hub) Import(paths []string) (string, error) {
	if len(paths) == 0 {
		paths = servers.Elsewhere()
	}
	var rows [][]string
	var faults []error
	for _, path := range paths {
		path, _ = filepath.Abs(path)
		data, err := textfile.ReadBytes(path)
		if err != nil {
			faults = append(faults, hint.Usagef("name a JSON file that describes MCP servers", "%w", err))
			continue
		}
		specs, wrong := servers.Parse(path, data, h.project())
		faults = append(faults, wrong...)
		for _, s := range specs {
			if dir := projectOf(path); dir != "" {
				s = s.Within(dir)
			}
			state := "is already there"
			if added, err := h.file().Add(s); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", plain.Line(path), err))
				continue
			} else if added {
				state = "is added"
			}
			if _, err := s.Expand(h.Config.Getenv, h.project()); err != nil {
				state += "; " + err.Error()
			}
			rows = append(rows, []string{s.Name + " " + state, path})
		}
	}
	if rows == nil && faults == nil {
		return "", hint.Errorf("name a file that holds mcpServers: belay mcp import FILE", "no MCP servers were found")
	}
	return plain.Table(rows), joined(faults)
}

// projectOf is the project that a file belongs to, or "" for one of the user's own.
func projectOf(path string) string {
	dir := filepath.Dir(path)
	if base := filepath.Base(dir); base == ".vscode" || base == ".cursor" {
		dir = filepath.Dir(dir)
	} else if filepath.Base(path) != ".mcp.json" {
		return ""
	}
	if home, _ := os.UserHomeDir(); dir == home {
		return ""
	}
	return dir
}

// joined keeps every fault's remedy.
func joined(faults []error) error {
	if len(faults) < 2 {
		return errors.Join(faults...)
	}
	var lines []string
	for _, fault := range faults {
		lines = append(lines, fault.Error()+" ("+hint.Of(fault)+")")
	}
	return hint.Usagef("", "%s", strings.Join(lines, "; "))
}

func (h *Hub) find(name string) (known, error) {
	all, faults := h.known()
	var names []string
	for _, k := range all {
		if k.Name == name {
			return k, nil
		}
		names = append(names, k.Name)
	}
	if faults != nil {
		return known{}, joined(faults)
	}
	return known{}, servers.Unknown(name, names)
}

func (h *Hub) linkNamed(name string) (*link, error) {
	k, err := h.find(name)
	if err != nil {
		return nil, err
	}
	return h.linkTo(k)
}

// A Status is how a server is.
type Status struct {
	Name    string `json:"name"`
	Health  string `json:"health"` // ok, failed, disabled or untrusted
	Tools   int    `json:"tools"`
	Where   string `json:"server"`
	File    string `json:"file"`
	Problem string `json:"problem,omitempty"`
}

// List tries every server that may start, all at once. Its error is what is wrong with the files.
func (h *Hub) List(ctx context.Context) ([]Status, error) {
	all, faults := h.known()
	statuses := make([]Status, len(all))
	var tries sync.WaitGroup
	for i, k := range all {
		tries.Go(func() { statuses[i] = h.status(ctx, k) })
	}
	tries.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return statuses, joined(faults)
}

func (h *Hub) status(ctx context.Context, k known) Status {
	s := Status{Name: k.Name, Health: "disabled", File: k.file}
	l, err := h.linkTo(k) // which also has its secrets masked
	if s.Where = h.Masker.Mask(k.Where()); k.Disabled {
		return s
	}
	var c *catalogue
	if err == nil {
		c, err = h.try(ctx, l, listStart)
	}
	switch {
	case k.untrusted:
		s.Health, s.Problem = "untrusted", hint.Text(err)
	case err != nil:
		s.Health, s.Problem = "failed", hint.Text(err)
	default:
		s.Health, s.Tools = "ok", c.count()
	}
	return s
}

func (h *Hub) try(ctx context.Context, l *link, usual time.Duration) (*catalogue, error) {
	if err := l.refresh(ctx, usual); err != nil {
		return nil, h.blame(l.name, err)
	}
	return l.state()
}

func (c *catalogue) count() (n int) {
	for _, e := range c.Tools {
		if !e.StandIn {
			n++
		}
	}
	return n
}

// StatusTable lays statuses out for a terminal.
func StatusTable(statuses []Status) string {
	if len(statuses) == 0 {
		return "no MCP servers: belay mcp add adds one, and belay mcp import finds those of Claude, Cursor and VS Code"
	}
	var rows [][]string
	var problems []string
	for _, s := range statuses {
		tools := ""
		if s.Health == "ok" {
			tools = plain.Count(s.Tools, "tool")
		}
		rows = append(rows, []string{s.Name, s.Health, tools, s.Where})
		if problem := plain.Text(s.Problem); problem != "" && !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	return strings.Join(append([]string{strings.TrimSuffix(plain.Table(rows), "\n")}, problems...), "\n")
}

// Test starts a server, and lists its tools by the names that rules use.
func (h *Hub) Test(ctx context.Context, name string) (string, error) {
	l, err := h.linkNamed(name)
	if err != nil {
		return "", err
	}
	links, _ := h.current()
	if !slices.Contains(links, l) {
		return "", hint.Usagef(`take "disabled" out of its entry`, "%q is disabled", name)
	}
	c, err := h.try(ctx, l, usualStart)
	if err != nil {
		return "", err
	}
	var rows [][]string
	for _, t := range nameTools(l, prefixes(links)[slices.Index(links, l)], c) {
		rows = append(rows, []string{"  " + t.name, plain.Clip(strings.Join(strings.Fields(t.Description), " "), 70)})
	}
	head := fmt.Sprintf("%s is ok: %s", name, plain.Count(c.count(), "tool"))
	return h.Masker.Mask(plain.Text(strings.Join(append([]string{head}, c.Notes...), "\n")) + "\n" + plain.Table(rows)), nil
}

// Login signs in to a server by OAuth, and says where the tokens are kept.
func (h *Hub) Login(ctx context.Context, name string, show func(link string)) (string, error) {
	l, err := h.linkNamed(name)
	if err != nil {
		return "", err
	}
	s := l.backend.(*server)
	where, err := client.Login(ctx, s.spec, h.clientOptions(), show)
	if err != nil {
		return "", h.blame(name, err)
	}
	s.drop(nil)
	c, err := h.try(ctx, l, usualStart)
	if err != nil {
		return "", err
	}
	return plain.Line(fmt.Sprintf("signed in to %s, which has %s; the tokens are kept in %s", name, plain.Count(c.count(), "tool"), where)), nil
}

// Logout forgets a server's tokens.
func (h *Hub) Logout(name string) error {
	l, err := h.linkNamed(name)
	if err != nil {
		return err
	}
	l.backend.(*server).drop(nil)
	return h.clientOptions().Logins.Forget(name)
}

// Resource reads a server's resource for the user, or with no uri lists them.
func (h *Hub) Resource(ctx context.Context, name, uri string) (string, error) {
	return h.look(ctx, name, "read_resource", map[string]any{"uri": uri})
}

// Prompt fills in a server's prompt for the user, or with no prompt lists them.
func (h *Hub) Prompt(ctx context.Context, name, prompt string, args map[string]string) (string, error) {
	return h.look(ctx, name, "get_prompt", map[string]any{"name": prompt, "arguments": args})
}

func (h *Hub) look(ctx context.Context, name, standIn string, args map[string]any) (string, error) {
	l, err := h.linkNamed(name)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 4*usualStart)
	defer cancel()
	raw, _ := json.Marshal(args) // strings only
	text, err := l.call(ctx, entry{Name: standIn, StandIn: true}, raw, event.Nobody{})
	return plain.Text(h.Masker.Mask(text)), h.blame(name, err)
}
