package host

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// DefaultMaxOutput is how much of a command's output is kept unless settings say otherwise.
const DefaultMaxOutput = 100 << 10

// A Capture keeps the head and tail of a stream in bounded memory.
type Capture struct {
	half       int
	head, tail []byte
	total      int64
}

// NewCapture keeps about limit bytes, or DefaultMaxOutput if limit is 0.
func NewCapture(limit int) *Capture {
	if limit <= 0 {
		limit = DefaultMaxOutput
	}
	return &Capture{half: (limit + 1) / 2}
}

func (c *Capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(c.half-len(c.head), len(p))
	c.head = append(c.head, p[:n]...)
	rest := last(p[n:], c.half)
	if len(c.tail)+len(rest) > 2*c.half {
		c.tail = append(c.tail[:0], last(c.tail, c.half)...)
	}
	c.tail = append(c.tail, rest...)
	return len(p), nil
}

func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }

// Truncated reports whether the middle was left out.
func (c *Capture) Truncated() bool { return c.total > int64(2*c.half) }

// String is the stream as a model should read it, or a short note if it is binary.
func (c *Capture) String() string {
	head, tail := c.head, last(c.tail, c.half)
	if binary(head) || binary(tail) {
		return fmt.Sprintf("[%d bytes of binary output]", c.total)
	}
	if !c.Truncated() {
		return readable(string(head) + string(tail))
	}
	// Cut at line ends where there are any: half a secret would get past masking.
	if i := bytes.LastIndexByte(head, '\n'); i >= 0 {
		head = head[:i]
	}
	if i := bytes.IndexByte(tail, '\n'); i >= 0 && i < len(tail)-1 {
		tail = tail[i+1:]
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s",
		readable(string(head)), c.total-int64(len(head)+len(tail)), readable(string(tail)))
}

// binary tolerates the NULs of "find -print0" and the odd byte of another encoding.
func binary(p []byte) bool {
	odd := len(p) - len(bytes.ToValidUTF8(p, nil)) + bytes.Count(p, []byte{0})
	return odd > 16 && odd*4 > len(p)
}

// readable drops terminal sequences, and what a progress bar has overwritten.
func readable(s string) string {
	s = ansi.Strip(strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\n"))
	if !strings.Contains(s, "\r") {
		return s
	}
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return strings.Join(lines, "\n")
}
