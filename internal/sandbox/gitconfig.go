package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
)

// A setting is one line of a git configuration.
type setting struct {
	line    string
	key     string // "section.name" in lower case, without the subsection; "" for a line that sets nothing
	value   string
	unclear bool // git might read it otherwise than this parser does
}

func parseGitConfig(text string) []setting {
	var settings []setting
	section, doubtful := "", false
	for line := range strings.Lines(text) {
		s := setting{line: line}
		rest := strings.Trim(line, " \t\r\n")
		s.unclear = strings.ContainsAny(rest, "\\\r\x00")
		if strings.HasPrefix(rest, "[") {
			header, after, closed := strings.Cut(rest[1:], "]")
			section, _, _ = strings.Cut(strings.ToLower(header), " ")
			rest = strings.TrimSpace(after)
			// Once a header is dropped, the lines under it would fall to the one before.
			doubtful = s.unclear || !closed || rest != "" || strings.Count(header, `"`)%2 != 0
		}
		s.unclear = s.unclear || doubtful
		if rest != "" && rest[0] != '#' && rest[0] != ';' {
			name, value, _ := strings.Cut(rest, "=")
			s.key, s.value = section+"."+strings.ToLower(strings.TrimSpace(name)), strings.Trim(value, " \t\"")
		}
		settings = append(settings, s)
	}
	return settings
}

// inertKeys are what init, clone and everyday use write. None of them names a program.
const inertKeys = ` core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.precomposeunicode
	core.symlinks core.autocrlf core.eol extensions.objectformat extensions.refstorage init.defaultbranch user.name user.email
	remote.url remote.fetch remote.mirror remote.tagopt branch.remote branch.merge branch.rebase pull.rebase commit.gpgsign gc.auto `

func (s setting) inert() bool {
	// "helper::address" starts a program.
	return !s.unclear && (s.key == "" || slices.Contains(strings.Fields(inertKeys), s.key) && !strings.Contains(s.value, "::"))
}

// splitGitConfig parts the lines that cannot make git run anything from all others.
func splitGitConfig(text string) (inert, active string) {
	var kept, dropped strings.Builder
	for _, s := range parseGitConfig(text) {
		if s.inert() {
			kept.WriteString(s.line)
		} else {
			dropped.WriteString(s.key + " " + s.line)
		}
	}
	return kept.String(), dropped.String()
}

// maxIncludes is git's own limit on nested includes.
const maxIncludes = 10

// namedBy lists the files that a configuration includes, and the hook directory that it sets for a work tree.
func namedBy(file, workTree, home string, depth int) []string {
	data, err := readSmall(file)
	if err != nil || depth > maxIncludes {
		return nil
	}
	from := func(dir, path string) string {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home, rest)
		} else if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	var paths []string
	for _, s := range parseGitConfig(string(data)) {
		switch {
		case s.value == "":
		case s.key == "core.hookspath" && from(workTree, s.value) != workTree:
			paths = append(paths, from(workTree, s.value))
		case s.key == "include.path", s.key == "includeif.path":
			included := from(filepath.Dir(file), s.value)
			paths = append(append(paths, included), namedBy(included, workTree, home, depth+1)...)
			depth++ // bounds the work on files that include each other many times over
		}
	}
	return paths
}
