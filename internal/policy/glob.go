package policy

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"belay/internal/host"
)

// vague is a glob with marks in place of what it may match.
func (a arg) vague() arg {
	if a.pattern == "" {
		return a
	}
	names := strings.Split(a.pattern, "/")
	for i, name := range names {
		switch {
		case strings.Contains(name, "**"):
			names[i] = markBelow
		case !pattern.HasMeta(name, 0):
			names[i] = unescapeGlob(name)
		case strings.ContainsAny(name, markData+markUsers+markBelow+markLoose):
			names[i] = unescapeGlob(name)
		case name[0] == '.' && globFits(name, "..") && i < len(names)-1:
			names[i] = ".."
		default:
			names[i] = unescapeGlob(name[:strings.IndexAny(name, "*?[")]) + markName + unescapeGlob(name[strings.LastIndexAny(name, "*?]")+1:])
		}
	}
	return a.renamed(strings.Join(names, "/"))
}

func unescapeGlob(s string) string {
	return strings.NewReplacer(`\\`, `\`, `\`, "").Replace(s)
}

// globFits matches one name. A bracket that path.Match might read otherwise than a shell fits any character.
func globFits(glob, name string) bool {
	if open := strings.Index(glob, "["); open >= 0 && (like(glob, "*[:* *[=* *[.* *[]* *[!]* *[^]* *-]* *[-*") || !strings.Contains(glob[open:], "]")) {
		glob = strings.TrimSuffix(glob[:open], `\`) + "*"
	}
	ok, err := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return ok || err != nil
}

// glob is the words that a becomes. Where the files do not tell, that is one vague word.
func (j *judge) glob(a arg, dir string) []arg {
	if a.pattern == "" {
		return []arg{a}
	}
	vague := []arg{a.vague()}
	if j.changed || j.oddGlobs || !a.known() || join(dir, a.s) == "" || strings.Contains(a.pattern, "**") {
		return vague
	}
	found := []arg{a.renamed("")}
	names := strings.Split(a.pattern, "/")
	for i, name := range names {
		var next []arg
		for _, f := range found {
			if i > 0 {
				f.s += "/"
			}
			if !pattern.HasMeta(name, 0) {
				next = append(next, f.renamed(f.s+unescapeGlob(name)))
				continue
			}
			where := join(dir, f.s+".")
			entries, err := j.files.list(where)
			if err != nil && !errors.Is(err, fs.ErrNotExist) || len(next) > maxWords {
				return vague
			}
			next = append(next, j.matching(entries, f, name, i == len(names)-1)...)
		}
		found = next
	}
	if len(found) > maxWords {
		return vague
	}
	// With no match the word stays as it is, and whether names after a wildcard exist was not looked up.
	unmatched := a.renamed(a.s)
	for _, f := range found {
		if unmatched.spare = !f.spare; unmatched.spare && pattern.HasMeta(names[len(names)-1], 0) {
			return found
		}
	}
	return append(found, unmatched)
}

func (j *judge) matching(entries []host.Entry, in arg, glob string, last bool) []arg {
	var out []arg
	if glob[0] == '.' && globFits(glob, "..") {
		out = append(out, in.renamed(in.s+"..")) // as all but the newest shells have it
	}
	for _, e := range entries {
		if !last && e.Mode.IsRegular() {
			continue
		}
		if strings.ContainsAny(e.Name, marks) {
			e.Name = markName
		}
		match := in.renamed(in.s + e.Name)
		exact := (globFits(glob, e.Name) || e.Name == markName) && (e.Name[0] != '.' || glob[0] == '.')
		// The user's shell may be set to match dot files or any case, and a locale's ranges may mix cases.
		if !exact && (j.live() || strings.Contains(glob, "[")) && globFits(strings.ToLower(glob), strings.ToLower(e.Name)) {
			match.spare, exact = true, true
		}
		if exact {
			out = append(out, match)
		}
	}
	return out
}

// vitalEntries is the directory, as the word spells it, if the word is DIR/* and losing DIR would be a disaster.
func (j *judge) vitalEntries(a arg, sc scope) string {
	dir, name := path.Split(strings.TrimSuffix(a.s, "/"))
	if abs := join(sc.dir(), dir+"."); a.pattern == "" || name != "*" || abs == "" || j.vital(path.Clean(abs)) == "" {
		return ""
	}
	return cmp.Or(dir, "./")
}
