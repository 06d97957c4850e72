package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"belay/internal/plain"
)

const (
	maxSkills      = 64
	maxName        = 64
	maxDescription = 300
)

// A Skill is a SKILL.md. A model sees its name and description, and gets the body when it asks.
type Skill struct {
	Name, Description string
	Dir               string // where the files that it refers to are
	Personal          bool   // from belay's home, so Dir is on this machine whatever the target
	Body              string
}

// skills adds dir/*/SKILL.md. A skill replaces an earlier one of the same name.
func (l *loader) skills(ctx context.Context, s source, dir string) {
	entries, _ := s.fs.ReadDir(ctx, dir) // most projects have none
	for _, e := range entries {
		if e.Mode.IsRegular() {
			continue
		}
		if len(l.Skills) == maxSkills {
			l.notice(dir, fmt.Sprintf("some skills were left out: the limit is %d", maxSkills))
			return
		}
		file := path.Join(dir, e.Name, "SKILL.md")
		text, err := s.read(ctx, file)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				l.notice(file, "left out: "+err.Error())
			}
			continue
		}
		skill := parseSkill(text, path.Dir(file))
		skill.Personal = s.own
		l.Skills = append(slices.DeleteFunc(l.Skills, func(k Skill) bool { return k.Name == skill.Name }), skill)
	}
}

func parseSkill(text, dir string) Skill {
	fields, body := frontMatter(text)
	heading, _, _ := strings.Cut(body, "\n")
	return Skill{
		Name:        oneLine(cmp.Or(fields["name"], path.Base(dir)), maxName),
		Description: oneLine(cmp.Or(fields["description"], strings.TrimLeft(heading, "# ")), maxDescription),
		Dir:         dir,
		Body:        body,
	}
}

func oneLine(s string, limit int) string {
	return plain.Clip(plain.Line(strings.Join(strings.Fields(s), " ")), limit)
}

// frontMatter reads the top-level texts of a YAML header: plain, quoted, or continued on indented lines.
// A YAML parser would refuse the unquoted colons that many descriptions have.
func frontMatter(text string) (fields map[string]string, body string) {
	first, rest, _ := strings.Cut(text, "\n")
	header, body, closed := strings.Cut("\n"+rest, "\n---")
	if strings.TrimSpace(first) != "---" || !closed {
		return nil, text
	}
	fields = map[string]string{}
	var key, value string
	for line := range strings.SplitSeq(header, "\n") {
		if line == "" || line[0] == ' ' || line[0] == '\t' {
			fields[key] += " " + strings.TrimSpace(line)
			continue
		}
		key, value, _ = strings.Cut(line, ":")
		if key = strings.ToLower(strings.TrimSpace(key)); key == "name" { // a description may well speak of "issue #1"
			value, _, _ = strings.Cut(value, " #")
		}
		if value = strings.TrimSpace(value); strings.Trim(value, "|>+-") == "" {
			value = ""
		}
		fields[key] = value
	}
	for key, value := range fields {
		fields[key] = unquote(strings.TrimSpace(value))
	}
	return fields, strings.TrimSpace(body)
}

func unquote(s string) string {
	for quote, escaped := range map[string]string{`"`: `\"`, `'`: `''`} {
		if len(s) >= 2 && strings.HasPrefix(s, quote) && strings.HasSuffix(s, quote) {
			return strings.ReplaceAll(s[1:len(s)-1], escaped, quote)
		}
	}
	return s
}
