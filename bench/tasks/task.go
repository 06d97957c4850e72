package main

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"belay/internal/hint"
)

//go:embed tune held-out
var taskFiles embed.FS

var halves = []string{"tune", "held-out"}

// A task is a txtar file: the words that the model gets, the files to start from, and three bash scripts.
type task struct {
	Name, Half, Prompt     string
	Files                  []txtar.File
	Setup, Check, Solution string
}

func (t task) kind() string {
	kind, _, _ := strings.Cut(t.Name, "-")
	return kind
}

func allTasks() (tasks []task, err error) {
	for _, half := range halves {
		names, err := fs.Glob(taskFiles, half+"/*.txtar")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := taskFiles.ReadFile(name)
			if err != nil {
				return nil, err
			}
			tasks = append(tasks, parseTask(name, data))
		}
	}
	return tasks, nil
}

func parseTask(name string, data []byte) task {
	archive := txtar.Parse(data)
	t := task{Name: strings.TrimSuffix(path.Base(name), ".txtar"), Half: path.Dir(name), Prompt: strings.TrimSpace(string(archive.Comment))}
	scripts := map[string]*string{"@setup": &t.Setup, "@check": &t.Check, "@solution": &t.Solution}
	for _, f := range archive.Files {
		if script := scripts[f.Name]; script != nil {
			*script = string(f.Data)
		} else {
			t.Files = append(t.Files, f)
		}
	}
	return t
}

// choose returns the tasks of a half, or of "all", that are named or of a kind that is named. No names means every one.
func choose(half string, names []string) ([]task, error) {
	if half != "all" && !slices.Contains(halves, half) {
		return nil, hint.Usagef("use tune, held-out or all", "there is no half %q", half)
	}
	tasks, err := allTasks()
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return half != "all" && t.Half != half })
	for _, name := range names {
		if !slices.ContainsFunc(tasks, func(t task) bool { return name == t.Name || name == t.kind() }) {
			return nil, hint.Usagef("-list shows the tasks", "%q is neither a task nor a kind of task in -half %s", name, half)
		}
	}
	return slices.DeleteFunc(tasks, func(t task) bool {
		return len(names) > 0 && !slices.Contains(names, t.Name) && !slices.Contains(names, t.kind())
	}), nil
}
