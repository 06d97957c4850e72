// Command headless measures belay -p against a scripted model that answers at once.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"belay/bench/kit"
	"belay/internal/model/modeltest"
)

const (
	rounds = 15
	steps  = 10
)

func main() { kit.Main(run) }

// A trial is one task: when each request came, and how large the first was.
type trial struct {
	began    time.Time
	requests []time.Time
	bytes    int
}

func try(belay, home string) (*trial, error) {
	var mu sync.Mutex
	t := &trial{}
	server := modeltest.Start(func(r modeltest.Request) modeltest.Turn {
		mu.Lock()
		defer mu.Unlock()
		if t.requests = append(t.requests, time.Now()); len(t.requests) == 1 {
			t.bytes = len(r.Raw)
		}
		if len(t.requests) > steps {
			return modeltest.Say("done")
		}
		return modeltest.Run(fmt.Sprint("echo ", len(t.requests)))
	})
	defer server.Close()
	cmd := exec.Command(belay, "-p", "count to ten")
	cmd.Dir, cmd.Env = filepath.Join(home, "project"), append(server.Env(), "HOME="+home, "PATH=/usr/bin:/bin")
	if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
		return nil, err
	}
	t.began = time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return t, nil
}

func run(scratch string) error {
	belay, err := kit.Binary(scratch)
	if err != nil {
		return err
	}
	var fresh, used, step []time.Duration
	var last *trial
	for i := range rounds {
		for _, first := range []*[]time.Duration{&fresh, &used} {
			if last, err = try(belay, filepath.Join(scratch, fmt.Sprint(i))); err != nil {
				return err
			}
			*first = append(*first, last.requests[0].Sub(last.began))
			step = append(step, last.requests[steps].Sub(last.requests[0])/steps)
		}
	}
	fmt.Printf(`| Measure | Median | Target |
|---|---|---|
| Launch to the first request, in a new home | %s | 50 ms |
| The same, in a used one | %s | 50 ms |
| A step, with its shell and its request | %s | 10 ms |
| The whole first request | %d bytes | 8 KB |
`, kit.MS(kit.Median(fresh)), kit.MS(kit.Median(used)), kit.MS(kit.Median(step)), last.bytes)
	return nil
}
