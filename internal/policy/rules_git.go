package policy

import (
	"slices"
	"strings"
)

func gitRules() []rule {
	return []rule{{names: "git", valued: "-C -c --git-dir --work-tree --namespace --config-env", inOrder: true, does: git, examples: examples{
		"git -C lib status": Read, "git log --oneline -- -o": Read, "git diff $(git merge-base a b)": Read, "git branch -avv": Read, "git branch --contains x": Read, "git tag -l 'v*'": Read, "git stash list": Read,
		"git config user.name": Read, "git remote -v": Read, "git clean -nd": Read, "git -c color.ui=never log": Read, "git -C /srv/x log": Read,
		"git commit --help": Read, "git tag -v v1": Read, "git sparse-checkout list": Read, "git sparse-checkout set a": Contained, "git replace a b": Contained, "git show $(git log -1 --format=%H)": Read, "git show $(git log -1 --format=%s)": confined,
		"git config core.pager ./x --get": Contained, "git stash -- list": Contained, "git stash -q show": Contained,
		"git add -A": Contained, "git commit -m --dry-run": Contained, "git reset --hard": Contained, "git branch x": Contained, "git branch -D x": Contained, "git stash": Contained, "git tag v1": Contained,
		"git config user.name x": Contained, "git diff --output=d": Contained, "git clean -fdx": Contained, "git ls-files | xargs rm": Contained, "git init": Contained,
		"git -c core.pager=./x log": confined, "git grep -O./x a": confined, "git log -p --ext-diff": confined, "git rebase -x make main": confined, "git bisect run make": confined, "git st": confined, "GIT_DIR=x git log": confined,
		"git push": Escapes, "git fetch": Escapes, "git -C .. commit": Escapes, "git config --global a.b c": Escapes, "git worktree add ../w": Escapes, "git init /tmp/x": Escapes, "git remote show origin": Escapes,
		"git archive --remote=x HEAD": Escapes, "git --work-tree=/ checkout .": Escapes,
		"git merge -s ours a": Contained, "git merge -s ./x a": confined, "git mv a b": Contained, "git mv a src/": Contained, "git mv a ../b": Escapes, "git read-tree --index-output=/tmp/x HEAD": Escapes, "git repack -d --cruft --expire-to=/tmp/x": Escapes,
	}}}
}

// Settings that -c may give without making git run or write anything.
const gitPlainSettings = `color.* user.name=* user.email=* core.quotepath=* core.abbrev=* core.pager=cat core.pager= pager.*=false advice.* log.date=* log.decorate=* diff.renames=* diff.noprefix=* diff.algorithm=*
	commit.gpgsign=false core.autocrlf=* core.filemode=* init.defaultbranch=* core.editor=true status.* grep.*`

func git(c *call) {
	c.checkOptions()
	for _, dir := range c.values("-C") {
		c.sc = c.moved(dir)
	}
	if !c.only("-C -c -P -p -v --no-pager --paginate --no-optional-locks --literal-pathspecs --no-replace-objects --version --help -h --html-path --man-path --info-path") ||
		slices.ContainsFunc(c.values("-c"), func(a arg) bool { return !like(strings.ToLower(a.s), gitPlainSettings) }) {
		c.hidden("is given settings that can make it run a program")
	}
	if len(c.operands) == 0 {
		return
	}
	elsewhere, verb := c.has("--git-dir --work-tree") || c.Env["GIT_DIR"]+c.Env["GIT_WORK_TREE"]+c.Env["GIT_INDEX_FILE"] != "", c.operand(0)
	c.alsoKnownAs(c.operands)
	if len(c.opts) == 0 && c.part.Kind == "git" {
		c.part.Kind += " " + verb
	} else {
		c.part.Kind = ""
	}
	c.name += " " + show(verb)
	c.options = parseOptions(c.from(1), gitValued(verb), verb == "config")
	c.checkRepository()
	if len(c.args) == 2 && c.args[1].s == "--help" { // git shows the manual, or what an alias stands for
		return
	}
	defer gitPrintsNames(c, verb)
	gitVerb(verb)(c)
	if elsewhere && c.wrote {
		c.found(untold(c.name + " changes a repository elsewhere"))
	}
}

// gitPrintsNames is for calls that print only commits' hashes, or a branch's name.
func gitPrintsNames(c *call, verb string) {
	format, _ := c.last("--format --pretty")
	if verb == "branch" && len(c.args) == 2 && c.surely("--show-current") ||
		verb == "log" && among(format.s, "%H %h format:%H format:%h") && c.only("--format --pretty -1 -n --max-count --reverse") && !slices.ContainsFunc(c.args, func(a arg) bool { return !a.known() }) {
		printsName(c)
	}
}

func gitValued(verb string) string {
	switch verb {
	case "commit", "stash", "notes":
		return "-m --message -F --file --author --date"
	case "merge":
		return "-m --message -F --file -s --strategy -X"
	case "tag", "branch":
		return "--sort --format --points-at -n?"
	case "config":
		return "-f --file --type --default --blob"
	case "clean":
		return "-e --exclude"
	case "grep":
		return "-e -f -A -B -C -O?"
	case "archive", "format-patch":
		return "-o --output --output-directory --format --prefix"
	case "fast-export":
		return "--export-marks"
	case "init":
		return "-b --initial-branch"
	}
	return "--output -S? -G? -L? -O?"
}

func gitVerb(verb string) effect {
	network := affects("uses the network")
	switch {
	case among(verb, "rev-parse merge-base rev-list describe"):
		return func(c *call) {
			if gitReads(c); c.only("--short --verify --abbrev-ref --count -n --max-count --tags --abbrev --always -1") && !slices.ContainsFunc(c.args, func(a arg) bool {
				return like(a.s, "-- /* *../* *:* *.. ..*") || !a.known() || strings.ContainsAny(a.s, " \t\n")
			}) {
				printsName(c)
			} else if len(c.args) == 1 && c.has("--show-toplevel") {
				c.prints(markUsers + "\n")
			}
		}
	case verb == "ls-files":
		return func(c *call) {
			if c.only("-z -m -o -d -c -i --others --modified --deleted --cached --ignored --exclude-standard") && !slices.ContainsFunc(c.operands, func(a arg) bool { return like(a.s, ":* /* *..*") || !a.known() }) {
				c.listsBelow(nil)
			}
		}
	case among(verb, `status log show diff diff-tree diff-index diff-files blame annotate shortlog whatchanged ls-tree cat-file show-ref show-branch for-each-ref name-rev count-objects cherry range-diff
		check-ignore check-attr check-ref-format check-mailmap verify-commit verify-tag verify-pack var version patch-id stripspace show-index get-tar-commit-id column pack-redundant`):
		return gitReads
	case among(verb, "checkout switch restore reset cherry-pick revert am commit add stage rm gc prune repack pack-refs update-ref update-index read-tree write-tree commit-tree update-server-info prune-packed mktag mktree unpack-objects unpack-file"):
		return all(on("--strategy", onlyBuiltinStrategy), on("--index-output --expire-to --filter-to", affects("may write outside the repository")), gitChanges)
	case verb == "merge":
		return all(on("-s --strategy", onlyBuiltinStrategy), gitChanges)
	case verb == "mv":
		return all(gitChanges, gitMoves)
	case among(verb, "fetch pull clone ls-remote send-email request-pull svn p4 daemon instaweb imap-send"):
		return network
	}
	if e := gitOwnVerbs(network)[verb]; e != nil {
		return e
	}
	return func(c *call) { c.hidden("may be an alias or another program") }
}

func gitOwnVerbs(network effect) verbs {
	configures := all(gitChanges, func(c *call) { c.write(arg{s: ".git/config"}, content) })
	return verbs{
		"push":            all(touches("changes a remote repository"), on("-f --force* --mirror -d --delete --prune", risks("can destroy history on the remote")), onWord("+* :*", risks("can destroy history on the remote"))),
		"grep":            all(gitReads, on("-O --open-files-in-pager", runsCode)),
		"help":            on("-w --web -i --info", runsCode),
		"checkout-index":  all(gitChanges, on("--prefix", affects("may write outside the repository"))),
		"fast-export":     writesTo("--export-marks"),
		"merge-tree":      gitChanges,
		"rerere":          gitByVerb("status diff remaining", gitChanges),
		"sparse-checkout": gitByVerb("list", gitChanges),
		"commit-graph":    gitByVerb("verify", runsCode),
		"replace":         gitLists("--format"),
		"merge-file":      unless("-p --stdout", func(c *call) { gitChanges(c); writesOperands(content)(c) }),
		"bundle": byVerb(verbs{"verify list-heads": nothing, "unbundle": gitChanges, "create": func(c *call) {
			for _, a := range c.from(1)[:min(1, len(c.from(1)))] {
				c.write(a, content)
			}
		}}, runsCode),
		"fsck":         on("--lost-found", gitChanges),
		"hash-object":  on("-w", gitChanges),
		"symbolic-ref": all(beyondOperands(1, gitChanges), on("-d --delete", gitChanges)),
		"clean":        unless("-n --dry-run", gitChanges),
		"rebase":       all(gitChanges, on("-x --exec -i --interactive --edit-todo -s --strategy", runsCode)),
		"apply": func(c *call) {
			if c.checkOptions(); !c.surely("--check --stat --numstat --summary") || c.has("--apply --build-fake-ancestor") {
				all(gitChanges, on("--unsafe-paths --build-fake-ancestor", affects("may write outside the repository")))(c)
			}
		},
		"branch": gitLists("-a -r -v -q -i --all --remotes --verbose --show-current --sort --format --color --no-color --column --no-column --abbrev --no-abbrev"),
		"tag": func(c *call) {
			if !c.has("-v --verify") || !c.only("-v --verify") {
				gitLists("-n -i --sort --format --color --column")(c)
			}
			c.checkOptions()
		},
		"stash":  gitByVerb("list show", gitChanges),
		"reflog": func(c *call) { gitReads(c); onWord("expire delete drop write *"+markData+"*", gitChanges)(c) },
		"notes":  gitByVerb(". list show", gitChanges),
		"bisect": byVerb(verbs{"log": nothing, "start good bad new old skip reset": gitChanges}, runsCode),
		"remote": func(c *call) {
			c.switches = "-v"
			byVerb(verbs{". get-url show+.": nothing, "add remove rm rename set-url set-branches": all(configures, on("-f --fetch", network))}, network)(c)
		},
		"submodule": byVerb(verbs{". status summary": nothing, "foreach": runsCode}, network),
		"worktree":  byVerb(verbs{"list": nothing, "prune lock unlock": gitChanges}, affects("changes another working tree")),
		"lfs":       byVerb(verbs{"ls-files status env version": nothing}, network),
		"config":    func(c *call) { gitConfig(c, configures) },
		"archive":   all(writesTo("-o --output"), on("--remote --exec", network)),
		"init": func(c *call) {
			if len(c.operands) > 0 {
				c.write(c.operands[0], parents|follows)
				c.sc = c.moved(c.operands[0])
			}
			all(gitChanges, beyondOptions("-q --quiet -b --initial-branch --bare", affects("sets up a repository from elsewhere")))(c)
		},
		"format-patch": func(c *call) {
			dir, given := c.last("-o --output-directory")
			if writesTo("--output")(c); !given {
				dir.s = "."
			}
			if !c.surely("--stdout") {
				c.unpacks(dir)
			}
		},
		"filter-branch": all(runsCode, gitChanges),
		"credential":    all(showsSecrets, network),
		"maintenance":   affects("may schedule jobs"),
	}
}

// gitMoves guards git mv's destination: git renames the file first, and only then finds that it cannot track it there.
func gitMoves(c *call) {
	if n := len(c.operands); n > 1 {
		c.write(c.operands[n-1], fills)
	}
}

func onlyBuiltinStrategy(c *call) {
	if s, _ := c.last("-s --strategy"); !among(s.s, "ours ort recursive resolve octopus subtree") {
		runsCode(c)
	}
}

func gitReads(c *call) {
	writesTo("--output")(c)
	if c.has("--ext-diff") {
		runsCode(c)
	}
	if c.has("--no-index") || strings.HasSuffix(c.name, " diff") {
		for _, a := range c.operands {
			if like(a.s, "/* ../*") {
				c.read(a)
			}
		}
	}
}

func gitByVerb(reading string, otherwise effect) effect {
	return func(c *call) {
		if len(c.opts) > 0 && c.opts[0].before == 0 {
			otherwise(c) // after an option, the word is an operand
		}
		byVerb(verbs{reading: gitReads}, otherwise)(c)
	}
}

// gitLists is for branch and tag, which list unless they are given a name or another option.
func gitLists(harmless string) effect {
	const filters = "-l --list --contains --no-contains --merged --no-merged --points-at"
	return func(c *call) {
		if c.checkOptions(); !c.only(harmless+" "+filters) || len(c.operands) > 0 && !c.surely(filters) {
			gitChanges(c)
		}
	}
}

func gitConfig(c *call, configures effect) {
	c.checkOptions()
	reads := c.surely("-l --list --get --get-all --get-regexp --get-urlmatch") || among(c.operand(0), "get list") ||
		len(c.operands) == 1 && strings.Contains(c.operand(0), ".") && c.operands[0].pattern == "" && c.only("--global --local --system --show-origin --show-scope --bool --int --type -f --file")
	file, named := c.last("-f --file")
	switch {
	case reads:
		c.read(file)
	case named:
		c.write(file, content)
	case c.has("--global"):
		c.write(arg{s: c.Home + "/.gitconfig"}, content)
		c.write(arg{s: c.Home + "/.config/git/config"}, content)
	case c.has("--system"):
		c.write(arg{s: "/etc/gitconfig"}, content)
		c.found(Verdict{Hidden: true, HiddenOutside: true})
	default:
		configures(c)
	}
	on("-e --edit", runsCode)(c)
}
