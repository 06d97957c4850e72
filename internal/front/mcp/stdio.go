package mcp

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/remote"
	"belay/internal/rpcline"
	"belay/internal/service"
)

// Stdio is the server for the one client that started it.
type Stdio struct {
	App    *desk.App
	Target remote.Target
	// Opened, if set, readies the desk before its first call.
	Opened func(context.Context, *desk.Desk) error
}

// lastCalls is how long calls may go on once the client has closed its end.
const lastCalls = 5 * time.Second

// Serve returns when in or ctx ends, and what was under way has been stopped and recorded.
// The target is reached at the first call, so that a failure is told to the client.
func (s Stdio) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	only := &onlyDesk{Stdio: s, life: ctx, turn: make(chan struct{}, 1)}
	conn := rpcline.New(in, out, lastCalls)
	server := &server{app: s.App, desks: only, patience: service.DefaultLimits(s.Target).Patience}
	err := server.protocol(s.Target.Name).Run(ctx, &sdk.IOTransport{Reader: conn, Writer: conn, MaxLineLength: rpcline.MaxLineBytes + 1})
	stop()
	only.turn <- struct{}{}
	if only.desk != nil {
		err = errors.Join(err, only.desk.Close(), only.place.Host.Close())
	}
	return err
}

// An onlyDesk is one conversation. It is its desk's UI, and passes questions and events on to whoever has the turn.
type onlyDesk struct {
	Stdio
	life  context.Context
	turn  chan struct{} // full while somebody has the fields below
	desk  *desk.Desk
	place desk.Place
	ui    atomic.Pointer[desk.UI]
}

func (o *onlyDesk) Stopping() <-chan struct{} { return o.life.Done() }

func (o *onlyDesk) With(ctx context.Context, _ string, ui desk.UI, do func(context.Context, *desk.Desk) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(o.life, cancel)()
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	o.ui.Store(&ui)
	defer o.ui.Store(&desk.Unattended)
	if o.desk == nil {
		if err := o.open(ctx); err != nil {
			return err
		}
	}
	return do(ctx, o.desk)
}

func (o *onlyDesk) open(ctx context.Context) error {
	ui := desk.UI{Approver: o, Sink: func(e event.Event) { o.ui.Load().Sink(e) }}
	place, err := o.App.Dial(ctx, o.Target, ui, desk.DialOptions{})
	if err != nil {
		return err
	}
	d, err := o.App.Open(desk.Options{UI: ui, Place: place})
	if err == nil {
		err = d.Pin(ctx)
	}
	if err == nil && o.Opened != nil {
		err = o.Opened(ctx, d)
	}
	if err != nil {
		_, _ = d.Close(), place.Host.Close()
		return err
	}
	o.desk, o.place = d, place
	return nil
}

func (o *onlyDesk) Do(ctx context.Context, r service.Request, ui desk.UI) (result event.Event, err error) {
	var barred []string
	sink := func(e event.Event) {
		if e.Type == event.End && (e.Outcome.Fate == event.Denied || e.Outcome.Fate == event.Unapproved) {
			barred = append(barred, o.App.Masker.Mask(service.NotRun(*e.Action, *e.Outcome)))
		}
		ui.Sink(e)
	}
	err = o.With(ctx, "", desk.UI{Approver: ui.Approver, Sink: sink}, func(ctx context.Context, d *desk.Desk) error {
		result, _ = d.Task(ctx, r.Text)
		return nil
	})
	if result.Status == event.Refused && barred != nil {
		result.Hint = strings.Join(slices.Compact(barred), "\n")
	}
	return result, err
}

func (o *onlyDesk) Approve(ctx context.Context, p event.Proposal) (event.Verdict, error) {
	return o.ui.Load().Approver.Approve(ctx, p)
}

func (o *onlyDesk) Ask(ctx context.Context, q event.Question) (string, error) {
	return o.ui.Load().Approver.Ask(ctx, q)
}
