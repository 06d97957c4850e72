// Command tasks measures whether a model finishes terminal tasks, through belay and through a bare loop.
//
// Each trial runs in a box of its own, and its result is saved as soon as it is known. docs/tasks.md is the manual.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"belay/bench/box"
	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/front/headless"
	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/sandbox"
)

// A plan is a whole run.
type plan struct {
	tasks  []task
	agents []string
	limit  time.Duration
	turns  int
	out    string
}

func main() {
	sandbox.Main()
	box.Main(inside)
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "tasks:", hint.Text(err))
		os.Exit(1)
	}
}

func commas(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func run() (err error) {
	var p plan
	var choice desk.Flags
	flag.StringVar(&choice.Model, "model", "", "use the model `PROVIDER/NAME`, not the one that belay would")
	flag.StringVar(&choice.APIBase, "api-base", "", "reach the model at `URL`")
	half := flag.String("half", "held-out", "run the `HALF` tune, held-out or all")
	names := flag.String("tasks", "", "run only these `NAMES` or kinds, with commas between")
	who := flag.String("agents", "belay,bare", "run these `AGENTS`: belay, bare, reference")
	flag.DurationVar(&p.limit, "limit", 5*time.Minute, "give an agent this `TIME` for a task")
	flag.IntVar(&p.turns, "turns", 15, "give an agent `N` turns for a task")
	flag.StringVar(&p.out, "out", "", "append results to `FILE`, and skip the trials that it holds (default: a new file)")
	list := flag.Bool("list", false, "list the tasks, and run nothing")
	saved := flag.String("report", "", "print the table for `FILE`, and run nothing")
	flag.Parse()
	p.agents = commas(*who)
	if p.tasks, err = choose(*half, commas(*names)); err != nil {
		return err
	}
	switch {
	case flag.NArg() > 0:
		return hint.Usagef("name tasks with -tasks", "%q is not a flag", flag.Arg(0))
	case p.limit <= 0 || p.turns <= 0:
		return hint.Usagef("leave them out for the defaults", "-limit and -turns must be above 0")
	case len(p.agents) == 0 || slices.ContainsFunc(p.agents, func(name string) bool { return agents[name] == nil }):
		return hint.Usagef("use belay, bare or reference", "-agents is %q", *who)
	case *list:
		for _, t := range p.tasks {
			fmt.Printf("%-8s %-26s %s\n", t.Half, t.Name, t.Prompt)
		}
		return nil
	case *saved != "":
		return printReport(*saved)
	}
	p.out = cmp.Or(p.out, filepath.Join(os.TempDir(), time.Now().Format("belay-tasks-20060102-150405.jsonl")))
	return p.runWith(choice)
}

func printReport(path string) error {
	results, err := load(path)
	if err == nil && len(results) == 0 {
		return fmt.Errorf("there are no results in %s", path)
	}
	if err == nil {
		report(os.Stdout, results)
	}
	return err
}

// runWith opens the model as belay would, once: a local model's server serves the whole run.
func (p plan) runWith(choice desk.Flags) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	settings, err := config.Load(config.Options{})
	if err != nil {
		return err
	}
	settings.Model.Fallback = "" // its answers would count as the first model's
	app := desk.NewApp(settings, choice)
	defer app.Close()
	m, err := app.Model(ctx, choice.Model, headless.New(false).NoticeUI())
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s; results go to %s\n", m.ID(), p.out)
	results, err := p.run(ctx, m, os.Stderr)
	if len(results) > 0 {
		report(os.Stdout, results)
	}
	if errors.Is(err, context.Canceled) {
		return hint.Errorf("-out "+p.out+" goes on from here", "the run was cut short")
	}
	return err
}

// batch is how many tasks an agent does in a row. A local server remembers only the latest prompt, so taking
// turns at every task would be slow; and with no turns at all, a run that is cut would have nothing to compare.
const batch = 5

// run returns all that the results file holds, also with an error.
func (p plan) run(ctx context.Context, m model.Model, progress io.Writer) ([]result, error) {
	results, err := load(p.out)
	if err != nil {
		return nil, err
	}
	out, err := os.OpenFile(p.out, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return results, err
	}
	defer out.Close()
	for tasks := range slices.Chunk(p.tasks, batch) {
		for _, name := range p.agents {
			for _, t := range tasks {
				if slices.ContainsFunc(results, func(r result) bool { return r.Model == m.ID() && r.Agent == name && r.Task == t.Name }) {
					continue
				}
				r, err := trial{Task: t, Agent: name, Limit: p.limit, Turns: p.turns, Facts: m.Facts(ctx)}.run(ctx, m)
				if err == nil {
					err = json.NewEncoder(out).Encode(r)
				}
				if err != nil {
					return results, err
				}
				results = append(results, r)
				fmt.Fprintln(progress, r)
			}
		}
	}
	return results, nil
}
