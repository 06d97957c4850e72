package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"

	"belay/internal/host"
	"belay/internal/plain"
	"belay/internal/undo/files"
)

// A shellFS works through the target's shell rather than SFTP. That takes one round trip
// where SFTP takes several, and sees the very files that commands see, wherever they run.
type shellFS struct{ host *Host }

// FS is the target's files.
func (h *Host) FS() host.FS { return shellFS{h} }

func pathError(op, name string, err error) error {
	if _, ours := errors.AsType[*scriptError](err); ours {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return err
}

func entry(name string, e *files.Entry) host.Entry {
	return host.Entry{Name: path.Base(name), Mode: fileMode(e), Size: e.Size, ModTime: time.Unix(0, e.MTime), Link: e.Link}
}

func fileMode(e *files.Entry) fs.FileMode {
	mode := fs.FileMode(e.Mode).Perm() | map[files.Kind]fs.FileMode{
		files.Dir: fs.ModeDir, files.Symlink: fs.ModeSymlink, files.FIFO: fs.ModeNamedPipe, files.Special: fs.ModeDevice,
	}[e.Kind]
	for bit, flag := range map[uint32]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if e.Mode&bit != 0 {
			mode |= flag
		}
	}
	return mode
}

func (f shellFS) Stat(ctx context.Context, name string) (host.Entry, error) {
	return f.Glance().Stat(ctx, name)
}

func (f shellFS) Resolve(ctx context.Context, name string) (string, error) {
	return f.Glance().Resolve(ctx, name)
}

func (f shellFS) ReadDir(ctx context.Context, name string) ([]host.Entry, error) {
	if err := checkPaths(name); err != nil {
		return nil, err
	}
	out, err := f.host.output(ctx, request{script: plain.Quote("_entries", name)})
	if err != nil {
		return nil, pathError("open", name, err)
	}
	var l listing
	if err := l.read(bytes.NewReader(out)); err != nil {
		return nil, fmt.Errorf("%s: %w", f.host.Name(), err)
	}
	entries := make([]host.Entry, len(l.Entries))
	for i, e := range files.Sort(l.Entries) {
		entries[i] = entry(e.Path, e)
	}
	return entries, nil
}

func (f shellFS) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	if err := checkPaths(name); err != nil {
		return nil, err
	}
	program := "cat "
	if offset > 0 {
		program = fmt.Sprintf("tail -c +%d ", offset+1)
	}
	ctx, cancel := context.WithCancel(ctx)
	re := f.host.stream(ctx, request{script: plain.Quote("_regular", name) + " && " + program + plain.Quote(name) + " && _mark end"})
	r, w := io.Pipe()
	// A small file is taken whole, so that its reader holds no channel.
	var head bytes.Buffer
	if _, err := io.CopyN(&head, re, maxInline); err != nil {
		defer cancel()
		defer re.stop()
		if errors.Is(err, io.EOF) {
			err = re.finish()
		}
		if err != nil {
			return nil, pathError("open", name, err)
		}
		return io.NopCloser(&head), nil
	}
	go func() {
		defer re.stop()
		_, err := io.Copy(w, io.MultiReader(&head, re))
		if err == nil {
			err = re.finish()
		}
		_ = w.CloseWithError(pathError("read", name, err))
	}()
	return download{r, cancel}, nil
}

type download struct {
	*io.PipeReader
	cancel func()
}

func (d download) Close() error {
	d.cancel()
	return d.PipeReader.Close()
}

func (f shellFS) WriteFile(ctx context.Context, name string, r io.Reader) error {
	_, err := f.write(ctx, "true", name, r)
	return err
}

// Replace makes shellFS a host.Replacer. The target compares and writes with no round trip in between.
func (f shellFS) Replace(ctx context.Context, old host.Version, data []byte) error {
	if err := checkPaths(old.Path); err != nil {
		return err
	}
	sum := ""
	if old.Exists {
		sum = fmt.Sprintf("%x", sha256.Sum256(old.Data))
	}
	said, err := f.write(ctx, plain.Quote("_unchanged", old.Path, old.Real, sum), old.Real, bytes.NewReader(data))
	switch said {
	case "changed":
		return host.ErrChanged
	case "unknown":
		return errors.ErrUnsupported
	}
	return err
}

// write writes a file if the shell command condition succeeds, and returns what that printed.
func (f shellFS) write(ctx context.Context, condition, name string, r io.Reader) (string, error) {
	if err := checkPaths(name); err != nil {
		return "", err
	}
	data, discard, err := measure(r)
	if err != nil {
		return "", err
	}
	defer discard()
	fill, how, err := data.script()
	if err != nil {
		return "", err
	}
	var uploads []contents
	if data.streamed() {
		uploads = append(uploads, data)
	}
	stdin, uploaded := upload(uploads)
	said, err := f.host.output(ctx, request{script: fill + condition + " && " + plain.Quote("_write", name, how), stdin: stdin, once: true})
	return chomp(string(said)), cmp.Or(uploaded(), pathError("write", name, err))
}

// measure takes in all of r, since only a known size lets the target tell a whole upload from a broken one.
func measure(r io.Reader) (c contents, discard func(), err error) {
	var head bytes.Buffer
	var whole io.Reader = &head
	c.write = func(w io.Writer) error {
		_, err := io.Copy(w, whole)
		return err
	}
	if c.size, err = head.ReadFrom(io.LimitReader(r, maxInline+1)); err != nil || !c.streamed() {
		return c, func() {}, err
	}
	spool, err := os.CreateTemp("", "belay-upload")
	if err != nil {
		return c, nil, err
	}
	discard = func() {
		closeAll(spool)
		_ = os.Remove(spool.Name())
	}
	if c.size, err = io.Copy(spool, io.MultiReader(&head, r)); err != nil {
		discard()
		return c, nil, err
	}
	whole = io.NewSectionReader(spool, 0, c.size)
	return c, discard, nil
}
