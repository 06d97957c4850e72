package console

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// A Screen is where belay writes, perhaps in turn with a shell. It is safe for concurrent use.
type Screen struct {
	Out      io.Writer
	Terminal bool // it may be in raw mode, and can show a line that is later erased
	Colour   bool
	Width    func() int

	mu      sync.Mutex
	midLine bool
	status  *status
}

// NewScreen returns the Screen of a terminal, a pipe or a file.
func NewScreen(f *os.File) *Screen {
	enableSequences(f)
	return &Screen{Out: f, Terminal: IsTerminal(f), Colour: Colourful(f), Width: func() int {
		if cols, _, err := term.GetSize(int(f.Fd())); err == nil && cols >= 20 {
			return cols
		}
		return 80
	}}
}

// Write passes a program's output through unchanged.
func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	// Sequences that only set modes leave the cursor where it was.
	if tail := ansi.Strip(string(p[max(len(p)-256, 0):])); strings.Trim(tail, "\r") != "" {
		s.midLine = !strings.HasSuffix(strings.TrimRight(tail, "\r"), "\n")
	}
	return s.Out.Write(p)
}

// write shows belay's own text, which has been made safe.
func (s *Screen) write(text string) {
	if s.Terminal {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	_, _ = io.WriteString(s, text)
}

// Lines shows text that has been made safe, on lines of its own.
func (s *Screen) Lines(text string) {
	if text != "" {
		s.freshLine()
		s.write(strings.TrimSuffix(text, "\n") + "\n")
	}
}

func (s *Screen) freshLine() {
	s.mu.Lock()
	s.erase()
	mid := s.midLine
	s.mu.Unlock()
	if mid {
		s.write("\n")
	}
}

// A status is a line with a spinner, which the next output erases.
type status struct {
	text  string
	since time.Time
	drawn bool
	timer *time.Timer
}

const (
	statusDelay = 150 * time.Millisecond // what is quicker than this is not worth a flicker
	statusTick  = 100 * time.Millisecond
)

// Status says what belay is waiting for; "" ends that.
func (s *Screen) Status(text string) {
	if !s.Terminal {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case text == "":
		s.erase()
	case s.status != nil:
		s.status.text = text
	default:
		st := &status{text: text, since: time.Now()}
		st.timer = time.AfterFunc(statusDelay, func() { s.spin(st) })
		s.status = st
	}
}

func (s *Screen) spin(st *status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status != st {
		return
	}
	if s.midLine {
		io.WriteString(s.Out, "\r\n")
		s.midLine = false
	}
	frames, waited := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(st.since)
	line := string(frames[int(waited/statusTick)%len(frames)]) + " " + st.text
	if waited > 3*time.Second {
		line += " · " + waited.Truncate(time.Second).String()
	}
	io.WriteString(s.Out, "\r"+s.paint(dim, ansi.Truncate(line, s.Width()-1, "…"))+ansi.EraseLineRight)
	st.drawn = true
	st.timer.Reset(statusTick)
}

func (s *Screen) erase() {
	if st := s.status; st != nil {
		st.timer.Stop()
		if st.drawn {
			io.WriteString(s.Out, "\r"+ansi.EraseLineRight)
		}
		s.status = nil
	}
}
