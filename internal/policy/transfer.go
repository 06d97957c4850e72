package policy

import (
	"path"
	"slices"
	"strings"
)

// transfer judges cp, mv, ln and install.
func transfer(c *call) {
	c.checkOptions()
	c.name = strings.TrimPrefix(c.name, "g")
	if c.name == "install" && c.has("-d --directory") {
		mkdir(c)
		return
	}
	sources := c.operands
	dest, intoDir := c.last("-t --target-directory")
	switch n := len(sources); {
	case intoDir:
	case n == 1 && c.name == "ln":
		dest = arg{s: "."}
		if sources[0].pattern != "" {
			c.found(untold("ln may take the last of these names for its destination"))
		}
	case n == 0:
		return
	case n == 1:
		dest = sources[0] // a glob, whose last match is the destination
	default:
		sources, dest = sources[:n-1], sources[n-1]
	}
	if dest.pattern != "" {
		sources = append(slices.Clip(sources), dest)
	}
	var from []arg
	for _, a := range sources {
		c.read(a)
		from = append(from, c.glob(a, c.sc.dir())...)
	}
	dests := c.glob(dest, c.sc.dir())
	if len(dests)*len(from) > maxWords {
		dests = []arg{dest.vague()}
	}
	for _, d := range dests {
		for _, source := range from {
			c.place(source, d, intoDir)
		}
	}
	for _, a := range sources {
		switch {
		case c.name == "mv" && dest.s == "/dev/null":
			c.write(a, removes|tree)
		case c.name == "mv":
			c.write(a, removes|tree|relocate)
		case c.name == "link", c.name == "ln" && !c.has("-s --symbolic"), c.name == "cp" && c.has("-l --link"):
			c.write(a, content) // from now on it can be written under the new name
		}
	}
}

// place judges the arrival of one source at a destination.
func (c *call) place(source, dest arg, intoDir bool) {
	recursive := c.name == "cp" && c.has("-r -R -a --recursive --archive")
	how := fills | links
	switch {
	case c.name == "cp" && !recursive && !c.has("-s -d -P --symbolic-link --no-dereference -l --link"):
		how = content
	case c.name == "cp":
		how |= follows
	case c.name == "install" && c.has("-D"):
		how = fills | parents
	}
	abs := join(c.sc.dir(), dest.s)
	if !intoDir && (!c.has("-T --no-target-directory") || c.name == "install") {
		intoDir = like(dest.s, "*/ . .. */. */..") || abs != "" && (abs == c.Home || dest.known() && c.files.isDir(abs))
	}
	targets := []arg{dest}
	if intoDir {
		name := path.Base(source.s)
		switch {
		case c.has("--parents"):
			name, how = source.s, how|parents
		case strings.ContainsAny(source.s, markData+markUsers) && !source.known() && !strings.Contains(source.s, "/"), strings.ContainsAny(name, marks):
			name = markName
		case name == ".." || name == "/":
			name = "."
		}
		targets = []arg{{s: strings.TrimSuffix(dest.s, "/") + "/" + name, spare: source.spare || dest.spare}}
		// The destination itself is made if it is missing, and replaced under ln -n.
		if c.has("-n -h --no-dereference") && c.name == "ln" && !like(dest.s, "*/ . ..") || dest.known() && abs != "" && (c.files.missing(abs) || c.Files == nil && !like(dest.s, ". ./ .. ../")) {
			targets = append(targets, dest.renamed(strings.TrimRight(dest.s, "/")))
		}
	} else if !dest.known() {
		c.found(Verdict{Blind: true, Hidden: true, HiddenOutside: true}) // it may be a link to a directory
	} else if _, err := c.files.stat(abs); (err != nil && !c.files.missing(abs) || c.changed) && path.Base(source.s) != "." {
		// It may yet prove to be a directory, or a link to one.
		c.guard(path.Join(abs, path.Base(source.s)), how)
		c.afterLinks(path.Join(abs, "x"), path.Join(abs, "x"), how)
	}
	for _, t := range targets {
		c.write(t, how)
		if c.name == "cp" && c.has("-f --force --remove-destination -b --backup -P -d -a -r -R -s -l") && !strings.HasPrefix(t.s, "/dev/") {
			c.write(t, how&^follows)
		}
		if c.name == "cp" && !c.only("-v -i -n -T --verbose") {
			c.altersDevice(t)
		}
		at := join(c.sc.dir(), t.s)
		if c.has("-b --backup -S --suffix") {
			c.write(t.renamed(t.s+markName), fills)
			if suffix, _ := c.last("-S --suffix"); strings.ContainsAny(suffix.s, "/"+markData) {
				c.found(untold("its backups may land anywhere"))
			}
		}
		// Merging into a tree writes through the links that are there, and can bring a .git along.
		if recursive && (at == "" || !t.known() || c.changed || c.Files != nil && !c.files.missing(at) && c.files.isDir(join(c.sc.dir(), source.s))) {
			c.found(Verdict{Blind: true, Hidden: true, HiddenOutside: true})
		}
		if how&links != 0 && at != "" {
			c.noteDoor(source, path.Clean(at))
		}
	}
}

// noteDoor remembers a new name that leads out of the workspace or to a protected place.
func (c *call) noteDoor(source arg, at string) {
	symbolic := c.name != "mv" && c.has("-s --symbolic --symbolic-link")
	base := c.sc.dir()
	if symbolic && !c.has("-r --relative") {
		base = path.Dir(at)
	}
	abs := join(base, source.s)
	target, err := c.files.resolve(abs)
	outward := abs == "" || err != nil || strings.ContainsAny(source.s, markData+markUsers) || !c.inWorkspace(target) || c.protected(target) != "" ||
		slices.ContainsFunc(c.doors, func(door string) bool {
			return strings.HasPrefix(target+"/", door+"/") || strings.HasPrefix(door, target+"/")
		})
	if outward && (symbolic || c.inWorkspace(path.Clean(abs))) && !slices.Contains(c.opens, at) {
		c.opens = append(c.opens, at)
	}
}
