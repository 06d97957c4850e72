// Package local sets up and runs a model on this machine, with llama.cpp's server.
//
// Nothing is installed without an OK, no download is used before its checksum
// has matched, and the server listens on loopback, needs a key and ends with belay.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/event"
	"belay/internal/hint"
	"belay/internal/model/local/gguf"
	"belay/internal/plain"
)

// A Shelf is a directory of models, and the means to fill it.
type Shelf struct {
	Dir      string
	Hub      string // the address of Hugging Face, or of a mirror
	Sink     event.Sink
	Approver event.Approver
}

func (s Shelf) path(m Model) string { return filepath.Join(s.Dir, m.Name+".gguf") }

// Has reports whether m is ready to run.
func (s Shelf) Has(m Model) bool {
	info, err := os.Stat(s.path(m))
	return err == nil && info.Mode().IsRegular()
}

// Start sets up the named model as far as it needs that, and starts its server.
// With no name it takes the best one that is here, or else that can be downloaded.
func (s Shelf) Start(ctx context.Context, name string) (*Server, error) {
	defer s.Sink.Progress("", 0, 0)
	models := Models()
	if name != "" {
		var names []string
		for _, m := range models {
			names = append(names, m.Name)
		}
		at := slices.Index(names, strings.ToLower(name))
		if at < 0 {
			return nil, hint.Usagef("use one of "+strings.Join(names, ", ")+"; for another, start llama-server yourself and use --model llamacpp",
				"there is no local model %q", name)
		}
		models = models[at : at+1]
	}
	program, err := s.program(ctx)
	if err != nil {
		return nil, err
	}
	m, err := s.obtain(ctx, models)
	if err != nil {
		return nil, err
	}
	s.Sink.Progress("Starting "+m.Label, 0, 0)
	server := &Server{Model: m, program: program, weights: s.path(m)}
	if err := server.Use(ctx, func(_, _ string) error { return nil }); err != nil {
		return nil, err
	}
	return server, nil
}

// obtain returns the first of models that is here, or else fetches the first that the hub serves.
func (s Shelf) obtain(ctx context.Context, models []Model) (Model, error) {
	if at := slices.IndexFunc(models, s.Has); at >= 0 {
		return models[at], nil
	}
	var refusal error
	for _, m := range models {
		err := s.probe(ctx, m)
		if errors.Is(err, errNotServed) {
			if refusal == nil {
				refusal = err
			}
			continue
		}
		if err != nil {
			return m, err
		}
		if refusal != nil {
			s.Sink.Notice(fmt.Sprintf("%v. Falling back to %s, which is weaker.", refusal, m.Label))
		}
		// With nobody to ask, the choice of a local model is consent enough.
		ok, err := event.Confirm(ctx, s.Approver, fmt.Sprintf("Download %s (%s) from Hugging Face into %s?", m.Label, plain.Bytes(m.Size()), plain.Line(s.Dir)))
		switch {
		case ok, errors.Is(err, event.ErrNobody):
			return m, s.fetch(ctx, m)
		case err == nil:
			err = hint.Errorf("choose another model with --model, or store a key with belay key", "%s was not downloaded", m.Label)
		}
		return m, err
	}
	return Model{}, refusal
}

// fetch works in a directory of its own, so a model's file is either whole or absent.
func (s Shelf) fetch(ctx context.Context, m Model) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return errDisk(err)
	}
	lock := flock.New(filepath.Join(s.Dir, m.Name+".lock"))
	defer lock.Close()
	held, err := lock.TryLock()
	if err == nil && !held {
		s.Sink.Progress("Waiting for another belay that is downloading "+m.Label, 0, 0)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil || s.Has(m) {
		return err
	}
	work := filepath.Join(s.Dir, m.Name+".partial")
	if err := os.MkdirAll(work, 0o700); err != nil {
		return errDisk(err)
	}
	var before int64
	report := s.meter("Downloading " + m.Label)
	for _, f := range m.files {
		err := download(ctx, s.url(m, f), filepath.Join(work, f.name), f, func(done int64) { report(before+done, m.Size()) })
		if err != nil {
			return err
		}
		before += f.size
	}
	ready := filepath.Join(work, m.files[0].name)
	if filepath.Ext(ready) != ".gguf" {
		ready = filepath.Join(work, "converted.gguf")
		if err := gguf.Convert(ctx, work, ready, s.meter("Converting "+m.Label)); err != nil {
			return errDisk(err)
		}
	}
	if err := os.Rename(ready, s.path(m)); err != nil {
		return errDisk(err)
	}
	return os.RemoveAll(work)
}

// meter reports progress in steps of a per cent.
func (s Shelf) meter(text string) func(done, total int64) {
	shown := int64(-1)
	return func(done, total int64) {
		if step := done * 100 / total; step != shown {
			shown = step
			s.Sink.Progress(text, done, total)
		}
	}
}

func errDisk(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return hint.Errorf("make room, or set BELAY_MODELS to another directory", "cannot store the model: %w", err)
}
