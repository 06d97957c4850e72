package modeltest

import (
	"encoding/json"
	"net/http"
	"slices"

	"belay/internal/model"
)

// A Turn is the server's answer to one request.
type Turn struct {
	Text      string
	Reasoning string
	Calls     []model.Call // an empty ID is filled in
	Usage     *model.Usage // nil: 100 tokens in, 20 out
	NoUsage   bool
	AtLimit   bool // the reply hits the output limit halfway through its calls' arguments

	// Break drops the connection, and Stall falls silent, just before the reply's end.
	Break, Stall bool
	// Hold, if set, keeps the reply back until it is closed.
	Hold <-chan struct{}

	// A Status is sent with Header and Body in place of a reply.
	Status int
	Header http.Header
	Body   string
}

// Say answers with text.
func Say(text string) Turn { return Turn{Text: text} }

// Call calls a tool. Its arguments are anything that encodes as a JSON object.
func Call(tool string, args any) Turn {
	if args == nil {
		args = object{}
	}
	if text, ok := args.(string); ok {
		return Turn{Calls: []model.Call{{Name: tool, Args: json.RawMessage(text)}}}
	}
	return Turn{Calls: []model.Call{{Name: tool, Args: encode(args)}}}
}

// Run calls run_command.
func Run(command string) Turn { return Call("run_command", object{"command": command}) }

// Fail answers with an HTTP error, which may be retried without a wait.
func Fail(status int, message string) Turn {
	return Turn{Status: status, Header: http.Header{"Retry-After-Ms": {"1"}}, Body: string(encode(object{"error": object{"message": message}}))}
}

// Raw answers with exactly this body.
func Raw(body string) Turn { return Turn{Status: http.StatusOK, Body: body} }

// Saying puts text before the turn's calls.
func (t Turn) Saying(text string) Turn {
	t.Text = text
	return t
}

// And adds another turn's calls to the same reply.
func (t Turn) And(other Turn) Turn {
	t.Calls = slices.Concat(t.Calls, other.Calls)
	return t
}

// Using sets the tokens that the reply reports.
func (t Turn) Using(input, output int) Turn {
	t.Usage = &model.Usage{Input: input, Output: output}
	return t
}

type object = map[string]any

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
