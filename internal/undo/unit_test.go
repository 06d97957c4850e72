//go:build linux

package undo

import (
	"strings"
	"testing"
)

const repo = "git init -qb main; echo '*.log' > .gitignore; echo 1 > a; git add .; git commit -qm one; echo only > x.log;"

func TestGit(t *testing.T) {
	needs(t, "git")
	t.Parallel()
	for _, script := range []string{"git reset -q --hard", "git clean -qffdx", "git commit -qam two", "rm -rf .git", "git gc -q", "git stash drop -q"} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t, repo+"echo s > a; git stash -q; echo 2 > a; git add a; echo 3 > a; git init -q nested")
			w.roundTrip(whole, script)
			w.prints("git fsck --no-dangling; git stash list | wc -l; git show :a", "1 2")
		})
	}
}

func TestGitAfterTheUser(t *testing.T) {
	needs(t, "git")
	t.Parallel()
	for _, user := range []string{"echo 3 > b; git add b; git commit -qm mine", "git branch mine", "echo 3 > b; git add b"} {
		t.Run(user, func(t *testing.T) {
			w := newWorld(t, repo)
			w.act(whole, "echo 2 > a; git commit -qam two")
			w.sh(user)
			const state = "git fsck --no-dangling; git show-ref; git ls-files -s; find .git -type f | sort"
			mine := w.sh(state)
			w.undo(".git")
			w.prints(state+"; cat a", strings.Join(strings.Fields(mine), " ")+" 1")
			w.undoWith(w.forced())
			w.prints("git fsck --no-dangling; git log --format=%s main", "one")
			w.redo()
			w.prints(state, strings.Join(strings.Fields(mine), " "))
		})
	}
}

func TestObjectsThatTheUserStaged(t *testing.T) {
	needs(t, "git")
	w := newWorld(t, repo+"git clone -q . ../out/other; cd ../out/other; echo 2 > a; git commit -qam two")
	w.roundTrip(whole, "git fetch -q ../out/other main:other")
	w.redo()
	w.sh("git restore --staged --source other a")
	w.undo(".git")
	w.prints("git fsck; git show :a", "2")
}

func TestRefreshedIndex(t *testing.T) {
	needs(t, "git")
	for _, version := range []string{"2", "4"} {
		w := newWorld(t, repo+"git update-index --index-version "+version)
		w.act(whole, "echo 2 > a; git commit -qam two")
		const refresh = "cp .git/index ../../old; git status -s; ! cmp -s .git/index ../../old"
		w.sh("touch -d 2001-01-01 .gitignore")
		if r := w.act(whole, refresh); r.Summary() != "" {
			t.Errorf("a refresh counts as a change: %s", r.Summary())
		}
		w.undo()
		w.prints("git log --format=%s; git status -s", "one")
	}
}

func TestGitDirectoryElsewhere(t *testing.T) {
	needs(t, "git")
	for name, setup := range map[string]string{
		"worktree":  "cd ../out;" + repo + "git worktree add -q ../ws",
		"submodule": repo + "mv .git ../out/module; echo 'gitdir: ../out/module' > .git",
		"symlink":   repo + "mv .git ../out/module; ln -s ../out/module .git",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, setup)
			w.roundTrip(whole, "echo 2 > a; git commit -qam two")
			w.prints("git fsck; git log --format=%s", "one")
		})
	}
}

func TestDatabase(t *testing.T) {
	const header = `printf 'SQLite format 3\0' > app.db;`
	w := newWorld(t, header+"echo 1 > app.db-wal; echo 1 > app.db-shm")
	w.roundTrip(paths("app.db"), "echo 2 >> app.db; rm app.db-wal app.db-shm")

	w.act(paths("app.db"), "echo 2 >> app.db")
	w.sh("echo reader > app.db-shm")
	w.undo()
	w.prints("wc -c < app.db; cat app.db-shm", "16 1")

	w.act(whole, "echo 2 >> app.db")
	w.sh("echo mine >> app.db-wal")
	mine := w.fingerprint()
	w.undo("app.db")
	w.isAt(mine, "after a conflict")
	w.undoWith(w.forced())
	w.prints("wc -c < app.db; cat app.db-wal", "16 1")
	w.redo()
	w.isAt(mine, "after redo")
}
