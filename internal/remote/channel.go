package remote

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"belay/internal/host"
	"belay/internal/undo/files"
)

var errLost = errors.New("the connection was lost")

const nonceLength = 16

// A channel is one POSIX shell on the target, reading requests from its standard
// input. It keeps no state between them, so any idle channel can serve any request.
type channel struct {
	nonce  string
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	pieces chan piece // closed when both streams have ended
	exited chan struct{}
	closed chan struct{}
	close  func()
	spent  bool // it can take no further request
	greeting
}

func startChannel(cmd *exec.Cmd) (*channel, error) {
	c := &channel{
		nonce: rand.Text()[:nonceLength], cmd: cmd,
		pieces: make(chan piece, 16), exited: make(chan struct{}), closed: make(chan struct{}),
	}
	// Not StdoutPipe, which Wait would close while output is still unread.
	outR, outW, err1 := os.Pipe()
	errR, errW, err2 := os.Pipe()
	stdin, err3 := cmd.StdinPipe()
	defer closeAll(outW, errW)
	cmd.Stdout, cmd.Stderr, c.stdin = outW, errW, stdin
	err := errors.Join(err1, err2, err3)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(outR, errR)
		return nil, err
	}
	c.close = sync.OnceFunc(func() {
		close(c.closed)
		closeAll(stdin, outR, errR)
		_ = cmd.Process.Kill()
	})
	go func() {
		_ = cmd.Wait()
		close(c.exited)
	}()
	go c.listen(outR, errR)
	return c, nil
}

func closeAll(all ...io.Closer) {
	for _, c := range all {
		_ = c.Close()
	}
}

// mark starts a record. Scripts spell its first byte as an escape, so "ps" and "set -x" cannot print one.
func (c *channel) mark() string { return "\x1e" + c.nonce }

func (c *channel) listen(stdout, stderr io.Reader) {
	var streams sync.WaitGroup
	for _, r := range []io.Reader{stdout, stderr} {
		streams.Go(func() {
			demux(r, []byte(c.mark()), func(p piece) bool {
				p.stderr = r == stderr
				select {
				case c.pieces <- p:
					return true
				case <-c.closed:
					return false
				}
			})
		})
	}
	streams.Wait()
	close(c.pieces)
}

func (c *channel) usable() bool {
	select {
	case <-c.exited:
		return false
	case <-c.closed:
		return false
	default:
		return !c.spent
	}
}

// send does not wait for a slow link. The braces make the shell read the whole
// request first, so one that is cut short does not run at all.
func (c *channel) send(script string) {
	go func() { _, _ = io.WriteString(c.stdin, "{ "+script+"\n}\n") }()
}

// feed gives the rest of the channel's input to the request that is running.
// If r fails, the request sees its input end early.
func (c *channel) feed(r io.Reader) {
	go func() {
		_, _ = io.Copy(c.stdin, r)
		_ = c.stdin.Close()
	}()
}

func (c *channel) next(ctx context.Context) (piece, error) {
	select {
	case p, ok := <-c.pieces:
		if !ok {
			return p, errLost
		}
		return p, nil
	case <-ctx.Done():
		return piece{}, context.Cause(ctx)
	}
}

// A request is one of belay's own scripts. It starts nothing that outlives it.
type request struct {
	script string
	stdin  io.Reader         // optional; costs a round trip and the channel
	take   func(piece) error // is given standard output and its records
	sudo   bool
	once   bool // it changes things, so a lost connection is no reason to send it again
}

// An answer is how a request ended.
type answer struct {
	status int
	stderr string
}

func (c *channel) call(ctx context.Context, r request) (answer, error) {
	// find complains if it cannot return to where it started.
	body := "( cd /; LC_ALL=C; export LC_ALL\n" + r.script + "\n)"
	if r.stdin == nil {
		c.send(body + " </dev/null; _done $?")
	} else {
		c.send("_mark feed; " + body + "; _done $?; exit")
	}
	var a answer
	stderr := host.NewCapture(1 << 20)
	c.spent = true
	for open := 2; open > 0; {
		p, err := c.next(ctx)
		switch {
		case err != nil:
		case p.kind == "done":
			a.status, _ = strconv.Atoi(p.text)
			open--
		case p.kind == "feed" && r.stdin != nil:
			c.feed(r.stdin)
		case p.stderr:
			_, _ = stderr.Write(p.data)
		case r.take != nil:
			err = r.take(p)
		}
		if err != nil {
			return a, err
		}
	}
	c.spent = r.stdin != nil
	a.stderr = strings.TrimSpace(stderr.String())
	return a, nil
}

var (
	//go:embed scripts/channel.sh
	channelScript string
	//go:embed scripts/look.sh
	lookScript string
	//go:embed scripts/change.sh
	changeFunctions string
	//go:embed scripts/xattr.sh
	xattrScript string
	//go:embed scripts/sudo.sh
	sudoScript string
)

// A greeting is what a new channel says about its shell.
type greeting struct {
	env                       map[string]string
	user, bash, setsid, uname string
}

// greet defines the functions that requests use. What the client or an rc file
// printed is returned only to explain a failure.
func (c *channel) greet(ctx context.Context) (said string, err error) {
	fill := strings.NewReplacer("NONCE", c.nonce, "TEMPNAME", files.TempName)
	c.send(fill.Replace(compact(channelScript+lookScript+changeFunctions+xattrScript+sudoScript)) + "_greet")
	noise := host.NewCapture(4 << 10)
	var exports strings.Builder
	facts := map[string]*string{"user": &c.user, "bash": &c.bash, "setsid": &c.setsid, "uname": &c.uname}
	for open := 2; open > 0; {
		p, err := c.next(ctx)
		switch {
		case err != nil:
			return strings.TrimSpace(noise.String()), err
		case p.kind == "done":
			open--
		case p.kind == "export":
			exports.WriteString(p.text + "\n")
		case facts[p.kind] != nil:
			*facts[p.kind] = p.text
		default:
			_, _ = noise.Write(p.data)
		}
	}
	c.env = parseExports(exports.String())
	return "", nil
}

// compact drops comments and indentation, since some shells read a pipe one byte at a time.
func compact(script string) string {
	var b strings.Builder
	for line := range strings.Lines(script) {
		if line = strings.TrimLeft(line, "\t"); line != "\n" && line[0] != '#' {
			b.WriteString(line)
		}
	}
	return b.String()
}
