package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/e2e/rig"
	. "belay/internal/model/modeltest" //nolint:staticcheck // scripts read better without the prefix
	"belay/internal/remote/sshtest"
)

// server starts an sshd that the world's ssh knows as sshtest.Alias.
func server(w *rig.World, o sshtest.Options) *sshtest.Server {
	s := sshtest.Start(w.T, o)
	w.Env = append(w.Env, "PATH="+filepath.Dir(s.SSH())+":"+filepath.Dir(rig.Binary(w.T))+":"+os.Getenv("PATH"))
	for name, text := range map[string]string{
		".bashrc": "PS1='far " + rig.Prompt + " '\n", ".bash_profile": ". ~/.bashrc\n", "app.conf": "port=80\n",
	} {
		if err := s.WriteFile(name, text); err != nil {
			w.T.Fatal(err)
		}
	}
	return s
}

func wantThere(t *testing.T, s *sshtest.Server, name, want string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(s.Home, name))
	if err != nil {
		got = []byte(rig.Missing)
	}
	if string(got) != want {
		t.Fatalf("on the server, %s holds %q, want %q", name, got, want)
	}
}

func TestAChangeOnAServerIsUndone(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := server(w, sshtest.Options{})
	w.Belay(126, "-t", sshtest.Alias, "exec", "--", "sed -i s/80/81/ app.conf")
	w.Belay(0, "-t", sshtest.Alias, "exec", "--yes", "--", "sed -i s/80/81/ app.conf")
	wantThere(t, s, "app.conf", "port=81\n")
	rig.Has(t, w.Belay(0, "-t", sshtest.Alias, "diff").Stdout, "-port=80", "+port=81")
	rig.Has(t, w.Belay(1, "undo").Stderr, "takes back `sed -i s/80/81/ app.conf` on "+sshtest.Alias)
	if err := s.WriteFile("app.conf", "port=82\n"); err != nil {
		t.Fatal(err)
	}
	rig.Has(t, w.Belay(5, "-t", sshtest.Alias, "undo").Stdout, "belay -t "+sshtest.Alias+" undo --force")
	w.Belay(0, "-t", sshtest.Alias, "undo", "--force")
	wantThere(t, s, "app.conf", "port=80\n")
}

func TestTheWrappedShellTravels(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("rm ~/app.conf"), Say("gone"))
	s := server(w, sshtest.Options{Shell: "bash", Auth: "password", Banner: "Authorised users only\n"})
	term := wrapped(w, "bash")
	term.Enter("/target " + sshtest.Alias)
	term.See("assword")
	term.Type(s.Password)
	term.Press("Enter")
	term.See("far " + rig.Prompt)
	term.Enter("please remove the configuration")
	term.See("Run this?", sshtest.Alias, "undoable", "[y] run")
	term.Press("y")
	term.See("gone")
	wantThere(t, s, "app.conf", rig.Missing)
	term.Enter("/undo")
	term.See("/undo", "app.conf")
	wantThere(t, s, "app.conf", "port=80\n")
	term.Enter("exit")
	term.See("back on this machine")
	term.Enter("pwd")
	term.See("back on this machine", w.Dir)
	rig.Lacks(t, term.Screen()+string(w.Model.Requests()[1].Raw), s.Password)
}

func TestADroppedLinkComesBackInTheSameDirectory(t *testing.T) {
	t.Parallel()
	w := rig.New(t, Run("echo once >> ~/count; printf 'wait%s\\n' ing; sleep 600"))
	s := server(w, sshtest.Options{Shell: "bash"})
	term := w.Terminal("belay --yes connect " + sshtest.Alias)
	term.Enter("cd /usr/share")
	term.Enter("please count and wait")
	term.See("waiting")
	s.Cut()
	term.See("waiting", "failed", "outcome is unknown", "far "+rig.Prompt)
	term.Enter("echo in:$PWD")
	term.See("in:/usr/share")
	wantThere(t, s, "count", "once\n")
	rig.Lacks(t, term.Screen(), "not run: the connection")

	term.Enter("echo mine$((6*7)); sleep 600")
	term.See("mine42")
	s.Cut()
	term.See("mine42", "sleep 600` is unknown", "far "+rig.Prompt)
}

func TestTheHostMenu(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	server(w, sshtest.Options{Shell: "bash"})
	term := w.Terminal("belay connect")
	term.See("[a] add")
	term.Press("a")
	for _, field := range [][2]string{{"Address", sshtest.Alias}, {"Name", "-prod"}, {"Tags", "web"}, {"Command", "echo hello$((6*7))"}} {
		term.See(field[0])
		term.Type(field[1])
		term.Press("Enter")
	}
	term.See("hello$", "Command")
	term.Press("Enter")
	term.See("[1] " + sshtest.Alias + "-prod")
	term.Press("1")
	term.See("hello42")
	rig.Has(t, w.Belay(0, "hosts").Stdout, sshtest.Alias+"-prod", "web")
}

// fleetOf saves n targets, each with a workspace of its own on one server.
func fleetOf(w *rig.World, n int) *sshtest.Server {
	s := server(w, sshtest.Options{Config: "MaxStartups 200\n"})
	var settings strings.Builder
	for i := range n {
		if err := s.WriteFile(fmt.Sprintf("%d/app.conf", i), "port=80\n"); err != nil {
			w.T.Fatal(err)
		}
		fmt.Fprintf(&settings, "[target.web%02d]\nhost = \"%s%d\"\nworkspace = \"%s/%d\"\ntags = [\"web\"]\n", i, sshtest.Alias, i, s.Home, i)
	}
	w.Write("~/.belay/config.toml", settings.String())
	return s
}

func TestFiftyHostsTakeOneApprovalAndOneUndo(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := fleetOf(w, 50)
	term := w.Terminal(`belay -t @web exec -- 'sed -i s/80/81/ app.conf && cat app.conf'; sleep 600`)
	term.See("50 hosts", "[y] run")
	term.Press("y")
	term.See("== web00", "web49 (done)", "port=81", "50 done", "belay undo")
	if screen := term.Screen(); strings.Count(screen, "Run this?") != 1 || strings.Count(screen, "port=81") != 1 {
		t.Error(screen)
	}
	w.Belay(0, "-t", "@web", "undo")
	for i := range 50 {
		wantThere(t, s, fmt.Sprintf("%d/app.conf", i), "port=80\n")
	}
}

func TestAPlainUndoNamesTheFleetsCommand(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := fleetOf(w, 2)
	w.Belay(0, "exec", "--yes", "--", "touch older")
	w.Belay(0, "-t", "@web", "exec", "--yes", "--", "rm app.conf")
	w.Belay(0, "exec", "--yes", "--", "touch newer")
	rig.Lacks(t, w.Belay(0, "undo").Stderr, "elsewhere")
	rig.Has(t, w.Belay(0, "undo").Stderr, "a newer task ran elsewhere", "`rm app.conf` on 2 hosts")
	_, offer, _ := strings.Cut(w.Belay(1, "undo").Stderr, "belay undo ")
	wantThere(t, s, "0/app.conf", rig.Missing)
	id, _, _ := strings.Cut(offer, " ")
	w.Belay(0, "undo", id)
	wantThere(t, s, "0/app.conf", "port=80\n")
	wantThere(t, s, "1/app.conf", "port=80\n")
	rig.Lacks(t, w.Belay(1, "undo").Stderr, "takes back")
}

func TestEveryHostOfAFleetGetsTheInput(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := fleetOf(w, 3)
	want := strings.Repeat("port=81\n", 50_000)
	w.Write("new.conf", want)
	w.Terminal(`cat new.conf | belay -t @web --parallel 2 --yes exec -- 'cat >app.conf'; sleep 600`).See("3 done")
	for i := range 3 {
		wantThere(t, s, fmt.Sprintf("%d/app.conf", i), want)
	}
}

func TestAScriptGetsSudosPasswordAndThenTheKeys(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := server(w, sshtest.Options{Sudo: "password"})
	if err := s.WriteFile("deploy", "echo uid:$(sudo id -u); read answer; echo got:$answer\n"); err != nil {
		t.Fatal(err)
	}
	term := w.Terminal("belay -t " + sshtest.Alias + " --yes exec -- sh deploy; sleep 600")
	term.See("sudo password")
	term.Type(s.Password)
	term.Press("Enter")
	term.See("uid:0")
	term.Type("mine")
	term.Press("Enter")
	term.See("got:mine")
	rig.Lacks(t, term.Screen(), s.Password)
}

func TestACanaryStopsTheFleet(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	s := fleetOf(w, 3)
	out := w.Belay(9, "-t", "@web", "--canary", "--yes", "exec", "--", "touch visited; exit 9")
	rig.Has(t, out.Stdout, "web00 (failed, exit 9)", "web01, web02 (skipped)")
	wantThere(t, s, "1/visited", rig.Missing)

	if said := w.Belay(0, "-t", "@web", "--yes", "exec", "--", "sh ./app.conf").Stderr; strings.Count(said, "undo will not cover") != 1 {
		t.Error(said)
	}

	w.Model.Add(Say("all well"), Say("all well"))
	_, last := events(t, w.Belay(0, "-t", "web01,web02", "--json", "-p", "how are you").Stdout)
	if last.Status != "done" || last.Usage.InputTokens != 200 {
		t.Errorf("%+v", last)
	}
}

func TestAServerThatGivesNoTerminalIsExplained(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	server(w, sshtest.Options{Config: "PermitTTY no"})
	rig.Lacks(t, w.Belay(2, "-t", sshtest.Alias, "exec", "--yes", "--", "echo a; if then").Stderr, "shift")
	term := wrapped(w, "bash")
	term.Enter("/target " + sshtest.Alias)
	term.See("PermitTTY")
}
