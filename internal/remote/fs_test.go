//go:build linux

package remote_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sync/errgroup"

	"belay/internal/host"
	"belay/internal/remote/sshtest"
	"belay/internal/undo/files"
)

func sameEntry(a, b host.Entry) bool {
	return a.Name == b.Name && a.Mode == b.Mode && a.Link == b.Link && a.ModTime.Unix() == b.ModTime.Unix() && (a.Size == b.Size || !a.Mode.IsRegular())
}

func readAll(t *testing.T, f host.FS, path string, offset int64) (string, error) {
	r, err := f.Open(t.Context(), path, offset)
	if err != nil {
		return "", err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return string(data), err
}

func TestReadingAgreesWithLocal(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		ctx, there, here, root := t.Context(), s.FS(), host.LocalFS{}, s.dir+"/tree"
		s.plant(t, root)
		sh(t, s, "ln -s loop tree/loop; ln -s $PWD/tree/d/e tree/absolute")
		for _, name := range []string{"", "to-dir", "absolute/../e/f", "dangling", "dangling/x", "loop", "fifo", "larger", "zero", "ends\n", "no/../such", "zero/", "to-dir/"} {
			path := root + "/" + name
			agree := func(op string, same bool, err, localErr error) {
				if (err == nil) != (localErr == nil) || errors.Is(localErr, fs.ErrNotExist) && !errors.Is(err, fs.ErrNotExist) || err == nil && !same {
					t.Errorf("%s %q: same is %v, %v; here %v", op, name, same, err, localErr)
				}
			}
			got, err := there.Stat(ctx, path)
			want, localErr := here.Stat(ctx, path)
			agree("Stat", sameEntry(got, want), err, localErr)
			gotText, err := there.Resolve(ctx, path)
			wantText, localErr := here.Resolve(ctx, path)
			agree("Resolve", gotText == wantText, err, localErr)
			gotList, err := there.ReadDir(ctx, path)
			wantList, localErr := here.ReadDir(ctx, path)
			agree("ReadDir", slices.EqualFunc(gotList, wantList, sameEntry), err, localErr)
			gotText, err = readAll(t, there, path, 1)
			wantText, localErr = readAll(t, here, path, 1)
			agree("Open", gotText == wantText, err, localErr)
		}

		var group errgroup.Group
		for range 12 {
			group.Go(func() error {
				r, err := there.Open(ctx, root+"/larger", 0)
				if err != nil {
					return err
				}
				return r.Close()
			})
		}
		check(t, group.Wait())
	})
}

func TestAGlanceAsksOnce(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	check(t, errors.Join(s.WriteFile("real/file", "text"), os.Symlink("real", s.Home+"/link")))
	h, ctx := dial(t, options(s)), t.Context()
	view := h.FS().(interface{ Glance() host.FS }).Glance()
	path, err := view.Resolve(ctx, s.Home+"/link/file")
	check(t, errors.Join(err, h.Close()))
	file, err1 := view.Stat(ctx, path)
	dir, err2 := view.Resolve(ctx, s.Home+"/link/")
	if check(t, errors.Join(err1, err2)); file.Size != 4 || file.Name != "file" || dir != s.Home+"/real" {
		t.Errorf("%+v in %s", file, dir)
	}
	_, err = h.FS().Stat(ctx, path)
	wantError(t, err, "closed")
}

func TestAPreviewBringsTheContents(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		sh(t, s, "printf small >small; printf 'too large' >large; : >empty; ln -s small link; mkfifo fifo")
		view := host.Preview(s.FS(), 5)
		for _, name := range []string{"link", "large", "empty", "fifo", "missing"} {
			_, err := view.Resolve(t.Context(), s.dir+"/"+name)
			check(t, err)
		}
		sh(t, s, "for f in small large empty; do printf later >$f; done")
		for name, want := range map[string]string{"small": "small", "empty": "", "large": "later"} {
			if got, err := readAll(t, view, s.dir+"/"+name, 0); err != nil || got != want {
				t.Errorf("%s: %q, %v", name, got, err)
			}
		}
	})
}

func TestReplaceLeavesAChangedFileAlone(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		for i, c := range []struct {
			meanwhile string
			existed   bool
			size      int
			want      error
		}{
			{":", true, 3, nil},
			{":", true, 300_000, nil},
			{":", false, 3, nil},
			{"cp -p file was; printf OLD >file; touch -r was file", true, 3, host.ErrChanged},
			{"printf more >>file", true, 300_000, host.ErrChanged},
			{"cp file other; ln -sf other link", true, 3, host.ErrChanged},
			{"mv file other; ln -s other file", true, 3, host.ErrChanged},
			{"rm file", true, 3, host.ErrChanged},
			{"rm file; mkfifo file", true, 3, host.ErrChanged},
			{": >file", false, 3, host.ErrChanged},
		} {
			dir := fmt.Sprint(s.dir, "/", i)
			old := host.Version{Path: dir + "/link", Real: dir + "/file", Exists: c.existed}
			script := "mkdir " + dir + "; cd " + dir + "; ln -s file link; "
			if c.existed {
				old.Data, script = []byte("old"), script+"printf old >file; "
			}
			sh(t, s, script+c.meanwhile)
			before := portrait(t, dir, 0)
			if err := host.Replace(t.Context(), s.FS(), old, noise(c.size)); !errors.Is(err, c.want) {
				t.Errorf("after %q: %v, want %v", c.meanwhile, err, c.want)
			} else if err != nil {
				wantPortrait(t, portrait(t, dir, 0), before)
			} else if text(t, old.Real) != string(noise(c.size)) {
				t.Errorf("case %d wrote other contents", i)
			}
		}
	})
}

func TestWriteFile(t *testing.T) {
	everySite(t, func(t *testing.T, s site) {
		root := s.dir + "/tree"
		s.plant(t, root)
		sh(t, s, "cd tree; ln large twin; ln -s binary link")
		write := func(name string, r io.Reader) error { return s.FS().WriteFile(t.Context(), root+"/"+name, r) }
		before := scan(t, files.Local(), files.Query{Trees: []string{root}})
		for name, size := range map[string]int{"link": 10, "large": 400_000, "larger": 256 << 10, "new\nline": 0, "made/up/it's": 300_000} {
			if check(t, write(name, bytes.NewReader(noise(size)))); text(t, root+"/"+name) != string(noise(size)) {
				t.Errorf("%q has other contents", name)
			}
		}
		broken := io.MultiReader(bytes.NewReader(noise(300_000)), iotest.ErrReader(io.ErrUnexpectedEOF))
		if write("d/e/f", broken) == nil || write("fifo", strings.NewReader("x")) == nil || write("d", strings.NewReader("x")) == nil {
			t.Error("a write that cannot work gave no error")
		}
		after := scan(t, files.Local(), files.Query{Trees: []string{root}})
		for _, old := range before {
			if e := files.Find(after, old.Path); e.Kind != old.Kind || e.Mode != old.Mode || e.UID != old.UID || !reflect.DeepEqual(e.Xattrs, old.Xattrs) {
				t.Errorf("got  %+v\nwas %+v", e, old)
			}
		}
		if len(after) != len(before)+3 || text(t, root+"/twin") != text(t, root+"/large") || text(t, root+"/d/e/f") != "x\n" {
			t.Errorf("%d entries, after %d", len(after), len(before))
		}
	})
}

func TestWriteFileRespectsPermissions(t *testing.T) {
	t.Parallel()
	s := sshtest.Start(t, sshtest.Options{})
	check(t, errors.Join(s.WriteFile("locked", "old"), os.Chmod(s.Home+"/locked", 0o444), s.WriteFile("closed/open", "old"), os.Chmod(s.Home+"/closed", 0o555)))
	defer os.Chmod(s.Home+"/closed", 0o755) //nolint:errcheck // only so that it can be removed
	there := dial(t, options(s)).FS()
	if err := there.WriteFile(t.Context(), s.Home+"/locked", strings.NewReader("new")); !errors.Is(err, fs.ErrPermission) {
		t.Error(err)
	}
	check(t, there.WriteFile(t.Context(), s.Home+"/closed/open", bytes.NewReader(noise(300_000))))
	if text(t, s.Home+"/locked") != "old" || text(t, s.Home+"/closed/open") != string(noise(300_000)) {
		t.Error("wrong contents")
	}
}
