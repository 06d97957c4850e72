package knowledge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/internal/host"
)

// tree makes files; a text that starts with "-> " makes a link.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		err := os.MkdirAll(filepath.Dir(file), 0o755)
		if target, link := strings.CutPrefix(text, "-> "); link && err == nil {
			err = os.Symlink(target, file)
		} else if err == nil {
			err = os.WriteFile(file, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func load(t *testing.T, files map[string]string) (Knowledge, string) {
	root := tree(t, files)
	return Load(t.Context(), host.LocalFS{}, root+"/p", root+"/p/sub", root+"/home"), root
}

func TestInstructionsRunFromGeneralToSpecific(t *testing.T) {
	k, root := load(t, map[string]string{
		"AGENTS.md": "above the project", "home/AGENTS.md": "mine", "p/AGENTS.md": "\uFEFFproject\r\nrules\r\n", "p/CLAUDE.md": "-> AGENTS.md",
		"p/opendot.md": "more", "p/sub/CLAUDE.md": "near", "p/sub/AGENTS.md": " \n", "p/other/AGENTS.md": "elsewhere",
	})
	want := "## /home/AGENTS.md\nmine\n\n## /p/AGENTS.md\nproject\nrules\n\n## /p/opendot.md\nmore\n\n## /p/sub/CLAUDE.md\nnear"
	if got := strings.ReplaceAll(k.Instructions, root, ""); got != want || k.Notices != nil {
		t.Errorf("got %q, %q", got, k.Notices)
	}
}

func TestAProjectCannotLinkToOtherFiles(t *testing.T) {
	k, _ := load(t, map[string]string{
		"private.md": "SECRET", "p/.env": "SECRET", "p/AGENTS.md": "-> ../private.md", "p/CLAUDE.md": "-> .env",
		"outside/s/SKILL.md": "SECRET", "p/.claude/skills": "-> ../../outside",
		"dotfiles/notes": "my own", "home/AGENTS.md": "-> ../dotfiles/notes",
	})
	if strings.Contains(fmt.Sprint(k), "SECRET") || len(k.Notices) != 3 || !strings.HasSuffix(k.Instructions, "my own") {
		t.Errorf("%+v", k)
	}
}

func TestLimitsAreKeptAndNamed(t *testing.T) {
	files := map[string]string{
		"p/AGENTS.md": strings.Repeat("a rule\n", 10_000), "p/sub/AGENTS.md": "near", "p/CLAUDE.md": strings.Repeat("x", maxFile+1),
	}
	for i := range maxSkills + 1 {
		files[fmt.Sprintf("p/.agents/skills/s%d/SKILL.md", i)] = "body"
	}
	k, _ := load(t, files)
	if len(k.Instructions) > maxInstructions+500 || !strings.HasSuffix(k.Instructions, "near") || len(k.Skills) != maxSkills {
		t.Errorf("%d bytes, %d skills", len(k.Instructions), len(k.Skills))
	}
	for _, want := range []string{"cut short", "larger than 256 KiB", "limit is 64"} {
		if !strings.Contains(strings.Join(k.Notices, "\n"), want) {
			t.Errorf("no notice says %q: %q", want, k.Notices)
		}
	}
}

func TestAProjectsSkillReplacesAPersonalOne(t *testing.T) {
	k, root := load(t, map[string]string{
		"home/skills/deploy/SKILL.md": "mine", "home/skills/notes/SKILL.md": "# Take notes", "home/skills/empty/README": "",
		"p/.claude/skills/deploy/SKILL.md": "theirs",
	})
	want := []Skill{
		{"notes", "Take notes", root + "/home/skills/notes", true, "# Take notes"},
		{"deploy", "theirs", root + "/p/.claude/skills/deploy", false, "theirs"},
	}
	if fmt.Sprint(k.Skills) != fmt.Sprint(want) || k.Notices != nil || k.Instructions != "" {
		t.Errorf("%+v", k)
	}
}

func TestSkillHeaders(t *testing.T) {
	for _, header := range []string{
		"---\nname: ship\ndescription: Use it: it's safe\n---\n",
		"---\nname: \"ship\"\ndescription: 'Use it: it''s safe'\nmetadata:\n  name: other\n---\n\n",
		"---\ndescription: >-\n  Use it:\n  it's safe\nname: ship\n---\n",
		"\uFEFF---\r\nname: ship\r\ndescription: Use it: it's safe\r\n---\r\n",
		"--- \nname : ship # the short name\n# a comment\ndescription: Use it: it's safe\n--- \n",
	} {
		k, _ := load(t, map[string]string{"p/.belay/skills/dir/SKILL.md": header + "Step one.\n---\nStep two.\n"})
		if len(k.Skills) != 1 {
			t.Fatalf("%q: %+v", header, k)
		}
		if s := k.Skills[0]; s.Name != "ship" || s.Description != "Use it: it's safe" || s.Body != "Step one.\n---\nStep two." {
			t.Errorf("%q: %+v", header, s)
		}
	}
}
