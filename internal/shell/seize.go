package shell

import (
	"context"
	"time"

	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	// seizeGrace lets a command that has just ended reach its prompt.
	seizeGrace = time.Second
	// promptPatience is for a shell that is starting, or drawing a slow prompt.
	promptPatience = 30 * time.Second
)

// Seize takes the prompt as if text had been entered there and taken, for text that came from
// elsewhere than the keyboard. What the user has half typed comes back afterwards. It returns
// no Line, and no error, if a line of the user's own came first: answer that one, and try again.
func (s *Session) Seize(ctx context.Context, text string) (*Line, error) {
	var line *Line
	var running string
	taken := func() bool {
		if running = ""; s.current != nil {
			running = s.current.command
		}
		if s.line == nil && s.idle && s.request == nil && !s.settling && len(s.queue) == 0 {
			line = &Line{Text: text, s: s, state: lineTaken}
			s.line = line
			s.display.show("\x1b[2m# " + plain.Line(plain.Clip(text, 200)) + "\x1b[m\r\n")
			s.display.hide()
		}
		return s.line != nil
	}
	// A prompt settles on a timer, of which await is not told.
	const look = 20 * time.Millisecond
	for began := time.Now(); ; {
		switch err := s.awaitFor(ctx, look, taken); {
		case err == nil:
			s.flush()
			return line, nil
		case ctx.Err() != nil || err == errEnded: //nolint:errorlint // await does not wrap it
			return nil, err
		case running != "" && time.Since(began) > seizeGrace:
			return nil, hint.Errorf("end that first, or use another shell", "the shell is running `%s`", plain.Clip(plain.Line(running), 60))
		case time.Since(began) > promptPatience:
			return nil, hint.Errorf("press Ctrl+C in it", "the shell is not at its prompt")
		}
	}
}

// Watch calls report at every prompt with "", and with each command that the user starts, until the shell ends.
func (s *Session) Watch(ctx context.Context, report func(running string)) {
	var prompts int
	var current *running
	moved := func() bool {
		changed := s.prompts != prompts || s.current != current
		prompts, current = s.prompts, s.current
		return changed && prompts > 0
	}
	for s.await(ctx, moved) == nil {
		if current != nil {
			report(current.command)
		} else {
			report("")
		}
	}
}
