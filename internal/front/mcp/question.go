package mcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/event"
	"belay/internal/service"
)

func canAsk(client *sdk.ClientCapabilities) bool {
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// form has no fields: to accept it is to approve.
func (c *call) form(p event.Proposal) *sdk.ElicitParams {
	return &sdk.ElicitParams{
		Mode: "form", Message: strings.TrimRight(c.app.Masker.Mask(service.Question(p)), "\n") + "\n\nAccept to run it.",
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}
}

func verdict(answer *sdk.ElicitResult) event.Verdict {
	accepted := answer.Action == "accept"
	for _, value := range answer.Content {
		// A client that adds "approve": false of its own does not mean yes.
		accepted = accepted && value != any(false)
	}
	if accepted {
		return event.Verdict{Choice: event.Run}
	}
	return event.Verdict{Choice: event.Reject}
}

type digest [sha256.Size]byte

// digestOf covers all that the user was shown of a proposal, which is the same when a call is run again.
func digestOf(p event.Proposal) digest {
	p.Action.ID = ""
	data, _ := json.Marshal(p)
	return sha256.Sum256(data)
}

func (c *call) digest() digest {
	data, _ := json.Marshal([]any{c.tool.Name, c.conversation, c.args})
	return sha256.Sum256(data)
}

// A question was put to a sessionless client. All that the client holds of it is a random
// name that serves once, so there is nothing in that to alter.
type question struct {
	name    string
	expires time.Time
	call    digest

	// Either the call waits at a proposal, or it turned back, and a yes grants these to its next run.
	waiting  *call
	proposal event.Proposal
	granted  []digest
}

type questions struct {
	mu   sync.Mutex
	open []*question // oldest first
}

const (
	maxQuestions = 4096
	inputName    = "approval"
)

func (qs *questions) put(c *call, p event.Proposal, waits bool) *sdk.CallToolResult {
	q := &question{name: rand.Text(), expires: time.Now().Add(c.patience), call: c.digest()}
	if waits {
		q.waiting, q.proposal = c, p
	} else {
		q.granted = append(c.used, digestOf(p))
	}
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for len(qs.open) >= maxQuestions || len(qs.open) > 0 && time.Now().After(qs.open[0].expires) {
		qs.withdraw(0)
	}
	qs.open = append(qs.open, q)
	return &sdk.CallToolResult{RequestState: q.name, InputRequests: sdk.InputRequestMap{inputName: c.form(p)}}
}

func (qs *questions) withdraw(i int) {
	if c := qs.open[i].waiting; c != nil {
		c.cancel()
	}
	qs.open = slices.Delete(qs.open, i, i+1)
}

// displace ends the call that holds a conversation's shell while it waits: its client has gone on to something else.
func (qs *questions) displace(conversation string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	i := slices.IndexFunc(qs.open, func(q *question) bool { return q.waiting != nil && q.waiting.conversation == conversation })
	if i >= 0 && conversation != "" {
		qs.withdraw(i)
	}
}

// take hands out a question once, and only to the call that it was about.
func (qs *questions) take(name string, call digest) *question {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	i := slices.IndexFunc(qs.open, func(q *question) bool { return q.name == name && q.call == call && time.Now().Before(q.expires) })
	if i < 0 {
		return nil
	}
	q := qs.open[i]
	qs.open = slices.Delete(qs.open, i, i+1)
	return q
}

// resume takes a request that answers a question.
func (c *call) resume(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	q := c.questions.take(r.Params.RequestState, c.digest())
	if q == nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "requestState names no open question about this call, so that action did not run: " +
			"it was answered already, has expired, gave way to a later call or belongs to other arguments. Make the call again without it."}
	}
	answer, answered := r.Params.InputResponses[inputName].(*sdk.ElicitResult)
	switch {
	case q.waiting != nil && !answered:
		return c.questions.put(q.waiting, q.proposal, true), nil
	case q.waiting != nil:
		q.waiting.verdicts <- reply{Verdict: verdict(answer)}
		return q.waiting.follow(ctx, r), nil
	case answered && verdict(answer).Choice != event.Run:
		return c.outcome(event.Outcome{Fate: event.Rejected, ExitCode: notRun, Note: "the user said no"}), nil
	case answered:
		c.granted = q.granted
	}
	c.start()
	return c.follow(ctx, r), nil
}
