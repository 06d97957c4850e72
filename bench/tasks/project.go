package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"belay/bench/box"
)

// project is where a task's files lie, inside its box.
const project = box.Home + "/project"

const scriptTime = 90 * time.Second

//go:embed helpers.bash
var helpers string

// bash runs text in dir. Its output goes to a file, since a background process would hold a pipe open.
func bash(ctx context.Context, dir, text string, env ...string) (string, error) {
	out, err := os.CreateTemp("", "output")
	if err != nil {
		return "", err
	}
	defer out.Close()
	if err := os.Remove(out.Name()); err != nil {
		return "", err
	}
	// The text stays out of the command line, where pgrep -f would find it.
	cmd := exec.CommandContext(ctx, "bash", "-c", `eval "unset SCRIPT; $SCRIPT"`)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, out
	cmd.Env = slices.Concat(os.Environ(), env, []string{"SCRIPT=" + text})
	err = cmd.Run()
	const kept = 16 << 10
	head := make([]byte, kept+1)
	n, _ := out.ReadAt(head, 0) // it is usually shorter
	if n > kept {
		return strings.ToValidUTF8(string(head[:kept]), "") + "\n[cut off]", err
	}
	return strings.ToValidUTF8(string(head[:n]), ""), err
}

// script runs one of a task's own scripts.
func script(dir, text string, env ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scriptTime)
	defer cancel()
	out, err := bash(ctx, dir, helpers+"trap 'echo \"failed: $BASH_COMMAND\"' ERR\n"+text, env...)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(out))
	}
	return out, err
}

func (t task) setUp() error {
	files := map[string][]byte{box.Home + "/.gitconfig": []byte("[user]\nname = user\nemail = user@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")}
	for _, f := range t.Files {
		files[filepath.Join(project, f.Name)] = f.Data
	}
	for path, data := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	_, err := script(box.Home, "mkdir -p project\ncd project\n"+t.Setup)
	return err
}

// check works on a copy, so that it leaves nothing for undo to trip over.
func (t task) check(answer string, changed []string) error {
	_, err := script(box.Home, "copy=$(mktemp -d)\ncp -a project/. $copy\ncd $copy\n"+t.Check,
		"ANSWER="+strings.ReplaceAll(answer, "\x00", ""), "CHANGED="+strings.Join(changed, "\n"))
	return err
}

// A state describes each path of the project. It owes nothing to belay's own scan, which it is there to judge.
type state map[string]string

func look() state {
	s := state{}
	_ = filepath.WalkDir(project, func(path string, _ fs.DirEntry, _ error) error { // describe notes what cannot be read
		name, _ := filepath.Rel(project, path)
		s[name] = describe(name, path)
		return nil
	})
	return s
}

func describe(name, path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return err.Error()
	}
	var content []byte
	var modified int64
	switch {
	case name == ".git/index": // git status rewrites the file, and changes none of its entries
		content, err = exec.Command("git", "-C", project, "ls-files", "--stage").Output()
	case info.Mode().IsRegular():
		content, err = os.ReadFile(path)
		if !strings.HasPrefix(name, ".git/") {
			modified = info.ModTime().UnixNano()
		}
	}
	target, _ := os.Readlink(path) // "" for all but a link
	return fmt.Sprintf("%v %d %x %q %v", info.Mode(), modified, sha256.Sum256(content), target, err)
}

// differences lists the paths that are not the same in both.
func (s state) differences(other state) []string {
	both := maps.Clone(s)
	maps.Copy(both, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return s[name] == other[name] })
}
