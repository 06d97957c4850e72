package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/plain"
	"belay/internal/service"
)

// A call is one use of a tool. It works apart from the request, since it may outlive that:
// in the sessionless protocol, a question ends one request and its answer comes with the next.
type call struct {
	*server
	tool         offer
	conversation string
	args         json.RawMessage
	canAsk       bool
	canWait      bool     // the client answers within the request
	granted      []digest // proposals that an earlier run of this call had approved

	cancel   context.CancelFunc
	asks     chan event.Proposal
	verdicts chan reply
	progress chan string
	done     chan struct{}

	// These are the work's own until done is closed.
	acted   bool            // so the call cannot be run again
	put     *event.Proposal // the question at which it turned back
	used    []digest
	last    event.Action
	undoID  string
	notices []string
	final   *sdk.CallToolResult
}

type reply struct {
	event.Verdict
	err error
}

// serve answers one request: a new call, or the answer to a call's question.
func (s *server) serve(ctx context.Context, t offer, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	c := &call{server: s, tool: t, canAsk: canAsk(r.ClientCapabilities()), canWait: r.ProtocolVersion() < sessionless}
	var err error
	if c.conversation, c.args, err = s.address(r); err != nil {
		return c.failure(err), nil
	}
	if r.Params.RequestState != "" {
		return c.resume(ctx, r)
	}
	c.start()
	return c.follow(ctx, r), nil
}

func (c *call) start() {
	c.questions.displace(c.conversation)
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel, c.done = cancel, make(chan struct{})
	c.asks, c.verdicts, c.progress = make(chan event.Proposal), make(chan reply, 1), make(chan string, 16)
	go func() {
		defer close(c.done)
		defer cancel()
		var err error
		if c.final, err = c.tool.run(ctx, c); err != nil {
			c.final = c.failure(err)
		}
	}()
}

// follow stays with the work until it ends, or has a question that ends the request.
func (c *call) follow(ctx context.Context, r *sdk.CallToolRequest) *sdk.CallToolResult {
	steps := 0.0
	report := func(text string) {
		if token := r.Params.GetProgressToken(); token != nil {
			steps++
			_ = r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: text})
		}
	}
	for {
		select {
		case text := <-c.progress:
			report(text)
		case p := <-c.asks:
			if !c.canWait {
				return c.questions.put(c, p, true)
			}
			c.verdicts <- c.elicit(ctx, r.Session, p)
		case <-ctx.Done():
			c.cancel()
			<-c.done
			return c.final
		case <-c.done:
			for len(c.progress) > 0 {
				report(<-c.progress)
			}
			if c.put != nil {
				return c.questions.put(c, *c.put, false)
			}
			return c.final
		}
	}
}

// elicit asks a client of the protocol's earlier versions.
func (c *call) elicit(ctx context.Context, session *sdk.ServerSession, p event.Proposal) reply {
	ctx, cancel := context.WithTimeout(ctx, c.patience)
	defer cancel()
	go func() {
		select {
		case <-c.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	answer, err := session.Elicit(ctx, c.form(p))
	if err != nil {
		return reply{err: event.ErrNobody}
	}
	return reply{Verdict: verdict(answer)}
}

func (c *call) ui() desk.UI {
	if !c.canAsk {
		return desk.UI{Approver: event.Nobody{}, Sink: c.event}
	}
	return desk.UI{Approver: c, Sink: c.event}
}

// Approve waits for the answer. But a call that has done nothing yet turns back if the answer
// will come with another request, so that it holds up no shell, and is then run again.
func (c *call) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	if sum := digestOf(p); slices.Contains(c.granted, sum) {
		c.granted, c.used = slices.DeleteFunc(c.granted, func(d digest) bool { return d == sum }), append(c.used, sum)
		return event.Verdict{Choice: event.Run}, nil
	}
	if !c.canWait && !c.acted {
		c.put = &p
		return event.Verdict{}, event.ErrNobody
	}
	asks := c.asks
	for limit := time.After(c.patience); ; {
		select {
		case asks <- p:
			asks = nil
		case r := <-c.verdicts:
			return r.Verdict, r.err
		case <-ctx.Done():
			return event.Verdict{}, ctx.Err()
		case <-limit:
			c.cancel()
		case <-c.desks.Stopping():
			c.notices = append(c.notices, "belay is stopping, so the question was withdrawn and the action did not run")
			c.cancel()
			return event.Verdict{}, context.Canceled
		}
	}
}

// Ask is for passwords, time-outs and setting belay up, none of which is a client's business.
func (c *call) Ask(context.Context, event.Question) (string, error) { return "", event.ErrNobody }

func (c *call) event(e event.Event) {
	switch e.Type {
	case event.Task:
		c.acted = true
	case event.Start:
		c.acted = true
		select {
		case c.progress <- plain.Line(plain.Clip(c.app.Masker.Mask(e.Action.Command), 200)):
		default: // progress is only a sign of life
		}
	case event.End:
		if e.Outcome.Fate == event.Ran || !c.acted {
			c.last = *e.Action
		}
		if e.Outcome.Changed != "" {
			c.undoID, _, _ = strings.Cut(e.Action.ID, "-")
		}
	case event.Notice:
		c.notices = append(c.notices, c.app.Masker.Mask(service.Wording(e)))
	}
}
