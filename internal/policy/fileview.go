package policy

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"belay/internal/host"
)

var errUnseen = errors.New("the files cannot be seen")

// A fileView asks Files each question once, and only so many.
type fileView struct {
	files    Files
	lookups  int
	resolved map[string]answer[string]
	listed   map[string]answer[[]host.Entry]
	stated   map[string]answer[host.Entry]
}

type answer[T any] struct {
	value T
	err   error
}

func newFileView(f Files) *fileView {
	return &fileView{files: f, resolved: map[string]answer[string]{}, listed: map[string]answer[[]host.Entry]{}, stated: map[string]answer[host.Entry]{}}
}

func ask[T any](v *fileView, cache map[string]answer[T], p string, question func(Files, string) (T, error)) (T, error) {
	a, ok := cache[p]
	if !ok {
		if a.err = errUnseen; v.files != nil && v.lookups < maxLookups {
			v.lookups++
			a.value, a.err = question(v.files, p)
		}
		cache[p] = a
	}
	return a.value, a.err
}

func (v *fileView) stat(p string) (host.Entry, error) { return ask(v, v.stated, p, Files.Stat) }

func (v *fileView) list(p string) ([]host.Entry, error) { return ask(v, v.listed, p, Files.ReadDir) }

// resolve follows symlinks. Where there are no Files, the text is taken at its word.
func (v *fileView) resolve(p string) (string, error) {
	if v.files == nil {
		return path.Clean(p), nil
	}
	return ask(v, v.resolved, p, Files.Resolve)
}

func (v *fileView) exists(p string) bool {
	_, err := v.stat(p)
	return err == nil
}

func (v *fileView) isDir(p string) bool {
	e, err := v.stat(p)
	return err == nil && e.Mode.IsDir()
}

func (v *fileView) missing(p string) bool {
	_, err := v.stat(p)
	return errors.Is(err, fs.ErrNotExist)
}

// join makes p absolute without cleaning it, since only the files know where ".." leads. It is "" if dir is unknown.
func join(dir, p string) string {
	switch {
	case isAbs(p):
		return p
	case dir == "":
		return ""
	}
	return strings.TrimSuffix(dir, "/") + "/" + p
}
