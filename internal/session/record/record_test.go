package record

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/guard"
	"belay/internal/hint"
	"belay/internal/model"
)

// The secret needs escaping in JSON. The password is known only by its argument's name.
const (
	secret   = `s3cr"et\Value-77`
	password = "Xk29-fjq8Lw0"
)

// play records a task of two turns, the first with a command that works and a call that is refused.
func play(o Options) error {
	o.Conversation, o.Mask = "conv/1", guard.NewMasker(secret).Mask
	r := New(o)
	r.tracer.closeWait = time.Minute
	task := "use " + secret
	r.Event(event.Event{Type: event.Task, Text: task, TaskID: "t1", Model: "google/gemini-x", Target: "local"})
	request := model.Request{System: "be brief", Messages: []model.Message{{Role: model.User, Text: task}}}
	r.Exchange("google/gemini-x", request, model.Reply{Usage: model.Usage{Input: 10, Output: 3, CacheRead: 4}, Message: model.Message{
		Role: model.Assistant, Text: "Looking.", Calls: []model.Call{
			{ID: "c1", Name: "run_command", Args: marshal(map[string]string{"command": "env"})},
			{ID: "c2", Name: "db__login", Args: marshal(map[string]string{"password": password})},
		},
	}}, nil, time.Now())
	r.Event(event.Event{Type: event.Text, Text: secret[:5]})
	r.Event(event.Event{Type: event.Text, Text: secret[5:]})
	action := &event.Action{Tool: "run_command", Command: "env"}
	r.Event(event.Event{Type: event.Approval, Action: action, Text: "run"})
	r.Event(event.Event{Type: event.Output, Text: secret})
	r.Event(event.Event{Type: event.End, Action: action, Outcome: &event.Outcome{Fate: event.Ran, Output: "A=\xff " + secret, DurationMS: 12}})
	r.Event(event.Event{Type: event.End, Action: &event.Action{Tool: "db__login"}, Outcome: &event.Outcome{Fate: event.Denied, Note: "no"}})
	r.Exchange("google/gemini-x", request, model.Reply{}, errors.New("overloaded"), time.Now())
	r.Exchange("google/gemini-x", request, model.Reply{Message: model.Message{Role: model.Assistant, Text: "Done."}}, nil, time.Now())
	r.Event(event.Event{Type: event.Result, Status: event.Done, Text: "Done."})
	return r.Close()
}

func checkMasked(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, "Value-77") || strings.Contains(text, "s3cr") || strings.Contains(text, password) {
		t.Errorf("%s holds a secret: %s", where, text)
	}
}

// written returns the files below root, which must all be private and masked.
func written(t *testing.T, root string) (names []string, texts map[string]string) {
	t.Helper()
	texts = map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, name))
		names, texts[name] = append(names, name), string(data)
		checkMasked(t, name, string(data))
		if info, _ := d.Info(); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names, texts
}

func TestAnAttachmentIsNotTheModelsCommand(t *testing.T) {
	root := t.TempDir()
	r := New(Options{TrajectoryDir: root})
	ended := func(tool string) {
		r.Event(event.Event{Type: event.End, Action: &event.Action{Tool: tool}, Outcome: &event.Outcome{Fate: event.Ran}})
	}
	r.Event(event.Event{Type: event.Task, Text: "see @a"})
	ended("read_file")
	r.Exchange("m", model.Request{}, model.Reply{}, nil, time.Now())
	ended("run_command")
	names, texts := written(t, root)
	if err := r.Close(); err != nil || filepath.Base(names[1]) != "command.json" || !strings.Contains(texts[names[1]], "run_command") {
		t.Error(texts, err)
	}
}

func TestTranscript(t *testing.T) {
	home := t.TempDir()
	if err := play(Options{Home: home}); err != nil {
		t.Fatal(err)
	}
	names, texts := written(t, home)
	var types []string
	for _, name := range names {
		if !regexp.MustCompile(`^sessions/\d{4}-\d\d-\d\d/\d{6}_conv_1\.jsonl$`).MatchString(name) {
			t.Errorf("the transcript is %s", name)
		}
		for line := range strings.Lines(texts[name]) {
			var e struct {
				Type   string
				Format int
				Time   time.Time
			}
			if err := json.Unmarshal([]byte(line), &e); err != nil || e.Format != 1 || e.Time.IsZero() {
				t.Errorf("%s: %v", line, err)
			}
			types = append(types, e.Type)
		}
	}
	if got := strings.Join(types, " "); got != "task text approval outcome outcome result" {
		t.Error(got)
	}
}

func TestPruningTakesOnlyOldTranscripts(t *testing.T) {
	root := t.TempDir()
	all := []string{"2030-01-01/a.jsonl", "2030-01-01/mine.txt", "2030-05-01/a.jsonl", "other/a.jsonl"}
	for _, name := range all {
		file := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	prune(root, time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC))
	if left, _ := written(t, root); !slices.Equal(left, all[1:]) {
		t.Error(left)
	}
}

func TestTrajectory(t *testing.T) {
	root := t.TempDir()
	if err := play(Options{TrajectoryDir: root}); err != nil {
		t.Fatal(err)
	}
	runs, _ := filepath.Glob(root + "/????????_??????")
	if len(runs) != 1 {
		t.Fatal(runs)
	}
	want := map[string][]string{
		"turn_0000/llm_0_request.json":  {`"task":"use [masked:`, `"step":0`, `"model":"google/gemini-x"`, `"messages":[{"content":"be brief","role":"system"}`},
		"turn_0000/llm_0_response.json": {`"raw_reply":{`, `"action":"run_command"`, `"arguments":{"command":"env"}`, `"reasoning":"Looking."`, `"input_tokens":10`},
		"turn_0000/command.json":        {`"action":"run_command"`, `"arguments":{"command":"env"}`, `"output":"A=`, `"duration_ms":12`},
		"turn_0000/command_1.json":      {`"action":"db__login"`, `"fate":"refused"`},
		"turn_0001/llm_0_request.json":  {`"step":1`},
		"turn_0001/llm_0_response.json": {`"error":"overloaded"`},
		"turn_0001/llm_1_request.json":  {`"step":1`},
		"turn_0001/llm_1_response.json": {`"action":"answer"`},
	}
	names, texts := written(t, runs[0])
	if len(names) != len(want) {
		t.Error(names)
	}
	for name, parts := range want {
		for _, part := range parts {
			if got := string(marshal(decode([]byte(texts[name])))); !strings.Contains(got, part) {
				t.Errorf("%s lacks %s: %s", name, part, got)
			}
		}
	}
}

func TestRunsOfOneSecondGetADirectoryEach(t *testing.T) {
	root, now := t.TempDir(), time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	var names []string
	for range 62 {
		dir, err := newRunDir(root, now)
		if err != nil || slices.Contains(names, filepath.Base(dir)) {
			t.Fatal(dir, err)
		}
		names = append(names, filepath.Base(dir))
	}
	if names[0] != "20300102_030405" || names[1] != "20300102_030406" || names[61] != "20300102_030405_3" {
		t.Error(names)
	}
}

func TestARecordThatCannotBeKeptIsReportedAtTheEnd(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := play(Options{Home: file, TrajectoryDir: file})
	if hint.Of(err) == "" || !strings.Contains(err.Error(), "the transcript") || !strings.Contains(err.Error(), "the trajectory") {
		t.Error(err)
	}
}
