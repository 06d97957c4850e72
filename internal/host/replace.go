package host

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
)

// A Version is a file as it was when it was read.
type Version struct {
	Path   string // as it was named
	Real   string // where that led
	Exists bool
	Data   []byte
}

// ErrChanged means that a file is no longer the Version that was read.
var ErrChanged = errors.New("the file has changed since it was read")

// A Replacer is an FS that does the work of Replace in one step, or returns errors.ErrUnsupported having done nothing.
type Replacer interface {
	Replace(ctx context.Context, old Version, data []byte) error
}

// Replace writes data as WriteFile does, unless old's path now leads elsewhere or to other contents.
func Replace(ctx context.Context, files FS, old Version, data []byte) error {
	if far, ok := files.(Replacer); ok {
		if err := far.Replace(ctx, old, data); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	same, err := old.isIn(ctx, Preview(files, int64(len(old.Data))))
	if err != nil {
		return err
	}
	if !same {
		return ErrChanged
	}
	return files.WriteFile(ctx, old.Real, bytes.NewReader(data))
}

func (v Version) isIn(ctx context.Context, files FS) (bool, error) {
	real, err := files.Resolve(ctx, v.Path)
	if err != nil || real != v.Real {
		return false, err
	}
	e, err := files.Stat(ctx, real)
	if errors.Is(err, fs.ErrNotExist) {
		return !v.Exists, nil
	}
	if err != nil || !v.Exists || !e.Mode.IsRegular() {
		return false, err
	}
	r, err := files.Open(ctx, real, 0)
	if err != nil {
		return false, err
	}
	defer r.Close()
	defer context.AfterFunc(ctx, func() { r.Close() })() // some files, such as /proc/kmsg, never end
	now, err := io.ReadAll(io.LimitReader(r, int64(len(v.Data))+1))
	return bytes.Equal(now, v.Data), err
}
