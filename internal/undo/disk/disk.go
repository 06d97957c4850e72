// Package disk writes the undo store's files so that a crash at any point leaves
// either the old state or the new one, and damage is never taken for data.
package disk

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// TempPrefix starts the name of every file that is not complete yet.
const TempPrefix = "tmp-"

// Poll is how often a held lock is tried again.
const Poll = 15 * time.Millisecond

// OnStep, if set, is called between any two writes. Crash tests end the process in it.
var OnStep func()

// Step marks a point at which the process may die.
func Step() {
	if OnStep != nil {
		OnStep()
	}
}

const (
	magic      = "\xb7ly\x01"
	headerSize = len(magic) + 8
)

// Frame appends body to dst behind a mark, its length and its checksum.
func Frame(dst, body []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, magic...), uint32(len(body)))
	return append(binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(body)), body...)
}

// Frames returns the bodies of the sound frames in data, and how many of them
// precede the last damaged stretch, or -1 if there is none.
func Frames(data []byte) (bodies [][]byte, damagedAt int) {
	damagedAt = -1
	for len(data) > 0 {
		if body, ok := firstFrame(data); ok {
			bodies, data = append(bodies, body), data[headerSize+len(body):]
			continue
		}
		damagedAt = len(bodies)
		next := bytes.Index(data[1:], []byte(magic))
		if next < 0 {
			break
		}
		data = data[1+next:]
	}
	return bodies, damagedAt
}

func firstFrame(data []byte) ([]byte, bool) {
	if len(data) < headerSize || string(data[:len(magic)]) != magic {
		return nil, false
	}
	size, sum := binary.LittleEndian.Uint32(data[len(magic):]), binary.LittleEndian.Uint32(data[len(magic)+4:])
	if size == 0 || int64(size) > int64(len(data)-headerSize) {
		return nil, false
	}
	body := data[headerSize:][:size:size]
	return body, crc32.ChecksumIEEE(body) == sum
}

// Read returns a file's contents; a missing file is empty.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Append adds data to a file that the caller has locked, wholly or not at all.
// It is on the disk only after Sync.
func Append(path string, data []byte) error {
	Step()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	info, err := f.Stat()
	if err == nil {
		if _, err = f.WriteAt(data, info.Size()); err != nil {
			_ = f.Truncate(info.Size()) // readers skip a torn frame anyway
		}
	}
	Step()
	return errors.Join(err, f.Close())
}

// Sync waits until a file's contents are on the disk.
func Sync(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// SyncDir waits until a directory's names are on the disk, where the system can tell.
func SyncDir(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		f.Close()
	}
}

// Replace makes data the contents of path, at once and durably.
func Replace(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), TempPrefix)
	if err != nil {
		return err
	}
	if _, err := f.Write(data); err != nil {
		Discard(f)
		return err
	}
	return Publish(f, path)
}

// Publish closes a temporary file and gives it its name, durably.
func Publish(f *os.File, path string) error {
	Step()
	err := errors.Join(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	SyncDir(filepath.Dir(path))
	Step()
	return nil
}

// Discard closes and removes a temporary file.
func Discard(f *os.File) {
	f.Close()
	_ = os.Remove(f.Name()) // otherwise the next collection does
}

// Remove deletes a file that may be missing.
func Remove(path string) error {
	Step()
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Locked runs a short piece of work that excludes other goroutines and processes.
func Locked(path string, work func() error) error {
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

// Share waits for a lock that only an exclusive holder keeps from others.
func Share(ctx context.Context, path string) (*flock.Flock, error) {
	lock := flock.New(path)
	_, err := lock.TryRLockContext(ctx, Poll)
	return lock, err
}
