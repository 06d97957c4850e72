package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"belay/internal/hint"
)

const (
	silence     = 2 * time.Minute // before a connection counts as dead
	maxFailures = 4               // in a row, with no byte gained
	hubRemedy   = "check the network, or set HF_ENDPOINT to a mirror; a download goes on where it stopped"
)

var (
	errNotServed = errors.New("cannot be downloaded")
	errSilent    = errors.New("the server fell silent")
)

func (s Shelf) url(m Model, f file) string {
	return strings.Join([]string{strings.TrimRight(s.Hub, "/"), m.repo, "resolve", m.revision, f.name}, "/")
}

// get sends no token: the models are public, and the hub redirects to other hosts.
func get(ctx context.Context, method, address string, from int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "belay")
	req.Header.Set("Accept-Encoding", "identity")
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := http.DefaultClient.Do(req)
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err // a redirect's address is long, and signed
	}
	return resp, err
}

// probe returns errNotServed if the hub answers, and will not hand over m.
func (s Shelf) probe(parent context.Context, m Model) error {
	s.Sink.Progress("Looking for "+m.Label, 0, 0)
	defer s.Sink.Progress("", 0, 0)
	ctx, cancel := context.WithTimeout(parent, silence)
	defer cancel()
	resp, err := get(ctx, http.MethodHead, s.url(m, m.files[0]), 0)
	if err != nil {
		return cmp.Or(parent.Err(), hint.Errorf(hubRemedy, "cannot reach Hugging Face: %w", err))
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusUnavailableForLegalReasons:
		return hint.Errorf(hubRemedy, "%s %w (HTTP %d)", m.Label, errNotServed, resp.StatusCode)
	}
	return nil
}

// A transfer is a file on its way, with the checksum of what has come.
type transfer struct {
	out    *os.File
	sum    hash.Hash
	have   int64
	report func(done int64)
	failed error // by the disk, which no retry mends
}

func (t *transfer) Write(p []byte) (int, error) {
	n, err := t.out.Write(p)
	t.sum.Write(p[:n])
	t.have, t.failed = t.have+int64(n), err
	t.report(t.have)
	return n, err
}

// download completes the file at path, and removes it if its checksum is wrong.
func download(ctx context.Context, address, path string, f file, report func(done int64)) error {
	out, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return errDisk(err)
	}
	defer out.Close()
	t := &transfer{out: out, sum: sha256.New(), report: report}
	if t.have, err = io.Copy(t.sum, out); err != nil {
		return errDisk(err)
	}
	for failures := 0; t.have < f.size; {
		before := t.have
		err := t.resume(ctx, address, f.size)
		if failures++; t.have > before {
			failures = 0
		}
		switch {
		case t.failed != nil:
			return errDisk(t.failed)
		case failures == maxFailures:
			return hint.Errorf(hubRemedy, "cannot download %s: %w", f.name, cmp.Or(err, io.ErrUnexpectedEOF))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(failures) * 500 * time.Millisecond):
		}
	}
	if hex.EncodeToString(t.sum.Sum(nil)) != f.sha256 {
		_ = out.Close() // Windows removes no open file
		return hint.Errorf("try again; if it recurs, a proxy or mirror is changing the file", "%w",
			errors.Join(fmt.Errorf("%s has the wrong checksum, and was removed", f.name), os.Remove(path)))
	}
	if err := out.Sync(); err != nil {
		return errDisk(err)
	}
	return nil
}

func (t *transfer) resume(ctx context.Context, address string, size int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer timer.Stop()
	resp, err := get(ctx, http.MethodGet, address, t.have)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body := lively{resp.Body, timer}
	switch resp.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK: // a mirror that knows no ranges starts from the top
		if _, err := io.CopyN(io.Discard, body, t.have); err != nil {
			return err
		}
	default:
		return fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	_, err = io.CopyBuffer(t, io.LimitReader(body, size-t.have), make([]byte, 1<<20))
	return err
}

// lively puts off a timer for as long as bytes come.
type lively struct {
	r     io.Reader
	timer *time.Timer
}

func (l lively) Read(p []byte) (int, error) {
	l.timer.Reset(silence)
	return l.r.Read(p)
}
