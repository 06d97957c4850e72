//go:build unix

package tool

import (
	"os"
	"slices"
	"testing"
)

func TestAChangeKeepsAllElse(t *testing.T) {
	everywhere(t, func(b *bench) {
		b.put("real", "\uFEFFone\r\n\ttwo\r\nthree")
		b.must(os.Chmod(b.dir+"/real", 0o750), os.Symlink("real", b.dir+"/soft"), os.Link(b.dir+"/real", b.dir+"/hard"))
		b.says("edit_file", obj{"path": "soft", "old": "one\n\ttwo", "new": "1\n\t2"}, "changed soft (+2 -2 lines)")
		b.holds("hard", "\uFEFF1\r\n\t2\r\nthree")
		b.says("patch_file", obj{"path": "hard", "diff": "@@\n-three\n+3\n"})
		b.holds("soft", "\uFEFF1\r\n\t2\r\n3")
		b.says("write_file", obj{"path": "soft", "content": "a\nb\n"})
		b.holds("hard", "\uFEFFa\r\nb\r\n")
		if info, _ := os.Stat(b.dir + "/real"); info.Mode() != 0o750 {
			b.Error(info.Mode())
		}
		if target, _ := os.Readlink(b.dir + "/soft"); target != "real" {
			b.Error("the link is gone")
		}

		b.says("write_file", obj{"path": "new/dir/a.bat", "content": "x\r\n"}, "created new/dir/a.bat (1 line)")
		b.holds("new/dir/a.bat", "x\r\n")
		b.says("write_file", obj{"path": "empty", "content": ""})
		b.holds("empty", "")
		b.says("patch_file", obj{"path": "added", "diff": "@@ -0,0 +1 @@\n+x\n"})
		b.holds("added", "x\n")
		b.fails("edit_file", obj{"path": "addde", "old": "x", "new": "y"}, "did you mean added?")
		b.fails("write_file", obj{"path": "new", "content": ""}, "is a directory")
	})
}

func TestAPlanShowsAndDeclaresButDoesNothing(t *testing.T) {
	b := here(t)
	b.put("../outside", "a\nb\n")
	b.must(os.Symlink("../outside", b.dir+"/f"))
	a, err := b.plan("edit_file", obj{"path": "f", "old": "b", "new": "c"})
	b.must(err)
	b.holds("f", "a\nb\n")
	b.contains(a.Diff, " a\n-b\n+c\n")
	both := []string{b.dir + "/f", b.dir[:len(b.dir)-len("project")] + "outside"}
	if a.Title != "edit_file f" || string(a.Contents) != "c\n" || !slices.Equal(a.Writes, both) || !slices.Equal(a.Reads, both) {
		t.Errorf("%+v", a)
	}

	// What an error quotes of the file waits for the gate too.
	if a, err = b.plan("edit_file", obj{"path": "f", "old": "a\nx", "new": "c"}); err != nil || a.Writes != nil || !slices.Equal(a.Reads, both) {
		t.Errorf("%+v, %v", a, err)
	}
	b.fails("edit_file", obj{"path": "f", "old": "a\nx", "new": "c"}, "closest text, from line 1:\na\nb")
	if a, _ = b.plan("edit_file", obj{"path": "f", "old": "a", "new": "a"}); a.Writes != nil {
		t.Error("a change of nothing writes")
	}
}

func TestSomeoneElsesChangeIsNeverLost(t *testing.T) {
	b := here(t)
	change := obj{"path": "f", "old": "a", "new": "b"}
	b.put("f", "a 1\n")
	b.says("read_file", obj{"path": "./f"})
	b.put("f", "a 2\n")
	b.fails("edit_file", change, "changed since it was read", "read it again")
	b.fails("write_file", obj{"path": "f", "content": ""}, "changed since it was read")
	b.says("read_file", obj{"path": "f"})
	b.says("edit_file", change)
	b.says("edit_file", obj{"path": "f", "old": "b", "new": "a"})

	for _, c := range []struct {
		path      string
		meanwhile func()
	}{
		{"f", func() { b.put("f", "theirs") }},
		{"missing", func() { b.put("missing", "theirs") }},
		{"redirected", func() { b.put("other", "theirs"); b.must(os.Symlink("other", b.dir+"/redirected")) }},
	} {
		a, err := b.plan("write_file", obj{"path": c.path, "content": "ours"})
		b.must(err)
		c.meanwhile()
		if _, err := a.Do(t.Context()); err == nil {
			t.Errorf("%s was written", c.path)
		}
		b.holds(c.path, "theirs")
	}
}

func TestAFileIsNotReplacedByAPartOfIt(t *testing.T) {
	b := here(t)
	replace := obj{"path": "f", "content": numbered(2)}
	b.put("f", numbered(9), "g", numbered(9), "binary", "\x00\x01\x02\x00\x00")
	b.says("read_file", obj{"path": "f", "lines": 2})
	b.fails("write_file", replace, "only in part")
	b.says("edit_file", obj{"path": "f", "old": "line 1 ", "new": "first "})
	b.says("tail_file", obj{"path": "f", "lines": 2})
	b.fails("write_file", replace, "only in part")
	b.says("read_file", obj{"path": "f", "lines": 5})
	b.says("read_file", obj{"path": "f", "line": 6})
	b.says("write_file", replace)
	b.holds("f", numbered(2))

	b.fails("write_file", obj{"path": "g", "content": "line 1\n[52 bytes left out]\nline 9\n"}, "shortened read")
	b.fails("write_file", obj{"path": "binary", "content": "x"}, "binary")
	b.holds("g", numbered(9))
}

func TestAFileWithSecretsCanBeEdited(t *testing.T) {
	const plainly = "correct-horse-9" // known only because it is in the environment
	b := here(t, "DB_PASSWORD="+plainly)
	file := func(port, key, word string) string {
		return "port = " + port + "\nkey = " + key + "\nsay " + word + "\n"
	}
	mask, wordMask := maskOf(token), maskOf(plainly)
	b.put("conf", file("1", token, plainly), "other", "x\n")
	b.says("read_file", obj{"path": "conf"}, file("1", mask, wordMask))

	for _, c := range []struct {
		tool, port string
		args       obj
	}{
		{"edit_file", "2", obj{"old": "port = 1", "new": "port = 2"}},
		{"edit_file", "3", obj{"old": "2\nkey = " + mask, "new": "3\nkey = " + mask}},
		{"patch_file", "4", obj{"diff": "@@\n-port = 3\n+port = 4\n key = " + mask + "\n"}},
		{"write_file", "5", obj{"content": file("5", mask, wordMask)}},
	} {
		c.args["path"] = "conf"
		a, err := b.plan(c.tool, c.args)
		b.must(err)
		b.contains(a.Diff, " key = "+mask, "!"+token, "!"+plainly)
		b.says(c.tool, c.args)
		b.holds("conf", file(c.port, token, plainly))
	}

	b.fails("write_file", obj{"path": "new", "content": mask}, "holds a mask")
	b.fails("edit_file", obj{"path": "other", "old": "x", "new": mask}, "holds a mask")
	b.fails("write_file", obj{"path": "conf", "content": file("6", mask[:len(mask)-2]+"]", wordMask)}, "holds a mask")
	b.fails("edit_file", obj{"path": "conf", "old": "port = 5\nkey = 0", "new": ""}, mask, "!"+token[:8])
	b.holds("conf", file("5", token, plainly))

	// The user approves what the model wrote, so the preview does not mask that.
	a, err := b.plan("edit_file", obj{"path": "other", "old": "x", "new": "key = " + token})
	b.must(err)
	b.contains(a.Diff, token)
}
