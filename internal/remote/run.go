package remote

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"belay/internal/hint"
	"belay/internal/host"
	"belay/internal/plain"
)

const (
	// maxCommand stays below Linux's limit on one argument.
	maxCommand = 120 << 10
	// stopLimit is how long a command may take to die before it is given up on.
	stopLimit = 30 * time.Second
	// relayGrace is how long a command's output may stay open before a background child is assumed to hold it.
	relayGrace = 30 * time.Millisecond
)

// Run runs c in a child shell, then takes over that shell's directory and exports.
func (h *Host) Run(ctx context.Context, c host.Command) (host.Result, error) {
	if len(c.Text) > maxCommand || strings.Contains(c.Text, "\x00") {
		return host.Result{}, hint.Errorf("write it to a file and run that",
			"a remote command may have up to %s, and no NUL", plain.Bytes(maxCommand))
	}
	release, err := hold(ctx, h.running)
	if err != nil {
		return host.Result{Interrupted: true, ExitCode: 130}, nil //nolint:nilerr // cancellation is a result
	}
	defer release()
	ch, err := h.acquire(ctx, false)
	if err != nil {
		return host.Result{}, err
	}
	state, _ := h.State(ctx)
	feedAt, needsAskpass := "pid", askpassTest(c.Text, state)
	if isNull(c.Stdin) {
		c.Stdin = nil // input costs the channel, and undo's next scan two round trips for a new one
	}
	keys := keyboardOf(c.Stdin)
	if keys != nil && lendsKeys {
		c.Stdin = keys
		defer keys.end()
	} else if keys != nil {
		needsAskpass = "false"
	}
	if h.first.user != "root" && callsSudo(c.Text) {
		if feedAt, c.Text = "signed", ch.signIn()+c.Text; c.Stdin == nil {
			c.Stdin = strings.NewReader("")
		}
	}
	j := &job{
		Command: c, feedAt: feedAt, keys: keys, host: h, channel: ch, relays: map[bool]string{},
		stdout: host.NewCapture(c.MaxOutput), stderr: host.NewCapture(c.MaxOutput),
	}
	ch.spent = true
	ch.send(h.jobScript(ch.greeting, c, needsAskpass))
	err = j.follow(ctx)
	j.result.Stdout, j.result.Stderr = j.stdout.String(), j.stderr.String()
	j.result.Truncated = j.stdout.Truncated() || j.stderr.Truncated()
	if j.result.Backgrounded {
		go j.abandon()
		return j.result, nil
	}
	if err == nil {
		err = j.conclude()
		j.cutRelays()
	} else {
		j.result.ExitCode = -1
	}
	h.pool.release(ch, false)
	return j.result, err
}

func isNull(r io.Reader) bool {
	f, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && info.Mode()&os.ModeCharDevice != 0 && os.SameFile(info, null)
}

// shell is the program that runs commands, and its dialect.
func (g greeting) shell() (argv []string, dialect string) {
	if strings.HasPrefix(g.bash, "/") {
		return []string{g.bash, "--norc"}, "bash" // under sshd, bash would read .bashrc again
	}
	return []string{"/bin/sh"}, "sh"
}

func (h *Host) jobScript(g greeting, c host.Command, needsAskpass string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var b strings.Builder
	b.WriteString("_job() { " + plain.Quote("cd", h.dir) + " 2>/dev/null || { _mark nodir; exit 1; }\n")
	if g.env["OLDPWD"] == "" {
		b.WriteString("unset OLDPWD\n")
	}
	for _, name := range slices.Sorted(maps.Keys(h.changes)) {
		if value := h.changes[name]; value == nil {
			b.WriteString("unset " + name + "\n")
		} else {
			b.WriteString(plain.Quote("command", "export", name+"="+*value) + "\n")
		}
	}
	b.WriteString(`[ -z "$_listener" ] || export SUDO_ASKPASS="$_asking/askpass" DISPLAY="$DISPLAY"` + "\n")
	shell, dialect := g.shell()
	if len(c.Wrap) > 0 {
		c.Text = plain.Quote(slices.Concat(c.Wrap, shell, []string{"-c", c.Text})...)
	}
	// Either way the command leads its own process group, which is what gets stopped.
	if strings.HasPrefix(g.setsid, "/") {
		b.WriteString("exec " + plain.Quote(g.setsid) + " ")
	} else {
		b.WriteString("set -m 2>/dev/null; ")
	}
	b.WriteString(plain.Quote(shell...) + ` -c "$_child" ` + plain.Quote(dialect, c.Text) + "; exit $?; }\n")
	if b.WriteString("_run " + needsAskpass); c.Stdin != nil {
		return b.String() + "; exit"
	}
	return b.String() + " </dev/null"
}

// A job is a command on its way.
type job struct {
	host.Command
	host           *Host
	channel        *channel
	stdout, stderr *host.Capture
	result         host.Result

	feedAt    string // the mark after which input is the command's, and cannot be taken for script or a password
	sudoTries int
	inner     innerSudo
	keys      *keyboard // nil unless its input is the user's terminal

	pid     string
	relays  map[bool]string // the pids of those still running, by stream
	ended   int             // streams on which the command has ended
	exports strings.Builder
	noDir   bool
}

// follow takes the job's output until it ends or is put in the background.
func (j *job) follow(ctx context.Context) error {
	var timeout <-chan time.Time
	if j.Timeout > 0 {
		timeout = time.After(j.Timeout)
	}
	for j.ended < 2 {
		select {
		case p, ok := <-j.channel.pieces:
			if !ok {
				j.host.pool.distrust()
				return j.host.outcomeUnknown()
			}
			j.take(p)
			if answer := j.answerFor(p); answer != nil {
				if answer(ctx) != nil {
					j.result.Interrupted = true
					return j.stop(ctx)
				}
				if j.Timeout > 0 {
					timeout = time.After(j.Timeout)
				}
			}
		case <-ctx.Done():
			j.result.Interrupted = true
			return j.stop(ctx)
		case <-timeout:
			choice := host.Stop
			if j.OnTimeout != nil {
				choice = j.OnTimeout(ctx)
			}
			switch choice {
			case host.Wait:
				timeout = time.After(j.Timeout)
			case host.Background:
				j.result.Backgrounded = true
				return nil
			default:
				j.result.TimedOut = true
				return j.stop(ctx)
			}
		}
	}
	return nil
}

func (j *job) take(p piece) {
	if p.kind != "" && p.kind == j.feedAt && j.Stdin != nil {
		j.feedAt = ""
		j.channel.feed(j.Stdin)
	}
	switch p.kind {
	case "":
		capture, live := j.stdout, j.Stdout
		if p.stderr {
			capture, live = j.stderr, j.Stderr
		}
		for _, w := range []io.Writer{capture, live} {
			if w != nil {
				_, _ = w.Write(p.data)
			}
		}
	case "pid":
		j.pid = p.text
	case "relay":
		j.relays[p.stderr] = p.text
	case "eof":
		delete(j.relays, p.stderr)
	case "export":
		j.exports.WriteString(p.text + "\n")
	case "helper":
		j.inner.askpass = p.text
	case "nodir":
		j.noDir = true
	case "done":
		j.result.ExitCode, _ = strconv.Atoi(p.text)
		j.ended++
	}
}

// stop kills the command and all that it started, through another channel.
func (j *job) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()

	if !j.until(ctx, func() bool { return j.pid != "" || j.ended == 2 }) {
		return j.host.outcomeUnknown()
	}
	if j.pid == "" {
		return nil
	}
	killed := make(chan error, 1)
	go func(script string) {
		_, err := j.host.call(ctx, request{script: script})
		killed <- err
	}(plain.Quote("_stop", j.pid))
	if !j.until(ctx, func() bool { return j.ended == 2 }) {
		return hint.Errorf("look for process "+j.pid+" there", "the command on %s could not be stopped, and may still run", j.host.Name())
	}
	if <-killed != nil {
		j.result.Note = "processes that it started may still run"
	}
	return nil
}

func (j *job) until(ctx context.Context, reached func() bool) bool {
	for !reached() {
		p, err := j.channel.next(ctx)
		if err != nil {
			return false
		}
		j.take(p)
	}
	return true
}

// cutRelays makes the channel fit for another request.
func (j *job) cutRelays() {
	within := func(limit time.Duration) bool {
		ctx, cancel := context.WithTimeout(context.Background(), limit)
		defer cancel()
		return j.until(ctx, func() bool { return len(j.relays) == 0 })
	}
	if j.Stdin != nil {
		return
	}
	if !within(relayGrace) {
		j.channel.send(plain.Quote(append([]string{"kill", "-9"}, slices.Collect(maps.Values(j.relays))...)...) + " 2>/dev/null")
	}
	j.channel.spent = !within(stopLimit)
}

// abandon drops the rest of the output, so that the command is not held up.
func (j *job) abandon() {
	for ended := j.ended; ended < 2; {
		p, err := j.channel.next(context.Background())
		if err != nil {
			break
		}
		if p.kind == "done" {
			ended++
		}
	}
	j.host.pool.release(j.channel, false)
}

// conclude takes over the state that the command's shell ended with.
func (j *job) conclude() error {
	h := j.host
	h.mu.Lock()
	defer h.mu.Unlock()
	if j.noDir {
		// Running it elsewhere would give its relative paths a meaning that nobody has judged.
		gone := h.dir
		if h.dir = h.first.env["PWD"]; h.dir == gone || h.dir == "" {
			h.dir = "/"
		}
		return hint.Errorf("the directory is now "+plain.Line(h.dir), "nothing ran: %q can no longer be entered on %s", gone, h.Name())
	}
	if j.result.ExitCode != 0 && (strings.Contains(j.result.Stderr, "sudo: a ") || j.inner.declined) {
		j.result.Note = "sudo wanted a password, and this connection has no terminal"
		if j.inner.askpass == "" && !strings.Contains(j.Text, "sudo") {
			j.result.Note += `; start the command with "sudo -v;" for belay to ask for it`
		}
	} else if j.result.Note == "" {
		j.result.Note = host.Unanswered(j.Command, j.result)
	}
	// The list ends in ":", and is missing after exit or exec.
	if exports, whole := strings.CutSuffix(j.exports.String(), "\n:\n"); whole {
		before, after := applied(j.channel.env, h.changes), parseExports(exports)
		j.inner.forget(before, after)
		h.adopt(before, after)
	}
	return nil
}

func (h *Host) adopt(before, after map[string]string) {
	if strings.HasPrefix(after["PWD"], "/") {
		h.dir = after["PWD"]
	}
	for _, own := range []string{"_", "PWD", "SHLVL", "SHELLOPTS", "BASHOPTS"} {
		delete(before, own)
		delete(after, own)
	}
	for name := range before {
		if _, kept := after[name]; !kept {
			h.changes[name] = nil
		}
	}
	for name, value := range after {
		if old, had := before[name]; !had || old != value {
			h.changes[name] = &value
		}
	}
}
