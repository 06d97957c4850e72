package shell

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/host"
)

// A stateCache holds what the hooks saved at one prompt.
type stateCache struct {
	mu     sync.Mutex
	prompt int
	raw    string
	state  host.State
}

// State describes the shell that reads the model's commands, as of the last prompt.
// Under fish that is bash or sh, which has none of fish's functions.
func (s *Session) State(ctx context.Context) (host.State, error) {
	if inside := s.Foreign(); inside != "" {
		return host.State{}, errForeign(inside)
	}
	state, err := s.PromptState(ctx)
	if err == nil && s.dialect.viaChild {
		state.Shell, state.Aliases, state.Functions = "sh", map[string]string{}, map[string]bool{}
		if path.Base(s.childShell()) == "bash" {
			state.Shell = "bash"
		}
	}
	return state, err
}

func errForeign(inside string) error {
	return hint.Errorf("leave that shell first", "belay has not followed into `%s`", inside)
}

func (s *Session) childShell() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.child
}

// PromptState describes the shell that reads the user's lines, which is what routing needs.
// Once the shell has ended, it is the last state known.
func (s *Session) PromptState(ctx context.Context) (host.State, error) {
	for after := 0; ; {
		var prompt int
		var saved, ended bool
		ready := func() bool {
			prompt, saved, ended = s.prompts, s.stateOK, s.ended
			return prompt > after
		}
		limit := time.Duration(min(after, 1)) * linkPatience
		if err := s.awaitFor(ctx, limit, ready); err != nil && after == 0 {
			return host.State{}, err
		} else if err != nil {
			return host.State{}, s.errUnsaved()
		}
		if !saved {
			return host.State{}, s.errUnsaved()
		}
		state, err := s.readState(ctx, prompt, ended)
		if !errors.Is(err, errTorn) {
			return state, err
		}
		after = prompt // the next prompt is writing it just now
	}
}

var errTorn = errors.New("the saved state is incomplete")

func (s *Session) errUnsaved() error {
	return hint.Errorf("check that its disk is not full", "the shell could not save its state in %s", s.link.dir())
}

func (s *Session) readState(ctx context.Context, prompt int, ended bool) (host.State, error) {
	c := &s.states
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.prompt < prompt && (!ended || c.prompt == 0) {
		raw, err := s.link.get(ctx, "state")
		if errors.Is(err, ErrLinkLost) || ctx.Err() != nil {
			return host.State{}, cmp.Or(err, ctx.Err())
		}
		state, ok := c.state, err == nil
		if raw != c.raw {
			state, _, ok = parseState(raw)
		}
		if !ok || raw == "" {
			return host.State{}, errTorn
		}
		state.Shell = s.dialect.name
		c.prompt, c.raw, c.state = prompt, raw, state
	}
	state := c.state
	state.Env, state.Aliases, state.Functions = maps.Clone(state.Env), maps.Clone(state.Aliases), maps.Clone(state.Functions)
	return state, nil
}

// parseState reads what __belay_dump writes. Each of these ends in NUL: the directory, exports and
// aliases as shell text, the names of functions, any further NAME=value records, and nothing.
func parseState(raw string) (state host.State, rest string, ok bool) {
	f := strings.SplitN(raw, "\x00", 5)
	if len(f) < 5 || f[0] == "" {
		return state, "", false
	}
	state = host.State{Dir: f[0], Env: host.EnvMap(splitWords(f[1])), Aliases: host.EnvMap(splitWords(f[2])), Functions: map[string]bool{}}
	for name := range strings.SplitSeq(f[3], "\n") {
		if name != "" && !strings.HasPrefix(name, "__belay_") {
			state.Functions[name] = true
		}
	}
	for rest = f[4]; ; {
		var record string
		if record, rest, ok = strings.Cut(rest, "\x00"); !ok || record == "" {
			break
		}
		name, value, _ := strings.Cut(record, "=")
		state.Env[name] = value
	}
	state.Home, state.User = cmp.Or(state.Env["HOME"], filepath.ToSlash(state.Env["USERPROFILE"])), cmp.Or(state.Env["USER"], state.Env["LOGNAME"], state.Env["USERNAME"])
	return state, rest, ok
}

// splitWords undoes the quoting with which shells print values. Nothing is expanded.
func splitWords(text string) (words []string) {
	var word []byte
	quote := byte(0) // ', " or $
	for i := 0; i < len(text); i++ {
		c, more := text[i], i+1 < len(text)
		switch {
		case quote == 0 && (c == ' ' || c == '\n'):
			words, word = append(words, string(word)), word[:0]
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == '$' && more && text[i+1] == '\'':
			quote = c
			i++
		case c == '"' && quote == c, c == '\'' && quote != '"':
			quote = 0
		case c == '\\' && more && quote == '$':
			b, n := cEscape(text[i+1:])
			word = append(word, b)
			i += n
		case c == '\\' && more && (quote == 0 || quote == '"' && strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
			word = append(word, text[i])
		default:
			word = append(word, c)
		}
	}
	return append(words, string(word))
}

// cEscape reads what follows a backslash in $'...'.
func cEscape(s string) (c byte, n int) {
	if i := strings.IndexByte("abeEfnrtv", s[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v"[i], 1
	}
	if len(s) >= 3 {
		if v, err := strconv.ParseUint(s[:3], 8, 8); err == nil {
			return byte(v), 3
		}
	}
	return s[0], 1
}
