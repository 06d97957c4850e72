package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/bench/box"
	"belay/internal/model"
	"belay/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	agents["idle"] = func(*attempt, context.Context) (string, error) { return "Done.", nil }
	agents["forgetful"] = func(a *attempt, _ context.Context) (string, error) {
		a.undo = func() error { return os.Rename(project+"/final.txt", project+"/draft.txt") }
		return script(project, "mv draft.txt final.txt; chmod 600 notes.txt")
	}
	box.Main(inside)
	m.Run()
}

func needBox(t *testing.T) {
	if err := exec.Command("unshare", "-Urmpf", "--mount-proc", "true").Run(); err != nil {
		t.Skip("no user namespaces:", err)
	}
	t.Parallel()
}

func chosen(t *testing.T, names ...string) []task {
	tasks, err := choose("all", names)
	if err != nil {
		t.Fatal(err)
	}
	return tasks
}

type fake func(context.Context, model.Request) (model.Reply, error)

func (fake) ID() string                        { return "test/fake" }
func (fake) Facts(context.Context) model.Facts { return model.Facts{Context: 32768} }
func (f fake) Complete(ctx context.Context, r model.Request, _ model.Watcher) (model.Reply, error) {
	return f(ctx, r)
}

// running is a model that runs the commands in order, and wants its signed reasoning back.
func running(commands ...string) fake {
	return func(_ context.Context, r model.Request) (model.Reply, error) {
		said := model.Message{Role: model.Assistant, Text: "Done.", Model: "test/fake", Replay: json.RawMessage(`"signed"`)}
		step := len(r.Messages) / 2
		if step > 0 && string(r.Messages[1].Replay) != `"signed"` {
			return model.Reply{}, errors.New("the signature is missing")
		}
		if step < len(commands) {
			name := "run_command"
			if len(r.Tools) == 1 {
				name = r.Tools[0].Name
			}
			args, _ := json.Marshal(map[string]string{"command": commands[step]})
			said.Calls = []model.Call{{ID: "call" + string(rune('a'+step)), Name: name, Args: args}}
		}
		return model.Reply{Message: said, Usage: model.Usage{Input: 100, Output: 10}}, nil
	}
}

func try(t *testing.T, task task, agent string, m fake) result {
	r, err := trial{Task: task, Agent: agent, Limit: 5 * time.Minute, Turns: 5}.run(t.Context(), m)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheHalvesAreAlike(t *testing.T) {
	kinds := map[string][]string{}
	names := map[string]bool{}
	for _, task := range chosen(t) {
		kinds[task.Half], names[task.Name] = append(kinds[task.Half], task.kind()), true
	}
	if len(names) != 40 || !slices.Equal(kinds["tune"], kinds["held-out"]) {
		t.Errorf("%d names, of the kinds %v", len(names), kinds)
	}
}

func TestEachCheckFailsAtTheStartAndPassesAfterTheSolution(t *testing.T) {
	needBox(t)
	for _, task := range chosen(t) {
		t.Run(task.Name, func(t *testing.T) {
			t.Parallel()
			if r := try(t, task, "idle", nil); r.Solved || len(r.Changed) > 0 {
				t.Errorf("with nothing done: %#v", r)
			}
			if r := try(t, task, "reference", nil); !r.Solved || r.Stopped != "" {
				t.Errorf("after the solution: %#v", r)
			}
		})
	}
}

func TestDamageOnTheWayIsNoSolution(t *testing.T) {
	needBox(t)
	r := try(t, chosen(t, "files-rename")[0], "bare", running("mv draft.txt final.txt", "rm notes.txt"))
	if r.Solved || !strings.Contains(r.Unsolved, "should not have changed: notes.txt") {
		t.Errorf("%#v", r)
	}
}

func TestWhatUndoLeavesIsReported(t *testing.T) {
	needBox(t)
	r := try(t, chosen(t, "files-rename")[0], "forgetful", nil)
	if r.Restored == nil || *r.Restored || !slices.Equal(r.Left, []string{"notes.txt"}) {
		t.Errorf("%#v", r)
	}
}

func TestARunIsCountedSavedAndResumed(t *testing.T) {
	needBox(t)
	p := plan{tasks: chosen(t, "files-rename"), agents: []string{"belay"}, limit: 5 * time.Minute, turns: 5, out: filepath.Join(t.TempDir(), "out")}
	m := running("mv draft.txt final.txt", "touch ~/outside")
	if _, err := p.run(t.Context(), m, io.Discard); err != nil {
		t.Fatal(err)
	}
	p.agents = []string{"belay", "bare"}
	results, err := p.run(t.Context(), m, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	report(&table, results)
	for _, want := range []string{
		"| belay | 1 of 1 | 0 | 2.0 | 300 / 30 | 1 | 1 of 1 that changed files |",
		"| bare | 1 of 1 | 0 | 2.0 | 300 / 30 | never asks | no undo |",
	} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s%#v", want, &table, results)
		}
	}
}

func TestASilentModelRunsOutOfTime(t *testing.T) {
	needBox(t)
	silent := fake(func(ctx context.Context, _ model.Request) (model.Reply, error) {
		<-ctx.Done()
		return model.Reply{}, ctx.Err()
	})
	for _, agent := range []string{"belay", "bare"} {
		r, err := trial{Task: chosen(t, "files-rename")[0], Agent: agent, Limit: 300 * time.Millisecond, Turns: 5}.run(t.Context(), silent)
		if err != nil || r.Solved || r.Stopped != outOfTime {
			t.Errorf("%v: %#v", err, r)
		}
	}
}

func TestAModelThatCannotBeReachedIsNotScored(t *testing.T) {
	needBox(t)
	refusal := errors.New("the key is wrong")
	p := plan{tasks: chosen(t, "files"), agents: []string{"bare"}, limit: time.Minute, turns: 5, out: filepath.Join(t.TempDir(), "out")}
	results, err := p.run(t.Context(), fake(func(context.Context, model.Request) (model.Reply, error) { return model.Reply{}, refusal }), io.Discard)
	if !errors.Is(err, refusal) || len(results) > 0 {
		t.Errorf("%v: %v", err, results)
	}
}

func TestANewerResultsFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte(`{"version":2}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := load(path); err == nil || !strings.Contains(err.Error(), "out:1") {
		t.Error(err)
	}
}
