package remote

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
)

// A reply is a request's output as it arrives: runs of bytes, each ended by a record.
type reply struct {
	next func() (piece, bool)
	stop func()

	data   []byte
	ended  bool   // the present run
	reason string // what its record says
	answer answer // set, like err, once there is no more
	err    error
}

// stream starts a request. Calling stop before its end costs the channel.
func (h *Host) stream(ctx context.Context, r request) *reply {
	re := &reply{}
	re.next, re.stop = iter.Pull(func(yield func(piece) bool) {
		r.take = func(p piece) error {
			if !yield(p) {
				return context.Canceled
			}
			return nil
		}
		re.answer, re.err = h.call(ctx, r)
	})
	return re
}

// wait returns once the present run has bytes or has ended. The error is the request's, if that ended first.
func (re *reply) wait() error {
	for len(re.data) == 0 && !re.ended {
		p, ok := re.next()
		switch {
		case ok:
			re.data, re.ended, re.reason = p.data, p.kind == "end", p.text
		case re.err != nil:
			return re.err
		case re.answer.status != 0:
			return &scriptError{re.answer}
		default:
			return io.ErrUnexpectedEOF
		}
	}
	return nil
}

// failure is the reason that the run's record gives, if any.
func (re *reply) failure() error {
	if !re.ended || re.reason == "" {
		return nil
	}
	return &scriptError{answer{status: 1, stderr: re.reason}}
}

// Read reads the present run.
func (re *reply) Read(p []byte) (int, error) {
	if err := re.wait(); err != nil {
		return 0, err
	}
	if err := re.failure(); err != nil {
		return 0, err
	}
	if re.ended {
		return 0, io.EOF
	}
	n := copy(p, re.data)
	re.data = re.data[n:]
	return n, nil
}

// skip moves on to the next run.
func (re *reply) skip() error {
	for re.data = nil; !re.ended; re.data = nil {
		if err := re.wait(); err != nil {
			return err
		}
	}
	re.ended = false
	return nil
}

// A step is a run that _outcome has ended: what it printed, which says why if it failed.
type step struct {
	text    string
	failure error
}

func (re *reply) step() (step, error) {
	said, _ := io.ReadAll(io.LimitReader(re, 64<<10))
	if err := re.skip(); err != nil || re.reason == "" {
		return step{text: string(said)}, err
	}
	return step{failure: &scriptError{answer{status: 1, stderr: strings.TrimSpace(string(said))}}}, nil
}

// finish waits for the request's end, which keeps the channel.
func (re *reply) finish() error {
	for {
		if err := re.skip(); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
