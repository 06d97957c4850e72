package policy

import "testing"

func TestModes(t *testing.T) {
	able := Facts{CanConfine: true, Undoable: true}
	for command, want := range map[string][4]Do{
		"ls":                 {Run, Run, Ask, Refuse},
		"kubectl get pods":   {Run, Run, Ask, Refuse},
		"rm x":               {Run, Ask, Ask, Refuse},
		"make":               {Run, Ask, Ask, Refuse},
		"git push":           {Ask, Ask, Ask, Refuse},
		"touch .git/hooks/x": {Ask, Ask, Ask, Refuse},
		"cat ~/.ssh/id_rsa":  {Ask, Ask, Ask, Refuse},
		"make; gh pr list":   {Ask, Ask, Ask, Refuse},
		"rm -rf /":           {Refuse, Refuse, Refuse, Refuse},
	} {
		for i, mode := range []Mode{Undoable, Tiered, ApproveAll, DenyAll} {
			if d := Decide(Judge(command, textOnly()), Rules{Mode: mode}, able); d.Do != want[i] || d.Confine != (command == "make" && d.Do == Run) {
				t.Errorf("%s in %s: %+v, want %s", command, mode, d, want[i])
			}
		}
	}
	for command, f := range map[string]Facts{"make": {Undoable: true}, "rm x": {CanConfine: true}} {
		if d := Decide(Judge(command, textOnly()), Rules{Mode: Undoable}, f); d.Do != Ask {
			t.Errorf("%s with %+v: %s", command, f, d.Do)
		}
	}
}

func TestRules(t *testing.T) {
	allow := func(rule string) Rules { return Rules{Allow: []string{rule}} }
	noPush := Rules{Deny: []string{"git push*"}, Allow: []string{"*"}, Yes: true}
	for _, tt := range []struct {
		command string
		rules   Rules
		want    Do
	}{
		{"git push", allow("git push*"), Run},
		{"git push 2>&1 | tail", allow("git push*"), Run},
		{"FOO=1 git push", allow("git push*"), Run},
		{"git status; rm x", allow("git status*"), Ask},
		{"git status $(rm x)", allow("git status*"), Ask},
		{"git status > /etc/x", allow("git status*"), Ask},
		{"LD_PRELOAD=x git status", allow("git status*"), Ask},
		{"sudo git push", allow("git push*"), Ask},
		{"git push -f", allow("git push*"), Ask},
		{"git push -f", allow("git push -f"), Run},
		{"ls", Rules{Approve: []string{"ls*"}, Allow: []string{"ls"}}, Ask},
		{"rm -r a b", allow("rm * (in the workspace)"), Run},
		{"rm a /tmp/b", allow("rm * (in the workspace)"), Ask},
		{"cd /tmp && rm a", allow("rm * (in the workspace)"), Ask},
		{"rm .git/config", allow("rm * (in the workspace)"), Ask},
		{"git push", Rules{Yes: true}, Run},
		{"FOO=1 git push", noPush, Refuse},
		{"ls && sudo /usr/bin/git -C x push origin", noPush, Refuse},
		{`sh -c "g'i't  push"`, noPush, Refuse},
		{"echo origin | xargs git push", noPush, Refuse},
		{"echo git push", noPush, Run},
		{"kubectl -n x delete pod y", Rules{Deny: []string{"kubectl delete*"}, Yes: true}, Refuse},
		{"rm -rf /", Rules{Allow: []string{"rm -rf /"}, Yes: true}, Refuse},
		{"rm -rf /", Rules{Lifted: true, Yes: true}, Ask},
	} {
		tt.rules.Mode = Tiered
		if d := Decide(Judge(tt.command, textOnly()), tt.rules, Facts{}); d.Do != tt.want {
			t.Errorf("%s under %+v: %s (%s), want %s", tt.command, tt.rules, d.Do, d.Reason, tt.want)
		}
	}
}

func TestConnectorsNeedARuleThatNamesThem(t *testing.T) {
	v := JudgeEffect("mail__send", "", true)
	for rule, want := range map[string]Do{"": Ask, "*": Ask, "mail__*": Run, "mail__send": Run, "mail__read": Ask} {
		if d := Decide(v, Rules{Mode: Undoable, Yes: true, Allow: []string{rule}}, Facts{}); d.Do != want {
			t.Errorf("%q: %s, want %s", rule, d.Do, want)
		}
	}
	if !NamedBy([]string{"x", "mail__*"}, "mail__send") || NamedBy([]string{"mail"}, "mail__send") {
		t.Error("NamedBy is wrong")
	}
}

func TestSuggest(t *testing.T) {
	for command, want := range map[string]string{
		"git push origin": "git push *", "systemctl restart x": "systemctl restart x", "ls; npm install x": "npm install x", "make test": "make test", "go test ./...": "go test *",
		"rm x": "rm * (in the workspace)", "git add a; git add b": "git add * (in the workspace)", "rm /tmp/x": "rm /tmp/x", "rm '/tmp/a b'": "rm '/tmp/a b'", "rm $HOME/x": "rm /home/u/x", "curl x.example": "curl x.example",
		"rm /tmp/*.o": "", "rm $f": "", "rm x /tmp/x; rm y": "", "psql < a.sql": "", "tar xf a.tar": "tar xf a.tar",
		"git push -f": "", "sudo ls": "", "env make": "", "sh -c make": "make", "make; git push": "", "PATH=. make": "", "ls > /tmp/x": "", "python3 x.py": "", "find / -name x -exec rm {} +": "",
	} {
		if got := Suggest(Judge(command, textOnly())); got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
}

func TestSuggestForTools(t *testing.T) {
	write := func(file string) Verdict { return JudgeFiles("write_file", nil, []string{file}, textOnly()) }
	request := func(host string) Verdict { return JudgeEffect("http_request", "sends a request to "+host, false) }
	for rule, tt := range map[string]struct{ approved, like, unlike Verdict }{
		"write_file (in the workspace)": {write("a"), write("b"), write(".git/config")},
		"write_file /tmp/a":             {write("/tmp/a"), write("/tmp/./a"), write("/tmp/b")},
		"http_request a.example":        {request("a.example"), request("a.example"), request("b.example")},
		"mail__send":                    {JudgeEffect("mail__send", "", true), JudgeEffect("mail__send", "", true), JudgeEffect("mail__drop", "", true)},
	} {
		rules := Rules{Mode: Tiered, Allow: []string{Suggest(tt.approved)}}
		if rules.Allow[0] != rule || Decide(tt.like, rules, Facts{}).Do != Run || Decide(tt.unlike, rules, Facts{}).Do != Ask {
			t.Errorf("%q is offered in place of %q, or reaches too far or not far enough", rules.Allow[0], rule)
		}
	}
}

func TestParseMode(t *testing.T) {
	if m, err := ParseMode(" Approve_All "); m != ApproveAll || err != nil {
		t.Errorf("got %q, %v", m, err)
	}
	if _, err := ParseMode("tierd"); err == nil {
		t.Error("a misspelt mode is accepted")
	}
}
