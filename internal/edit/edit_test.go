package edit

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
)

func wide(text string, bigEndian bool) string {
	var data []byte
	for _, u := range utf16.Encode([]rune(text)) {
		if bigEndian {
			u = u<<8 | u>>8
		}
		data = append(data, byte(u), byte(u>>8))
	}
	return string(data)
}

func replaceIn(file, old, replacement string) (string, error) {
	d, err := Decode([]byte(file))
	if err != nil {
		return "", err
	}
	text, err := Replace(d.Text, old, replacement, false)
	if err != nil {
		return "", err
	}
	data, err := d.Encode(text)
	return string(data), err
}

func TestOnlyTheEditedTextDiffers(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"CRLF":              {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		"CRLF in the call":  {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"mixed endings":     {"a\nb\r\nc\nd\r\n", "b", "x\ny", "a\nx\r\ny\r\nc\nd\r\n"},
		"lone CR":           {"a\rb\nc\n", "c", "x", "a\rb\nx\n"},
		"CR before CRLF":    {"a\r\r\nb\r\nc\n", "c", "x", "a\r\r\nb\r\nx\n"},
		"no final newline":  {"\ta\n\tb", "b", "c", "\ta\n\tc"},
		"UTF-8 BOM":         {"\uFEFFa\nb\n", "a", "é", "\uFEFFé\nb\n"},
		"stray byte":        {"é é \xff\nb\n", "b", "c", "é é \xff\nc\n"},
		"Windows-1252":      {"caf\xe9 \x81\nprice\n", "price", "5 €", "caf\xe9 \x81\n5 \x80\n"},
		"Shift JIS":         {"\x93\xfa\x96\x7b\nb\n", "b", "c", "\x93\xfa\x96\x7b\nc\n"},
		"UTF-16LE":          {wide("\uFEFFé😀\r\nb\r\n", false), "b", "c\nd", wide("\uFEFFé😀\r\nc\r\nd\r\n", false)},
		"UTF-16BE":          {wide("\uFEFFa\nb", true), "b", "中", wide("\uFEFFa\n中", true)},
		"UTF-16 and no BOM": {wide("alpha\nbeta\n", false), "beta", "x", wide("alpha\nx\n", false)},
	} {
		if got, err := replaceIn(c.file, c.old, c.new); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestErrorsSayHowToFixTheCall(t *testing.T) {
	const file = "func a() {\n\treturn compute(1)\n}\n\nfunc b() {\n\treturn compute(1)\n}\n"
	for _, c := range []struct{ file, old, new, want string }{
		{file, "compute(1)", "x", "at lines 2, 6"},
		{"aaa", "aa", "x", "more than once"},
		{file, "func a() {\n    return compute(1)", "x", "Only spaces or tabs differ. The text, from line 1:\nfunc a() {\n\treturn"},
		{file, "func b() {\n\treturn compute(2)", "x", "The closest text, from line 5"},
		{file, "zzzzzzzzzzzz", "x", "Nothing there is close"},
		{file, "func c() {\n\treturn", "func b() {\n\treturn", "may be done already"},
		{file, "", "x", "old is empty"},
		{"caf\xe9\n", "caf", "中", "Windows-1252, which has no"},
		{wide("\uFEFFab", false) + "\x00\xd8", "a", "x", "not valid UTF-16LE"},
	} {
		if _, err := replaceIn(c.file, c.old, c.new); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("old %q: got %v, want %q", c.old, err, c.want)
		}
	}
}

func TestBinaryIsToldFromText(t *testing.T) {
	for data, binary := range map[string]bool{
		"\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00": true, "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": true, "\x00\x00\x00\x00": true,
		"\x01\x00\x02\x00\x03\x00\x04\x00": true, "": false, "\x1b[31mred\x1b[0m\f\n": false, "中文": false,
	} {
		if _, err := Decode([]byte(data)); errors.Is(err, ErrBinary) != binary {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestCompare(t *testing.T) {
	c := Compare("f", "a\nb\nc\n", "a\nx\ny\nc\n")
	if c.Added != 2 || c.Removed != 1 || c.Text != "x\ny\n" || !strings.HasSuffix(c.Diff, " a\n-b\n+x\n+y\n c\n") {
		t.Errorf("%+v", c)
	}
}

// Whatever the bytes, text that is not edited comes back as it was.
func FuzzDocument(f *testing.F) {
	for _, seed := range []string{"a\r\nb\n", "\xff\xfea\x00", "caf\xe9\r", "\uFEFF\uFEFFa", "a\r\r\n\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := Decode(data)
		if err != nil || d.damaged {
			return
		}
		if again, err := d.Encode(d.Text); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("got %q, %v", again, err)
		}
	})
}
