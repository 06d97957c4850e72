package session

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"belay/internal/hint"
	"belay/internal/model"
)

// With WRITER_HOME set, the test binary is another belay: it appends numbered messages, and reports each.
func TestMain(m *testing.M) {
	home := os.Getenv("WRITER_HOME")
	if home == "" {
		os.Exit(m.Run())
	}
	s := Open(home)
	count, _ := strconv.Atoi(os.Args[2])
	for i := range count {
		if err := s.Append(os.Args[1], user(strconv.Itoa(i))); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(i)
	}
}

func writer(t *testing.T, home, id string, count int) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], id, strconv.Itoa(count))
	cmd.Env, cmd.Stderr = append(os.Environ(), "WRITER_HOME="+home), os.Stderr
	return cmd
}

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func open(t testing.TB, home string) *Store {
	s := Open(home)
	t.Cleanup(func() { s.Close() })
	return s
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

var story = []model.Message{
	user("  list   the files\nplease <b>"),
	{
		Role: model.Assistant, Text: "Looking.", Reasoning: "hm", Model: "a/b", Replay: json.RawMessage(`{"signature":"x"}`),
		Calls: []model.Call{{ID: "1", Name: "run_command", Args: json.RawMessage(`{"command":"ls && cat <a"}`)}},
	},
	{Role: model.Result, CallID: "1", Text: "```\n\x1b[2J\x00中", IsError: true},
}

func TestAConversationComesBackAsItWas(t *testing.T) {
	home := filepath.Join(t.TempDir(), "odd ?#% name")
	s := open(t, home)
	if _, err := os.Stat(home); err == nil {
		t.Error("Open touched the disk")
	}
	check(t, s.Save(Conversation{ID: "abc1", Model: "a/b", Mode: "tiered", Target: "web", Dir: "/p"}), s.Append("abc1", story...), s.Close())

	s = open(t, home)
	c, err := s.Get("abc")
	messages, err2 := s.Messages(c.ID)
	check(t, err, err2)
	if c.Name != "list the files" || c.Model != "a/b" || c.Mode != "tiered" || c.Target != "web" || c.Count != 3 || c.Updated.Before(c.Created) {
		t.Errorf("%+v", c)
	}
	if !reflect.DeepEqual(messages, story) {
		t.Errorf("%+v", messages)
	}
	files, _ := os.ReadDir(home)
	for _, f := range files {
		if info, _ := f.Info(); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", f.Name(), info.Mode())
		}
	}
}

func TestFindingAndDeleting(t *testing.T) {
	home := t.TempDir()
	s := open(t, home)
	for _, c := range []Conversation{{ID: "aa1", Dir: "/p"}, {ID: "aa2", Dir: "/q"}} {
		check(t, s.Save(c), s.Append(c.ID, user("text of "+c.ID)))
	}
	check(t, s.Save(Conversation{ID: "empty", Dir: "/p"}))
	for dir, want := range map[string]string{"/p": "aa1", "": "aa2", "/r": ""} {
		if c, err := s.Latest(dir); c.ID != want || errors.Is(err, ErrNotFound) != (want == "") {
			t.Errorf("latest of %q: %q, %v", dir, c.ID, err)
		}
	}
	for _, id := range []string{"aa", "", "%", "' OR 1 --"} {
		if err := s.Delete(id); !hint.IsUsage(err) {
			t.Errorf("deleting %q: %v", id, err)
		}
	}
	check(t, s.Delete("aa2"))
	if all, _ := s.List(); len(all) != 2 || all[0].ID != "empty" {
		t.Errorf("%+v", all)
	}
	files, _ := filepath.Glob(home + "/*.db*")
	for _, f := range files {
		if data, _ := os.ReadFile(f); bytes.Contains(data, []byte("text of aa2")) {
			t.Errorf("%s still holds the deleted text", f)
		}
	}
}

func TestCompactionResumesShortAndExportsWhole(t *testing.T) {
	s := open(t, t.TempDir())
	check(t, s.Append("c", story...), s.Compact("c", []model.Message{user("summary")}), s.Append("c", user("next")))
	if got, _ := s.Messages("c"); !reflect.DeepEqual(got, []model.Message{user("summary"), user("next")}) {
		t.Errorf("%+v", got)
	}
	var b strings.Builder
	check(t, s.Export(&b, "c"))
	for _, want := range []string{
		"# list the files\n", "## User\n\n```\n  list   the files\nplease <b>\n```\n", "## Assistant\n\nLooking.\n",
		"```sh\nls && cat <a\n```", "Failed:\n\n````\n```\n\\x1b[2J\\x00中\n````\n", "next",
	} {
		if !strings.Contains(b.String(), want) || strings.Contains(b.String(), "summary") {
			t.Errorf("want %q in:\n%s", want, b.String())
		}
	}
}

func TestAFileThatCannotBeUsedIsLeftUntouched(t *testing.T) {
	newer := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(newer, fileName))
	check(t, err)
	_, err = db.Exec("PRAGMA user_version = 2")
	check(t, err, db.Close())
	damaged := t.TempDir()
	check(t, os.WriteFile(filepath.Join(damaged, fileName), bytes.Repeat([]byte("junk"), 999), 0o600))

	for home, remedy := range map[string]string{newer: "update belay", damaged: "move it away"} {
		before, _ := os.ReadFile(filepath.Join(home, fileName))
		err := open(t, home).Append("c", user("x"))
		if after, _ := os.ReadFile(filepath.Join(home, fileName)); !strings.Contains(hint.Of(err), remedy) || !bytes.Equal(before, after) {
			t.Errorf("%v; want the remedy %q and the same bytes", err, remedy)
		}
	}
}

// counted returns how many of a writer's messages are there, and fails unless they are in order.
func counted(t *testing.T, s *Store, id string) int {
	t.Helper()
	messages, err := s.Messages(id)
	c, err2 := s.Get(id)
	check(t, err, err2)
	for i, m := range messages {
		if m.Text != strconv.Itoa(i) || c.Count != len(messages) {
			t.Fatalf("message %d of %d (counted as %d) is %q", i, len(messages), c.Count, m.Text)
		}
	}
	return len(messages)
}

func TestProcessesShareANewStore(t *testing.T) {
	home := t.TempDir()
	var writers []*exec.Cmd
	for i := range 6 {
		writers = append(writers, writer(t, home, strconv.Itoa(i), 30))
		check(t, writers[i].Start())
	}
	s := open(t, home)
	for i, w := range writers {
		check(t, w.Wait())
		if n := counted(t, s, strconv.Itoa(i)); n != 30 {
			t.Errorf("writer %d has %d messages", i, n)
		}
	}
}

func TestAKillLosesNothingThatWasSaved(t *testing.T) {
	home := t.TempDir()
	for _, saved := range []int{1, 7, 150} {
		id := fmt.Sprint("kill", saved, ".")
		w := writer(t, home, id, 1e6)
		out, err := w.StdoutPipe()
		check(t, err, w.Start())
		for lines, n := bufio.NewScanner(out), 0; n < saved && lines.Scan(); {
			n++
		}
		check(t, w.Process.Kill())
		_ = w.Wait() // it reports the kill
		s := open(t, home)
		if n := counted(t, s, id); n < saved {
			t.Errorf("%d of %d messages are left", n, saved)
		}
		check(t, s.Close())
	}
}

// BenchmarkFirstMessage is what a headless run spends here before its first request.
func BenchmarkFirstMessage(b *testing.B) {
	used := b.TempDir()
	for name, home := range map[string]func() string{"new": b.TempDir, "used": func() string { return used }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s, id := Open(home()), NewID()
				check(b, s.Save(Conversation{ID: id}), s.Append(id, story[0]))
				b.StopTimer()
				check(b, s.Close())
				b.StartTimer()
			}
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	s := open(b, b.TempDir())
	for b.Loop() {
		check(b, s.Append("c", story[1]))
	}
}
