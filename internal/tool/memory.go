package tool

import (
	"crypto/sha256"
	"sync"

	"belay/internal/guard"
)

// A memory is what one conversation has seen of files.
type memory struct {
	masker *guard.Masker

	mu    sync.Mutex
	files map[fileKey]sighting
}

type fileKey struct{ target, path string }

// A sighting is a file as it was last read or written.
type sighting struct {
	sum     [sha256.Size]byte // zero if only an end of a large file was loaded
	through int               // how much of its text was shown, from the start and without a gap
	whole   bool
}

func (c call) recall(p place) (sighting, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, ok := c.files[fileKey{c.host.Name(), p.real}]
	return s, ok
}

func (c call) remember(p place, s sighting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files[fileKey{c.host.Name(), p.real}] = s
}

// saw notes that bytes from to to were shown of a text that is size long and was decoded from data.
func (c call) saw(p place, data []byte, from, to, size int) {
	s, _ := c.recall(p)
	if sum := sha256.Sum256(data); sum != s.sum {
		s = sighting{sum: sum}
	}
	if from <= s.through {
		s.through = max(s.through, to)
	}
	s.whole = s.whole || s.through == size
	c.remember(p, s)
}

// stale reports whether the file no longer holds what was seen.
func (s sighting) stale(data []byte) bool {
	return s.sum != [sha256.Size]byte{} && s.sum != sha256.Sum256(data)
}
