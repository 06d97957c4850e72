package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"belay/internal/hint"
	"belay/internal/undo/disk"
	"belay/internal/undo/files"
)

const lockSuffix = ".lock"

// A claim reserves an area for one action or restore, and holds its intent until the ledger
// has the result. Its owner keeps a lock, so a claim whose lock is free was left by a crash.
type claim struct {
	path    string
	lock    *flock.Flock
	target  string
	owner   int // its process
	area    area
	warming bool    // it only refreshes the tree, which matters to no action on named paths
	intent  *intent // nil until the snapshot is safe; nothing is changed before that
}

// An intent is all that is needed to record an action whose process has died.
type intent struct {
	item
	area    area
	before  []*files.Entry // what the tree does not hold
	tree    string
	treeSum uint32
}

func (c *claim) code(codec *disk.Codec) {
	codec.String(&c.target)
	codec.Flags(&c.warming)
	c.area.code(codec)
	disk.Int(codec, &c.owner)
}

func (in *intent) code(c *disk.Codec) {
	in.item.code(c)
	in.area.code(c)
	codeEntries(c, &in.before)
	c.String(&in.tree)
	disk.Int(c, &in.treeSum)
}

// claims reads the claims that exist now.
func (s *Store) claims() ([]*claim, error) {
	names, err := os.ReadDir(s.path(claimsDir))
	var claims []*claim
	for _, name := range names {
		if !strings.HasSuffix(name.Name(), lockSuffix) {
			c := &claim{path: s.path(claimsDir, name.Name())}
			err, claims = errors.Join(err, c.read()), append(claims, c)
		}
	}
	return claims, err
}

func (c *claim) read() error {
	data, err := disk.Read(c.path)
	frames, _ := disk.Frames(data)
	c.intent = nil
	if len(frames) > 0 && disk.Decode(frames[0], c.code) == nil && len(frames) > 1 {
		if in := new(intent); disk.Decode(frames[1], in.code) == nil {
			c.intent = in
		}
	}
	return err
}

// seize takes the claim if nobody holds it.
func (c *claim) seize() (bool, error) {
	c.lock = flock.New(c.path + lockSuffix)
	got, err := c.lock.TryLock()
	if got {
		if err = c.read(); err != nil {
			c.abandon()
		}
	}
	return got && err == nil, err
}

// declare makes the intent durable.
func (c *claim) declare(in *intent) error {
	if err := disk.Append(c.path, disk.Frame(nil, disk.Encode(in.code))); err != nil {
		return err
	}
	c.intent = in
	err := disk.Sync(c.path)
	disk.SyncDir(filepath.Dir(c.path))
	return err
}

// release ends a claim whose result is in the ledger, or that changed nothing.
func (c *claim) release() {
	// What cannot be removed now is found settled later.
	_ = disk.Remove(c.path)
	c.abandon()
	_ = disk.Remove(c.path + lockSuffix)
}

// abandon leaves the claim for a later process to settle.
func (c *claim) abandon() { _ = c.lock.Close() }

var errBusy = errors.New("another action is at work there")

// claim waits until no other claim overlaps the area, settling those that crashes left.
// Warming does not wait.
func (v view) claim(ctx context.Context, a area, warming bool) (*claim, error) {
	mine := &claim{path: v.path(claimsDir, NewID()), target: v.Target, owner: os.Getpid(), area: a, warming: warming}
	for {
		rival, dead, err := v.tryClaim(mine)
		switch {
		case err != nil:
			return nil, err
		case rival == nil:
			return mine, nil
		case dead:
			if err := v.settle(ctx, rival); err != nil {
				return nil, err
			}
			continue
		case warming:
			return nil, errBusy
		case rival.intent != nil && runsUnder(rival.owner):
			// That action may be waiting for this very process.
			return nil, hint.Errorf("run it once that has ended", "the belay that this one runs under is at work on these files: %s", brief(rival.intent.Command))
		case rival.intent != nil:
			v.meter.tell("waiting for another action on these files: "+brief(rival.intent.Command), 0, 0)
		default:
			v.meter.tell("waiting for a snapshot of these files", 0, 0)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(disk.Poll):
		}
	}
}

// runsUnder reports whether a process is among this one's ancestors, as far as /proc shows them.
func runsUnder(pid int) bool {
	for up := os.Getppid(); up > 0; {
		if up == pid {
			return true
		}
		status, _ := os.ReadFile("/proc/" + strconv.Itoa(up) + "/status")
		_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
		parent, _, _ := strings.Cut(rest, "\n")
		up, _ = strconv.Atoi(parent)
	}
	return false
}

func (c *claim) excludes(other *claim) bool {
	if (c.warming || other.warming) && (len(c.area.Roots) == 0 || len(other.area.Roots) == 0) {
		return false
	}
	return c.target == other.target && c.area.overlaps(other.area)
}

// tryClaim registers mine, or else returns a claim in its way, seized if its owner is dead.
func (s *Store) tryClaim(mine *claim) (rival *claim, dead bool, err error) {
	err = disk.Locked(s.path(claimsLock), func() error {
		others, err := s.claims()
		if err != nil {
			return err
		}
		for _, c := range others {
			if c.excludes(mine) {
				rival = c
				dead, err = c.seize()
				return err
			}
		}
		mine.lock = flock.New(mine.path + lockSuffix)
		if err := mine.lock.Lock(); err != nil {
			return err
		}
		if err = disk.Append(mine.path, disk.Frame(nil, disk.Encode(mine.code))); err != nil {
			mine.release()
		}
		return err
	})
	return rival, dead, err
}

// settle records what a seized claim's dead owner did, and ends the claim.
func (v view) settle(ctx context.Context, c *claim) error {
	c.freeReserve()
	if err := v.recover(ctx, c.intent); err != nil {
		c.abandon()
		return err
	}
	c.release()
	return nil
}

func (v view) recover(ctx context.Context, in *intent) error {
	if in == nil {
		return nil
	}
	if l, err := v.readLedger(); err != nil || l.byID[in.ID] != nil {
		return err
	}
	in.recovered, in.Interrupted = true, true
	v.Workspace, v.Dir = in.Workspace, in.Dir
	p := &Pending{view: v, intent: in, before: in.before}
	if in.verb != did {
		in.area = area{} // its plan stands for its changes
	} else if in.tree != "" {
		if p.tree = v.loadTree(in.tree); p.tree.sum == in.treeSum {
			p.before = overlay(p.tree.entries, in.before)
		} else {
			in.area = area{}
			in.fallShort("everything, as its snapshot was lost", false)
		}
	}
	return p.record(ctx)
}
