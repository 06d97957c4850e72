package provider

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"belay/internal/hint"
	"belay/internal/model"
	"belay/internal/model/wire"
	"belay/internal/plain"
)

// The bounds on retrying.
const (
	maxAttempts  = 5
	downAttempts = 3 // where nothing is listening
	firstWait    = 500 * time.Millisecond
	longestWait  = time.Minute     // a server that asks for more is given up on
	spareTime    = 5 * time.Minute // how long the fallback stays in use
)

// A backend is one model, with one attempt at a time.
type backend struct {
	id    string
	send  func(context.Context, model.Request, model.Watcher) (model.Reply, error)
	facts factSource
	stop  func() error // may be nil
}

// patient is a model.Model that retries, and then turns to the fallback.
type patient struct {
	first     *backend
	openSpare func(context.Context) (*backend, error) // nil: there is no fallback

	mu         sync.Mutex
	spare      *backend
	spareUntil time.Time
}

func (m *patient) ID() string { return m.first.id }

func (m *patient) Facts(ctx context.Context) model.Facts { return m.current().facts(ctx, true) }

func (m *patient) current() *backend {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.spareUntil) {
		return m.spare
	}
	return m.first
}

func (m *patient) Complete(ctx context.Context, r model.Request, w model.Watcher) (model.Reply, error) {
	total := model.Reply{Priced: true}
	b := m.current()
	err := b.persist(ctx, r, w, &total)
	if f, _ := errors.AsType[*wire.Failure](err); f == nil || !f.Temporary || m.openSpare == nil {
		return total, err
	}
	other, openErr := m.turnFrom(ctx, b)
	if openErr != nil {
		return total, hint.Errorf(hint.Of(openErr), "%w; nor can the fallback be used: %w", err, openErr)
	}
	if w.Retry != nil {
		w.Retry(err, 0)
	}
	if w.Notice != nil {
		w.Notice(plain.Line(fmt.Sprintf("%v. Trying %s instead.", err, other.id)))
	}
	err = other.persist(ctx, r, w, &total)
	return total, err
}

// turnFrom switches to the model that b is not.
func (m *patient) turnFrom(ctx context.Context, b *backend) (_ *backend, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if b != m.first {
		m.spareUntil = time.Time{}
		return m.first, nil
	}
	if m.spare == nil {
		spare, err := m.openSpare(ctx)
		if err != nil {
			return nil, err
		}
		m.spare = spare
	}
	m.spareUntil = time.Now().Add(spareTime)
	return m.spare, nil
}

// Close stops the servers that were started for the model.
func (m *patient) Close() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range []*backend{m.first, m.spare} {
		if b != nil && b.stop != nil {
			err = errors.Join(err, b.stop())
		}
	}
	return err
}

// persist tries until a reply is whole, and adds what every attempt cost to total.
func (b *backend) persist(ctx context.Context, r model.Request, w model.Watcher, total *model.Reply) error {
	price := make(chan *model.Price, 1)
	go func() { price <- b.facts(ctx, false).Price }() // loaded while the model thinks
	priced := sync.OnceValue(func() *model.Price { return <-price })
	for attempt := 1; ; attempt++ {
		reply, err := b.send(ctx, r, w)
		if !reply.Priced && reply.Usage != (model.Usage{}) {
			if p := priced(); p != nil {
				reply.USD = p.Cost(reply.Usage)
			} else {
				total.Priced = false
			}
		}
		total.Message, total.Incomplete = reply.Message, reply.Incomplete
		total.Usage, total.USD = total.Usage.Add(reply.Usage), total.USD+reply.USD
		f, _ := errors.AsType[*wire.Failure](err)
		if f == nil || !f.Temporary {
			return err
		}
		if r.MayRetry != nil {
			if err := r.MayRetry(*total); err != nil {
				return err
			}
		}
		switch {
		case f.After > longestWait:
			return fmt.Errorf("%w; it asks for a wait of %s", err, f.After.Round(time.Second))
		case attempt == maxAttempts || f.Down && attempt >= downAttempts:
			return fmt.Errorf("%w; gave up after %d attempts", err, attempt)
		}
		wait := f.After
		if wait == 0 {
			wait = firstWait << (attempt - 1)
			wait += rand.N(wait / 4)
		}
		if err := countDown(ctx, wait, err, w); err != nil {
			return err
		}
	}
}

func countDown(ctx context.Context, left time.Duration, cause error, w model.Watcher) error {
	for ; left > 0; left -= time.Second {
		if w.Retry != nil {
			w.Retry(cause, (left + time.Second - 1).Truncate(time.Second))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(left, time.Second)):
		}
	}
	return nil
}
