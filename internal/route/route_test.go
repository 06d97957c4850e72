package route

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"belay/internal/host"
)

func examples(t testing.TB, file string) map[string]Route {
	data, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(strings.ReplaceAll(string(data), "\r", ""), "[command]\n")
	commands, tasks, _ := strings.Cut(rest, "\n\n[task]\n")
	lines := map[string]Route{}
	for want, text := range map[Route]string{Command: commands, Task: tasks} {
		for line := range strings.Lines(text) {
			lines[strings.TrimSuffix(line, "\n")] = want
		}
	}
	return lines
}

func TestExamples(t *testing.T) {
	for line, want := range examples(t, "lines.txt") {
		if d := Decide(line, nil); d.Route != want {
			t.Errorf("%q is a %s (%s), want %s", line, d.Route, d.Reason, want)
		}
	}
}

// Some of the hard lines cannot be told apart without the shell's files and programs.
func TestHardLines(t *testing.T) {
	lines, wrong := examples(t, "hard.txt"), 0
	for line, want := range lines {
		if d := Decide(line, nil); d.Route != want {
			wrong++
			t.Logf("%q is a %s (%s), want %s", line, d.Route, d.Reason, want)
		}
	}
	right := 100 - 100*float64(wrong)/float64(len(lines))
	if t.Logf("%.1f%% of %d lines right", right, len(lines)); right < 96 {
		t.Error("want 96%")
	}
}

func TestShortLines(t *testing.T) {
	var lines []labelledLine
	for line, want := range examples(t, "short.txt") {
		lines = append(lines, labelledLine{line, want.String()})
	}
	measure(t, lines, nil, 98, 2)
}

func TestSetNamesAVariableInFish(t *testing.T) {
	for name, want := range map[string]Route{"bash": Task, "fish": Command} {
		if d := Decide("set theme dark", NewShell(host.State{Shell: name}, false)); d.Route != want {
			t.Errorf("%s: %+v", name, d)
		}
	}
}

func TestASentenceNeverRunsUnasked(t *testing.T) {
	for _, line := range []string{
		"rm all logs", "rm everything", "rm old logs", "rm -rf everything in tmp", "rm -rf all logs older than a week",
		"rm -r -f -v the cache", "rm *.log except today", "rm -rf logs but keep config", "rm *.tmp from src",
		"rm unused files", "rm it", "sudo rm -rf old backups", "rm logs > 1 week old", "rm -rf build && then rerun the tests",
		"mv photos to backup", "cp config to backup", "git reset everything", "git push to origin", "reboot tomorrow",
		"shutdown in 5 minutes", "truncate big logs", "kill all node processes", "rm 旧的日志", "rm -rf 所有的缓存",
		"shred those", "rm all the logs\nolder than a week", "rm -f *.log older than 7 days", "reboot nginx",
		"rm -rf node_modules and reinstall", "docker rm all stopped containers", "rm logs not in use", "rm last file", "cp source to dest", "ls; rm all the logs",
	} {
		if d := Decide(line, nil); d.Route == Command && !d.Doubtful {
			t.Errorf("%q would run unasked: %s", line, d.Reason)
		}
	}
}

func TestClearLinesAreNotDoubtful(t *testing.T) {
	for _, line := range []string{
		"rm all the logs older than a week", "make this script faster", "删除所有日志", "delete logs", "kill whatever is on port 3000",
		"make clean", "make all", "rm -rf build dist", "rm notes", "git add .", "git commit -m 'fix the bug'", "mkdir input output logs",
		"sudo apt install less make time tree", "docker compose up", "git stash pop", "cp a b", "npm run build", "ip link set eth0 up",
		"kubectl delete pods web", "find the biggest files", "git push origin main", "git checkout -b new", "install ripgrep and run it",
	} {
		if d := Decide(line, nil); d.Doubtful {
			t.Errorf("%q is a doubtful %s", line, d.Route)
		}
	}
}

func TestForcing(t *testing.T) {
	for _, c := range []struct {
		line string
		want Route
		text string
	}{
		{"!find the files", Command, "find the files"}, {" ! ls", Command, "ls"}, {"！ls", Command, "ls"},
		{"!7z x a.7z", Command, "7z x a.7z"}, {"!$EDITOR x", Command, "$EDITOR x"},
		{"?ls -la", Task, "ls -la"}, {"？ ls", Task, "ls"}, {"?", Task, ""},
		{"!!", Command, "!!"}, {"!$", Command, "!$"}, {"!42", Command, "!42"}, {"!-1", Command, "!-1"},
		{"!42:p", Command, "!42:p"}, {"!! | less", Command, "!! | less"}, {"!?make", Command, "!?make"}, {"sudo !!", Command, "sudo !!"},
		{"", Command, ""}, {" ls", Command, " ls"},
	} {
		if d := Decide(c.line, nil); d.Route != c.want || d.Text != c.text || d.Doubtful {
			t.Errorf("%q: got %+v, want %s %q", c.line, d, c.want, c.text)
		}
	}
}

func TestAPastedScriptStaysWhole(t *testing.T) {
	for _, script := range []string{
		"#!/bin/sh\n# remove all the logs\nrm a.log\n",
		"cat <<EOF\nthis is the text of a letter\nEOF",
		"cd src\nmake\n",
	} {
		if d := Decide(script, nil); d.Route != Command || d.Text != script || d.Doubtful {
			t.Errorf("%q: got %+v", script, d)
		}
	}
}

func TestTheLiveShellCounts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("programs are found by their mode")
	}
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"deploy": 0o755, "publish": 0o644, "large": 0o644, "files": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	state := host.State{
		Dir: dir, Env: map[string]string{"PATH": dir},
		Aliases: map[string]string{"update": "apt update", "please": "sudo", "清理": "make clean"}, Functions: map[string]bool{"serve": true},
	}
	for line, want := range map[string][2]Route{ // here, and on another machine
		"update":                 {Command, Command},
		"please apt update":      {Command, Command},
		"please clean the cache": {Task, Task},
		"清理":                     {Command, Command},
		"serve docs":             {Command, Command},
		"update the readme":      {Task, Task},
		"deploy staging":         {Command, Task},
		"publish docs":           {Task, Task},
		"find large files":       {Command, Task},
	} {
		for i, local := range []bool{true, false} {
			if d := Decide(line, NewShell(state, local)); d.Route != want[i] {
				t.Errorf("%q, local %t: got %+v", line, local, d)
			}
		}
	}
}

func FuzzDecide(f *testing.F) {
	for _, line := range []string{"what's `a` $(b) \"c\\", "rm 所有日志", "!42", "a=(b) <(c) ((d)) &>e", "\xff'\x00", "for a in", "?, .", "ls ( a"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		d := Decide(line, nil)
		if d.Reason == "" || strings.ContainsFunc(d.Reason, unicode.IsControl) || !strings.Contains(line, d.Text) {
			t.Errorf("%q: got %+v", line, d)
		}
		if Decide("?"+line, nil).Route != Task || Decide("!"+line, nil).Route != Command {
			t.Errorf("%q cannot be forced", line)
		}
	})
}

func BenchmarkDecide(b *testing.B) {
	sh := NewShell(host.State{Dir: b.TempDir(), Env: map[string]string{"PATH": os.Getenv("PATH")}}, true)
	for name, line := range map[string]string{
		"command": "git commit -m 'fix it'", "typo": "kubeclt get pods", "task": "which files here take the most space",
		"huge": strings.Repeat("rm all the logs ", 1<<16),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Decide(line, sh)
			}
		})
	}
}
