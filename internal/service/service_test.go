package service

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/e2e/rig"
	"belay/internal/config"
	"belay/internal/desk"
	"belay/internal/event"
	"belay/internal/host"
	"belay/internal/model/modeltest"
	"belay/internal/policy"
	"belay/internal/remote"
)

func open(t *testing.T, limits Limits) (*Service, *modeltest.Server) {
	model := modeltest.Start(rig.Obey)
	t.Cleanup(model.Close)
	c, err := config.Load(config.Options{Dir: t.TempDir(), Environ: append(model.Env(), "HOME="+t.TempDir(), "BELAY_NO_KEYRING=1")})
	if err != nil {
		t.Fatal(err)
	}
	app := desk.NewApp(c, desk.Flags{Policy: policy.Tiered})
	s, err := Open(Options{
		App: app, Target: remote.Target{Name: host.LocalName}, Dial: desk.DialOptions{Dir: t.TempDir()}, Limits: limits, Log: func(string) {},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), app.Close()); err != nil {
			t.Error(err)
		}
	})
	return s, model
}

func TestAnOversizedBodyIsReadToItsEnd(t *testing.T) {
	body := bytes.NewReader(make([]byte, 3*MaxBodyBytes))
	_, err := ReadBody(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", body))
	if !errors.Is(err, ErrTooLarge) || body.Len() > 0 {
		t.Fatalf("got %v, with %d bytes unread", err, body.Len())
	}
}

func finished(t *testing.T, s *Service, r Request) Task {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	m, err := s.Submit(r)
	if err == nil {
		m, err = m.Until(ctx, State.Final)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.Task
}

func TestOnlyAPlainYesApproves(t *testing.T) {
	for text, want := range map[string]event.Choice{
		"yes": event.Run, " Yes.\n": event.Run, "y": event.Run, "approve": event.Run, "yes, please": event.Run,
		"Yes, go ahead!": event.Run, "yes 0123456789ab": event.Run,
		"no": event.Reject, "yes?": event.Reject, "yes, but keep the logs": event.Reject, "yesterday": event.Reject, "not ok": event.Reject,
		"yes no": event.Reject, "run tests": event.Reject, "0123456789ab": event.Reject, "...": event.Reject, "please": event.Reject,
	} {
		if got, _ := readAnswer(text); got.Choice != want {
			t.Errorf("%q is %s, want %s", text, got.Choice, want)
		}
	}
}

func TestAQuestionDoesNotWaitForEver(t *testing.T) {
	s, _ := open(t, Limits{Running: 1, Patience: time.Nanosecond})
	task := finished(t, s, Request{Text: "run: touch made"})
	if _, err := os.Stat(filepath.Join(s.Dial.Dir, "made")); err == nil || task.State != Canceled || !strings.Contains(task.Note.Text, "no answer") {
		t.Fatalf("the task is %s (%s), and the file: %v", task.State, task.Note.Text, err)
	}
}

func TestAClosedConversationKeepsItsMessages(t *testing.T) {
	s, model := open(t, Limits{Running: 1, Idle: 1, Patience: time.Hour})
	for _, r := range []Request{{Conversation: "a", Text: "quince"}, {Conversation: "b", Text: "medlar"}, {Conversation: "a", Text: "again"}} {
		if finished(t, s, r); len(s.conversations) != 1 {
			t.Fatalf("%d conversations are open", len(s.conversations))
		}
	}
	last := string(model.Requests()[2].Raw)
	rig.Has(t, last, "quince")
	rig.Lacks(t, last, "medlar")
}

func TestAPanicEndsOnlyItsOwnWork(t *testing.T) {
	s, _ := open(t, Limits{Running: 1, Idle: 1, Patience: time.Hour})
	if s.With(t.Context(), "a", desk.Unattended, func(context.Context, *desk.Desk) error { panic("a bug") }) == nil {
		t.Error("the panic gave no error")
	}
	if task := finished(t, s, Request{Conversation: "a", Text: "hello"}); task.State != Completed {
		t.Fatal(task.Note.Text)
	}
}

func TestOldTasksAreForgotten(t *testing.T) {
	s, _ := open(t, Limits{Running: 1, Patience: time.Hour})
	id := finished(t, s, Request{Text: "hello"}).ID
	for _, c := range []struct {
		after time.Duration
		want  error
	}{{keepTasks - time.Hour, nil}, {keepTasks + time.Hour, ErrNoTask}} {
		if err := s.store.tidy(time.Now().Add(c.after)); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Get(id); !errors.Is(err, c.want) {
			t.Errorf("after %s: %v, want %v", c.after, err, c.want)
		}
	}
}

func TestANewerStoreIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "tasks.db")
	db, _ := sql.Open("sqlite", path)
	if _, err := db.Exec("PRAGMA user_version = 2"); errors.Join(err, db.Close()) != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	if _, err := openStore(dir); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Fatalf("got %v", err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the store was changed")
	}
}
