package gate

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belay/internal/event"
	"belay/internal/guard"
	"belay/internal/host"
	"belay/internal/policy"
	"belay/internal/sandbox"
	"belay/internal/undo"
	"belay/internal/undo/files"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	os.Exit(m.Run())
}

// A user answers from a list, and then is gone.
type user struct {
	event.Nobody
	answers   []event.Verdict
	asked     []event.Proposal
	meanwhile func()
}

func (u *user) Approve(_ context.Context, p event.Proposal) (event.Verdict, error) {
	u.asked = append(u.asked, p)
	if len(u.asked) > len(u.answers) {
		return event.Verdict{}, event.ErrNobody
	}
	if u.meanwhile != nil {
		u.meanwhile()
	}
	return u.answers[len(u.asked)-1], nil
}

var yes, no = event.Verdict{Choice: event.Run}, event.Verdict{Choice: event.Reject}

type fixture struct {
	*Gate
	t         *testing.T
	user      *user
	home, dir string
	started   []event.Action
}

func newFixture(t *testing.T, o undo.Options, answers ...event.Verdict) *fixture {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	f := &fixture{t: t, user: &user{answers: answers}, home: home, dir: home + "/project"}
	must(t, os.Mkdir(f.dir, 0o755))
	h, err := host.NewLocal(host.LocalOptions{Dir: f.dir, Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}})
	must(t, err)
	store, err := undo.Open(home+"/.belay/undo", o)
	must(t, err)
	f.Gate = &Gate{
		Host: h, Store: func() (*undo.Store, error) { return store, nil }, Approver: f.user,
		Masker: guard.NewMasker("hunter2-hunter2"), Allowed: &Allowed{}, Home: home + "/.belay",
		Sink: func(e event.Event) {
			if e.Type == event.Start {
				f.started = append(f.started, *e.Action)
			}
		},
	}
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) task() *Task {
	task, err := f.Begin(f.t.Context(), "a task")
	must(f.t, err)
	task.Reach = func(context.Context, string, bool) (files.System, error) { return files.Local(), nil }
	return task
}

func (f *fixture) do(task *Task, command string, want event.Fate) event.Outcome {
	f.t.Helper()
	o := task.Do(f.t.Context(), Action{Tool: "run_command", Command: command})
	if o.Fate != want {
		f.t.Fatalf("%s: %+v, want %s", command, o, want)
	}
	return o
}

func (f *fixture) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(f.dir, name))
	return err == nil
}

func TestThePanelTellsWhatUndoCovers(t *testing.T) {
	for command, want := range map[string]event.Coverage{
		"touch a":                 event.Undoable,
		"touch ../outside":        event.Undoable,
		"./build.sh":              event.Partly,
		"touch a; kill 999999999": event.Partly,
		"kill 999999999":          event.NotUndoable,
		`rm -r "$(cat list)"`:     event.Partly,
	} {
		f := newFixture(t, undo.Options{})
		f.Rules.Mode = policy.Tiered
		f.do(f.task(), command, event.Unapproved)
		if a := f.user.asked[0].Action; a.Undo != want || (a.Uncovered == "") != (want == event.Undoable) {
			t.Errorf("%s: %s (%s), want %s", command, a.Undo, a.Uncovered, want)
		}
	}
}

func TestAnEditIsJudgedAfresh(t *testing.T) {
	f := newFixture(t, undo.Options{}, event.Verdict{Choice: event.Edit, Text: "touch denied"})
	f.Rules.Deny = []string{"touch denied"}
	if o := f.do(f.task(), "touch ../outside", event.Denied); !strings.Contains(o.Note, "touch denied") || f.exists("denied") {
		t.Errorf("%+v", o)
	}
}

func TestARejectedChangeIsNotOfferedInOtherWords(t *testing.T) {
	f := newFixture(t, undo.Options{}, no)
	task := f.task()
	f.do(task, "touch ../outside", event.Rejected)
	f.do(task, "touch   ../outside", event.Rejected)
	f.do(task, "echo > "+f.home+"/outside", event.Rejected)
	if len(f.user.asked) != 1 {
		t.Errorf("asked %d times", len(f.user.asked))
	}
	f.do(task, "ls", event.Ran)
	f.do(task, "touch inside", event.Unapproved)
	f.do(f.task(), "touch inside", event.Ran)
}

func TestAnAllowedKindHoldsForOneTarget(t *testing.T) {
	f := newFixture(t, undo.Options{}, event.Verdict{Choice: event.Allow})
	f.Rules.Mode = policy.Tiered
	f.do(f.task(), "mkdir a", event.Ran)
	f.do(f.task(), "mkdir b", event.Ran)
	f.do(f.task(), "mkdir c; rmdir a", event.Unapproved)
	f.do(f.task(), "mkdir ../beyond", event.Unapproved)
	f.Host = renamed{f.Host}
	f.do(f.task(), "mkdir d", event.Unapproved)
}

type renamed struct{ host.Host }

func (renamed) Name() string { return "prod" }

func TestHighRiskTakesTwoAnswers(t *testing.T) {
	const command = "git push --force nowhere"
	f := newFixture(t, undo.Options{}, yes, no)
	f.do(f.task(), command, event.Rejected)
	if len(f.user.asked) != 2 || !f.user.asked[1].Again || len(f.started) != 0 {
		t.Errorf("asked %+v, started %+v", f.user.asked, f.started)
	}
}

func TestWhatChangedDuringTheQuestionIsAskedAgain(t *testing.T) {
	f := newFixture(t, undo.Options{}, yes)
	f.Rules.Mode = policy.Tiered
	f.user.meanwhile = func() { must(t, os.Symlink(f.home+"/.bashrc", f.dir+"/notes")) }
	f.do(f.task(), "echo x > notes", event.Unapproved)
	if f.exists("../.bashrc") {
		t.Error("it wrote through the new link")
	}
}

func TestAFailedSnapshotStopsEvenYes(t *testing.T) {
	f := newFixture(t, undo.Options{})
	f.Rules.Yes = true
	f.Store = func() (*undo.Store, error) { return nil, errors.New("no space left on device") }
	if o := f.do(f.task(), "touch a", event.Broken); !strings.Contains(o.Note, "--no-undo") || f.exists("a") {
		t.Errorf("%+v", o)
	}
	f.Store = nil
	f.do(f.task(), "touch a", event.Ran)
}

func TestOverTheBudgetAsks(t *testing.T) {
	f := newFixture(t, undo.Options{MaxSnapshotBytes: 1000})
	must(t, os.WriteFile(f.dir+"/big", make([]byte, 50_000), 0o644))
	f.Rules.Allow = []string{"rm *"}
	f.do(f.task(), "rm big", event.Unapproved)
	if a := f.user.asked[0].Action; a.Undo == event.Undoable {
		t.Errorf("%+v", a)
	}
}

func TestMasks(t *testing.T) {
	f := newFixture(t, undo.Options{})
	must(t, os.WriteFile(f.dir+"/notes", []byte("hunter2-hunter2"), 0o644))
	masked := f.do(f.task(), "cat notes", event.Ran).Output
	if strings.Contains(masked, "hunter2") {
		t.Fatal(masked)
	}
	f.do(f.task(), "echo '"+masked+"' > notes", event.Denied)
}

func TestATimeOutStopsTheCommand(t *testing.T) {
	f := newFixture(t, undo.Options{})
	f.Timeout = 50 * time.Millisecond
	if o := f.do(f.task(), "sleep 600", event.Ran); !o.TimedOut || o.ExitCode != ExitTimedOut {
		t.Errorf("%+v", o)
	}
}

func TestAScriptRunsConfinedAndThenIsOfferedUnconfined(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	f := newFixture(t, undo.Options{}, yes)
	must(t, os.WriteFile(f.dir+"/inside.sh", []byte("#!/bin/sh\necho > made"), 0o755))
	must(t, os.WriteFile(f.dir+"/outside.sh", []byte("#!/bin/sh\necho > ../made"), 0o755))
	f.do(f.task(), "./inside.sh", event.Ran)
	if a := f.started[0]; !a.Confined || a.Undo != event.Undoable || len(f.user.asked) != 0 || !f.exists("made") {
		t.Fatalf("%+v", a)
	}
	f.do(f.task(), "./outside.sh", event.Ran)
	if len(f.user.asked) != 1 || !strings.Contains(f.user.asked[0].Action.Reason, "unconfined") || !f.exists("../made") {
		t.Errorf("asked %+v", f.user.asked)
	}
}

func TestAContainedCommandNeverLeavesConfinementUnasked(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	f := newFixture(t, undo.Options{}, no)
	must(t, os.WriteFile(f.home+"/outside", []byte("mine"), 0o644))
	must(t, os.Symlink("../outside", f.dir+"/link"))
	f.do(f.task(), "find . -name link -exec truncate -s 0 {} +", event.Ran)
	if text, _ := os.ReadFile(f.home + "/outside"); string(text) != "mine" || len(f.started) != 1 || len(f.user.asked) != 1 {
		t.Errorf("the file holds %q after %d runs and %d questions", text, len(f.started), len(f.user.asked))
	}
}

func TestAValueFromDotEnvIsMaskedOnItsOwn(t *testing.T) {
	f := newFixture(t, undo.Options{})
	must(t, os.WriteFile(f.dir+"/.env", []byte("DB_PASSWORD=q7Zr2"+"Lk9xWm4Tb\n"), 0o644))
	if out := f.do(f.task(), "cut -d= -f2 .env", event.Ran).Output; !guard.HasMask(out) || strings.Contains(out, "q7Zr2") {
		t.Error(out)
	}
}

func TestWorkspaces(t *testing.T) {
	for dir, want := range map[string]bool{
		"/": false, "/home/me": false, "/home": false, "/home/other": false, "/etc/nginx": false, "/tmp": false, "/var/www": false,
		"/usr/local/bin": false, "/private/etc/ssh": false, "C:/Windows/System32": false,
		"/home/me/code": true, "/tmp/try": true, "/srv/app": true, "/var/www/site": true, "/usr/src/app": true, "/work": true,
	} {
		if mayBeWorkspace(dir, "/home/me") != want {
			t.Errorf("%s: want %v", dir, want)
		}
	}
	f := newFixture(t, undo.Options{})
	must(t, errors.Join(os.Mkdir(f.dir+"/.git", 0o755), os.Mkdir(f.dir+"/sub", 0o755)))
	task := f.task()
	f.do(task, "cd sub", event.Ran)
	if got := f.task().Workspace; got != f.dir {
		t.Errorf("in a repository the workspace is %q", got)
	}
	f.do(task, "cd "+f.home, event.Ran)
	f.do(task, "touch here", event.Unapproved)
}

func TestOutputEventsHoldWholeCharacters(t *testing.T) {
	var pieces []string
	s := &stream{sink: func(e event.Event) { pieces = append(pieces, e.Text) }}
	for _, b := range []byte("a中文") {
		_, _ = s.Write([]byte{b})
	}
	if got := strings.Join(pieces, "|"); got != "a|中|文" {
		t.Error(got)
	}
}

func TestWhatCouldLeaveTheWorkspaceAsksWhereNothingConfines(t *testing.T) {
	f := newFixture(t, undo.Options{})
	f.Host, f.Workspace, f.Rules.Mode = renamed{f.Host}, f.dir, policy.Undoable
	must(t, os.MkdirAll(f.dir+"/.git/hooks", 0o755))
	must(t, os.WriteFile(f.dir+"/.git/hooks/pre-commit", []byte("#!/bin/sh\n"), 0o755))
	f.do(f.task(), "touch a", event.Ran)
	f.do(f.task(), "git commit -m x", event.Unapproved)
}
