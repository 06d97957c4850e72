//go:build linux

package policy

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestWriteSetsAreNoWiderThanNeeded(t *testing.T) {
	_, c := scratch(t)
	for command, want := range map[string]string{
		"sed -i.bak s/a/b/ a.txt":                "ws/a.txt ws/a.txt.bak",
		"cp a.txt d":                             "ws/d/a.txt",
		"mv a.txt b.txt ../out":                  "out/a.txt out/b.txt ws/a.txt ws/b.txt",
		"mkdir -p n1/n2/n3":                      "ws/n1",
		"rm [ab].txt":                            "ws/a.txt ws/b.txt",
		"touch {x,y} ~/z":                        "home/z ws/x ws/y",
		"cd d && echo > n":                       "ws/d/n",
		"echo > lfile.txt":                       "out/o.txt",
		"rm lfile.txt":                           "ws/lfile.txt",
		"touch lout/../n":                        "out/n",
		"sudo tee ../out/o.txt < a.txt":          "out/o.txt",
		"sudo sh -c 'echo > ../out/o.txt'":       "out/o.txt",
		"find d/e -name '*.log' -delete":         "ws/d/e",
		`for f in ?.txt; do mv $f ${f%.*}; done`: "ws/a ws/a.txt ws/b ws/b.txt",
	} {
		v := Judge(command, c)
		if got := strings.ReplaceAll(strings.Join(v.Writes, " "), path.Dir(c.Dir)+"/", ""); got != want || v.Hidden || v.Sudo != strings.HasPrefix(command, "sudo") {
			t.Errorf("%s writes %s (hidden %v, sudo %v), want %s", command, got, v.Hidden, v.Sudo, want)
		}
	}
}

func TestLinksAndOddNames(t *testing.T) {
	_, c := scratch(t)
	check(t, c, examples{"echo > lfile.txt": Escapes, "rm lout": Contained, "rm -r lout/": Escapes, "cp a.txt lout": Escapes, "touch dangling": Escapes, "cd lout && rm a.txt": Escapes, "rm -rf .*": Contained, "sed s/a/b/ *": Read})
	if v := Judge("touch x; mv a.txt lo*", c); !v.HiddenOutside {
		t.Errorf("a destination that may be a link: %+v", v)
	}
	must(t, os.WriteFile(c.Dir+"/-i", nil, 0o644))
	check(t, c, examples{"sed s/a/b/ *": confined, "sed s/a/b/ ./*": Read, "sed s/a/b/ *.txt": Read, "cat *": Read})
	must(t, os.Symlink("/dev/sdz", c.Dir+"/disk"))
	must(t, os.Symlink(c.Home, c.Dir+"/h"))
	check(t, c, examples{"cat a.txt > disk": Catastrophic, "rm -rf h/": Catastrophic, "rm -rf h": Contained, "rm -rf $(realpath h)": Catastrophic, "rm $(readlink -f lfile.txt)": Escapes})
	must(t, os.Symlink(c.Home+"/.aws/credentials", c.Dir+"/key"))
	if !Judge("cat key", c).Credentials || !JudgeFiles("read_file", []string{"key"}, nil, c).Credentials {
		t.Error("a link hides credentials")
	}
}

func TestProgramsThatShadowKnownOnes(t *testing.T) {
	_, c := scratch(t)
	must(t, os.WriteFile(c.Dir+"/d/ls", nil, 0o755))
	for _, dir := range []string{"d", c.Dir + "/d", c.Dir + "/lin"} {
		c.Env["PATH"] = dir + ":/usr/bin"
		check(t, c, examples{"ls": confined, "env ls": confined, "cat a.txt": Read, "/bin/ls": Read, "d/ls": confined, "cp a.txt d/cat; cat": confined, "touch x; cat x": Contained})
	}
}

func TestGitDistrustsWhatTheProjectCanSupply(t *testing.T) {
	_, c := scratch(t)
	must(t, os.MkdirAll(c.Dir+"/.git/hooks", 0o755))
	must(t, os.WriteFile(c.Dir+"/d/HEAD", nil, 0o644))
	check(t, c, examples{"git log": Read, "git -C d/e log": confined, "cd lin && git status": confined, "git -C lout commit": Escapes, "touch empty/HEAD; git -C empty log": confined})
	if v := Judge("git commit -m x", c); v.Blind || !v.Hidden || v.HiddenOutside {
		t.Errorf("without hooks: %+v", v)
	}
	must(t, os.WriteFile(c.Dir+"/.git/hooks/pre-commit", nil, 0o755))
	if v := Judge("git commit -m x", c); !v.Blind || !v.HiddenOutside {
		t.Errorf("with a hook: %+v", v)
	}
	c.Dir, c.Workspace = c.Dir+"/empty", c.Dir+"/empty"
	check(t, c, examples{"git reset --hard": Escapes, "git init": Contained})
}

func TestReadingOnAnotherMachineTakesOneRoundTripAtMost(t *testing.T) {
	_, c := scratch(t)
	c.BelayHome, c.Env["PATH"] = "", "/home/u/bin:/usr/bin"
	for _, command := range []string{"ls -l", "cd d && ls", "cat a.txt b.txt | sort | head", "git status", "grep -r x . 2>/dev/null", "find . -name '*.go'", "systemctl status x", "wc -l *.txt"} {
		calls := 0
		c.Files = disk{&calls}
		if v := Judge(command, c); v.Class != Read || calls > 1 {
			t.Errorf("%s is %s after %d calls", command, v.Class, calls)
		}
	}
}

func TestFileTools(t *testing.T) {
	_, c := scratch(t)
	for file, want := range map[string]Class{"a.txt": Contained, "lfile.txt": Escapes, "~/x": Escapes, "../out/x": Escapes, "/dev/sda": Catastrophic, "a\x01*": Contained} {
		if v := JudgeFiles("write_file", nil, []string{file}, c); v.Class != want {
			t.Errorf("%q is %s, want %s", file, v.Class, want)
		}
	}
	if v := JudgeFiles("write_file", nil, []string{"n1/n2/f"}, c); !slices.Equal(v.Writes, []string{c.Dir + "/n1"}) || v.Hidden {
		t.Errorf("missing parents: %+v", v)
	}
	if !JudgeFiles("write_file", nil, []string{".git/hooks/pre-commit"}, c).Protected {
		t.Error("a hook is not protected")
	}
}

func TestUnnamedWritesDoNotReachGitUnconfined(t *testing.T) {
	_, c := scratch(t)
	must(t, os.MkdirAll(c.Dir+"/.git/hooks", 0o755))
	must(t, os.MkdirAll(c.Dir+"/lib/nested/.git", 0o755))
	must(t, os.WriteFile(c.Dir+"/.git/hooks/lint.sh", nil, 0o755))
	const edit = " -exec sed -i s/a/b/ {} +"
	for command, want := range map[string]Do{
		"find ." + edit: Ask, "find . -name config" + edit: Ask, "find . -iname 'PRE-*'" + edit: Ask, "find . -name '*.sh'" + edit: Ask, "find lib -type f" + edit: Ask,
		"find . ! -name '*.go'" + edit: Ask, "find . -name '*.go' -o -type f" + edit: Ask, "find ." + edit + " -name '*.go'": Ask, "find . -print0 -name '*.go' | xargs -0 sed -i p": Ask,
		"sed -i s/a/b/ **/config": Ask, "git init d && find d" + edit: Ask, "rsync -a lib/nested/ .": Ask,
		"find . -name '*.go'" + edit: Run, "find d -type f" + edit: Run, "find . -type f -not -path '*/.git/*'" + edit: Run, "find . -name '*.go' -print0 | xargs -0 sed -i.bak p": Run,
		"find . -name '*.o' -delete": Run, "rsync -a d/ empty": Run,
	} {
		v := Judge(command, c)
		if d := Decide(v, Rules{Mode: Undoable}, Facts{Undoable: true}); d.Do != want || v.Class != Contained {
			t.Errorf("%s is %s, and with no confinement: %s (%s), want %s", command, v.Class, d.Do, d.Reason, want)
		}
		if d := Decide(v, Rules{Mode: Undoable}, Facts{Undoable: true, CanConfine: true}); d.Do != Run || want == Ask && !d.Confine {
			t.Errorf("%s with confinement: %+v", command, d)
		}
	}
	v := Judge("find ."+edit, c)
	for _, tt := range []struct {
		rule string
		able bool
		want Decision
	}{{"find *", false, Decision{Do: Ask}}, {"find *", true, Decision{Do: Run, Confine: true}}, {"find ." + edit, false, Decision{Do: Run}}} {
		if d := Decide(v, Rules{Mode: Tiered, Allow: []string{tt.rule}}, Facts{CanConfine: tt.able}); d.Do != tt.want.Do || d.Confine != tt.want.Confine {
			t.Errorf("%+v: %+v", tt, d)
		}
	}
}
