package policy

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"belay/internal/host"
)

// picked stands for a path below a directory that is none of git's hooks or configuration.
const picked = markBelow + markBelow

// maxSearched is how many directories are listed in search of a repository.
const maxSearched = 300

// The names, in and around a .git, that decide what git runs.
const gitControls = `.git config config.worktree commondir hooks applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg post-commit pre-rebase post-checkout
	post-merge pre-push pre-receive update proc-receive post-receive post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman post-index-change`

// sweeps reports whether filling the files that rest stands for, below dir, may fill a protected one.
func (c *call) sweeps(dir, rest string) bool {
	if !strings.ContainsAny(rest, markBelow+markLoose) {
		return false
	}
	if c.Home != "" && host.Within(c.Home, dir) || c.BelayHome != "" && host.Within(c.BelayHome, dir) {
		return true
	}
	// What is added to a picked name, as for a backup, makes no hook of it.
	return (!strings.Contains(rest, picked) || strings.Contains(rest, "/")) && c.holdsRepository(dir)
}

// holdsRepository reports whether there may be a .git at or below a path.
func (c *call) holdsRepository(top string) bool {
	if top == "" || strings.ContainsAny(top, marks) || !c.local() || slices.ContainsFunc(c.parts, func(p Part) bool { return p.Hidden }) {
		return true
	}
	if e, err := c.files.stat(top); err == nil && !e.Mode.IsDir() {
		return false
	}
	dirs := []string{top}
	for i := 0; i < len(dirs); i++ {
		entries, err := c.files.list(dirs[i])
		if err != nil && !errors.Is(err, fs.ErrNotExist) || len(dirs) > maxSearched {
			return true
		}
		for _, e := range entries {
			if strings.EqualFold(e.Name, ".git") {
				return true
			}
			if e.Mode.IsDir() {
				dirs = append(dirs, path.Join(dirs[i], e.Name))
			}
		}
	}
	return false
}

// leavesOutGit reports whether none of git's hooks or configuration passes one of find's tests.
func (c *call) leavesOutGit(test string, value arg, negated bool) bool {
	if negated {
		return among(test, "-path -ipath -wholename") && among(value.s, "*/.git/* */.git* *.git* *.git/* */.*")
	}
	if !among(test, "-name -iname") || !value.known() || value.pattern != "" || value.s == "" {
		return false
	}
	names := strings.Fields(gitControls)
	if c.local() && c.Workspace != "" {
		hooks, _ := c.files.list(c.Workspace + "/.git/hooks") // a hook may call its neighbours
		for _, e := range hooks {
			names = append(names, strings.ToLower(e.Name))
		}
	}
	return !slices.ContainsFunc(names, func(name string) bool { return globFits(strings.ToLower(value.s), name) })
}
