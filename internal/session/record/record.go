// Package record keeps the records of a conversation: its transcript and, where
// the user has set them up, a trajectory and traces.
//
// Every text is masked before it is written or sent. A record that cannot be
// kept never stops a task: Close reports it.
package record

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"belay/internal/event"
	"belay/internal/model"
)

// format is the version of transcripts and trajectories.
const format = 1

// Options say where records go.
type Options struct {
	Home          string // belay's home, for the transcript; "": none
	Conversation  string
	TrajectoryDir string              // "": no trajectory
	Getenv        func(string) string // the tracing settings; nil: no traces
	Mask          func(string) string // safe for concurrent use; nil masks nothing
}

// A Recorder follows one conversation. It is safe for concurrent use.
type Recorder struct {
	mu         sync.Mutex
	closed     bool
	calls      []model.Call // of the last reply, those that have not ended yet
	transcript transcript
	trajectory trajectory
	tracer     tracer
}

// New returns a Recorder. It touches no file and no network before the first event.
func New(o Options) *Recorder {
	mask := masker(o.Mask)
	if mask == nil {
		mask = func(s string) string { return s }
	}
	return &Recorder{
		transcript: transcript{home: o.Home, conversation: o.Conversation, mask: mask},
		trajectory: trajectory{root: o.TrajectoryDir, mask: mask},
		tracer:     newTracer(o.Conversation, o.Getenv, mask),
	}
}

// Event records e. Live output is left out, since the outcome holds it.
func (r *Recorder) Event(e event.Event) {
	if e.Type == event.Output || e.Type == event.Progress || e.Type == event.Reasoning {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	r.transcript.add(e)
	switch {
	case e.Type == event.Task:
		r.calls = nil
		r.trajectory.begin(e.Text)
		r.tracer.begin(e)
	case e.Type == event.End && e.Action != nil && e.Outcome != nil:
		call := r.takeCall(*e.Action)
		r.trajectory.command(call, *e.Action, *e.Outcome)
		r.tracer.tool(call, *e.Action, *e.Outcome)
	case e.Type == event.Result:
		r.tracer.end(e)
	}
}

// Exchange records one request to a model, and what came of it.
func (r *Recorder) Exchange(modelID string, req model.Request, reply model.Reply, err error, started time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	r.calls = slices.Clone(reply.Message.Calls)
	x := exchange{cmp.Or(reply.Message.Model, modelID), req, reply, err, started} // the fallback may have answered
	r.trajectory.exchange(x)
	r.tracer.chat(x)
}

type exchange struct {
	model   string
	request model.Request
	reply   model.Reply
	err     error
	started time.Time
}

// takeCall finds the call that led to a. Events carry no call id, and a call with
// bad arguments leads to no action, so one whose arguments show in a is preferred.
func (r *Recorder) takeCall(a event.Action) model.Call {
	i := slices.IndexFunc(r.calls, func(c model.Call) bool { return c.Name == a.Tool && shows(c, a.Command) })
	if i < 0 {
		i = slices.IndexFunc(r.calls, func(c model.Call) bool { return c.Name == a.Tool })
	}
	if i < 0 {
		return model.Call{ID: a.ID, Name: a.Tool, Args: marshal(map[string]string{"command": a.Command})}
	}
	call := r.calls[i]
	r.calls = slices.Delete(r.calls, i, i+1)
	return call
}

func shows(c model.Call, command string) bool {
	args, _ := decode(c.Args).(map[string]any)
	for _, name := range []string{"command", "path", "url"} {
		if text, _ := args[name].(string); text != "" && strings.Contains(command, text) {
			return true
		}
	}
	return false
}

// Close finishes the records, waiting at most 3 seconds for traces to leave.
// Its error names the first failure of each kind of record.
func (r *Recorder) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.closed = true
	return errors.Join(r.transcript.close(), r.trajectory.err, r.tracer.close())
}
