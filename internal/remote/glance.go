package remote

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo/files"
)

// A glance learns where a path leads and what is there, for its directory too, in one round trip.
type glance struct {
	shellFS
	seen   map[string]sight
	inline int64 // the size up to which a file's contents come along; 0 is none
}

type sight struct {
	resolved step
	entry    *files.Entry
	missing  error
	contents []byte // nil if they did not come along
}

// Glance is a view for one goroutine and one decision, such as judging a command:
// its Stat and Resolve share their round trips, and never ask about a path again.
func (f shellFS) Glance() host.FS { return f.Preview(0) }

// Preview is a Glance whose Open shares those round trips too, for files of up to limit bytes.
func (f shellFS) Preview(limit int64) host.FS { return glance{f, map[string]sight{}, limit} }

func (g glance) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	if data := g.seen[name].contents; data != nil && offset == 0 {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return g.shellFS.Open(ctx, name, offset)
}

func (g glance) Resolve(ctx context.Context, name string) (string, error) {
	s, err := g.look(ctx, cmp.Or(strings.TrimRight(name, "/"), name))
	return s.resolved.text, pathError("resolve", name, cmp.Or(err, s.resolved.failure))
}

func (g glance) Stat(ctx context.Context, name string) (host.Entry, error) {
	s, err := g.look(ctx, name)
	if err = cmp.Or(err, s.missing); err != nil {
		return host.Entry{}, pathError("stat", name, err)
	}
	if s.entry == nil {
		return host.Entry{}, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
	}
	return entry(name, s.entry), nil
}

func (g glance) look(ctx context.Context, name string) (sight, error) {
	if s, ok := g.seen[name]; ok {
		return s, nil
	}
	if err := checkPaths(name); err != nil {
		return sight{}, err
	}
	dir, _ := files.Split(name)
	names := slices.Compact([]string{name, cmp.Or(dir, "/")})
	script := "_glance " + plain.Quote(names...)
	if g.inline > 0 {
		script += fmt.Sprintf("\n_send_small %d \"$_first\"", g.inline+1)
	}
	re := g.host.stream(ctx, request{script: script})
	defer re.stop()
	steps := make([]step, 2*len(names))
	for i := range steps {
		var err error
		if steps[i], err = re.step(); err != nil {
			return sight{}, err
		}
	}
	var l listing
	if err := l.read(re); err != nil {
		return sight{}, err
	}
	contents, err := g.rest(re)
	if err != nil {
		return sight{}, err
	}
	for i, name := range names {
		resolved := steps[2*i]
		s := sight{resolved, l.byPath[resolved.text], cmp.Or(resolved.failure, steps[2*i+1].failure), nil}
		if i == 0 {
			s.contents = contents
		}
		if g.seen[name] = s; s.missing == nil {
			g.seen[resolved.text] = s
		}
	}
	return g.seen[name], nil
}

// rest ends a look, and returns the contents if they followed its listing.
func (g glance) rest(re *reply) ([]byte, error) {
	if g.inline == 0 {
		return nil, re.finish()
	}
	if err := re.skip(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(re, g.inline+1))
	switch {
	case err != nil: // Open meets the reason again
		return nil, re.finish()
	case int64(len(data)) > g.inline: // longer than its size says, and perhaps endless
		return nil, nil
	}
	return data, re.finish()
}
