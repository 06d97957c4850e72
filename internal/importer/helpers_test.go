package importer

import (
	"database/sql"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/hint"
)

// A user has a home directory, with belay's and the other programs' in it.
type user struct {
	t       *testing.T
	home    string
	environ []string
}

func newUser(t *testing.T, files map[string]string) user {
	u := user{t: t, home: t.TempDir()}
	for name, text := range files {
		u.write(name, text)
	}
	return u
}

func (u user) path(name string) string {
	path := filepath.Join(u.home, name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (u user) write(name, text string) { must(u.t, os.WriteFile(u.path(name), []byte(text), 0o600)) }

// database stays open, as if its program were running.
func (u user) database(name, statements string) *sql.DB {
	db, err := sql.Open("sqlite", u.path(name))
	must(u.t, err)
	u.t.Cleanup(func() { db.Close() })
	_, err = db.Exec("PRAGMA synchronous = OFF;" + statements)
	must(u.t, err)
	return db
}

func (u user) config() *config.Config {
	u.t.Helper()
	c, err := config.Load(config.Options{Dir: u.home, Environ: append([]string{"HOME=" + u.home, "BELAY_NO_KEYRING=1"}, u.environ...)})
	must(u.t, err)
	return c
}

// try imports, and checks that nothing outside belay's home has changed.
func (u user) try(paths ...string) (*Report, error) {
	u.t.Helper()
	before := u.files(false)
	r, err := Run(u.config(), Options{Dir: u.home, Paths: paths})
	if !maps.Equal(before, u.files(false)) {
		u.t.Error("the source has changed")
	}
	return r, err
}

// run imports twice, and checks that the second time changes nothing.
func (u user) run(paths ...string) string {
	u.t.Helper()
	r, err := u.try(paths...)
	if err != nil {
		u.t.Fatalf("%v\n%s", err, r)
	}
	first := u.files(true)
	again, err := u.try(paths...)
	if err != nil || again.Count(Imported) != 0 || again.Count(Kept) != r.Count(Kept) || !maps.Equal(first, u.files(true)) {
		u.t.Errorf("the second import: %v\n%s", err, again)
	}
	return r.String()
}

func (u user) files(belays bool) map[string]string {
	files := map[string]string{}
	must(u.t, filepath.WalkDir(u.home, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || strings.Contains(path, ".belay") != belays {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(hint.Text(err))
	}
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
