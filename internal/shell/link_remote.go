package shell

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/plain"
)

const (
	linkPatience = 10 * time.Second // for an answer from a link that may be dead
	maxReply     = 16 << 20
	putChunk     = 2000 // bytes a request; printf may be a program, with a limit on its arguments
)

// A remoteLink is a second session on the target, running hooks/link.sh.
type remoteLink struct {
	term        *terminal
	token       string
	path, shell string
	login       bool
	over        chan struct{}
	rest        string // what it printed last, once over

	mu      sync.Mutex
	waiting []chan string
}

func dialLink(ctx context.Context, r *Remote) (*remoteLink, error) {
	greeting := make(chan string, 1)
	l := &remoteLink{token: newSecret(), over: make(chan struct{}), waiting: []chan string{greeting}}
	var err error
	if l.term, err = startTerminal(r.command(strings.ReplaceAll(hook("link.sh"), "TOKEN", l.token)), 80, 24, l.token+"!"); err != nil {
		return nil, err
	}
	go l.read()
	select {
	case text := <-greeting:
		_, text, _ = strings.Cut(text, l.token+"\x00") // a banner may come first
		if f := strings.Split(text, "\x00"); len(f) == 3 {
			l.path, l.shell, l.login = f[0], f[1], f[2] != ""
			return l, nil
		}
		l.term.hangUp()
	case <-ctx.Done():
		l.term.hangUp()
		return nil, ctx.Err()
	case <-l.over:
	}
	<-l.over
	said := plain.Line(strings.TrimSpace(l.rest[max(len(l.rest)-400, 0):]))
	return nil, hint.Errorf("the target must allow a terminal (sshd's PermitTTY), and have sh, mkfifo, stty and a writable /dev/shm, /tmp or home",
		"cannot start a shell on %s: %s", r.Host.Name(), cmp.Or(said, "it gave no terminal"))
}

func (l *remoteLink) read() {
	end, last := []byte("\x00"+l.token+"\n"), []byte(l.token+"!")
	var got []byte
	buf := make([]byte, 32<<10)
	for !bytes.Contains(got, last) {
		n, err := l.term.pty.Read(buf)
		if got = append(got, buf[:n]...); err != nil || len(got) > maxReply {
			break
		}
		for reply, rest, ok := bytes.Cut(got, end); ok; reply, rest, ok = bytes.Cut(got, end) {
			l.mu.Lock()
			if len(l.waiting) > 0 {
				l.waiting[0] <- string(reply)
				l.waiting = l.waiting[1:]
			}
			l.mu.Unlock()
			got = rest
		}
	}
	got, _, _ = bytes.Cut(got, last)
	l.rest = string(got)
	l.term.hangUp()
	l.term.finish()
	close(l.over)
}

// call runs one line there and returns its output.
func (l *remoteLink) call(ctx context.Context, request string) (string, error) {
	reply := make(chan string, 1)
	l.mu.Lock()
	l.waiting = append(l.waiting, reply)
	l.term.send(request + `; printf '\0%s\n' ` + l.token + "\n")
	l.mu.Unlock()
	select {
	case text := <-reply:
		return text, nil
	case <-l.over:
		return "", ErrLinkLost
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (l *remoteLink) dir() string { return l.path }

// put sends only printable ASCII, which no client takes for its escape or detach key.
// A file that could not be written whole is replaced by "false": half a command must not run.
func (l *remoteLink) put(name, text string) error {
	var b strings.Builder
	fmt.Fprintf(&b, "whole=1; true >%s\n", name)
	for ; text != ""; text = text[min(len(text), putChunk):] {
		b.WriteString("printf %b '")
		for _, c := range []byte(text[:min(len(text), putChunk)]) {
			if c < ' ' || c > '}' || c == '\'' || c == '\\' {
				fmt.Fprintf(&b, `\0%03o`, c)
			} else {
				b.WriteByte(c)
			}
		}
		fmt.Fprintf(&b, "' >>%s || whole=\n", name)
	}
	fmt.Fprintf(&b, "[ -n \"$whole\" ] || echo false >%s\n", name)
	l.term.send(b.String())
	return nil
}

func (l *remoteLink) get(ctx context.Context, name string) (string, error) {
	return l.call(ctx, "cat "+name)
}

func (l *remoteLink) answer(line string) { l.term.send("echo '" + line + "' >&3\n") }

func (l *remoteLink) signal(ctx context.Context, pid int, name string) {
	_, _ = l.call(ctx, fmt.Sprintf("signal %s %d", name, pid)) // if the link is lost, the session ends
}

func (l *remoteLink) alive() bool {
	ctx, cancel := context.WithTimeout(context.Background(), linkPatience)
	defer cancel()
	_, err := l.call(ctx, ":")
	return err == nil
}

// close waits for the far side to clear up, if it can still be reached.
func (l *remoteLink) close() {
	l.term.send("exit\n")
	select {
	case <-l.over:
	case <-time.After(hangUpGrace):
		l.term.hangUp()
	}
}
