package undo

import (
	"encoding/hex"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"belay/internal/undo/disk"
	"belay/internal/undo/files"
)

// A tree is the last listing of a workspace. It spares reading unchanged files, and
// while an action runs it is that action's snapshot. Its file is a full listing and
// then amendments, and only who has claimed the workspace writes it.
type tree struct {
	name    string
	entries []*files.Entry
	sum     uint32 // of the file
	size    int
	base    int         // the size of the full listing; 0 if the file must be written anew
	info    os.FileInfo // of the file when it was read
}

const partSize = 4096

// An amendment is one frame of a tree's file.
type amendment struct {
	total   int // in a part of the full listing, the length of the whole
	gone    []string
	entries []*files.Entry
}

func (a *amendment) code(c *disk.Codec) {
	disk.Int(c, &a.total)
	disk.Slice(c, &a.gone, c.Path)
	codeEntries(c, &a.entries)
}

// treeName depends on belay's own directories too, since the listing leaves them out.
func (s *Store) treeName(target, workspace string) string {
	sum := blake3.Sum256([]byte(strings.Join(append([]string{target, workspace}, s.own()...), "\x00")))
	return hex.EncodeToString(sum[:12])
}

// current reports whether the file is still as t found it.
func (t *tree) current(path string) bool {
	info, err := os.Stat(path)
	if err != nil || t.info == nil {
		return err != nil && t.info == nil
	}
	return os.SameFile(info, t.info) && info.Size() == int64(t.size) && info.ModTime().Equal(t.info.ModTime())
}

// loadTree returns an empty tree for one that is missing or damaged.
func (s *Store) loadTree(name string) *tree {
	path := s.path(treesDir, name)
	s.mu.Lock()
	t := s.lastTree
	s.mu.Unlock()
	if t != nil && t.name == name && t.current(path) {
		return t
	}
	t = readTree(path)
	t.name = name
	s.remember(t)
	return t
}

func (s *Store) remember(t *tree) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTree = t
}

func readTree(path string) *tree {
	t := &tree{}
	t.info, _ = os.Stat(path)
	data, _ := os.ReadFile(path)
	t.size = len(data)
	frames, damagedAt := disk.Frames(data)
	if damagedAt >= 0 {
		return t
	}
	var full []*files.Entry
	later, base, total := map[string]*files.Entry{}, 0, 0
	for _, frame := range frames {
		var a amendment
		if disk.Decode(frame, a.code) != nil {
			return t
		}
		if a.total > 0 {
			full, base, total = append(full, a.entries...), base+len(frame), a.total
			continue
		}
		for _, p := range a.gone {
			later[p] = nil
		}
		for _, e := range a.entries {
			later[e.Path] = e
		}
	}
	if len(full) != total {
		return t
	}
	var top []*files.Entry
	for p, e := range later {
		if e == nil {
			e = &files.Entry{Path: p, Err: vanished}
		}
		top = append(top, e)
	}
	t.entries = dropVanished(overlay(full, files.Sort(top)))
	t.sum, t.base = crc32.ChecksumIEEE(data), base
	return t
}

// saveTree makes entries the tree's listing. Their contents must be on the disk already.
func (s *Store) saveTree(old *tree, entries []*files.Entry) (*tree, error) {
	var a amendment
	pair(old.entries, entries, func(was, now *files.Entry) {
		if now == nil {
			a.gone = append(a.gone, was.Path)
		} else if was != now && (was == nil || !was.SameStat(now) || !identical(was, now) || was.Sum != now.Sum || was.Racy != now.Racy || was.Err != now.Err) {
			a.entries = append(a.entries, now)
		}
	})
	path := s.path(treesDir, old.name)
	t := &tree{name: old.name, entries: entries, sum: old.sum, size: old.size, base: old.base}
	var frame []byte
	var err error
	if old.base == 0 || old.size > old.base+old.base/4+64<<10 || len(a.entries) > len(entries)/4+64 || !old.current(path) {
		const typicalEntry = 96
		frame = make([]byte, 0, len(entries)*typicalEntry)
		// In parts, so that a huge listing is not held twice over.
		for part := range slices.Chunk(entries, partSize) {
			frame = disk.Frame(frame, disk.Encode((&amendment{total: len(entries), entries: part}).code))
		}
		t.sum, t.size, t.base = 0, 0, len(frame)
		err = disk.Replace(path, frame)
	} else if len(a.gone)+len(a.entries) > 0 {
		frame = disk.Frame(nil, disk.Encode(a.code))
		if err = disk.Append(path, frame); err == nil {
			err = disk.Sync(path)
		}
	}
	if err != nil {
		return nil, err
	}
	t.sum, t.size = crc32.Update(t.sum, crc32.IEEETable, frame), t.size+len(frame)
	now := s.now()
	_ = os.Chtimes(path, now, now) // else it is merely collected sooner
	if t.info, err = os.Stat(path); err == nil {
		s.remember(t)
	}
	return t, err
}

// split parts a listing into what lies in the roots and the rest.
func split(listing []*files.Entry, roots []string) (inside, outside []*files.Entry) {
	if len(roots) == 0 {
		return nil, listing
	}
	inside = make([]*files.Entry, 0, len(listing))
	for _, e := range listing {
		if slices.ContainsFunc(roots, func(root string) bool { return within(e.Path, root) }) {
			inside = append(inside, e)
		} else {
			outside = append(outside, e)
		}
	}
	return inside, outside
}
