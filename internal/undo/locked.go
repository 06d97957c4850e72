package undo

import (
	"context"
	"os"
	"slices"

	"belay/internal/host"
	"belay/internal/undo/files"
)

// An action may write something and then take away its owner's right to read it.
// Undo borrows that right for as long as it looks.

// readRights returns the mode bits that e's owner lacks to read it.
func readRights(e *files.Entry) uint32 {
	switch {
	case is(e, files.Dir):
		return 0o500 &^ e.Mode
	case is(e, files.File):
		return 0o400 &^ e.Mode
	}
	return 0
}

func chmod(e *files.Entry, mode uint32) files.Change {
	e = clone(e)
	e.Mode, e.Lacks = mode, files.Xattrs|files.Owner
	return files.Change{Op: files.SetMeta, Entry: e}
}

// unlocked scans, opening the user's own locked paths that may allows, and calls read while they are open.
// The listing shows the modes that they had, and have again afterwards.
func (v view) unlocked(ctx context.Context, scan func() (listing, error), may func(*files.Entry) bool, read func(listing) error) error {
	const setGID = 0o2000 // chmod drops it for a group that is not ours
	me, modes := os.Geteuid(), map[inode]uint32{}
	var relock []files.Change
	defer func() {
		if slices.Reverse(relock); len(relock) > 0 {
			_, _ = v.Files.Apply(context.WithoutCancel(ctx), relock) // at worst the owner can still read them
		}
	}()
	for {
		found, err := scan()
		if err != nil {
			return err
		}
		if me <= 0 || v.Sudo || v.Target != host.LocalName {
			return read(found)
		}
		var unlock []files.Change
		for i, e := range found.entries {
			if mode, open := modes[inodeOf(e)]; open {
				e = clone(e)
				e.Mode, e.Racy, found.entries[i] = mode, true, e
			} else if readRights(e) != 0 && int(e.UID) == me && (e.Mode&setGID == 0 || int(e.GID) == os.Getegid()) && may(e) {
				modes[inodeOf(e)] = e.Mode
				unlock, relock = append(unlock, chmod(e, e.Mode|readRights(e))), append(relock, chmod(e, e.Mode))
			}
		}
		if len(unlock) == 0 {
			return read(found)
		}
		if _, err := v.Files.Apply(ctx, unlock); err != nil {
			return err
		}
	}
}

// relocked overlooks the borrowed right that a killed undo may have left on what the action locked.
func (c *change) relocked(now *files.Entry) *files.Entry {
	if rights := readRights(c.after); rights != 0 && readRights(c.before) == 0 && is(now, c.after.Kind) && now.Mode == c.after.Mode|rights {
		now = clone(now)
		now.Mode = c.after.Mode
	}
	return now
}
