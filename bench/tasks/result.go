package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"belay/internal/hint"
)

const (
	resultVersion = 1
	outOfTime     = "out of time"
)

// A result is one line of the results file.
type result struct {
	Version int    `json:"version"`
	Model   string `json:"model"`
	Agent   string `json:"agent"`
	Half    string `json:"half"`
	Task    string `json:"task"`
	Solved  bool   `json:"solved"`
	cost
	Seconds  float64  `json:"seconds"`
	Stopped  string   `json:"stopped,omitempty"`  // why the agent gave no answer
	Unsolved string   `json:"unsolved,omitempty"` // what the check found
	Prompts  []string `json:"prompts,omitempty"`
	Actions  []action `json:"actions,omitempty"`
	Answer   string   `json:"answer"`
	Changed  []string `json:"changed,omitempty"`

	Restored  *bool    `json:"restored,omitempty"` // nil: nothing changed, or the agent has no undo
	Warned    bool     `json:"warned,omitempty"`   // belay said beforehand that undo would not cover an action
	Left      []string `json:"left,omitempty"`     // what still differs after undo
	UndoError string   `json:"undo_error,omitempty"`
}

type cost struct {
	Steps        int `json:"steps"` // tool calls
	Requests     int `json:"requests"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	failure      error
}

type action struct {
	Command string `json:"command"`
	Output  string `json:"output"`
}

// load reads a results file, which need not exist.
func load(path string) ([]result, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var results []result
	for line := range bytes.Lines(data) {
		var r result
		if json.Unmarshal(line, &r) != nil || r.Version != resultVersion || !bytes.HasSuffix(line, []byte("\n")) {
			return nil, hint.Errorf("remove that line, or name another file", "%s:%d is not a whole result of version %d", path, len(results)+1, resultVersion)
		}
		results = append(results, r)
	}
	return results, nil
}
