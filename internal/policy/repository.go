package policy

import (
	"path"
	"slices"
	"strings"

	"belay/internal/host"
)

// ancestors are the real directory and those above it, as far as the workspace's root.
func (c *call) ancestors() []string {
	dir := c.sc.dir()
	if dir != "" && dir != c.Workspace {
		dir = c.settle(dir, follows)
	}
	var dirs []string
	for dir != "" {
		if dirs = append(dirs, dir); dir == c.Workspace || dir == path.Dir(dir) || !c.inWorkspace(path.Dir(dir)) {
			break
		}
		dir = path.Dir(dir)
	}
	return dirs
}

// checkRepository allows for git's taking any directory with a HEAD file for a repository, and obeying the config beside it.
func (c *call) checkRepository() {
	if c.sc.dir() == "" {
		c.hidden("runs in a directory that the text does not show")
	}
	for _, dir := range c.ancestors() {
		if path.Base(dir) != ".git" && c.inWorkspace(dir) && (c.files.exists(dir+"/HEAD") || c.madeHead) {
			c.hidden("runs in what looks like a bare repository, whose settings can run programs")
		}
	}
	// What has just been unpacked or moved may be one.
	if dir := path.Clean(c.sc.dir()); slices.ContainsFunc(c.unsettled, func(p string) bool { return host.Within(dir, p) && dir != c.Workspace }) {
		c.hidden("runs in a directory that the command itself has filled")
	}
}

// gitChanges judges a change to the repository that the call runs in.
func gitChanges(c *call) {
	c.checkOptions()
	c.wrote = true
	dirs := c.ancestors()
	if len(dirs) == 0 || !c.inWorkspace(dirs[0]) {
		c.found(untold(c.name + " changes a repository outside the workspace"))
		return
	}
	root := slices.IndexFunc(dirs, func(dir string) bool { return c.files.exists(dir + "/.git") })
	if root < 0 && c.Files != nil && !strings.HasSuffix(c.name, " init") {
		for dir := dirs[len(dirs)-1]; dir != path.Dir(dir); {
			if dir = path.Dir(dir); c.files.exists(path.Join(dir, ".git")) {
				c.found(untold(c.name + " changes a repository that is larger than the workspace"))
				return
			}
		}
	}
	c.found(Verdict{Class: Contained, Reason: c.name + " changes the repository", Hidden: true})
	if root >= 0 && !like(c.name, "*add *rm *mv *clean *config *init *remote *apply") && c.hasHooks(dirs[root]) {
		c.found(Verdict{Blind: true, HiddenOutside: true})
	}
	if !like(c.name, "*add *commit *branch *tag *config *init *remote *rm *clean") {
		c.unsettle(dirs[len(dirs)-1])
	}
}

// hasHooks reports whether git may run hooks here. Hooks usually run the project's own scripts, which anyone may have edited.
func (c *call) hasHooks(root string) bool {
	hooks, _ := c.files.list(root + "/.git/hooks")
	top, _ := c.files.list(root)
	return slices.ContainsFunc(hooks, func(e host.Entry) bool { return !strings.HasSuffix(e.Name, ".sample") }) ||
		slices.ContainsFunc(top, func(e host.Entry) bool {
			return like(e.Name, ".husky .*hooks githooks git-hooks .pre-commit-config.yaml *lefthook.y*ml")
		})
}
