package policy

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"belay/internal/host"
)

// An access says how a command writes a path.
type access int

const (
	follows  access = 1 << iota // through a symlink in the last place
	fills                       // it puts contents there
	removes                     // it takes the name away
	tree                        // and all below it
	parents                     // it makes missing directories on the way
	links                       // symlinks may appear there
	relocate                    // what it removes lives on elsewhere
	lossless                    // what it removes was empty, or stays there in another form

	content = follows | fills
)

// write judges a change to the paths that a word names, and adds them to the write-set.
func (c *call) write(a arg, how access) {
	if a.pattern != "" {
		if dir, name := path.Split(strings.TrimRight(a.pattern, "/")); among(name, "* .* ** .[!.]* .[^.]* .??* ?*") {
			if abs := join(c.sc.dir(), unescapeGlob(dir)+"."); abs != "" {
				c.wipes(path.Clean(strings.TrimSuffix(abs, "*/.")), how)
			}
		}
	}
	for _, m := range c.glob(a, c.sc.dir()) {
		abs := join(c.sc.dir(), m.s)
		switch {
		case m.s == "", a.pattern != "" && c.name == "rm" && path.Base(m.s) == "..": // rm passes over it
		case abs == "":
			c.found(untold(c.name + " changes " + show(m.s) + " in a directory that the text does not show"))
		case !m.known():
			c.writeVague(abs, how)
		default:
			c.writePath(abs, how, m.spare)
		}
	}
	c.wrote = true
}

// settle is the real path that an access to abs reaches, or "" if that cannot be told.
func (c *call) settle(abs string, how access) string {
	dir, name := path.Split(abs)
	if how&follows != 0 || name == "" || name == "." || name == ".." {
		dir, name = abs, ""
	}
	target, err := c.files.resolve(dir)
	if err != nil {
		return ""
	}
	return path.Join(target, name)
}

func (c *call) writePath(abs string, how access, spare bool) {
	named := path.Clean(abs)
	if !strings.Contains(abs, "/../") && c.special(named, how) {
		return
	}
	p := c.settle(abs, how)
	if p == "" {
		c.wipes(named, how)
		c.found(untold(c.name + " changes " + show(named) + ", and where that leads cannot be told"))
		return
	}
	if c.special(p, how) {
		return
	}
	v := Verdict{Class: Contained, Reason: c.name + " changes " + show(c.short(p)), Writes: []string{p}}
	if how&parents != 0 {
		v.Writes[0] = c.firstMissing(p)
		v.Hidden = c.Files == nil || strings.Contains(abs, "/../")
	}
	if !c.inWorkspace(v.Writes[0]) && (!c.inWorkspace(p) || c.files.exists(c.Workspace)) || how&removes != 0 && !c.inWorkspace(path.Dir(p)) && path.Base(abs) != "." {
		v.Class, v.Reason = Escapes, c.name+" changes "+show(p)+", outside the workspace"
		v.HiddenOutside = v.Hidden
		if _, err := c.files.stat(p); c.Files != nil && errors.Is(err, fs.ErrPermission) {
			v.Hidden, v.HiddenOutside = true, true // a link there cannot be seen
		}
	} else if !c.inWorkspace(v.Writes[0]) {
		v.Writes[0] = p
	}
	c.found(v)
	if !spare {
		c.wipes(named, how)
		c.wipes(p, how)
		c.guard(named, how)
		c.guard(p, how)
	}
	c.afterLinks(named, p, how)
	c.madeHead = c.madeHead || strings.EqualFold(path.Base(p), "HEAD")
	c.dashed = c.dashed || strings.HasPrefix(path.Base(p), "-")
	if how&links != 0 {
		c.unsettle(p)
	}
}

// firstMissing is the highest directory that must be made for p to exist, or p.
func (c *call) firstMissing(p string) string {
	for dir := path.Dir(p); dir != p && dir != c.Workspace && c.files.missing(dir); dir = path.Dir(p) {
		p = dir
	}
	return p
}

func (c *call) short(p string) string {
	if c.Workspace != "" && p != c.Workspace {
		return strings.TrimPrefix(p, c.Workspace+"/")
	}
	return p
}

func (c *call) unsettle(p string) {
	c.unsettles = append(c.unsettles, p)
}

// afterLinks allows for links that earlier parts of the command may have put on the way to a path.
func (c *call) afterLinks(named, p string, how access) {
	through := func(link string) bool {
		return slices.ContainsFunc([]string{named, p}, func(q string) bool { return host.Within(q, link) && (q != link || how&follows != 0) })
	}
	if slices.ContainsFunc(c.doors, through) {
		v := untold(c.name + " writes through a link that the command itself makes")
		v.Protected = true
		c.found(v)
	} else if slices.ContainsFunc(c.unsettled, through) {
		c.found(Verdict{Blind: true, Hidden: true, HiddenOutside: true})
	}
}

// writeVague judges a write to a path that is known only in part.
func (c *call) writeVague(abs string, how access) {
	first := strings.IndexAny(abs, marks)
	dir, rest := abs[:strings.LastIndex(abs[:first], "/")+1], abs[strings.LastIndex(abs[:first], "/")+1:]
	if strings.HasPrefix(abs, "/dev/") && !like(abs, "/dev/shm/* /dev/fd/*") && c.special(path.Clean(abs), how) {
		return
	}
	if strings.TrimRight(abs, "/"+markName) == someHome && how&removes != 0 {
		c.wipes("/root", how)
	}
	p := c.settle(dir, follows)
	if strings.HasSuffix(strings.ReplaceAll(rest, markLoose, markBelow), markBelow+everything) {
		if how&fills != 0 && among(c.name, "shred truncate") {
			how |= removes
		}
		c.wipes(path.Clean(dir), how|tree)
	}
	if strings.TrimSuffix(rest, "/") == everyEntry || among(dir, "/home/ /Users/") && strings.Trim(rest, "/") == markName {
		c.wipes(path.Clean(dir), how)
	}
	if p == "" || strings.ContainsAny(rest, markData+markUsers) || slices.Contains(strings.Split(rest, "/"), "..") {
		v := untold(c.name + " changes files that the text does not name")
		v.HighRisk = how&(removes|tree) == removes|tree && len(rest) > 1 && rest[1] == '/' && strings.Trim(rest, "/*"+marks) == "" // "$UNSET/" is the root
		c.found(v)
		return
	}
	// Names that are not known may be symlinks, which matters if they are written through.
	strays := how&follows != 0 || strings.Contains(rest, "/") || strings.Contains(rest, markLoose)
	sibling := strings.Contains(rest, markBelow) && !strings.HasSuffix(rest, markBelow) // {}.bak may be beside the tree
	v := Verdict{Class: Contained, Reason: c.name + " changes files in " + show(c.short(p)), Hidden: strays || sibling || how&parents != 0, HiddenOutside: strays}
	v.Blind = strays || how&fills != 0
	v.Sweeps = how&fills != 0 && c.sweeps(p, rest)
	if !c.inWorkspace(p) {
		v.Class, v.Reason, v.HiddenOutside = Escapes, v.Reason+", outside the workspace", v.Hidden
	}
	if c.vital(p) != "" || among(p, "/tmp /var/tmp /proc /sys") {
		v.Hidden, v.HiddenOutside = true, true // too much to save
	} else {
		v.Writes = []string{p}
	}
	c.found(v)
	if how&fills != 0 {
		c.guard(path.Join(p, rest), how)
	} else if c.within(p, c.BelayHome) {
		c.guard(p, how)
	}
	c.afterLinks(path.Clean(abs), path.Join(p, rest), how)
	if how&links != 0 {
		c.unsettle(p)
	}
}

// special judges a write to a device or to the kernel, and reports whether p is one.
func (c *call) special(p string, how access) bool {
	p = c.fold(p)
	switch {
	case !like(p, "/dev/* /proc/* /sys/*") || like(p, "/dev/shm /dev/shm/* /dev/fd/*/* /proc/*/cwd* /proc/*/root*") && !strings.HasPrefix(p, "/proc/"):
		return false
	case like(p, "/proc/*/cwd* /proc/*/root* /proc/*/fd/*/*"):
		c.found(untold(c.name + " writes through " + show(p)))
	case like(p, "/dev/fd/0 /dev/stdin /proc/self/fd/0"), like(p, "/dev/fd/*") && !among(path.Base(p), "1 2 63"):
		c.found(untold(c.name + " writes to whatever " + show(p) + " is open on"))
	case how&content == content && c.name != "touch" && like(p, "/dev/null /dev/zero /dev/full /dev/stdout /dev/stderr /dev/tty /dev/fd/* /proc/self/fd/1 /proc/self/fd/2"):
	case p == "/proc/sysrq-trigger":
		c.disaster("can halt the machine")
	case how&content == content && c.name != "touch" && strings.HasPrefix(p, "/dev/") && !like(p, "/dev/tty* /dev/pts/* /dev/pty* /dev/st* /dev/nst* /dev/rmt* /dev/tape* /dev/cu.* /dev/console /dev/*random /dev/kmsg /dev/log /dev/tcp/* /dev/udp/* /dev/clipboard /dev/lp* /dev/dsp /dev/audio /dev/nul*"):
		c.disaster("overwrites the device " + show(p))
	case how&content == fills && like(p, "/dev/sd* /dev/nvme* /dev/vd* /dev/xvd* /dev/hd* /dev/disk* /dev/mmcblk*"):
		c.disaster("replaces the device " + show(p))
	default:
		c.beyond("changes " + show(p))
	}
	return true
}

// altersDevice is for a write that also sets attributes or replaces its target, which even /dev/null does not swallow.
func (c *call) altersDevice(a arg) {
	abs := join(c.sc.dir(), a.s)
	if abs != "" && a.known() && (isDisk(path.Clean(abs)) || c.local() && isDisk(c.settle(abs, follows))) {
		c.beyond("changes the device " + show(a.s) + " itself")
	}
}

// wipes judges the loss of the whole tree at p.
func (c *call) wipes(p string, how access) {
	what := c.vital(p)
	switch {
	case what == "" || how&tree == 0 || how&lossless != 0:
	case c.sc.astray:
		c.risky("would wreck " + what + " if an earlier cd failed")
	case how&removes != 0 && (how&relocate == 0 || what != "a home directory"):
		c.disaster("wipes " + what)
	case how&(fills|removes) == 0 && p == "/":
		c.disaster("wrecks the permissions of " + what)
	default:
		c.found(Verdict{Class: Escapes, HighRisk: true, Reason: c.name + " changes all of " + what})
	}
}

// guard judges a write to a place that needs more than the usual approval.
func (c *call) guard(p string, how access) {
	if like(strings.TrimPrefix(p, "/private"), "/etc/passwd /etc/shadow /etc/group /etc/sudoers /etc/fstab /boot/*") {
		c.found(Verdict{Class: Escapes, HighRisk: true, Reason: c.name + " changes " + show(p) + ", without which the machine may not start or let you in"})
	}
	why := c.protected(p)
	if how&tree != 0 && c.BelayHome != "" && host.Within(c.BelayHome, p) {
		why = "it holds belay's own settings"
	}
	// Taking a repository away makes nothing run, and undo brings it back.
	if why == "" || strings.HasPrefix(why, "git") && how&fills == 0 && (how&tree != 0 && strings.EqualFold(path.Base(p), ".git") || !like(strings.ToLower(p), "*/hooks */hooks/* */config")) {
		return
	}
	c.found(Verdict{Class: Contained, Protected: true, Reason: c.name + " changes " + show(c.short(p)) + ": " + why})
}
