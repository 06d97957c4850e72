package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/gate"
	"belay/internal/knowledge"
	"belay/internal/nearest"
	"belay/internal/plain"
)

// skillRoom is how many bytes of every request the list of skills may take.
const skillRoom = 1200

// Skills returns the tool that loads one of the skills, or no tool if there are none.
func Skills(skills []knowledge.Skill) []Tool {
	if len(skills) == 0 {
		return nil
	}
	about := "Load a skill's instructions before a task that it fits."
	// Descriptions are shortened until the list fits; past that, the model has to ask for it.
	listed := " With no name, lists the skills."
	for _, width := range []int{300, 120, 60, 0} {
		if l := listSkills(skills, width); len(l) <= skillRoom {
			listed = "\n" + l
			break
		}
	}
	s := spec{
		name: "load_skill", about: about + listed, onlyLooks: true,
		params: []param{{name: "name", kind: text, also: "skill skill_name"}},
		plan:   func(_ context.Context, c call) (gate.Action, error) { return planSkill(c, skills) },
	}
	return []Tool{s.tool(nil)}
}

func listSkills(skills []knowledge.Skill, width int) string {
	lines := make([]string, len(skills))
	for i, s := range skills {
		if lines[i] = s.Name; width > 0 {
			lines[i] += ": " + plain.Clip(s.Description, width)
		}
	}
	return strings.Join(lines, "\n")
}

func planSkill(c call, skills []knowledge.Skill) (gate.Action, error) {
	name, text := strings.TrimSpace(c.text("name")), listSkills(skills, 300)
	if name != "" {
		var names []string
		for _, s := range skills {
			names = append(names, s.Name)
		}
		i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
		if i < 0 {
			return gate.Action{}, fmt.Errorf("there is no skill %q: %s", plain.Clip(name, 80), nearest.Hint(name, names))
		}
		where := skills[i].Dir
		if skills[i].Personal && !c.local() {
			where += " on the user's own machine, not on this host"
		}
		text = fmt.Sprintf("[the skill's files are in %s]\n%s", where, skills[i].Body)
	}
	return gate.Action{Title: c.title(name), Do: func(context.Context) (string, error) { return text, nil }}, nil
}
