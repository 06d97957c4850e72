// Command shell measures what belay adds to bash, with both in a pseudo-terminal and taking turns.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"

	"belay/bench/kit"
	"belay/internal/plain"
)

const prompt = "ready> "

func main() { kit.Main(run) }

// A terminal is a shell that is being measured.
type terminal struct {
	*os.File
	cmd    *exec.Cmd
	buffer []byte
}

func start(home string, argv ...string) (*terminal, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "TERM=xterm-256color", "SHELL=/bin/bash", "LANG=C.UTF-8"}
	f, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	return &terminal{f, cmd, make([]byte, 64<<10)}, err
}

// exchange types keys, and waits until want has been shown.
func (t *terminal) exchange(keys, want string) (time.Duration, error) {
	began := time.Now()
	_, err := t.WriteString(keys)
	for kept := 0; err == nil; {
		var n int
		n, err = t.Read(t.buffer[kept:])
		seen := t.buffer[:kept+n]
		if bytes.Contains(seen, []byte(want)) {
			return time.Since(began), nil
		}
		kept = copy(t.buffer, seen[max(len(seen)-len(want), 0):])
	}
	return 0, err
}

// command times a line from Enter to the next prompt. The line's output ends in "finished".
func (t *terminal) command(line string) (time.Duration, error) {
	if _, err := t.exchange(line+"; echo fini''shed", "''shed"); err != nil {
		return 0, err
	}
	began := time.Now()
	var tail []byte
	_, err := t.WriteString("\r")
	for err == nil {
		var n int
		n, err = t.Read(t.buffer)
		tail = append(tail[max(len(tail)-512, 0):], t.buffer[max(n-4096, 0):n]...)
		if _, after, done := bytes.Cut(tail, []byte("finished")); done && bytes.Contains(after, []byte(prompt)) {
			return time.Since(began), nil
		}
	}
	return 0, err
}

func (t *terminal) stop() {
	t.Close()
	_ = t.cmd.Wait()
}

// compare takes the median of each of two measures, in turns.
func compare(rounds int, measure func(which int) (time.Duration, error)) (bare, wrapped time.Duration, err error) {
	var times [2][]time.Duration
	for i := range 2 * rounds {
		d, err := measure(i % 2)
		if err != nil {
			return 0, 0, err
		}
		times[i%2] = append(times[i%2], d)
	}
	return kit.Median(times[0]), kit.Median(times[1]), nil
}

func run(home string) error {
	belay, err := kit.Binary(home)
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(home, ".bashrc"), []byte("PS1='"+prompt+"'\n"), 0o600),
		os.WriteFile(filepath.Join(home, "big"), []byte(strings.Repeat(strings.Repeat("x", 99)+"\n", 1_000_000)), 0o600),
	); err != nil {
		return err
	}
	programs, shells := [2]string{"/bin/bash", belay}, [2]*terminal{}
	fmt.Println("| Measure | bash | belay | Difference | Target |\n|---|---|---|---|---|")
	for _, m := range []struct {
		name, target string
		rounds       int
		measure      func(which int) (time.Duration, error)
	}{
		{"To the first prompt", "30 ms more", 21, func(which int) (d time.Duration, err error) {
			if shells[which] != nil {
				shells[which].stop()
			}
			began := time.Now()
			if shells[which], err = start(home, programs[which]); err == nil {
				_, err = shells[which].exchange("", prompt)
			}
			return time.Since(began), err
		}},
		{"A keystroke's echo", "1 ms more", 501, func(which int) (time.Duration, error) {
			d, err := shells[which].exchange("x", "x")
			_, erased := shells[which].exchange("\x7f", "\b")
			return d, errors.Join(err, erased)
		}},
		{"A plain command", "5 ms more", 201, func(which int) (time.Duration, error) { return shells[which].command("/bin/true") }},
		{"`cat` of 100 MB", "1.2×", 3, func(which int) (time.Duration, error) { return shells[which].command("cat big") }},
	} {
		bare, wrapped, err := compare(m.rounds, m.measure)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		difference := kit.MS(wrapped - bare)
		if strings.HasSuffix(m.target, "×") {
			difference = fmt.Sprintf("%.2f×", wrapped.Seconds()/bare.Seconds())
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", m.name, kit.MS(bare), kit.MS(wrapped), difference, m.target)
	}
	defer shells[0].stop()
	defer shells[1].stop()
	peak, err := kit.Memory(shells[1].cmd.Process.Pid, "VmHWM")
	fmt.Printf("| belay's peak resident memory, after all that | | %s | | 40 MB |\n", plain.Bytes(peak))
	return err
}
