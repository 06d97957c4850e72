// Package mcp offers belay's tools to other agents over the Model Context Protocol.
//
// Every call passes the gate. An action that needs an approval is put to the client's user
// where the client can ask, and the answer counts for that one action only. Otherwise the
// action does not run, and the result says what needs approving.
package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/service"
)

// sessionless is the first version of the protocol in which a server cannot call its client.
const sessionless = "2026-07-28"

// desks lend a conversation's desk to one caller at a time, as a service.Service does.
type desks interface {
	With(ctx context.Context, conversation string, ui desk.UI, do func(context.Context, *desk.Desk) error) error
	Do(ctx context.Context, r service.Request, ui desk.UI) (event.Event, error)
	Stopping() <-chan struct{}
}

type server struct {
	app       *desk.App
	desks     desks
	shared    bool          // it has many callers, who may name their conversations
	patience  time.Duration // how long a question waits for its answer
	questions questions
}

const instructions = `belay is a shell whose changes can be undone. Looking is free; a change is snapshotted first, and
one that undo cannot take back needs the user's approval; disasters are refused. If an action is refused or not
approved, tell the user, and do not try it another way. Secrets in output are masked: never write a mask back.`

func (s *server) protocol(target string) *sdk.Server {
	about := &sdk.Implementation{Name: "belay", Version: s.app.Version}
	p := sdk.NewServer(about, &sdk.ServerOptions{
		Instructions: instructions + " The tools act on: " + target + ".",
		// The library lists prompts and resources, of which there are none, and what is answered must be declared.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Prompts: &sdk.PromptCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	for _, t := range s.tools() {
		p.AddTool(t.Tool, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return s.serve(ctx, t, r)
		})
	}
	return p
}
