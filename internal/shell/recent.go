package shell

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"belay/internal/host"
	"belay/internal/plain"
)

const (
	maxRecent = 10
	tailBytes = 4096
)

// Ran is a command that the user ran.
type Ran struct {
	Command  string
	ExitCode int
	Tail     string // the end of its output, as text; none for a full-screen program
}

type running struct {
	command string
	foreign bool
	screens int // how often the alternate screen had been entered before it
	tail    []byte
}

// Recent is the user's last commands, oldest first.
func (s *Session) Recent() []Ran {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.recent)
}

// Foreign is the command that has put the user in another shell, where belay does not follow, or "".
// The Session says so on the screen itself.
func (s *Session) Foreign() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && s.current.foreign {
		return s.current.command
	}
	return ""
}

// Unfinished is the user's command whose end has not been seen, or "".
func (s *Session) Unfinished() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return ""
	}
	return s.current.command
}

func (s *Session) begin(command string) {
	s.current = &running{command: command, foreign: opensShell(command), screens: s.display.modes.entered}
	s.remember(command)
	if s.current.foreign {
		s.display.show("\x1b[2mbelay does not follow into `" + plain.Clip(plain.Line(command), 60) +
			"`: until it ends, lines go straight to it.\x1b[m\r\n")
	}
}

func (s *Session) finish(status int) {
	r := s.current
	s.current = nil
	if status > 128 && s.display.modes.fullScreen() {
		s.display.show(s.display.modes.reset())
	}
	if r.command == "" {
		return
	}
	ran := Ran{Command: r.command, ExitCode: status}
	if r.screens == s.display.modes.entered {
		ran.Tail = readableTail(r.tail)
	}
	s.recent = append(s.recent[max(len(s.recent)-maxRecent+1, 0):], ran)
}

// remember keeps a line where the shell's own history does not.
func (s *Session) remember(line string) {
	if s.remote != nil || s.editor != nil {
		s.history.add(line)
	}
}

func readableTail(tail []byte) string {
	if len(tail) >= tailBytes {
		// Start at a line: half a secret would get past masking.
		tail = tail[len(tail)-tailBytes:]
		tail = tail[bytes.IndexByte(tail[:len(tail)-1], '\n')+1:]
	}
	// zsh marks an unfinished line before any hook runs.
	tail, marked := bytes.CutSuffix(tail, []byte("\r \r"))
	c := host.NewCapture(2 * tailBytes)
	_, _ = c.Write(tail)
	text := c.String()
	if marked {
		if text = strings.TrimRight(text, " "); strings.HasSuffix(text, "%") || strings.HasSuffix(text, "#") {
			text = text[:len(text)-1]
		}
	}
	return strings.TrimRight(text, "\n")
}

// opensShell guesses whether a command gives the user another shell. It only decides whether
// to say so: such a shell has no hooks, so belay can neither route nor run there.
func opensShell(command string) bool {
	for _, part := range strings.FieldsFunc(command, func(r rune) bool { return r == ';' || r == '&' || r == '\n' }) {
		if !strings.ContainsAny(part, "|<") && isShell(strings.Fields(part)) {
			return true
		}
	}
	return false
}

func isShell(words []string) bool {
	if len(words) == 0 {
		return false
	}
	has := func(flags ...string) bool {
		return slices.ContainsFunc(words[1:], func(w string) bool { return slices.Contains(flags, w) })
	}
	switch path.Base(strings.Trim(words[0], `"`)) {
	case "exec", "command":
		return isShell(words[1:])
	case "sudo", "doas":
		rest := operands(words[1:], "ugChpRT")
		return isShell(rest) || len(rest) == 0 && has("-i", "-s", "-iu", "-su", "-Es", "--login", "--shell")
	case "su", "runuser":
		return !has("-c", "--command", "--help")
	case "ssh", "mosh":
		rest := operands(words[1:], "BbcDEeFIiJLlmOopQRSWw")
		if len(rest) == 0 || has("-N", "-G", "-O", "-T", "-fN") {
			return false
		}
		rest = operands(rest[1:], "BbcDEeFIiJLlmOopQRSWw")
		return len(rest) == 0 || isShell(rest)
	case "docker", "podman", "kubectl", "oc":
		return has("-it", "-ti") && isShell(words[len(words)-1:])
	case "chroot":
		return len(words) == 2 || len(words) > 2 && isShell(words[2:])
	case "bash", "zsh", "fish", "sh", "dash", "ash", "ksh", "pwsh", "$SHELL", "$0":
		return len(operands(words[1:], "")) == 0 && !has("--version", "--help")
	}
	return false
}

// operands drops leading options. Those that end in a letter of valued take the next word.
func operands(words []string, valued string) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		n := 1
		if w := words[0]; !strings.HasPrefix(w, "--") && strings.IndexAny(w, valued) == len(w)-1 {
			n = 2
		}
		words = words[min(n, len(words)):]
	}
	return words
}
