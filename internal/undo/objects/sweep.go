package objects

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"belay/internal/undo/disk"
)

// A Sweeper frees the objects that nobody marks. No session may be at work meanwhile.
type Sweeper struct {
	*Session
	live map[Sum]string   // the pack that holds the copy to keep
	home map[string]int64 // how much of each pack is kept
	last []mark           // since the checkpoint
}

type mark struct {
	sum  Sum
	size int64
}

// NewSweeper starts a collection.
func NewSweeper(dir string) (*Sweeper, error) {
	s, err := Open(dir)
	if err != nil {
		return nil, err
	}
	if err := s.sealJournal(); err != nil {
		s.Close()
		return nil, err
	}
	clear(s.recent)
	return &Sweeper{Session: s, live: map[Sum]string{}, home: map[string]int64{}}, s.list()
}

// Mark keeps contents and all that they are built from, and returns the room that this adds.
func (w *Sweeper) Mark(sum Sum) (int64, error) {
	if _, marked := w.live[sum]; marked {
		return 0, nil
	}
	copies, err := w.copies(sum, true)
	if len(copies) == 0 || err != nil {
		return 0, err
	}
	// The shallowest copy, so that no chain of deltas can close into a circle.
	slices.SortStableFunc(copies, func(a, b stored) int { return cmp.Compare(a.depth, b.depth) })
	keep := copies[0]
	if len(copies) > 1 {
		keep = copies[max(slices.IndexFunc(copies, func(c stored) bool { _, ok := w.decode(c, true); return ok }), 0)]
	}
	size := int64(keep.length) + rowSize
	w.live[sum], w.last = keep.path, append(w.last, mark{sum, size})
	w.home[keep.path] += size
	var parts []Sum
	if keep.encoding&^isList == delta {
		body, err := w.body(keep)
		if err != nil {
			return 0, err
		}
		if len(body) >= deltaHeader {
			parts = append(parts, Sum(body))
		}
	}
	if keep.encoding&isList != 0 {
		o, _ := w.decode(keep, true) // the chunks of a damaged list are of no use
		parts = append(parts, o.chunks()...)
	}
	for _, part := range parts {
		more, err := w.Mark(part)
		if err != nil {
			return 0, err
		}
		size += more
	}
	return size, nil
}

// Checkpoint sets the point that Unmark returns to.
func (w *Sweeper) Checkpoint() { w.last = w.last[:0] }

// Unmark takes back the marks since the checkpoint.
func (w *Sweeper) Unmark() {
	for _, m := range w.last {
		w.home[w.live[m.sum]] -= m.size
		delete(w.live, m.sum)
	}
	w.Checkpoint()
}

// Sweep rewrites the packs that are worth it, or if tight all that hold anything unmarked.
// A pack goes only once what it keeps is safe in another.
func (w *Sweeper) Sweep(ctx context.Context, tight bool) error {
	const overhead, tiny = 16, 2 * journalLimit
	packs := slices.Clone(w.packs)
	// Those with least to copy come first, which makes room on a full disk.
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(w.home[a.path], w.home[b.path]) })
	var emptied []string
	for _, name := range w.broken {
		emptied = append(emptied, w.path(name))
	}
	release := func() error {
		if err := cmp.Or(w.failure, w.finishPack()); err != nil {
			return err
		}
		w.closeHandles()
		// Noted first, so that a crash here does not look like a loss.
		size := packedSize(w.dir)
		for _, path := range emptied {
			size -= fileSize(path)
		}
		_ = w.noteSize(size) // a full disk must not stop what makes room
		for _, path := range emptied {
			if err := disk.Remove(path); err != nil {
				return err
			}
		}
		emptied = nil
		return nil
	}
	for _, p := range packs {
		dead := p.size - overhead - w.home[p.path]
		if p.size > tiny && !w.Careful && (dead == 0 || !tight && dead < p.size/10) {
			continue
		}
		if err := w.copyLive(ctx, p); err != nil {
			return err
		}
		if emptied = append(emptied, p.path); w.packer == nil || w.packer.size > packLimit/2 {
			if err := release(); err != nil {
				return err
			}
		}
	}
	if err := release(); err != nil {
		return err
	}
	return errors.Join(w.measure(), disk.Remove(w.path(damagedName)))
}

func (w *Sweeper) copyLive(ctx context.Context, p *pack) error {
	for i := range p.len() {
		c := stored{row: p.row(i), path: p.path}
		if w.live[c.sum] != p.path {
			continue
		}
		if w.Careful {
			if _, sound := w.decode(c, true); !sound {
				continue
			}
		}
		body, err := w.body(c)
		if err == nil {
			err = w.pack(c.row, body)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
