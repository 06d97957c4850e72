package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"belay/internal/hint"
)

const (
	maxQueued   = 512     // spans that wait for a slow endpoint; later ones are dropped
	batchBytes  = 1 << 20 // a batch that has reached this size leaves
	postTimeout = 10 * time.Second
	retryPause  = 500 * time.Millisecond
	closeWait   = 3 * time.Second
)

// An exporter masks, encodes and posts spans in the background.
type exporter struct {
	endpoint
	encoder
	queue   chan *span
	dropped int
	stop    context.CancelFunc
	done    chan error
}

func (e *exporter) add(s *span) {
	if e.queue == nil {
		var ctx context.Context
		ctx, e.stop = context.WithCancel(context.Background())
		e.queue, e.done = make(chan *span, maxQueued), make(chan error, 1)
		go func() { e.done <- e.work(ctx) }()
	}
	select {
	case e.queue <- s:
	default:
		e.dropped++
	}
}

func (e *exporter) work(ctx context.Context) (first error) {
	for s := range e.queue {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		batch := e.appendSpan(nil, s)
		for len(e.queue) > 0 && len(batch) < batchBytes {
			batch = e.appendSpan(batch, <-e.queue)
		}
		if err := e.deliver(ctx, e.request(batch)); first == nil {
			first = err
		}
	}
	return first
}

// deliver tries once more after a status that OTLP calls temporary.
func (e *exporter) deliver(ctx context.Context, body []byte) error {
	status, err := e.post(ctx, body)
	if slices.Contains([]int{429, 502, 503, 504}, status) {
		select {
		case <-time.After(retryPause):
			status, err = e.post(ctx, body)
		case <-ctx.Done():
		}
	}
	if err == nil && status/100 != 2 {
		return fmt.Errorf("the endpoint answered %d %s", status, http.StatusText(status))
	}
	return err
}

func (e *exporter) post(ctx context.Context, body []byte) (status int, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = e.header.Clone()
	req.Header.Set("Content-Type", "application/x-protobuf")
	// A redirect would carry the key to an address that the user never gave.
	client := http.Client{Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return 0, failed.Err // without the address, which may hold a secret
	} else if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 4096) // lets the connection be used again
	return resp.StatusCode, nil
}

// drain gives the exporters one wait between them to send what they hold.
func drain(exporters []*exporter, wait time.Duration) (all error) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	for _, e := range exporters {
		if e.queue == nil {
			continue
		}
		close(e.queue)
		err := e.wait(ctx)
		e.stop()
		if err == nil && e.dropped > 0 {
			err = errors.New("the endpoint could not keep up")
		}
		if err != nil {
			all = errors.Join(all, hint.Errorf(e.remedy, "some traces were not sent: %w", err))
		}
	}
	return all
}

func (e *exporter) wait(ctx context.Context) error {
	select {
	case err := <-e.done:
		return err
	case <-ctx.Done():
		return errors.New("the endpoint did not answer in time")
	}
}
