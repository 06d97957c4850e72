package provider

import (
	"encoding/json"
	"slices"

	"belay/internal/model"
)

const shellTool = "run_command"

// coach fits a request to a model of a billion parameters or two. Such a model
// chooses badly among many tools, and follows examples better than rules.
func coach(r model.Request) model.Request {
	if !slices.ContainsFunc(r.Tools, func(t model.Tool) bool { return t.Name == shellTool }) {
		return r
	}
	r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), func(t model.Tool) bool {
		return t.Name != shellTool && t.Name != "write_file" && t.Name != "edit_file"
	})
	r.Messages = slices.Concat(
		example("how many lines does example.txt have?", "Count the lines.", "wc -l example.txt", "12 example.txt", "example.txt has 12 lines."),
		example("which file in sample is the newest", "List the files by time.", "ls -t sample | head -3", "b.md\na.md", "The newest file is b.md."),
		r.Messages,
	)
	return r
}

func example(task, plan, command, output, answer string) []model.Message {
	args, _ := json.Marshal(map[string]string{"command": command}) // text always encodes
	return []model.Message{
		{Role: model.User, Text: task},
		{Role: model.Assistant, Text: plan, Calls: []model.Call{{ID: "example", Name: shellTool, Args: args}}},
		{Role: model.Result, CallID: "example", Text: output},
		{Role: model.Assistant, Text: answer},
	}
}
