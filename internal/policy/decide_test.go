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
		"git push origin": "git push *", "systemctl restart x": "systemctl restart *", "ls; npm install x": "npm install *", "make test": "make *",
		"git push -f": "", "sudo ls": "", "env make": "", "sh -c make": "make *", "make; git push": "", "PATH=. make": "", "ls > /tmp/x": "", "python3 x.py": "", "find / -name x -exec rm {} +": "",
	} {
		if got := Suggest(Judge(command, textOnly())); got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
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
