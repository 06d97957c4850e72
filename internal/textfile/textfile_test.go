package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"belay/internal/hint"
)

func TestEncodingsGoBothWays(t *testing.T) {
	for _, data := range []string{
		"a中\n", "a中\r\n", "\ufeffa中\n", "\xff\xfea\x00\x2d\x4e\r\x00\n\x00", "\xfe\xff\x00a\x4e\x2d\x00\n", "a\x00\x2d\x4e\n\x00", "\x00a\x4e\x2d\x00\n",
	} {
		text, err := Decode([]byte(data))
		if text != "a中\n" || err != nil {
			t.Errorf("%q: got %q, %v", data, text, err)
		}
		if back, err := EncodeLike([]byte(data), text); string(back) != data || err != nil {
			t.Errorf("%q came back as %q, %v", data, back, err)
		}
	}
}

// The Chinese 不 is the bytes 0D 4E in UTF-16.
func TestAByteOfACharacterIsNoLineEnd(t *testing.T) {
	const data = "\xff\xfe\x0d\x4e\n\x00"
	if back, err := EncodeLike([]byte(data), "不\n"); string(back) != data || err != nil {
		t.Errorf("got %q, %v", back, err)
	}
}

func TestReadRefusesWhatIsNoSmallText(t *testing.T) {
	dir := t.TempDir()
	for name, data := range map[string]string{"binary": "\x7fELF\x00\x00", "UTF-32": "\xff\xfe\x00\x00a\x00\x00\x00", "huge": strings.Repeat("a", MaxBytes+1)} {
		if err := Save(filepath.Join(dir, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"binary", "UTF-32", "huge", ""} {
		path := filepath.Join(dir, name)
		if _, err := Read(path); hint.Of(err) == "" || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	if _, err := Read(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSaveWritesThroughLinks(t *testing.T) {
	dir := t.TempDir()
	for link, to := range map[string]string{"first": "second", "second": "new/file", "loop": "loop"} {
		if err := os.Symlink(to, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	for _, text := range []string{"made", "replaced"} {
		if err := Save(filepath.Join(dir, "first"), []byte(text), 0o640); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(filepath.Join(dir, "new", "file")); got != text {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(dir, "new")); len(left) != 1 {
		t.Errorf("left %v", left)
	}
	for _, name := range []string{"loop", "new"} {
		if Save(filepath.Join(dir, name), nil, 0o600) == nil {
			t.Errorf("%s was replaced", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range []string{"\ufeffa\r\nb\r", "\xff\xfea\x00\x00\xd8", "\x00a", "a\xe9"} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff")) {
			t.Errorf("%q: got %q", data, text)
		}
	})
}
