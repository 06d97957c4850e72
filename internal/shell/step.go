package shell

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"belay/internal/host"
)

const (
	ctrlC = "\x03"
	ctrlZ = "\x1a"
)

// A step is one of belay's commands on its way through the shell. The Session's lock guards it.
type step struct {
	quiet   bool // belay's own housekeeping: it has neither screen nor keyboard
	capture *host.Capture
	live    io.Writer

	id             int // of the question that fetched it
	started, ended bool
	status         int
	prompts        int // how many there had been when it ended
	err            error

	interrupts int // presses of Ctrl+C
	suspended  bool
	lastKey    time.Time
	typing     []byte // the line being typed
	secret     bool   // that line answers a password prompt
	secrets    []string
}

func (st *step) running() bool { return st != nil && st.started && !st.ended }

func (st *step) output(p []byte, d *display) {
	if st.quiet {
		return
	}
	d.write(p)
	_, _ = st.capture.Write(p)
	if st.live != nil {
		d.copies = append(d.copies, copied{st.live, bytes.Clone(p)})
	}
}

// stepKeys gives keys to the model's command, and reports false if they must wait instead.
func (s *Session) stepKeys(keys []byte) bool {
	st := s.step
	interrupt := bytes.Contains(keys, []byte(ctrlC))
	if interrupt {
		if st.interrupts == 0 || !s.display.modes.fullScreen() {
			st.interrupts++
		}
		s.early, s.held = nil, nil // as a terminal forgets what was typed ahead
		s.notify()
	}
	if !st.running() || st.quiet {
		return interrupt
	}
	if interrupt && !s.display.modes.fullScreen() {
		s.forewarn(ctrlC)
	}
	st.lastKey, st.suspended = time.Now(), st.suspended || bytes.Contains(keys, []byte(ctrlZ))
	st.secret = st.secret || s.term.readsSecret() || asksForSecret(s.display.lastLine)
	for _, c := range keys {
		switch {
		case c == '\r' || c == '\n':
			st.endLine()
		case c == 0x7f || c == '\b':
			if st.secret && len(st.typing) > 3 {
				st.secrets = append(st.secrets, string(st.typing)) // its echo is as good as the password
			}
			_, size := utf8.DecodeLastRune(st.typing)
			st.typing = st.typing[:len(st.typing)-size]
		case c == 0x15:
			st.typing = nil
		case c >= ' ' && len(st.typing) < 4096:
			st.typing = append(st.typing, c)
		}
	}
	s.term.send(string(keys))
	return true
}

func (st *step) endLine() {
	if st.secret && len(st.typing) > 0 {
		st.secrets = append(st.secrets, string(st.typing))
	}
	st.typing, st.secret = nil, false
}

func asksForSecret(prompt []byte) bool {
	text := strings.ToLower(strings.TrimSpace(ansi.Strip(string(prompt))))
	return (strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")) &&
		slices.ContainsFunc([]string{"password", "passphrase", "passcode", "token", "secret", "api key", "pin:", "密码", "口令"},
			func(word string) bool { return strings.Contains(text, word) })
}

// text is the output, less any password that was echoed or printed.
func (st *step) text() string {
	st.endLine()
	text := st.capture.String()
	slices.SortFunc(st.secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range st.secrets {
		text = strings.ReplaceAll(text, secret, "[hidden]")
	}
	return text
}
