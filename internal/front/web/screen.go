package web

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	keptOutput = 256 << 10 // at least this much comes back after a reload, and at most twice as much is held
	// window is how far output may run ahead of a browser. It is also what Ctrl+C has to wait for.
	window   = 32 << 10
	maxFrame = 16 << 10
)

// A screen holds the end of a shell's output for the browsers that watch it. The quickest of them
// sets the pace, and one that falls too far behind starts afresh. With none, the shell runs freely.
type screen struct {
	mu      sync.Mutex
	moved   sync.Cond
	output  []byte
	start   int64           // the offset of output[0] in all that the shell has written
	sizes   []sized         // the first was in force at start
	modes   map[string]bool // the DEC modes that forgotten output set or reset
	viewers []*viewer       // the first drives: its size is the shell's, and it answers the shell's queries
	closed  bool
}

type size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

type sized struct {
	at int64
	size
}

// A viewer is one browser's place in the output.
type viewer struct {
	sent   int64
	unseen int // sent, and not yet acknowledged
	told   layout
}

// A layout message says at which size the output that follows was written.
type layout struct {
	Type string `json:"type"`
	size
	Driver bool `json:"driver"`
}

// A reset message has a browser clear its terminal, for output from the offset From on.
type reset struct {
	Type  string `json:"type"`
	From  int64  `json:"from"`
	Until int64  `json:"until"` // what comes before this is old, and its queries get no answer
	Modes string `json:"modes"`
}

func newScreen(first size) *screen {
	s := &screen{sizes: []sized{{0, first}}, modes: map[string]bool{}}
	s.moved.L = &s.mu
	return s
}

func (s *screen) end() int64 { return s.start + int64(len(s.output)) }

// Write blocks while every viewer is a window behind.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keepsUp := func(v *viewer) bool { return s.end()-v.sent+int64(v.unseen) < window }
	for piece := range slices.Chunk(p, maxFrame) {
		for len(s.viewers) > 0 && !s.closed && !slices.ContainsFunc(s.viewers, keepsUp) {
			s.moved.Wait()
		}
		if len(s.output)+len(piece) > 2*keptOutput {
			s.forget(len(s.output) - keptOutput)
		}
		s.output = append(s.output, piece...)
		s.moved.Broadcast()
	}
	return len(p), nil
}

var modeChange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[\?([0-9;]+)([hl])`) })

// lasting are the modes that a program sets once and then relies on: keys, wrapping, cursor, screens, mouse and paste.
const lasting = " 1 7 25 47 1000 1002 1003 1004 1006 1047 1049 2004 "

// forget drops about n bytes, if possible where that cuts no character or sequence in two.
func (s *screen) forget(n int) {
	n += max(bytes.IndexAny(s.output[n:n+maxFrame], "\n\x1b"), 0)
	for _, match := range modeChange().FindAllSubmatch(s.output[:n], -1) {
		for mode := range strings.SplitSeq(string(match[1]), ";") {
			if strings.Contains(lasting, " "+mode+" ") {
				s.modes[mode] = match[2][0] == 'h'
			}
		}
	}
	s.output, s.start = s.output[:copy(s.output, s.output[n:])], s.start+int64(n)
	s.sizes = slices.Delete(s.sizes, 0, s.sizeAt(s.start))
}

func (s *screen) sizeAt(offset int64) int {
	if i := slices.IndexFunc(s.sizes, func(z sized) bool { return z.at > offset }); i >= 0 {
		return max(i-1, 0)
	}
	return len(s.sizes) - 1
}

// attach adds a viewer that has seen the output up to from, or none of it if from is negative.
func (s *screen) attach(from int64) *viewer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if from > s.end() {
		from = -1
	}
	v := &viewer{sent: from}
	s.viewers = append(s.viewers, v)
	return v
}

func (s *screen) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.moved.Broadcast()
}

func (s *screen) detach(v *viewer) {
	s.change(func() { s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v }) })
}

// ack notes that a viewer has drawn n more bytes.
func (s *screen) ack(v *viewer, n int) {
	s.change(func() { v.unseen -= min(max(n, 0), v.unseen) })
}

const maxSizes = 256

// resize makes v the driver, at its own size.
func (s *screen) resize(v *viewer, to size) {
	s.change(func() {
		if i := slices.Index(s.viewers, v); i > 0 {
			s.viewers[0], s.viewers[i] = v, s.viewers[0]
		}
		s.sizes = slices.DeleteFunc(s.sizes, func(z sized) bool { return z.at == s.end() })
		s.sizes = append(s.sizes[max(len(s.sizes)-maxSizes, 0):], sized{s.end(), to})
	})
}

// torn reports whether a full-screen program drew with output that is forgotten, and the present size.
func (s *screen) torn() (size, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sizes[len(s.sizes)-1].size, s.modes["1049"] || s.modes["1047"] || s.modes["47"]
}

// close stops holding the shell back.
func (s *screen) close() { s.change(func() { s.closed = true }) }

// next waits for what v is to be sent: output, which it copies to buf, or else a message.
// Both are nil once ctx has ended and v is detached.
func (s *screen) next(ctx context.Context, v *viewer, buf []byte) (output []byte, message any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; ctx.Err() == nil; s.moved.Wait() {
		if v.unseen >= window {
			continue
		}
		if v.sent < s.start {
			v.sent, v.told = s.start, layout{}
			return nil, reset{"reset", s.start, s.end(), s.modeText()}
		}
		i, until := s.sizeAt(v.sent), s.end()
		if now := (layout{"layout", s.sizes[i].size, slices.Index(s.viewers, v) == 0}); now != v.told {
			v.told = now
			return nil, now
		}
		if i+1 < len(s.sizes) {
			until = s.sizes[i+1].at
		}
		if n := copy(buf, s.output[v.sent-s.start:until-s.start]); n > 0 {
			v.sent, v.unseen = v.sent+int64(n), v.unseen+n
			return buf[:n], nil
		}
	}
	return nil, nil
}

func (s *screen) modeText() (text string) {
	for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
		text += fmt.Sprintf("\x1b[?%s%c", mode, map[bool]rune{true: 'h', false: 'l'}[s.modes[mode]])
	}
	return text
}
