// Package console shows events on a terminal or a pipe, and puts questions to the person at a keyboard.
// Text from models, files and hosts is made visible before it is written, so none of it can steer the terminal.
package console

import (
	"os"
	"strings"

	"golang.org/x/term"
)

// A style is a terminal's SGR parameters.
type style string

const (
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
	banner style = "1;7;33"
)

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Colourful reports whether f shows colours, and the user wants them.
func Colourful(f *os.File) bool {
	return IsTerminal(f) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func (s *Screen) paint(st style, text string) string {
	if !s.Colour || text == "" || st == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[m"
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	}
	return dim
}
