// Package tool turns a model's call into an Action for the gate. A tool has no
// effect of its own: all that it does happens in the Action.
package tool

import (
	"context"
	"encoding/json"

	"belay/internal/gate"
	"belay/internal/host"
)

// A Tool is one thing that a model or a client can ask for.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Plan checks the arguments. Its error tells the model how to put the call right.
	Plan func(ctx context.Context, h host.Host, args json.RawMessage) (gate.Action, error)
}

// A Source offers tools whose number may change from one request to the next, as connectors' do.
type Source interface {
	// Offer lists the tools to show the model now.
	Offer(ctx context.Context) []Tool
	// Find returns a tool by name, whether or not it was on offer.
	Find(ctx context.Context, name string) (Tool, bool)
	// Refused is told why a request with these tools failed. It reports whether it has
	// withdrawn or changed one of its own that was to blame, so that asking again may help.
	Refused(cause error, sent []string) bool
	// Close stops the servers that are the conversation's own.
	Close() error
}

// A Server is an MCP server on standard input and output, for one conversation alone.
type Server struct {
	Name, Command, Dir string
	Args               []string
	Env                map[string]string
}
