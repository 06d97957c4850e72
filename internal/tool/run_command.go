package tool

import (
	"context"
	"errors"
	"strings"

	"belay/internal/gate"
)

// RunCommand is the name of the tool that runs shell text.
const RunCommand = "run_command"

func runCommand() spec {
	return spec{
		name:   RunCommand,
		about:  "Run a command in the user's shell. Gives its output and exit_code.",
		params: []param{{name: "command", kind: text, required: true, also: "cmd script code"}},
		plan: func(_ context.Context, c call) (gate.Action, error) {
			command := c.text("command")
			if strings.TrimSpace(command) == "" || strings.Contains(command, "\x00") {
				return gate.Action{}, errors.New("command is empty or holds a NUL: give the shell text to run")
			}
			return gate.Action{Command: command}, nil
		},
	}
}
