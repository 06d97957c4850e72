package remote

import (
	"cmp"
	"context"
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
	seen map[string]sight
}

type sight struct {
	resolved step
	entry    *files.Entry
	missing  error
}

// Glance is a view for one goroutine and one decision, such as judging a command:
// its Stat and Resolve share their round trips, and never ask about a path again.
func (f shellFS) Glance() host.FS { return glance{f, map[string]sight{}} }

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
	re := g.host.stream(ctx, request{script: "_glance " + plain.Quote(names...)})
	defer re.stop()
	steps := make([]step, 2*len(names))
	for i := range steps {
		var err error
		if steps[i], err = re.step(); err != nil {
			return sight{}, err
		}
	}
	var l listing
	if err := cmp.Or(l.read(re), re.finish()); err != nil {
		return sight{}, err
	}
	for i, name := range names {
		resolved := steps[2*i]
		s := sight{resolved, l.byPath[resolved.text], cmp.Or(resolved.failure, steps[2*i+1].failure)}
		if g.seen[name] = s; s.missing == nil {
			g.seen[resolved.text] = s
		}
	}
	return g.seen[name], nil
}
