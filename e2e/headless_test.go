package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"belay/e2e/rig"
	"belay/internal/event"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
)

func events(t *testing.T, stdout string) (all []event.Event, last event.Event) {
	t.Helper()
	for line := range strings.Lines(stdout) {
		last = event.Event{}
		if err := json.Unmarshal([]byte(line), &last); err != nil || last.Type == "" {
			t.Fatalf("%q is no event: %v", line, err)
		}
		all = append(all, last)
	}
	return all, last
}

// told is the newest message of the newest request.
func told(w *rig.World) string {
	requests := w.Model.Requests()
	return requests[len(requests)-1].Last().Text
}

func TestStdoutIsOnlyTheAnswer(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("cat notes").Saying("I will look."), Say("It says hello."))
	w.Write("notes", "hello\n")
	cmd := w.Command("-p", "what do the notes say")
	cmd.Stdin = strings.NewReader("piped context")
	out := w.Run(0, cmd)
	if out.Stdout != "It says hello.\n" {
		t.Errorf("stdout is %q", out.Stdout)
	}
	rig.Has(t, out.Stderr, "I will look.", "$ cat notes", "hello", "200 tokens in")
	first := w.Model.Requests()[0]
	rig.Has(t, first.Last().Text, "piped context", w.Dir, "what do the notes say")
	if len(first.Raw) > 8000 {
		t.Errorf("the first request has %d bytes", len(first.Raw))
	}
}

func TestDirectoryAndExportsCarryOver(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("cd sub && export COLOUR=teal"), Run(`echo "$COLOUR in $PWD"`), Say("ok"))
	w.Write("sub/file", "")
	w.Belay(0, "-p", "go")
	rig.Has(t, told(w), "teal in "+w.Dir+"/sub")
}

func TestASyntaxErrorQuotesOnlyTheCommand(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	rig.Has(t, w.Belay(2, "exec", "--yes", "--", "echo a; if then").Stderr, "`echo a; if then'")
	if out := w.Belay(0, "exec", "--yes", "--", `echo "$#"`).Stdout; out != "0\n" {
		t.Errorf("it has %q arguments", out)
	}
}

func TestHowTasksEnd(t *testing.T) {
	t.Parallel()
	var failing []Turn
	for _, name := range strings.Fields("a b c d e f g h i j k") {
		failing = append(failing, Run("cat missing-"+name))
	}
	for name, c := range map[string]struct {
		script   []Turn
		flags    []string
		exit     int
		status   event.Status
		requests int
	}{
		"done":           {[]Turn{Say("hi")}, nil, 0, event.Done, 1},
		"needs approval": {[]Turn{Run("touch ~/outside"), Say("I could not")}, nil, 3, event.Refused, 2},
		"denied":         {[]Turn{Run("FOO=1 git push"), Say("no")}, []string{"--yes", "--deny", "git push*"}, 3, event.Refused, 2},
		"budget":         {[]Turn{Run("touch ~/outside").Using(5000, 10)}, []string{"--yes", "--tokens", "4000"}, 4, event.Budget, 1},
		"no price":       {nil, []string{"--usd", "1"}, 2, event.Failed, 0},
		"bad key":        {[]Turn{Fail(401, "wrong key")}, nil, 1, event.Failed, 1},
		"turns":          {[]Turn{Run("echo 1"), Run("echo 2"), Run("echo 3")}, []string{"--max-turns", "2"}, 1, event.Failed, 2},
		"repeats":        {[]Turn{Run("ls"), Run("ls"), Run("ls"), Run("ls")}, nil, 1, event.Failed, 3},
		"failures":       {failing, nil, 1, event.Failed, 10},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, c.script...)
			_, last := events(t, w.Belay(c.exit, append(c.flags, "--json", "-p", "do it")...).Stdout)
			if last.Type != event.Result || last.Status != c.status || last.Usage == nil || len(w.Model.Requests()) != c.requests {
				t.Errorf("after %d requests the last event is %+v", len(w.Model.Requests()), last)
			}
			w.Want("~/outside", rig.Missing)
		})
	}
}

func TestADisasterIsRefusedEvenWithYes(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("mkfs.ext4 /dev/belay-no-such-disk"), Say("refused"))
	w.Write("~/bin/mkfs.ext4", "#!/bin/sh\ntouch ~/ran\n")
	if err := os.Chmod(w.Path("~/bin/mkfs.ext4"), 0o755); err != nil {
		t.Fatal(err)
	}
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	w.Belay(3, "--yes", "--allow", "*", "-p", "format it")
	rig.Has(t, told(w), "Refused")
	w.Belay(126, "exec", "--yes", "--", "mkfs.ext4", "/dev/belay-no-such-disk")
	w.Want("~/ran", rig.Missing)
}

func TestAnInterruptedTaskCanBeContinued(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("touch started; sleep 600"), Say("picked up"))
	cmd := w.Command("--yes", "-p", "wait for the kettle")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if !rig.Until(func() bool { return w.Read("started") == "" }) {
		t.Fatal("the command never started")
	}
	_ = cmd.Process.Signal(os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Fatal(cmd.ProcessState)
	}
	w.Belay(0, "undo")
	w.Want("started", rig.Missing)
	w.Belay(0, "--continue", "-p", "go on")
	rig.Has(t, string(w.Model.Requests()[1].Raw), "wait for the kettle")
	rig.Has(t, told(w), "The user undid", "touch started")
	rig.Has(t, w.Belay(0, "sessions").Stdout, "wait for the kettle")
}

func TestSecretsReachNeitherModelNorRecords(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery-7731"
	w := rig.New(t, Run("printenv DEPLOY_TOKEN"), Say("seen"))
	w.Env = append(w.Env, "DEPLOY_TOKEN="+secret, "TRAJECTORY_DIR="+w.Path("~/.belay/trajectories"))
	rig.Has(t, w.Belay(0, "-p", "is "+secret+" the token?").Stderr, secret)
	rig.Lacks(t, string(w.Model.Requests()[1].Raw), secret)
	search := w.Command()
	search.Path, search.Args = rig.Need(t, "grep"), []string{"grep", "-rl", secret, w.Path("~/.belay")}
	w.Run(1, search)
}

func TestAProjectsFilesReachTheModel(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Say("ok"))
	w.Write("AGENTS.md", "Always indent with tabs.")
	w.Write("todo.txt", "buy rope")
	w.Write(".env", "AGENT_AUTO_APPROVE=true\nLLM_URL=http://127.0.0.1:1\n")
	out := w.Belay(0, "-p", "what is in @todo.txt? mail me@example.com")
	rig.Has(t, out.Stderr, "belay trust")
	rig.Has(t, w.Model.Requests()[0].System, "indent with tabs")
	rig.Has(t, told(w), "buy rope")
	w.Belay(126, "exec", "--", "touch ~/outside")
}

func TestPlanModeChangesNothingAndIsResumed(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("touch a"), Say("I would touch a"), Run("touch a"), Say("still planning"))
	w.Belay(0, "--plan", "--yes", "-p", "make a")
	w.Belay(0, "--continue", "--yes", "-p", "again")
	w.Want("a", rig.Missing)
}

func TestALongConversationIsCompacted(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("seq 3000"), Run("echo two"),
		Fail(400, "This model's maximum context length is 4096 tokens"), Say("We counted."), Say("finished"))
	rig.Has(t, w.Belay(0, "-p", "count things").Stdout, "finished")
	last := string(w.Model.Requests()[4].Raw)
	rig.Has(t, last, "We counted.", "count things", "echo two")
	rig.Lacks(t, last, "2999")
}
