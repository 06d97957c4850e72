package hosts

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"belay/internal/remote"
	"belay/internal/textfile"
)

// An aliasReader collects the names that Host lines give, for listing only:
// what a name means is for ssh to say, and so are the file's errors.
type aliasReader struct {
	dir     string // ~/.ssh, where a relative Include starts
	seen    map[string]bool
	aliases map[string]remote.Target
}

func readAliases(path string) map[string]remote.Target {
	r := aliasReader{dir: filepath.Dir(path), seen: map[string]bool{}, aliases: map[string]remote.Target{}}
	r.read(path, nil, 0)
	return r.aliases
}

// maxIncludeDepth is ssh's own limit.
const maxIncludeDepth = 16

// read takes one file, whose first lines belong to the names in block.
func (r aliasReader) read(path string, block []string, depth int) {
	if r.seen[path] || depth > maxIncludeDepth {
		return
	}
	r.seen[path] = true
	text, _ := textfile.Read(path)
	for line := range strings.Lines(text) {
		switch keyword, args := splitLine(line); {
		case len(args) == 0:
		case keyword == "host":
			block = nil
			for _, name := range args {
				if !strings.ContainsAny(name, "*?!") {
					block = append(block, name)
					r.set(name, keyword, name)
				}
			}
		case keyword == "match":
			block = nil
		case keyword == "include":
			for _, pattern := range args {
				for _, file := range r.glob(pattern) {
					r.read(file, block, depth+1)
				}
			}
		default:
			for _, name := range block {
				r.set(name, keyword, args[0])
			}
		}
	}
}

// set keeps the first value, as ssh does.
func (r aliasReader) set(name, keyword, value string) {
	t := r.aliases[name]
	switch keyword {
	case "hostname":
		t.Host = cmp.Or(t.Host, strings.ReplaceAll(value, "%h", name))
	case "user":
		t.User = cmp.Or(t.User, value)
	case "port":
		port, _ := strconv.Atoi(value)
		t.Port = cmp.Or(t.Port, port)
	}
	r.aliases[name] = t
}

func (r aliasReader) glob(pattern string) []string {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.Join(filepath.Dir(r.dir), rest)
	} else if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(r.dir, pattern)
	}
	files, _ := filepath.Glob(pattern)
	return files
}

// splitLine reads "Keyword a 'b c' # comment" or "Keyword=a".
func splitLine(line string) (keyword string, args []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 || line[0] == '#' {
		return "", nil
	}
	keyword, line = strings.ToLower(line[:end]), strings.TrimLeft(line[end:], " \t=")
	for ; line != "" && line[0] != '#'; line = strings.TrimLeft(line, " \t") {
		var word string
		if quote := line[:1]; quote == `"` || quote == "'" {
			word, line, _ = strings.Cut(line[1:], quote)
		} else {
			end := strings.IndexAny(line+" ", " \t")
			word, line = line[:end], line[end:]
		}
		args = append(args, word)
	}
	return keyword, args
}
