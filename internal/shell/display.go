package shell

import (
	"bytes"
	"io"
	"strconv"
	"strings"
)

const (
	maxStash       = 1 << 20
	bracketedPaste = 2004
)

// A display decides what of the shell's output reaches the screen.
type display struct {
	pending []byte // due on the screen
	copies  []copied
	cols    int
	hidden  bool // the shell is working for belay
	muted   bool // the terminal is echoing a sentinel
	reveal  bool // show again from the next command's end
	modes   modes

	stashing bool // output is kept back, to be shown once it is complete
	stash    []byte
	wipe     []byte // readline's erasure of the line, put off while the line is held
	lastLine []byte // since the last newline
}

// copied is output on its way to a Command's Stdout.
type copied struct {
	to   io.Writer
	data []byte
}

func (d *display) show(text string) { d.write([]byte(text)) }

func (d *display) write(p []byte) {
	d.pending = append(d.pending, p...)
	d.modes.watch(p)
	if i := bytes.LastIndexByte(p, '\n'); i >= 0 {
		d.lastLine, p = d.lastLine[:0], p[i+1:]
	}
	d.lastLine = appendTail(d.lastLine, p, 1024)
}

// appendTail keeps at least the last n bytes, and at most twice that.
func appendTail(tail, p []byte, n int) []byte {
	if p = p[max(len(p)-n, 0):]; len(tail)+len(p) > 2*n {
		tail = append(tail[:0], tail[len(tail)-n:]...)
	}
	return append(tail, p...)
}

func (d *display) unstash() []byte {
	stash := d.stash
	d.stash, d.stashing = nil, false
	return stash
}

// keepLine shows what readline drew between two hooks, short of erasing it again.
func (d *display) keepLine() {
	stash := d.unstash()
	drawn := stash
	for n := -1; n != len(drawn); {
		n = len(drawn)
		for _, erase := range []string{"\r", "\x1b[K", "\x1b[A", "\x1bM"} {
			drawn = bytes.TrimSuffix(drawn, []byte(erase))
		}
	}
	d.write(drawn)
	d.wipe = stash[len(drawn):]
}

// resumeLine leaves the screen as readline believes it to be.
func (d *display) resumeLine() {
	d.write(d.wipe)
	d.wipe = nil
}

// hide starts a stretch in which the front end has the screen.
func (d *display) hide() {
	d.show(d.modes.reset())
	d.hidden, d.wipe = true, nil
}

// modes are the terminal's settings that a program has changed and not changed back.
type modes struct {
	private  map[int]bool // DEC modes that differ from their defaults
	keypad   bool
	keyboard bool // an extended keyboard protocol
	region   bool
	entered  int // how often the alternate screen was entered
	partial  []byte
}

func (m *modes) watch(p []byte) {
	if len(m.partial) > 0 {
		p, m.partial = append(m.partial, p...), nil
	}
	for {
		i := bytes.IndexByte(p, 0x1b)
		if i < 0 {
			return
		}
		p = p[i:]
		end := 1
		if len(p) > 1 && p[1] == '[' {
			for end = 2; end < len(p) && p[end] >= ' ' && p[end] < '@'; end++ {
			}
		}
		switch {
		case end >= len(p):
			if len(p) < 64 {
				m.partial = bytes.Clone(p)
			}
			return
		case end > 1:
			m.control(p[2:end], p[end])
		case p[1] == '=' || p[1] == '>':
			m.keypad = p[1] == '='
		}
		p = p[end:]
	}
}

func (m *modes) control(params []byte, final byte) {
	switch final {
	case 'h', 'l':
		list, private := strings.CutPrefix(string(params), "?")
		for field := range strings.SplitSeq(list, ";") {
			if n, err := strconv.Atoi(field); private && err == nil && n < 3000 {
				if m.private == nil {
					m.private = map[int]bool{}
				}
				m.private[n] = (final == 'h') != onByDefault(n)
				if final == 'h' && (n == 47 || n == 1047 || n == 1049) {
					m.entered++
				}
			}
		}
	case 'u':
		if len(params) > 0 && params[0] != '?' {
			m.keyboard = params[0] != '<' && string(params[1:]) != "0"
		}
	case 'r':
		m.region = len(params) > 0 && params[0] != '?'
	}
}

func onByDefault(mode int) bool { return mode == 7 || mode == 25 }

func (m *modes) fullScreen() bool { return m.private[1049] || m.private[1047] || m.private[47] }

// reset is what puts the terminal back.
func (m *modes) reset() string {
	var b strings.Builder
	if m.keyboard {
		b.WriteString("\x1b[=0u\x1b[>4;0m")
	}
	if m.fullScreen() {
		if b.WriteString("\x1b[m"); m.region {
			b.WriteString("\x1b[r")
		}
	}
	for _, n := range []int{1049, 1047, 47, 1, 7, 25, 1000, 1002, 1003, 1004, 1005, 1006, 1015, bracketedPaste, 2026, 2031} {
		if m.private[n] {
			b.WriteString("\x1b[?" + strconv.Itoa(n) + map[bool]string{true: "h", false: "l"}[onByDefault(n)])
		}
	}
	if m.keypad {
		b.WriteString("\x1b>")
	}
	return b.String()
}
