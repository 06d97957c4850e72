// Package servers reads and keeps the descriptions of MCP servers, in the JSON that Claude,
// Cursor and VS Code use. It starts nothing.
package servers

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"belay/internal/config"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/textfile"
)

// The transports. A URL with no Type is tried as HTTP and then as SSE.
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

// A Spec says how to reach one server.
type Spec struct {
	Name     string            `json:"-"`
	Type     string            `json:"type,omitempty"`
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	EnvFile  string            `json:"envFile,omitempty"`
	Dir      string            `json:"cwd,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	OAuth    OAuth             `json:"oauth,omitzero"`
	Disabled bool              `json:"disabled,omitempty"`
}

// OAuth names a client that was registered beforehand, for services that do not register one on request.
type OAuth struct {
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
	CallbackPort int    `json:"callbackPort,omitempty"`
}

// Check reports what makes a Spec unusable.
func (s Spec) Check() error {
	switch {
	case strings.TrimSpace(s.Name) == "" || len(s.Name) > 200:
		return errors.New("its name must have 1 to 200 characters")
	case (s.Command == "") == (s.URL == ""):
		return errors.New("it needs either a command or a url")
	case s.Type != "" && (s.Type == Stdio) != (s.URL == ""):
		return fmt.Errorf("its type, %s, does not fit its command or url", s.Type)
	case s.URL == "" || strings.Contains(s.URL, "${"):
		return nil
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("its url must start with https:// or http://")
	}
	return nil
}

// Where describes the server without the parts of a URL that may hold a key.
func (s Spec) Where() string {
	if u, err := url.Parse(s.URL); s.URL != "" && err == nil && u.Host != "" {
		return u.Scheme + "://" + u.Host
	}
	return cmp.Or(s.URL, plain.Quote(append([]string{s.Command}, s.Args...)...))
}

// Expand fills in variables, ~ and the envFile. workspace is what ${workspaceFolder} means.
func (s Spec) Expand(getenv func(string) string, workspace string) (Spec, error) {
	home, _ := os.UserHomeDir()
	var missing []string
	fill := func(text string, script bool) string {
		return substitute(text, func(ref string) (string, bool) {
			name, fallback, optional := strings.Cut(ref, ":-")
			kind, rest, marked := strings.Cut(name, ":")
			switch {
			case name == "workspaceFolder":
				return workspace, true
			case name == "workspaceFolderBasename":
				return filepath.Base(workspace), true
			case name == "userHome":
				return home, true
			case name == "pathSeparator" || name == "/":
				return string(filepath.Separator), true
			case marked && kind == "env":
				name = rest
			case marked && kind == "input":
				name = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(rest))
			case script && s.Env[name] != "":
				return "", false
			}
			value := cmp.Or(getenv(name), fallback)
			// An argument may be a script with variables of its own.
			if value == "" && !optional && (!script || kind == "env" || kind == "input") {
				missing = append(missing, name)
			}
			return value, value != "" || optional
		})
	}
	atHome := func(text string) string {
		if text == "~" || strings.HasPrefix(text, "~/") {
			return home + filepath.FromSlash(text[1:])
		}
		return text
	}
	path := func(text string) string { return atHome(fill(text, false)) }
	out := s
	out.Command, out.Dir, out.URL = path(s.Command), path(s.Dir), fill(s.URL, false)
	out.OAuth.ClientID, out.OAuth.ClientSecret = fill(s.OAuth.ClientID, false), fill(s.OAuth.ClientSecret, false)
	out.Args, out.Env, out.Headers = nil, map[string]string{}, map[string]string{}
	if s.Command != "" && !filepath.IsAbs(out.Dir) {
		out.Dir = filepath.Join(home, out.Dir)
	}
	if file := path(s.EnvFile); file != "" {
		if !filepath.IsAbs(file) {
			file = filepath.Join(out.Dir, file)
		}
		text, err := textfile.Read(file)
		if err != nil {
			return s, hint.Usagef("make the file, or take envFile out", "its envFile cannot be read: %w", err)
		}
		values, _ := config.ParseEnv(text)
		maps.Copy(out.Env, values)
	}
	for _, arg := range s.Args {
		out.Args = append(out.Args, atHome(fill(arg, true)))
	}
	if line := commandLine(out); line != nil {
		out.Command, out.Args = line[0], line[1:]
	}
	for name, value := range s.Env {
		out.Env[name] = fill(value, false)
	}
	for name, value := range s.Headers {
		out.Headers[name] = strings.TrimSpace(fill(value, false))
	}
	if missing != nil {
		return s, hint.Usagef("set it in the environment or in ~/.belay/.env", "it needs the variable %s", plain.Line(slices.Min(missing)))
	}
	return out, out.Check()
}

// commandLine returns the words of a command that holds its arguments too, as Cursor allows, or else nil.
func commandLine(s Spec) []string {
	if len(s.Args) > 0 || !strings.Contains(s.Command, " ") || strings.ContainsAny(s.Command, needsShell) {
		return nil
	}
	file := s.Command
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Dir, file)
	}
	if _, err := os.Stat(file); err == nil {
		return nil
	}
	if _, err := exec.LookPath(s.Command); err == nil {
		return nil
	}
	words, err := shell.Fields(s.Command, nil)
	if err != nil || len(words) < 2 {
		return nil
	}
	return words
}

// substitute replaces each ${REF} that value knows.
func substitute(text string, value func(ref string) (string, bool)) string {
	var out strings.Builder
	for {
		before, after, opened := strings.Cut(text, "${")
		ref, rest, closed := strings.Cut(after, "}")
		if !opened || !closed {
			return out.String() + text
		}
		filled, ok := value(ref)
		if !ok {
			filled = "${" + ref + "}"
		}
		out.WriteString(before + filled)
		text = rest
	}
}

// Within ties a Spec from a project's file to that project's directory.
func (s Spec) Within(dir string) Spec {
	fill := strings.NewReplacer("${workspaceFolder}", dir).Replace
	s.Command, s.Dir, s.EnvFile, s.Args, s.Env = fill(s.Command), fill(s.Dir), fill(s.EnvFile), slices.Clone(s.Args), maps.Clone(s.Env)
	for i, arg := range s.Args {
		s.Args[i] = fill(arg)
	}
	for name, value := range s.Env {
		s.Env[name] = fill(value)
	}
	if s.Command != "" && !filepath.IsAbs(s.Dir) && !strings.HasPrefix(s.Dir, "~") && !strings.HasPrefix(s.Dir, "${") {
		s.Dir = filepath.Join(dir, s.Dir)
	}
	return s
}
