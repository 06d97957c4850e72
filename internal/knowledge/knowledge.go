// Package knowledge finds what a project and its user have written down for
// agents: instructions, which every request carries, and skills, which a model asks for.
//
// These files reach the model without passing the gate. So in a project, which
// may be a stranger's, a link is followed only to a Markdown file inside it.
package knowledge

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/internal/host"
	"belay/internal/plain"
)

// maxInstructions is how many bytes of instructions a request carries.
const maxInstructions = 32 << 10

// Knowledge is what Load found. Its texts are not masked.
type Knowledge struct {
	Instructions string // each file under a heading that names it, the most specific last
	Skills       []Skill
	Notices      []string // what was left out, and why
}

// Load reads belay's home on this machine, then the project on fs, from workspace down to dir.
// Without a workspace, dir is the project.
func Load(ctx context.Context, fs host.FS, workspace, dir, belayHome string) Knowledge {
	var l loader
	if belayHome != "" {
		home := source{fs: host.LocalFS{}, root: filepath.ToSlash(belayHome), own: true}
		l.directory(ctx, home, home.root, "skills")
	}
	if workspace == "" {
		workspace = dir
	}
	if workspace != "" {
		project := source{fs: fs, root: path.Clean(workspace)}
		for _, d := range descend(project.root, dir) {
			l.directory(ctx, project, d, ".claude/skills", ".agents/skills", ".belay/skills")
		}
	}
	l.Instructions = l.join()
	return l.Knowledge
}

// descend lists the directories from root down to dir.
func descend(root, dir string) []string {
	var dirs []string
	for d := path.Clean(dir); d != root && host.Within(d, root); d = path.Dir(d) {
		dirs = append(dirs, d)
	}
	dirs = append(dirs, root)
	slices.Reverse(dirs)
	return dirs
}

type loader struct {
	Knowledge
	documents []document
}

type document struct{ path, text string }

func (l *loader) notice(file string, why any) {
	l.Notices = append(l.Notices, plain.Line(fmt.Sprintf("%s: %v", file, why)))
}

// directory lists dir once, since on a server each look for a missing file is a round trip.
func (l *loader) directory(ctx context.Context, s source, dir string, skillDirs ...string) {
	entries, _ := s.fs.ReadDir(ctx, dir) // a directory that cannot be listed has nothing to tell
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e host.Entry) bool { return e.Name == name })
	}
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "OPENDOT.md"} {
		for _, e := range entries {
			if strings.EqualFold(e.Name, name) {
				l.instructions(ctx, s, path.Join(dir, e.Name))
			}
		}
	}
	for _, name := range skillDirs {
		if top, _, _ := strings.Cut(name, "/"); has(top) {
			l.skills(ctx, s, path.Join(dir, name))
		}
	}
}

func (l *loader) instructions(ctx context.Context, s source, file string) {
	text, err := s.read(ctx, file)
	if err != nil {
		l.notice(file, "left out: "+err.Error())
		return
	}
	// CLAUDE.md is often a copy of AGENTS.md, a link to it, or a line that imports it.
	known := slices.ContainsFunc(l.documents, func(d document) bool { return d.text == text })
	if text != "" && text != "@AGENTS.md" && !known {
		l.documents = append(l.documents, document{file, text})
	}
}

// join spends the room on the most specific files first.
func (l *loader) join() string {
	var parts []string
	room := maxInstructions
	for _, d := range slices.Backward(l.documents) {
		text := d.text
		if len(text) > room {
			text = text[:max(strings.LastIndexByte(text[:room], '\n'), 0)]
			l.notice(d.path, "cut short: instructions are limited to 32 KiB in all; move details into skills")
			room = 0
			text += "\n[cut short: read the file for the rest]"
		}
		room = max(room-len(text), 0)
		parts = append(parts, "## "+plain.Line(d.path)+"\n"+text)
	}
	slices.Reverse(parts)
	return strings.Join(parts, "\n\n")
}
