package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"belay/internal/hint"
)

// A world is a belay home and a working directory, apart from the machine's.
type world struct {
	t         *testing.T
	home, dir string
}

func newWorld(t *testing.T) world { return world{t, t.TempDir(), t.TempDir()} }

func (w world) write(dir, name, text string) string {
	w.t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.home, name))
	must(w.t, err)
	return string(data)
}

func (w world) try(environ ...string) (*Config, error) {
	return Load(Options{Dir: w.dir, Environ: append([]string{"BELAY_HOME=" + w.home, "BELAY_NO_KEYRING=1"}, environ...)})
}

func (w world) load(environ ...string) *Config {
	w.t.Helper()
	c, err := w.try(environ...)
	must(w.t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(hint.Text(err))
	}
}

// wantUsage checks for an error of exit status 2 whose cause and remedy hold every part.
func wantUsage(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !hint.IsUsage(err) || hint.Of(err) == "" {
		t.Errorf("got %v, want a usage error with a remedy and %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(hint.Text(err), part) {
			t.Errorf("%q lacks %q", hint.Text(err), part)
		}
	}
}

// savedAs gives text as editors and shells save it.
func savedAs(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	return map[string]string{
		"clean": text, "BOM": "\ufeff" + text, "CRLF": crlf, "no last newline": strings.TrimSpace(text),
		"UTF-16LE": string(little), "UTF-16BE": string(big), "UTF-16LE without BOM": string(little[2:]),
	}
}
