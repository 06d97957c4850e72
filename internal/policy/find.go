package policy

import (
	"path"
	"slices"
	"strings"
)

// The words of find's expressions that change nothing.
const (
	findNarrowing = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer* -anewer -cnewer -mtime -atime -ctime -Btime -mmin -amin -cmin -Bmin -used -size -perm
		-user -group -uid -gid -inum -links -samefile -fstype -context -flags`
	findValued   = "-type -xtype -maxdepth -mindepth -regextype -printf -D"
	findSwitches = `-print -print0 -ls -prune -quit -depth -d -xdev -mount -daystart -noleaf -true -false -readable -writable -executable -empty -nouser -nogroup -follow -warn -nowarn
		-ignore_readdir_race -a -and -o -or -not ! ( ) , -H -L -P -E -X -s -x -O* -help --help -version --version`
)

// A search is what find's arguments ask for.
type search struct {
	roots    []arg
	narrowed bool // some test picks among the files
	few      bool // it finds only directories, or only down to some depth
	files    bool // it finds no directories
	skipRoot bool
	wanders  bool // it follows links, or takes its roots from a file
	plain    bool // it prints nothing but paths
	avoids   bool // a test before the first action leaves out git's hooks and configuration
	branches bool // a file may be found that fails a test
	printed  bool // paths were printed before the tests that follow
	negated  bool // the last word was ! or -not
	secret   arg  // a test that picks credentials by their name
	actions  []func(found arg)
}

func find(c *call) {
	s := search{plain: true}
	args := c.args
	for len(args) > 0 && like(args[0].s, "-H -L -P -E -X -s -x -d -O* --") {
		s.wanders, args = s.wanders || args[0].s == "-L", args[1:]
	}
	for len(args) > 0 && !like(args[0].s, "-* ! (") {
		if c.mayBeOption(args[0]) {
			c.hidden("takes arguments that the text does not show, and they could be actions")
		}
		s.roots, args = append(s.roots, args[0]), args[1:]
	}
	if len(s.roots) == 0 {
		s.roots = []arg{{s: "."}}
	}
	for len(args) > 0 {
		word := args[0]
		args = c.findWord(&s, word, args[1:])
		s.negated = among(word.s, "! -not") && !s.negated
	}
	if s.secret.s != "" && len(s.actions) > 0 {
		c.found(Verdict{Credentials: true, Reason: "find acts on " + show(s.secret.s) + ", which holds credentials"})
	}
	s.narrowed = s.narrowed || len(s.actions) > 1 // one may be a test for the next
	if s.wanders {
		s.roots = append(s.roots, arg{s: "./" + markUsers})
	}
	var listing strings.Builder
	for _, root := range s.roots {
		for _, found := range c.findResults(s, root, len(s.actions) > 0) {
			listing.WriteString(found.s + "\n")
			for _, act := range s.actions {
				c.repeatedly(func() { act(found) })
			}
		}
	}
	c.out.text, c.out.known = listing.String(), s.plain
}

// findResults stands for all that a search may find at one root.
func (c *call) findResults(s search, root arg, exact bool) []arg {
	roots := []arg{root.vague()}
	if exact {
		roots = c.glob(root, c.sc.dir())
	}
	if dir := c.vitalEntries(root, c.sc); dir != "" {
		roots = append(roots, root.renamed(dir))
	}
	var out []arg
	for _, r := range roots {
		below := r.renamed(strings.TrimSuffix(r.s, "/") + "/" + markBelow)
		if s.avoids && !s.branches {
			below.s += markBelow // see picked
		}
		abs := join(c.sc.dir(), r.s)
		switch vital := abs != "" && c.vital(path.Clean(abs)) != ""; {
		case vital && !s.narrowed && s.few:
			out = append(out, r.renamed(strings.TrimSuffix(r.s, "/")+"/"+everyEntry))
		case vital && !s.narrowed:
			out = append(out, below.renamed(below.s+everything))
		case vital || path.Base(r.s) == "." || s.skipRoot || abs != "" && path.Clean(abs) == c.Workspace:
			out = append(out, below)
		default:
			out = append(out, r, below)
		}
	}
	return out
}

// everything follows a mark for a path to say that no file there is left out.
const everything = markName + markBelow

// everyEntry stands for each name in one directory, with none left out.
const everyEntry = markLoose + markName + markName

// findWord judges one word of an expression, and returns the words after it and its values.
func (c *call) findWord(s *search, word arg, rest []arg) []arg {
	value := arg{}
	if len(rest) > 0 {
		value = rest[0]
	}
	switch w := word.s; {
	case like(w, findNarrowing), among(w, findValued):
		// Links, directories alone or one level of files are not everything, unless rm -r takes it from there.
		special := among(w, "-type -xtype") && !strings.ContainsAny(value.s, "fd")
		s.few = s.few || among(w, "-type -xtype") && value.s == "d" && !s.negated || w == "-maxdepth"
		s.files = s.files || among(w, "-type -xtype") && (value.s == "f" && !s.negated || value.s == "d" && s.negated)
		s.narrowed = s.narrowed || !among(w, findValued) && value.s != "*" || special && !s.negated || s.few && s.files && !s.branches
		s.skipRoot = s.skipRoot || w == "-mindepth" && value.s != "0"
		s.plain = s.plain && w != "-printf"
		s.avoids = s.avoids || len(s.actions) == 0 && !s.printed && c.leavesOutGit(w, value, s.negated)
		if among(w, "-name -iname -path -ipath") && c.isCredentials("/"+path.Base(strings.Trim(value.s, "*")), false) {
			s.secret = value
		}
		if value.split || value.pattern != "" && c.mayBeOption(value) {
			c.hidden("takes arguments that the text does not show, and they could be actions")
		}
		return rest[min(1, len(rest)):]
	case like(w, findSwitches):
		s.narrowed = s.narrowed || among(w, "-empty -nouser -nogroup -false -executable -quit") || s.negated && among(w, "-readable -writable")
		s.wanders = s.wanders || among(w, "-follow -L")
		s.plain = s.plain && w != "-ls"
		s.branches, s.printed = s.branches || among(w, "-o -or , ("), s.printed || like(w, "-print*")
	case w == "-delete":
		s.actions = append(s.actions, func(found arg) { c.write(found, removes) })
	case among(w, "-fprint -fprint0 -fls -fprintf"):
		c.write(value, content)
		return rest[min(len(rest), 1+strings.Count(w, "printf")):]
	case among(w, "-exec -execdir -ok -okdir"):
		end := 0
		for end < len(rest) && rest[end].s != ";" && (rest[end].s != "+" || end == 0 || rest[end-1].s != "{}") {
			end++
		}
		if slices.ContainsFunc(rest[:end], func(a arg) bool { return a.split || a.s == markData }) {
			c.hidden("takes arguments that the text does not show, and they could be actions")
		}
		many := end < len(rest) && rest[end].s == "+"
		s.plain, s.narrowed = false, s.narrowed || strings.HasPrefix(w, "-ok")
		s.actions = append(s.actions, func(found arg) { c.findExec(rest[:end], found, many, strings.HasSuffix(w, "dir")) })
		return rest[min(end+1, len(rest)):]
	case strings.HasPrefix(w, "-") || c.mayBeOption(word) || !word.known():
		s.wanders, s.narrowed = true, true
		c.hidden("has a word that belay does not know: " + show(w))
	}
	return rest
}

func (c *call) findExec(argv []arg, found arg, many, inItsDir bool) {
	sc := c.sc
	if inItsDir {
		// Other relative paths start from wherever the file is.
		sc, found.s = sc.in(""), join(c.sc.dir(), found.s)
		if found.s == "" {
			found.s = "./" + markUsers
		}
	}
	argv = substituted(argv, "{}", found)
	if many {
		argv = withMore(argv)
	}
	c.wrap(argv, sc, stream{})
}
