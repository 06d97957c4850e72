package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func newRepositories(t *testing.T) *fixture {
	f := newFixture(t)
	f.need("git")
	f.free(`git init -q . && git add . && git commit -qm first && git init -q lib && git -C lib config alias.mine status
		echo '# mine' > lib/.git/hooks/pre-push && chmod 755 lib/.git/hooks/pre-push`)
	return f
}

func TestCellBlocksItsOwnRepositorysControls(t *testing.T) {
	f := newRepositories(t)
	f.free(`mkdir .husky && echo '# mine' > script && ln -s ../script .husky/pre-push && touch shared && ln .git/hooks/update.sample alias
		git config core.hooksPath .husky && git config include.path ../shared`)
	f.blamed(`echo x > .git/hooks/pre-commit`, "git's hooks")
	f.blamed(`git config core.pager planted`, "git's hooks")
	f.fails(`mv .git old || mv .git/hooks .git/old || rm .git/config || touch .husky/pre-commit || echo x >> shared || echo x >> script || echo x >> alias`)
	if o := f.passes(`git add readme && git commit -q --allow-empty -m second && git checkout -qb topic && git gc -q && git status`); o.takenBack != nil {
		t.Errorf("%+v", o)
	}
}

func TestCellTakesBackWhatGitWouldRun(t *testing.T) {
	f := newRepositories(t)
	config := f.read("lib/.git/config")
	for _, c := range []struct{ text, want string }{
		{`echo planted > lib/.git/hooks/pre-commit`, "lib/.git/hooks/pre-commit"},
		{`echo planted >> lib/.git/hooks/pre-push`, "lib/.git/hooks/pre-push"},
		{`rm -r lib/.git/hooks`, "lib/.git/hooks/pre-push"},
		{`rm -r lib/.git/hooks && ln -s "$OUT" lib/.git/hooks`, "lib/.git/hooks lib/.git/hooks/pre-push"},
		{`git -C lib config core.fsmonitor planted`, "lib/.git/config"},
		{`ln lib/.git/config notes`, "lib/.git/config"},
		{`echo planted > .git/config.worktree; echo ../planted > .git/commondir`, ".git/commondir .git/config.worktree"},
		{`git init -q a && git -C a config core.pager planted && echo planted > a/.git/hooks/post-checkout`, "a/.git/config a/.git/hooks/post-checkout"},
		{`git init -q --bare b && echo '[core] fsmonitor = planted' >> b/config`, "b/config"},
		{`git init -q c && echo planted > c/.git/hooks/pre-commit && chmod 111 c/.git/hooks c/.git c`, "c/.git/hooks/pre-commit"},
		{`mkdir d && echo "gitdir: $OUT/planted" > d/.git`, "d/.git"},
		{`git init -q e && git -C e remote add origin ext::planted`, "e/.git/config"},
		{`git init -q f && rm f/.git/config && mkfifo f/.git/config`, "f/.git/config"},
		{`git clone -q --no-hardlinks . g && git -C g config user.name Other && git worktree add -q h && git -C h status`, ""},
	} {
		o := f.passes(c.text)
		if !slices.Equal(o.takenBack, strings.Fields(c.want)) || o.note != nil {
			t.Errorf("%s: took back %q, %v", c.text, o.takenBack, o.note)
		}
		f.free(`chmod -R u+rwX . && ! grep -r planted . && test -x lib/.git/hooks/pre-push && test "$(ls "$OUT")" = file`)
		if f.read("lib/.git/config") != config || f.read("lib/.git/hooks/pre-push") != "# mine\n" {
			t.Fatalf("%s: lib is not as it was", c.text)
		}
	}
	f.free(`git -C a status && grep -rq planted "$BELAY_HOME"/sandbox/taken-back-*`)
	o := f.passes(`rm -rf lib`)
	if _, err := os.Stat(f.path("lib")); err == nil || o.takenBack != nil {
		t.Errorf("a removed repository came back: %+v", o)
	}
}

func TestCellLeavesTheUsersOwnGitWork(t *testing.T) {
	f := newRepositories(t)
	cell := f.prepare()
	f.free(`git config branch.main.remote origin`)
	if takenBack, err := cell.Finish(); takenBack != nil || err != nil {
		t.Errorf("%q, %v", takenBack, err)
	}
}

func TestCellFindsARepositoryInSettledDirectories(t *testing.T) {
	f := newFixture(t)
	f.need("git")
	f.write("a/b/c/file", "")
	defer func(was time.Duration) { racy = was }(racy)
	racy = 50 * time.Millisecond
	f.await("the directories to settle", func() bool {
		return surveyWorkspace(f.Workspace, nil, nil).listings[f.path("a/b/c")].stamp != stamp{}
	})
	o := f.passes(`git init -q a/b/c && echo x > a/b/c/.git/hooks/pre-commit && touch -r a/b a/b/c`)
	if !slices.Equal(o.takenBack, []string{"a/b/c/.git/hooks/pre-commit"}) {
		t.Errorf("%+v", o)
	}
}
