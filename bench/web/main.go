// Command web measures belay web over loopback: a keystroke's echo, the memory of many tabs, and Ctrl+C in a flood.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/xpty"
	"github.com/coder/websocket"

	"belay/bench/kit"
	"belay/internal/plain"
)

const (
	keystrokes = 1000
	tabs       = 50
	floods     = 9
	prompt     = "ready> "
	// drawRate is how fast the flood's reader draws, in bytes a second: slowly, so that the shell is held back.
	drawRate = 500_000
)

func main() { kit.Main(run) }

func run(home string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	binary, err := kit.Binary(home)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(home, ".bashrc"), []byte("PS1='"+prompt+"'\n"), 0o600); err != nil {
		return err
	}
	// The model is named, so none is looked for; and it is never asked.
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm-256color", "LLM_URL=http://127.0.0.1:0", "LLM_MODEL=unused"}
	belay := exec.CommandContext(ctx, binary, "web", "--port", "0")
	belay.Dir, belay.Env, belay.Stderr = home, env, os.Stderr
	stdout, err := belay.StdoutPipe()
	if err = errors.Join(err, belay.Start()); err != nil {
		return err
	}
	defer func() {
		_ = belay.Process.Signal(syscall.SIGTERM)
		_ = belay.Wait()
	}()
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		return err
	}
	url := strings.Replace(strings.TrimSpace(line[strings.Index(line, "http"):]), "/?", "/ws/terminal?paced=1&", 1)

	fmt.Println("| Measure | Result | Target |\n|---|---|---|")
	first, err := open(ctx, url)
	if err != nil {
		return err
	}
	if err := echo(first, env); err != nil {
		return err
	}
	if err := interrupt(first); err != nil {
		return err
	}
	return memory(ctx, url, first, belay.Process.Pid)
}

// A tab reads and acknowledges output as the page does.
type tab struct {
	ctx    context.Context
	conn   *websocket.Conn
	unread []byte
	drawn  int
	slow   bool
}

func open(ctx context.Context, url string) (*tab, error) {
	conn, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, err
	}
	t := &tab{ctx: ctx, conn: conn}
	return t, await(t, "", prompt)
}

func (t *tab) Write(keys []byte) (int, error) {
	return len(keys), t.conn.Write(t.ctx, websocket.MessageBinary, keys)
}

func (t *tab) Read(p []byte) (n int, err error) {
	for len(t.unread) == 0 {
		kind, data, err := t.conn.Read(t.ctx)
		if err != nil {
			return 0, err
		}
		if kind == websocket.MessageBinary {
			t.unread = data
		}
	}
	n = copy(p, t.unread)
	t.unread = t.unread[n:]
	if t.drawn += n; t.drawn >= 8<<10 {
		if t.slow {
			<-time.After(time.Duration(t.drawn) * time.Second / drawRate)
		}
		err = t.conn.Write(t.ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"ack","bytes":%d}`, t.drawn))
		t.drawn = 0
	}
	return n, err
}

// await types keys, and reads until want has appeared.
func await(terminal io.ReadWriter, keys, want string) error {
	_, err := io.WriteString(terminal, keys)
	var seen []byte
	for buf := make([]byte, 16<<10); err == nil && !bytes.Contains(seen, []byte(want)); {
		var n int
		n, err = terminal.Read(buf)
		seen = append(seen[max(len(seen)-len(want), 0):], buf[:n]...)
	}
	return err
}

func typing(terminal io.ReadWriter) (times []time.Duration, err error) {
	for i := 0; i < keystrokes && err == nil; i++ {
		began := time.Now()
		err = await(terminal, "x", "x")
		times = append(times, time.Since(began))
		err = errors.Join(err, await(terminal, "\x7f", "\b"))
	}
	slices.Sort(times)
	return times, err
}

func echo(t *tab, env []string) error {
	pty, err := xpty.NewPty(80, 24)
	if err != nil {
		return err
	}
	defer pty.Close()
	bash := exec.Command("/bin/bash")
	bash.Env = env
	if err := pty.Start(bash); err != nil {
		return err
	}
	defer func() {
		_ = bash.Process.Kill()
		_ = bash.Wait()
	}()
	if err := await(pty, "", prompt); err != nil {
		return err
	}
	bare, err := typing(pty)
	if err != nil {
		return err
	}
	served, err := typing(t)
	if err != nil {
		return err
	}
	for _, percentile := range []int{50, 95, 99} {
		i := keystrokes * percentile / 100
		fmt.Printf("| Added to a keystroke's echo, over bash in a bare PTY (percentile %d of %d) | %s | under 5 ms |\n", percentile, keystrokes, kit.MS(served[i]-bare[i]))
	}
	return nil
}

func interrupt(t *tab) error {
	t.slow = true
	defer func() { t.slow = false }()
	var times []time.Duration
	for range floods {
		if err := await(t, "yes\r", "y\r\ny"); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, t, drawRate/2); err != nil {
			return err
		}
		began := time.Now()
		if err := await(t, "\x03", prompt); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	fmt.Printf("| From Ctrl+C in `yes` to the prompt, for a reader that draws %d KB a second (worst of %d) | %s | under 1 s |\n", drawRate/1000, floods, kit.MS(slices.Max(times)))
	return nil
}

func memory(ctx context.Context, url string, first *tab, pid int) error {
	report := func(when string) error {
		peak, err := kit.Memory(pid, "VmHWM")
		fmt.Printf("| belay's peak memory with %d tabs, %s | %s | under 150 MB |\n", tabs, when, plain.Bytes(peak))
		return err
	}
	all := []*tab{first}
	for len(all) < tabs {
		t, err := open(ctx, url)
		if err != nil {
			return err
		}
		all = append(all, t)
	}
	if err := report("at their prompts"); err != nil {
		return err
	}
	for _, t := range all {
		if err := await(t, "seq -f %099g 10000; echo over$?\r", "over0"); err != nil {
			return err
		}
	}
	if err := report("after 1 MB of output in each"); err != nil {
		return err
	}
	for _, t := range all {
		if _, err := io.WriteString(t, "yes\r"); err != nil {
			return err
		}
	}
	<-time.After(5 * time.Second)
	return report("after 5 s of `yes` in each with no browser reading")
}
