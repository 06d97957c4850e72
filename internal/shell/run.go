package shell

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
	"belay/internal/host"
)

const (
	stopGrace = 2 * time.Second // between one attempt to stop a command and a harder one
	stopTries = 15
	// impatient is how many presses of Ctrl+C make belay stop a command that ignores them.
	impatient = 3
)

// Run runs c in the user's shell, while a Line is taken. Its output goes to the screen as it comes,
// and the cursor is left at the start of a line.
func (s *Session) Run(ctx context.Context, c host.Command) (host.Result, error) {
	s.runMu.Lock()
	defer s.runMu.Unlock()
	defer s.flush()
	if ctx.Err() != nil {
		return host.Result{Interrupted: true, ExitCode: 130}, nil //nolint:nilerr // Host reports a cancellation in the Result
	}
	state, err := s.State(ctx)
	if err != nil {
		return host.Result{}, err
	}
	script, err := s.compose(c, state)
	if err != nil {
		return host.Result{}, err
	}
	st := &step{capture: host.NewCapture(c.MaxOutput), live: c.Stdout}
	r, err := s.perform(ctx, st, script.text, c)
	if err != nil {
		return r, err
	}
	ctx = context.WithoutCancel(ctx)
	if r.Note == "" && !s.dialect.noJobs && strings.Contains(c.Text, "&") && shapeOf(c.Text, state, true).unread {
		r.Note = "a background job's later output is not kept; to read it, redirect it to a file"
	}
	switch {
	case r.Backgrounded:
		r.Note = "it goes on as the shell's newest background job"
		if !script.whole {
			r.Note += "; what followed it in the command may not have run"
		}
		err = s.housekeep(ctx, "bg")
	case script.carry != "":
		saved, _ := s.link.get(ctx, "carry") // a subshell that was killed saved nothing
		if text := s.dialect.carried(saved, script.carry); text != "" {
			err = s.housekeep(ctx, text)
		}
	}
	return r, err
}

func (s *Session) housekeep(ctx context.Context, text string) error {
	_, err := s.perform(ctx, &step{quiet: true, capture: host.NewCapture(1)}, text, host.Command{Timeout: time.Minute})
	return err
}

// perform takes a step from one prompt to the next.
func (s *Session) perform(ctx context.Context, st *step, text string, c host.Command) (r host.Result, err error) {
	s.mu.Lock()
	switch {
	case s.ended:
		err = errGone
	case s.line == nil || s.line.state != lineTaken:
		err = errors.New("the shell is the user's until belay takes a line")
	case s.step.running():
		err = errUnstoppable
	default:
		s.step = st
		s.submit(&request{verb: verbStep, text: text})
	}
	s.mu.Unlock()
	if err != nil {
		return r, err
	}
	err = s.supervise(ctx, st, c, &r)
	if errors.Is(err, errEnded) {
		if _, lost := s.Wait(); lost != nil {
			err = hint.Errorf("it may have finished or may still run; check before running it again", "%w", host.ErrOutcomeUnknown)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !st.running() {
		s.step, s.request = nil, nil
	}
	r.Stdout, r.Truncated, r.ExitCode = st.text(), st.capture.Truncated(), st.status
	r.Interrupted = r.Interrupted || st.interrupts > 0
	switch {
	case r.Backgrounded:
		r.ExitCode = 0
	case st.suspended && (st.status == 0 && s.dialect.viaChild || st.status > 128):
		r.ExitCode, r.Note = 148, "the user suspended it with Ctrl+Z; it is a stopped job of the shell"
	case !st.started && r.Interrupted, r.TimedOut && r.ExitCode == 0:
		r.ExitCode = 130
	case len(st.secrets) > 0:
		r.Note = "it asked for a password, which the user typed"
	}
	return r, errors.Join(err, st.err)
}

var errGone = hint.Errorf("no command can run until the user's next task", "not run: %w", errEnded)

var errUnstoppable = hint.Errorf("it has the keyboard again once the task ends", "the command does not stop")

func (s *Session) supervise(ctx context.Context, st *step, c host.Command, r *host.Result) error {
	over := func() bool { return st.err != nil || st.ended && s.prompts > st.prompts }
	for since := time.Now(); ; since = time.Now() {
		var interrupted bool
		err := s.awaitFor(ctx, c.Timeout, func() bool {
			interrupted = st.interrupts >= impatient || st.interrupts > 0 && !st.running()
			return over() || interrupted
		})
		s.mu.Lock()
		done, ended, typing := over(), st.ended, st.lastKey.After(since)
		s.mu.Unlock()
		switch {
		case done:
			return nil
		case errors.Is(err, errEnded):
			return err
		case interrupted || ctx.Err() != nil:
			r.Interrupted = true
			return s.stop(st, over)
		case ended:
			return s.stop(st, over) // only the prompt is missing
		case typing:
			continue
		}
		choice := s.askAtTimeout(ctx, c, over)
		s.mu.Lock()
		ended = st.ended
		s.mu.Unlock()
		switch {
		case ended || ctx.Err() != nil || choice == host.Wait:
		case choice == host.Background:
			r.Backgrounded = s.suspend(ctx, st, over)
		default:
			r.TimedOut = true
			return s.stop(st, over)
		}
	}
}

// awaitFor is await with a limit, if that is not 0.
func (s *Session) awaitFor(ctx context.Context, limit time.Duration, ready func() bool) error {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	return s.await(ctx, ready)
}

// askAtTimeout withdraws the question if the command ends meanwhile.
func (s *Session) askAtTimeout(ctx context.Context, c host.Command, over func() bool) host.TimeoutChoice {
	if c.OnTimeout == nil {
		return host.Stop
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_ = s.await(ctx, over)
		cancel()
	}()
	return c.OnTimeout(ctx)
}

// interrupt presses a signal's key for a command that is still running.
func (s *Session) interrupt(st *step, key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if st.running() && (key != ctrlC || !s.dialect.fragile) {
		s.forewarn(key)
		s.term.send(key)
	}
	return st.running()
}

// forewarn leaves a file that tells the hooks why the running program is about to end.
func (s *Session) forewarn(key string) {
	name := map[string]string{ctrlC: "stop", ctrlZ: "pause"}[key]
	_ = s.link.put(name+strconv.Itoa(s.step.id), "") // without it, the rest of a list may go on
}

// suspend reports whether the command is now a stopped job. A program may ignore Ctrl+Z.
func (s *Session) suspend(ctx context.Context, st *step, over func() bool) (stopped bool) {
	if s.dialect.noJobs || !s.interrupt(st, ctrlZ) {
		return false
	}
	_ = s.awaitFor(ctx, stopTries*stopGrace, func() bool {
		stopped = st.ended && (st.status > 128 || s.dialect.viaChild)
		return over()
	})
	return stopped
}

// stop presses Ctrl+C, then terminates the job, then kills it. The shell itself gets signals only
// as keys, so they have all arrived by the time it asks for the next command.
func (s *Session) stop(st *step, over func() bool) error {
	ctx := context.Background()
	s.mu.Lock()
	pid := s.pid
	s.mu.Unlock()
	// A command that has not been fetched is withdrawn. One that has is about to start, or to be asked for again.
	withdrawn := false
	err := s.awaitFor(ctx, stopTries*stopGrace, func() bool {
		if withdrawn = !st.started && (s.request == nil || !s.request.fetched); withdrawn {
			s.request = nil
		}
		return withdrawn || st.started
	})
	if withdrawn || err != nil {
		return err
	}
	for try := range stopTries {
		if s.interrupt(st, ctrlC) && (try > 0 || s.dialect.fragile) {
			limited, cancel := context.WithTimeout(ctx, linkPatience)
			s.link.signal(limited, pid, []string{"INT", "TERM", "KILL"}[min(try, 2)])
			cancel()
		}
		if try > 1 {
			s.nudge()
		}
		if err := s.awaitFor(ctx, stopGrace, over); !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return errUnstoppable
}

// nudge asks for another prompt, in case a signal hit the hook that reports them.
func (s *Session) nudge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.editor == nil:
		s.pokes++
		s.term.send(s.dialect.key(wantKey))
	case !s.step.running():
		s.term.send("\n")
	}
}
