package client

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/connect/servers"
	"belay/internal/hint"
	"belay/internal/plain"
	"belay/internal/tied"
)

const (
	// inherited is all that a server gets of belay's environment: what any program needs in order to run.
	inherited = `HOME LOGNAME PATH SHELL TERM USER LANG LC_ALL TMPDIR
		APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE`

	farewell  = time.Second
	maxLog    = 64 << 20 // a minute, on stderr and between the messages on stdout
	tailBytes = 4000
)

// A process is a server on standard input and output. A nil one is that of a URL.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	tail   []byte
	logged int
	since  time.Time
	fault  error // why belay stopped it
}

func start(spec servers.Spec) (*process, mcp.Transport, error) {
	cmd := exec.Command(program(spec), spec.Args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = spec.Dir, []string{}, farewell/4
	for name := range strings.FieldsSeq(inherited) {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if _, err := os.Stat(cmp.Or(spec.Dir, ".")); err != nil {
		return nil, nil, hint.Errorf("correct its cwd, or add the server again", "its directory is gone: %w", err)
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	// A pipe of our own, since Wait would close StdoutPipe's before its last message is read.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer childOut.Close()
	cmd.Stdout, cmd.Stderr = childOut, p
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = tied.Start(cmd)
	}
	if err != nil {
		_ = stdout.Close()
		return nil, nil, hint.Errorf("install the program, or give its whole path, apart from its arguments", "it cannot be started: %w", err)
	}
	go func() {
		_ = cmd.Wait() // ProcessState tells
		p.kill()
		close(p.exited)
	}()
	messages, sieve := io.Pipe()
	go p.sift(stdout, sieve)
	return p, &mcp.IOTransport{Reader: messages, Writer: stdin, MaxLineLength: -1}, nil
}

// program looks along the PATH that the server was given, if it was given one.
func program(spec servers.Spec) string {
	for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, spec.Command)); err == nil && filepath.IsAbs(path) && filepath.Base(spec.Command) == spec.Command {
			return path
		}
	}
	return spec.Command
}

// sift passes messages on, and takes whatever else a server prints among them for a log.
func (p *process) sift(stdout io.ReadCloser, messages io.WriteCloser) {
	defer stdout.Close()
	defer messages.Close()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		line := bytes.Trim(lines.Bytes(), " \r\ufeff")
		if bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"jsonrpc"`)) && !json.Valid(line) {
			p.stop(errors.New("it sent a message that is not JSON")) // which may be the answer that a call waits for
			return
		}
		var batch []json.RawMessage
		if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
			batch = []json.RawMessage{line}
		}
		for _, m := range batch {
			to := io.Writer(p)
			if _, err := jsonrpc.DecodeMessage(m); err == nil && json.Valid(m) {
				to, m = messages, mend(m)
			}
			if _, err := fmt.Fprintf(to, "%s\n", m); err != nil {
				return
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.stop(errTooLong)
	}
}

// Write keeps the end of the server's log.
func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	p.tail = append(p.tail, data[max(0, len(data)-tailBytes):]...)
	p.tail = p.tail[max(0, len(p.tail)-tailBytes):]
	if time.Since(p.since) > time.Minute {
		p.since, p.logged = time.Now(), 0
	}
	p.logged += len(data)
	flooded := p.logged > maxLog
	p.mu.Unlock()
	if flooded {
		p.stop(fmt.Errorf("it floods its log, with over %d MiB in a minute", maxLog>>20))
	}
	return len(data), nil
}

func (p *process) stop(why error) {
	p.mu.Lock()
	p.fault = cmp.Or(p.fault, why)
	p.mu.Unlock()
	p.kill()
}

func (p *process) kill() {
	if p != nil {
		_ = tied.Kill(p.cmd) // its watchdog has been told too
	}
}

func (p *process) gone() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// explain replaces "EOF" with how the process ended and its last words.
func (p *process) explain(err error) error {
	if Answered(err) {
		return err
	}
	select {
	case <-p.exited:
	case <-time.After(farewell):
		return err
	}
	p.mu.Lock()
	fault := p.fault
	p.mu.Unlock()
	if fault != nil {
		return fault
	}
	if p.cmd.ProcessState.Success() && !errors.Is(err, io.EOF) && !errors.Is(err, mcp.ErrConnectionClosed) {
		return err // it ended because the SDK hung up on it
	}
	if said := p.lastWords(); said != "" {
		return fmt.Errorf("it ended (%v): %s", p.cmd.ProcessState, said)
	}
	return fmt.Errorf("it ended (%v)", p.cmd.ProcessState)
}

// lastWords are the last lines of the log, as one.
func (p *process) lastWords() string {
	if p == nil {
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var said []string
	for line := range strings.Lines(string(p.tail)) {
		// A stack trace would crowd out the cause.
		if text := strings.TrimSpace(line); text != "" && !strings.HasPrefix(text, "at ") {
			said = append(said, text)
		}
	}
	return plain.Line(strings.Join(said[max(0, len(said)-6):], " | "))
}
