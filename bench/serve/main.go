// Command serve loads "belay serve" with a scripted model: many tasks at once, and then many in a
// row. It needs Linux, for the memory figures. Run it from the repository's root.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"belay/bench/kit"
	"belay/e2e/rig"
	"belay/internal/model"
	"belay/internal/model/modeltest"
)

const (
	atOnce = 200
	// filled is the number of tasks by which the idle conversations and the caches have reached their caps.
	filled = 1000
)

func main() {
	long := flag.Bool("long", false, "run 10,000 tasks in a row, not 2,000")
	flag.Parse()
	inARow := 2000
	if *long {
		inARow = 10_000
	}
	kit.Main(func(scratch string) error { return run(scratch, inARow) })
}

func run(scratch string, inARow int) error {
	// No task is answered until all have asked, so all are at work at the same time.
	var asked atomic.Int32
	all := make(chan struct{})
	scripted := modeltest.Start(func(r modeltest.Request) modeltest.Turn {
		turn := rig.Obey(r)
		if turn.Hold = all; r.Last().Role == model.User && asked.Add(1) == atOnce {
			close(all)
		}
		return turn
	})
	defer scripted.Close()
	s, err := start(scratch, scripted.Env())
	if err != nil {
		return err
	}
	defer s.stop()
	fmt.Println("| Measure | Result | Target |\n|---|---|---|")
	return errors.Join(together(s), oneByOne(s, inARow))
}

func together(s *server) error {
	failures := make([]error, atOnce)
	var tasks sync.WaitGroup
	began := time.Now()
	for i := range atOnce {
		tasks.Go(func() { failures[i] = writeAndRead(s, fmt.Sprintf("task-%03d", i)) })
	}
	tasks.Wait()
	took := time.Since(began)
	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	peak, err := kit.Memory(s.cmd.Process.Pid, "VmHWM")
	fmt.Printf("| %d tasks at once, each writing and reading a file: lost or mixed up | %d | 0 |\n", atOnce, len(failures))
	fmt.Printf("| Their time in all | %.1f s | |\n| belay's peak memory | %s | under 300 MB |\n", took.Seconds(), megabytes(peak))
	return cmp.Or(append(failures, err)...)
}

// writeAndRead passes a name through the task's shell, a file and the answer.
func writeAndRead(s *server, name string) error {
	answer, err := s.task(fmt.Sprintf("run: export NAME=%s\nrun: echo $NAME > %[1]s\nrun: cat %[1]s", name))
	written, _ := os.ReadFile(filepath.Join(s.cmd.Dir, name))
	if err == nil && (string(written) != name+"\n" || !strings.Contains(answer, "\n"+name) || strings.Count(answer, "task-") != strings.Count(answer, name)) {
		err = fmt.Errorf("%s wrote %q and answered %q", name, written, answer)
	}
	return err
}

func oneByOne(s *server, n int) error {
	var spent []time.Duration
	var memory []int64
	var held []string
	for i := 1; i <= n; i++ {
		answer, err := s.task(fmt.Sprintf("run: echo number-%d.", i))
		if err != nil || !strings.Contains(answer, fmt.Sprintf("number-%d.", i)) {
			return cmp.Or(err, fmt.Errorf("task %d answered %q", i, answer))
		}
		spent = append(spent, s.processorTime())
		resident, err := kit.Memory(s.cmd.Process.Pid, "VmRSS")
		if err != nil {
			return err
		}
		if memory = append(memory, resident); i == filled || i == n {
			held = append(held, s.holds())
		}
	}
	const window = 400
	middle := func(end int) string {
		return megabytes(slices.Sorted(slices.Values(memory[end-window : end]))[window/2])
	}
	fmt.Printf("| Tasks in a row, each a new conversation with one command: memory at %d and at %d | %s, %s | no growth |\n", filled, n, middle(filled), middle(n))
	fmt.Printf("| Goroutines and open files, then | %s | no growth |\n", strings.Join(held, ", "))
	each := func(end int) string { return kit.MS((spent[end-1] - spent[end-1-window]) / window) }
	fmt.Printf("| belay's processor time for a task, then | %s, %s | no growth |\n", each(filled), each(n))
	return nil
}

func megabytes(n int64) string { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }
