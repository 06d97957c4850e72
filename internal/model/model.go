// Package model talks to language models. One request and reply shape serves
// every provider, and a reply never holds a call that was only half received.
package model

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// A Model answers requests.
type Model interface {
	// ID is "provider/name".
	ID() string
	// Facts may load the catalogue, so it is not called on the way to the first request unless a budget needs it.
	Facts(ctx context.Context) Facts
	// Complete repairs the history, streams the reply and retries what is worth retrying.
	// With an error it still returns the Usage of what was spent.
	Complete(ctx context.Context, r Request, w Watcher) (Reply, error)
}

// ErrContextLength means that the request does not fit the model's context.
var ErrContextLength = errors.New("the conversation is too long for the model")

// Facts are what is known of a model. Zero sizes are unknown.
type Facts struct {
	Context   int
	MaxOutput int
	Price     *Price // nil: unknown, which is not the same as free
}

// A Price is in USD per million tokens.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Cost is the price of u in USD.
func (p Price) Cost(u Usage) float64 {
	fresh := u.Input - u.CacheRead - u.CacheWrite
	return (float64(fresh)*p.Input + float64(u.CacheRead)*p.CacheRead +
		float64(u.CacheWrite)*p.CacheWrite + float64(u.Output)*p.Output) / 1e6
}

// Usage counts tokens. Input includes the cached ones, and Output the reasoning.
type Usage struct {
	Input      int  `json:"input_tokens"`
	Output     int  `json:"output_tokens"`
	CacheRead  int  `json:"cache_read_tokens,omitempty"`
	CacheWrite int  `json:"cache_write_tokens,omitempty"`
	Estimated  bool `json:"estimated,omitempty"`
}

// A Request is one question to a model.
type Request struct {
	System    string
	Messages  []Message
	Tools     []Tool
	MaxOutput int // 0: the model's default
	// MayRetry, if set, is told what failed attempts have cost, and forbids another with an error.
	MayRetry func(spent Reply) error `json:"-"`
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Result    Role = "tool"
)

// A Message is one entry of a conversation. Its JSON is a stored format.
type Message struct {
	Role      Role   `json:"role"`
	Text      string `json:"text,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	CallID    string `json:"call_id,omitempty"` // the call that a Result answers
	IsError   bool   `json:"is_error,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Model wrote the message, and only it gets Replay back: signatures and opaque blocks.
	Model  string          `json:"model,omitempty"`
	Replay json.RawMessage `json:"replay,omitempty"`
}

// A Call is a complete tool call: its ID is unique and Args is a JSON object.
type Call struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// A Reply is a model's answer.
type Reply struct {
	Message Message
	Usage   Usage
	USD     float64 // the cost, if Priced
	Priced  bool
	// Incomplete, if set, says why the model should be asked again: the reply hit
	// the output limit, or a call did not parse. Message then holds no calls.
	Incomplete string
}

// A Watcher follows a reply as it arrives. Any of its functions may be nil.
type Watcher struct {
	Text      func(piece string)
	Reasoning func(piece string)
	// Retry is called once a second of a back-off; what was streamed before it is void.
	Retry  func(cause error, left time.Duration)
	Notice func(text string) // such as a switch to the fallback model
}
