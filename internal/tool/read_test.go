//go:build unix

package tool

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func numbered(lines int) string {
	var b strings.Builder
	for i := range lines {
		fmt.Fprintf(&b, "line %d é\n", i+1)
	}
	return b.String()
}

func TestReading(t *testing.T) {
	everywhere(t, func(b *bench) {
		b.put("it's a.txt", numbered(100), "empty", "", "bin", "\x89PNG\r\n\x1a\n\x00\x00", "d/wide", "\xff\xfeh\x00\xe9\x00\r\x00\n\x00")
		b.must(os.Symlink("empty", b.dir+"/link"))
		b.says("read_file", obj{"path": "it's a.txt"}, numbered(100), "!truncated")
		b.says("read_file", obj{"path": "it's a.txt", "line": 5, "lines": 2}, "line 5 é\nline 6 é\n[truncated: the file has 100 lines; go on with line=7]", "!line 4")
		b.says("read_file", obj{"path": "it's a.txt", "max_bytes": 25}, "line 2 é\n[", "line=3")
		b.says("read_file", obj{"path": "~/project/d/wide"}, "hé\n")
		b.says("read_file", obj{"path": "link"}, "is empty")
		b.says("read_file", obj{"path": "bin"}, "binary file: image/png, 10 B")
		b.fails("read_file", obj{"path": "it's a.txt", "line": 101}, "only 100 lines")
		b.fails("read_file", obj{"path": "d/wdie"}, "does not exist", "did you mean d/wide?")
		b.fails("read_file", obj{"path": "d"}, "is a directory")
		b.fails("read_file", obj{"path": "/dev/zero"}, "not a file")
		b.says("tail_file", obj{"path": "it's a.txt", "lines": 2}, "line 99 é\nline 100 é\n", "!line 98")
		b.says("tail_file", obj{"path": "bin"}, "binary")
		b.says("list_dir", obj{}, "bin  10 B\nd/\nempty  0 B\nit's a.txt  1.1 kB\nlink -> empty\n")
		b.fails("list_dir", obj{"path": "nowhere"}, "does not exist")
	})
}

func TestFollowingTheNotesReadsAllOfAFile(t *testing.T) {
	b := here(t)
	text := numbered(30) + strings.Repeat("中文", 100) + "\n\nend"
	b.put("f", text)
	note := regexp.MustCompile(`(?s)^(.*\n)\[truncated: .* line=(\d+)(?:, column=(\d+))?\]$`)
	for _, size := range []int{1, 7, 100} {
		got, args := "", obj{"path": "f", "max_bytes": size}
		for {
			page := b.says("read_file", args)
			m := note.FindStringSubmatch(page)
			if m == nil {
				got += page
				break
			}
			if args["line"], args["column"] = m[2], m[3]; m[3] != "" {
				m[1] = strings.TrimSuffix(m[1], "\n")
			}
			got += m[1]
		}
		if got != text {
			t.Errorf("pages of %d give %q", size, got)
		}
	}
}

func TestALargeFileIsReadInParts(t *testing.T) {
	b := here(t)
	b.put("log", "first\n"+strings.Repeat("x", maxFile)+"\nthird\nlast\n")
	b.says("read_file", obj{"path": "log"}, "first\n[truncated: the file has 16.8 MB; go on with line=2]")
	b.says("read_file", obj{"path": "log", "line": 2, "column": maxFile}, "x\nthird\nlast\n", "!xx", "!truncated")
	b.fails("read_file", obj{"path": "log", "line": 5}, "ends before line 5")
	b.says("tail_file", obj{"path": "log", "lines": 2}, "third\nlast\n", "!x", "!truncated")
	b.says("tail_file", obj{"path": "log"}, "truncated", "third\nlast\n")
	b.fails("edit_file", obj{"path": "log", "old": "first", "new": "x"}, "too large")
}

func TestAPageNeverEndsInPartOfASecret(t *testing.T) {
	b := here(t)
	b.put("f", "see "+token+" there")
	b.says("read_file", obj{"path": "f", "max_bytes": 20}, "!"+token[:8])
	b.says("read_file", obj{"path": "f", "column": 12}, "!"+token[20:])
}

func TestSearching(t *testing.T) {
	everywhere(t, func(b *bench) {
		b.put("a.go", "func Alpha() {}\nx := 42\n", "sub dir/b.ts", "alpha(1)\n-v\n$(touch pwned)\n", ".hidden", "alpha\n",
			".git/HEAD", "alpha\n", "node_modules/m/i.js", "alpha\n", ".gitignore", "*.log\n", "out.log", "only here\n",
			"many", strings.Repeat("again\n", 5000), "long", strings.Repeat("w", 270)+" "+token+"\n")
		b.must(os.Symlink("a.go", b.dir+"/link"))
		if got := b.says("grep_text", obj{"pattern": "alpha", "ignore_case": true}); got != ".hidden:1:alpha\na.go:1:func Alpha() {}\nsub dir/b.ts:1:alpha(1)\n" {
			b.Error(got)
		}
		b.says("grep_text", obj{"pattern": `^(?:x|y)\s:=\s.*?\d+$`}, "a.go:2:x := 42")
		b.says("grep_text", obj{"pattern": `(?i)[\w.]lpha\b`, "glob": "**/*.{ts,js}"}, "b.ts:1:", "!a.go")
		b.says("grep_text", obj{"pattern": "alpha(", "path": "sub dir"}, "plain text", "sub dir/b.ts:1:alpha(1)")
		b.says("grep_text", obj{"pattern": "-v", "path": "sub dir/b.ts"}, "sub dir/b.ts:2:-v")
		b.says("grep_text", obj{"pattern": `\$\(touch pwned\)`}, "b.ts:3:")
		b.says("grep_text", obj{"pattern": "42", "path": "link"}, "link:2:")
		b.says("grep_text", obj{"pattern": "alpha", "path": "node_modules"}, "m/i.js:1:")
		b.says("grep_text", obj{"pattern": "only here"}, "out.log:1:")
		b.says("grep_text", obj{"pattern": "again"}, "many:200:", "!many:201:", "truncated", "!could not")
		b.says("grep_text", obj{"pattern": "www"}, "long:1:", "!"+token[:8])
		b.says("grep_text", obj{"pattern": "absent"}, "no matches")
		b.fails("grep_text", obj{"pattern": "x", "path": "nowhere"}, "does not exist")
	})
}

func TestASearchSkipsCredentialFiles(t *testing.T) {
	everywhere(t, func(b *bench) {
		b.put("../.ssh/id_rsa", "needle\n", "../.aws/credentials", "needle\n", "../.netrc", "needle\n", "notes", "needle\n")
		b.must(os.Symlink("../.ssh/id_rsa", b.dir+"/innocent"))
		if got := b.says("grep_text", obj{"pattern": "needle", "path": "~"}); got != "notes:1:needle\n" {
			b.Error(got)
		}
		// Named outright, the file is one that the gate asks about.
		a, err := b.plan("grep_text", obj{"pattern": "needle", "path": "innocent"})
		b.must(err)
		b.contains(strings.Join(a.Reads, " "), "/.ssh/id_rsa")
	})
}

func TestASearchUsesRipgrepButNotTheProjectsOwn(t *testing.T) {
	b := here(t)
	b.put("f", "text\n")
	b.program("rg", `echo "$PWD/f:1:from the stand-in"`)
	b.says("grep_text", obj{"pattern": "text"}, "from the stand-in")

	b.put("bin/rg", "#!/bin/sh\necho \"$PWD/f:1:from the project\"")
	b.must(os.Chmod(b.dir+"/bin/rg", 0o755))
	b.says("run_command", obj{"command": `export PATH=bin:$PWD/bin:$PATH`})
	b.says("grep_text", obj{"pattern": "text"}, "from the stand-in")
}

func TestTheSearchForWindowsRunsInPowerShell(t *testing.T) {
	pwsh, err := exec.LookPath("pwsh")
	if err != nil {
		t.Skip("needs pwsh")
	}
	b := here(t)
	b.put("d/a.go", "no\nit's $X\n", "d/a.txt", "it's $X\n", ".git/a.go", "it's $X\n")
	cmd := exec.Command(pwsh, "-NoProfile", "-Command", search{pattern: `it's \$x`, glob: "*.go", root: b.dir, fold: true}.powershell())
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	if got, err := cmd.Output(); string(got) != b.dir+"/d/a.go:2:it's $X\n" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}
